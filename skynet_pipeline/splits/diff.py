"""What changed between two versions of a dataset."""

from typing import Any, Literal

import polars as pl

from skynet_pipeline.cases.model import PARTS
from skynet_pipeline.names import fold
from skynet_pipeline.splits.model import Splits, joined

Change = Literal["added", "removed", "changed", "moved"]


def diff(before: Splits, after: Splits) -> dict[Change, list[dict[str, Any]]]:
    """Cases are matched by id. One whose values and split both differ is changed and moved."""
    old, new = _flat(before), _flat(after)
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
    shown = ("id", "row", "split", "input")
    return {
        "added": new.join(old, "id", how="anti", maintain_order="left").select(shown).to_dicts(),
        "removed": old.join(new, "id", how="anti", maintain_order="left").select(shown).to_dicts(),
        "changed": both.filter(pl.col("fields").list.len() > 0).select(*shown, "fields").to_dicts(),
        "moved": both.filter(pl.col("split") != pl.col("was")).select(*shown, "was").to_dicts(),
    }


def _flat(splits: Splits) -> pl.DataFrame:
    cases = joined(list(splits.values()))
    values = {
        f"{part}.{fold(each.name)}": each.text for part in PARTS for each in cases.fields(part)
    }
    names = pl.concat(pl.repeat(name, len(each), eager=True) for name, each in splits.items())
    return cases.frame.select("id", "row", split=names, input=cases.labels(), **values).sort("row")
