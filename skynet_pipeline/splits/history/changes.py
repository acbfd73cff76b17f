"""What has happened to the cases between two states of one history."""

import polars as pl

from skynet_pipeline.splits.history.model import History

KINDS = ("added", "removed", "edited", "relabelled", "moved")


def changes_between(before: History, after: History) -> pl.DataFrame:
    """A row for each case that has changed, with its `row` and a flag for each of `KINDS`."""
    old, new = (
        each.lines.filter("present")
        .unique("case", keep="first", maintain_order=True)
        .select("case", "row", "split", "input", "output")
        for each in (before, after)
    )
    both = new.join(old, "case", "full", suffix="_before", coalesce=True, maintain_order="left")
    return both.select(
        "row",
        added=pl.col("split_before").is_null(),
        removed=pl.col("split").is_null(),
        edited=(pl.col("input") != pl.col("input_before")).fill_null(False),
        relabelled=(pl.col("output") != pl.col("output_before")).fill_null(False),
        moved=(pl.col("split") != pl.col("split_before")).fill_null(False),
    ).filter(pl.any_horizontal(KINDS))
