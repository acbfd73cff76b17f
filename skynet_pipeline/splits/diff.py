"""What changed between two versions of a dataset."""

from typing import Any, Literal

import polars as pl

from skynet_pipeline.cases.model import PARTS
from skynet_pipeline.names import fold
from skynet_pipeline.splits.history.model import History
from skynet_pipeline.splits.model import Splits, joined, names_of

Change = Literal["added", "removed", "changed", "moved"]


def diff(
    before: Splits, after: Splits, histories: tuple[History, History]
) -> dict[Change, list[dict[str, Any]]]:
    """Cases are matched by id, else by the number that the history knows them by.

    A case whose values and split both differ is changed and moved. It has an `earlier_id` if
    its id has changed, as a derived id does when the input is edited.
    """
    old, new = _flat(before), _flat(after)
    links = _earlier_ids(old, new, *histories)
    old = old.with_columns(pl.col("id").replace(links["earlier_id"], links["id"]))
    fields = sorted({*old.columns, *new.columns} - {"id", "row", "split", "input"})
    old, new = (
        frame.with_columns(**{name: pl.lit("") for name in fields if name not in frame})
        for frame in (old, new)
    )
    both = new.join(old, on="id", suffix=":before", maintain_order="left")
    differing = pl.concat_list(
        pl.when(pl.col(name) != pl.col(f"{name}:before")).then(pl.lit(name)) for name in fields
    )
    both = both.with_columns(fields=differing.list.drop_nulls(), was=pl.col("split:before"))
    both = both.join(links, "id", "left", maintain_order="left")
    is_changed = (pl.col("fields").list.len() > 0) | pl.col("earlier_id").is_not_null()
    shown = ("id", "row", "split", "input")
    return {
        "added": new.join(old, "id", how="anti", maintain_order="left").select(shown).to_dicts(),
        "removed": old.join(new, "id", how="anti", maintain_order="left").select(shown).to_dicts(),
        "changed": both.filter(is_changed).select(*shown, "fields", "earlier_id").to_dicts(),
        "moved": both.filter(pl.col("split") != pl.col("was")).select(*shown, "was").to_dicts(),
    }


def _earlier_ids(
    old: pl.DataFrame, new: pl.DataFrame, before: History, after: History
) -> pl.DataFrame:
    left, arrived = (
        one.join(other, "id", how="anti").join(history.lines.select("row", "case"), "row")
        for one, other, history in ((old, new, before), (new, old, after))
    )
    return (
        arrived.select("id", "case").join(left.select("case", earlier_id="id"), "case").drop("case")
    )


def _flat(splits: Splits) -> pl.DataFrame:
    cases = joined(list(splits.values()))
    values = {
        f"{part}.{fold(each.name)}": each.text for part in PARTS for each in cases.fields(part)
    }
    return cases.frame.select(
        "id", "row", split=names_of(splits), input=cases.labels(), **values
    ).sort("row")
