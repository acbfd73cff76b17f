"""Two states of a dataset side by side, with the values of the cases that differ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from skynet_pipeline.cases.classes import labels_of
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.splits import SPLITS, Splits, in_source_order
from skynet_pipeline.history.changes import KINDS, Pairing
from skynet_pipeline.history.matching import NONE
from skynet_pipeline.history.model import History
from skynet_pipeline.history.recognition import earlier_numbers
from skynet_pipeline.leakage.visibility import Visibility
from skynet_pipeline.table.model import Table


@dataclass(frozen=True)
class Side:
    name: str
    splits: Splits
    history: History
    #: Where a person finds these rows in the side's files.
    places_of: Callable[[Sequence[int]], list[str]]
    table: Callable[[], Table]
    #: The side from whose history this one was split, so that they number their cases alike.
    continues: "Side | None" = None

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
    #: Of a case that is withheld, `input` and `expected` are None.
    old: dict[str, Any] | None
    new: dict[str, Any] | None


@dataclass(frozen=True)
class Diff:
    old: Side
    new: Side
    #: That of the old side and of the new. None shows the test cases too.
    visibility: tuple[Visibility, Visibility] | None = None

    @cached_property
    def pairing(self) -> Pairing:
        """Cases are recognised as a run would do it, or else by a history that the sides share."""
        old, new = self.old, self.new
        if new.continues is old:
            return Pairing.of(old.lines, new.lines, (old.cases, new.cases))
        history = History(old.history.header, old.lines, lambda: old.cases)
        numbers = earlier_numbers(new.cases, new.lines, history)
        own = new.lines["case"].to_numpy()
        is_free = (numbers == NONE) & ~np.isin(own, numbers)
        numbers = np.where(is_free, own, np.where(numbers == NONE, -1 - own, numbers))
        return Pairing.of(old.lines, new.lines.with_columns(case=numbers), (old.cases, new.cases))

    @cached_property
    def changed(self) -> pl.DataFrame:
        """The rows of the pairing that differ, with `label`, `label_before` and `withheld`."""
        frame = self.pairing.frame.filter(pl.any_horizontal(KINDS))
        for side, suffix in ((self.old, "_before"), (self.new, "")):
            label = side.cases.output.text if side.cases.output else pl.lit("")
            labels = side.cases.frame.select("row", label=label).select(
                pl.all().name.suffix(suffix)
            )
            frame = frame.join(labels, f"row{suffix}", "left", maintain_order="left")
        if self.visibility is None:
            return frame.with_columns(withheld=False)
        old, new = self.visibility
        is_withheld = old.hides(frame["row_before"], new) | new.hides(frame["row"], old)
        return frame.with_columns(withheld=is_withheld)

    def cases_of(self, rows: pl.DataFrame) -> list[ChangedCase]:
        """`rows` are some of `changed`."""
        kinds = [[kind for kind in KINDS if row[kind]] for row in rows.select(KINDS).to_dicts()]
        old = _records(self.old, rows["row_before"], rows["split_before"], rows["withheld"])
        new = _records(self.new, rows["row"], rows["split"], rows["withheld"])
        return [ChangedCase(*each) for each in zip(kinds, old, new, strict=True)]

    @cached_property
    def classes(self) -> pl.DataFrame | None:
        """Each `class` with its share of the `old` and `new` cases, the largest shift first."""
        if labels_of(self.old.cases) is None or labels_of(self.new.cases) is None:
            return None
        old, new = self._open_labels(self.old, "_before"), self._open_labels(self.new, "")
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
        changed = self.changed.filter(~pl.col("withheld"))
        pairs = (
            changed.filter("relabelled")
            .group_by(old="label_before", new="label")
            .agg(cases=pl.len())
            .filter(pl.col("cases") > 1)
        )
        had = self._open_labels(self.old, "_before").alias("old").value_counts()
        gone = changed.filter("removed").group_by(old="label_before").agg(gone=pl.len())
        staying = pl.col("count") - pl.col("gone").fill_null(0)
        return (
            pairs.join(had, "old")
            .join(gone, "old", "left")
            .filter(pl.col("cases") >= 0.9 * staying)
            .select("old", "new", "cases")
            .sort("cases", "old", descending=[True, False])
        )

    def _open_labels(self, side: Side, suffix: str) -> pl.Series:
        """The labels that totals may count. A total that moved with a test case would name its."""
        if side.cases.output is None:
            return pl.Series(dtype=pl.String)
        if self.visibility is None:
            return side.cases.output.text
        withheld = self.changed.filter("withheld")[f"row{suffix}"].drop_nulls()
        left_out = pl.concat([withheld, side.splits["test"].frame["row"]])
        return side.cases.output.text.filter(~side.cases.frame["row"].is_in(left_out.implode()))


def _records(
    side: Side, rows: pl.Series, splits: pl.Series, withheld: pl.Series
) -> list[dict[str, Any] | None]:
    known = rows.drop_nulls()
    found = zip(side.at(known).records(), side.places_of(known.to_list()), strict=True)

    def record(row: int, split: int, is_withheld: bool) -> dict[str, Any]:
        values, place = next(found)
        if is_withheld:
            values = {"id": values["id"], "input": None, "expected": None}
        return {"row": row, "place": place, "split": SPLITS[split]} | values

    return [row and record(row, *rest) for row, *rest in zip(rows, splits, withheld, strict=True)]
