"""Two states of a dataset side by side, with the values of the cases that differ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from skynet_pipeline.cases.classes import labels_of
from skynet_pipeline.cases.model import PARTS, Cases
from skynet_pipeline.names import fold
from skynet_pipeline.splits.history.changes import KINDS, Pairing
from skynet_pipeline.splits.history.model import History
from skynet_pipeline.splits.history.recognition import NONE, earlier_numbers
from skynet_pipeline.splits.model import SPLITS, Splits, in_source_order


@dataclass(frozen=True)
class Side:
    name: str
    splits: Splits
    history: History
    #: Where a person finds these rows in the side's files.
    places_of: Callable[[Sequence[int]], list[str]]

    @cached_property
    def cases(self) -> Cases:
        return in_source_order(self.splits)

    @cached_property
    def lines(self) -> pl.DataFrame:
        """A line of the history for each case, in the order of `cases`."""
        return self.history.lines.filter("present").sort("row")

    def at(self, rows: pl.Series) -> Cases:
        return self.cases.take(self.cases.frame["row"].search_sorted(rows))


@dataclass(frozen=True)
class ChangedCase:
    kinds: list[str]
    #: Each is the case as `cases` prints it, with its `row`, `place` and `split`.
    old: dict[str, Any] | None
    new: dict[str, Any] | None


@dataclass(frozen=True)
class Diff:
    old: Side
    new: Side

    @cached_property
    def pairing(self) -> Pairing:
        """Cases are recognised as a run would do it, or else by a history that the sides share."""
        old, new = self.old, self.new
        history = History(old.history.header, old.lines, lambda: old.cases)
        numbers = earlier_numbers(new.cases, new.lines, history)
        own = new.lines["case"].to_numpy()
        is_free = (numbers == NONE) & ~np.isin(own, numbers)
        numbers = np.where(is_free, own, np.where(numbers == NONE, -1 - own, numbers))
        return Pairing.of(old.lines, new.lines.with_columns(case=numbers), (old.cases, new.cases))

    @cached_property
    def changed(self) -> pl.DataFrame:
        """The rows of the pairing that differ, each with its `label` and `label_before`."""
        frame = self.pairing.frame.filter(pl.any_horizontal(KINDS))
        for side, suffix in ((self.old, "_before"), (self.new, "")):
            label = side.cases.output.text if side.cases.output else pl.lit("")
            labels = side.cases.frame.select("row", label=label).select(
                pl.all().name.suffix(suffix)
            )
            frame = frame.join(labels, f"row{suffix}", "left", maintain_order="left")
        return frame

    def cases_of(self, rows: pl.DataFrame) -> list[ChangedCase]:
        """`rows` are some of `changed`."""
        kinds = [[kind for kind in KINDS if row[kind]] for row in rows.select(KINDS).to_dicts()]
        old = _records(self.old, rows["row_before"], rows["split_before"])
        new = _records(self.new, rows["row"], rows["split"])
        return [ChangedCase(*each) for each in zip(kinds, old, new, strict=True)]

    @cached_property
    def classes(self) -> pl.DataFrame | None:
        """Each `class` with its share of the `old` and `new` cases, the largest shift first."""
        old, new = labels_of(self.old.cases), labels_of(self.new.cases)
        if old is None or new is None:
            return None
        before, after = (
            labels.alias("class").value_counts(normalize=True, name=name)
            for labels, name in ((old, "old"), (new, "new"))
        )
        shift = (pl.col("new") - pl.col("old")).abs()
        both = before.join(after, "class", "full", coalesce=True).fill_null(0.0)
        return both.sort(-shift, "class")

    @cached_property
    def renamed_labels(self) -> pl.DataFrame:
        """`old`, `new` and `cases` of each label that became one other in nearly all its cases."""
        pairs = (
            self.changed.filter("relabelled")
            .group_by(old="label_before", new="label")
            .agg(cases=pl.len())
            .filter(pl.col("cases") > 1)
        )
        output = self.old.cases.output
        had = (output.text if output else pl.Series(dtype=pl.String)).alias("old").value_counts()
        gone = self.changed.filter("removed").group_by(old="label_before").agg(gone=pl.len())
        staying = pl.col("count") - pl.col("gone").fill_null(0)
        return (
            pairs.join(had, "old")
            .join(gone, "old", "left")
            .filter(pl.col("cases") >= 0.9 * staying)
            .select("old", "new", "cases")
            .sort("cases", "old", descending=[True, False])
        )

    def by_field(self) -> dict[str, list[dict[str, Any]]]:
        """The keys of `library diff`, in which a case is `changed` if any value or its id is."""
        old, new = _flat(self.old), _flat(self.new)
        fields = sorted({*old.columns, *new.columns} - {"id", "row", "input"})
        old, new = (
            frame.with_columns(**{name: pl.lit("") for name in fields if name not in frame})
            for frame in (old, new)
        )
        named = pl.col("split", "split_before").replace_strict(range(3), SPLITS, default=None)
        differing = pl.concat_list(
            pl.when(pl.col(name) != pl.col(f"{name}:before")).then(pl.lit(name)) for name in fields
        )
        earlier_id = pl.when(pl.col("id") != pl.col("id:before")).then("id:before")
        both = (
            self.pairing.frame.with_columns(named)
            .join(new, "row", "left", maintain_order="left")
            .join(old, None, "left", left_on="row_before", right_on="row", suffix=":before")
            .with_columns(fields=differing.list.drop_nulls(), earlier_id=earlier_id)
            .sort("row", "row_before")
        )
        is_changed = (pl.col("fields").list.len() > 0) | pl.col("earlier_id").is_not_null()
        shown = ("id", "row", "split", "input")
        before = ("id:before", "row_before", "split_before", "input:before")
        parts = {
            "added": both.filter("added").select(shown),
            "removed": both.filter("removed").select(**dict(zip(shown, before, strict=True))),
            "changed": both.filter(is_changed).select(*shown, "fields", "earlier_id"),
            "moved": both.filter("moved").select(*shown, was="split_before"),
        }
        return {key: frame.to_dicts() for key, frame in parts.items()}


def _records(side: Side, rows: pl.Series, splits: pl.Series) -> list[dict[str, Any] | None]:
    known = rows.drop_nulls()
    found = zip(side.at(known).records(), side.places_of(known.to_list()), strict=True)

    def record(row: int, split: int) -> dict[str, Any]:
        values, place = next(found)
        return {"row": row, "place": place, "split": SPLITS[split]} | values

    return [row and record(row, split) for row, split in zip(rows, splits, strict=True)]


def _flat(side: Side) -> pl.DataFrame:
    cases = side.cases
    values = {
        f"{part}.{fold(each.name)}": each.text for part in PARTS for each in cases.fields(part)
    }
    return cases.frame.select("id", "row", input=cases.labels(), **values)
