"""What has happened to the cases between two states of a dataset."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.splits import SPLITS, SplitName
from skynet_pipeline.history.traits import cell_digests
from skynet_pipeline.record import Record

KINDS = ("added", "removed", "edited", "relabelled", "moved")
#: The cases that are there now, and then those that have left.
_IN_SOURCE_ORDER = pl.coalesce("row", pl.col("row_before") + 2**40)


class Counts(Record):
    """A case can be edited, relabelled and moved at once, and then counts as each."""

    added: int
    removed: int
    edited: int
    relabelled: int
    moved: int

    @property
    def phrase(self) -> str:
        """Such as `3 added, 1 moved`, and empty if nothing has changed."""
        return ", ".join(f"{count:,} {kind}" for kind in KINDS if (count := getattr(self, kind)))


class Changes(Counts):
    """The totals, and the counts of each split. A move counts in both of its splits."""

    train: Counts
    val: Counts
    test: Counts

    def of_split(self, name: SplitName) -> Counts:
        return {"train": self.train, "val": self.val, "test": self.test}[name]

    def sentence(self, since: str | None) -> str:
        if since is None:
            return f"{self.phrase}, with no earlier version or lock to compare with"
        if not self.phrase:
            return f"none since {since}"
        return f"{self.phrase} since {since}; {self.on_test}"

    @property
    def on_test(self) -> str:
        if not self.test.phrase:
            return "test is as it was"
        return f"test has changed ({self.test.phrase}), so earlier scores are not comparable"


_ZEROS = dict.fromkeys(KINDS, 0)
NO_CHANGES = Changes.model_validate(_ZEROS | dict.fromkeys(SPLITS, _ZEROS))


@dataclass(frozen=True)
class Pairing:
    """Each case of either state: its `row` and `split`, the same `_before`, and each of `KINDS`.

    `case` is its number, `was_blank` says that it had no output before, and `time_before` is the
    time that the history had for it.
    """

    frame: pl.DataFrame

    @classmethod
    def of(
        cls, before: pl.DataFrame, after: pl.DataFrame, cases: tuple[Cases, Cases] | None = None
    ) -> Self:
        """The states are lines of a history. With their `cases`, edited metadata is seen too."""
        old, new = (
            lines.filter("present")
            .unique("case", keep="first", maintain_order=True)
            .select("case", "row", "split", "input", "output", "time")
            .join(_metadata_digests(these), "row", "left", maintain_order="left")
            for lines, these in zip((before, after), cases or (None, None), strict=True)
        )
        both = new.join(old, "case", "full", suffix="_before", maintain_order="left_right")
        stays = pl.col("split").is_not_null() & pl.col("split_before").is_not_null()

        def differs(name: str) -> pl.Expr:
            return stays & (pl.col(name).fill_null(0) != pl.col(f"{name}_before").fill_null(0))

        return cls(
            both.select(
                *("row", "row_before", "split", "split_before", "time_before"),
                case=pl.coalesce("case", "case_before"),
                was_blank=pl.col("output_before") == 0,
                added=pl.col("split_before").is_null(),
                removed=pl.col("split").is_null(),
                edited=differs("input") | differs("metadata"),
                relabelled=differs("output"),
                moved=differs("split"),
            ).sort(_IN_SOURCE_ORDER, nulls_last=True, maintain_order=True)
        )

    @cached_property
    def counts(self) -> Changes:
        def of_split(at: int) -> pl.Expr:
            is_here = pl.coalesce("split", "split_before") == at
            touches = (pl.col("split") == at) | (pl.col("split_before") == at)
            return pl.struct(
                (pl.col(kind) & (touches if kind == "moved" else is_here)).sum() for kind in KINDS
            )

        splits = {name: of_split(at) for at, name in enumerate(SPLITS)}
        return Changes.model_validate(
            self.frame.select(pl.col(KINDS).sum(), **splits).to_dicts()[0]
        )


def _metadata_digests(cases: Cases | None) -> pl.DataFrame:
    if cases is None or not (fields := cases.fields("metadata")):
        return pl.DataFrame(schema={"row": pl.Int64, "metadata": pl.UInt64})
    return cases.frame.select("row", metadata=np.stack(list(map(cell_digests, fields))).sum(0))
