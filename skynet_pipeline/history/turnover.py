"""How many cases have left or been relabelled with no one accepting it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Flags, Ints
from skynet_pipeline.cases.splits import TEST
from skynet_pipeline.history.model import HistoryHeader

#: A smaller dataset counts as having this many cases, so that a few corrections pass.
_FEWEST_CASES = 30
#: A source that keeps less than this of both its period and its cases has been cut, not rolled on.
_KEPT_IN_ROLLING = 2 / 3


def horizon(before: Ints, now: Ints, is_due_in_test: Flags) -> int:
    """The time before which cases may leave without being lost, as a rolling source drops them.

    The times are those of a history: of the cases that were there before, and of those here now.
    """
    tested = now[is_due_in_test]
    before, now = before[before != 0], now[now != 0]
    if not (len(before) and len(now)):
        return 0
    keeps_period = np.ptp(now) >= _KEPT_IN_ROLLING * np.ptp(before)
    if not (keeps_period or len(now) >= _KEPT_IN_ROLLING * len(before)):
        return 0
    # What leaves while the newest cases stand still, and all are in test, is taken from test.
    if len(tested) == len(now) and now.max() <= before.max():
        return 0
    return int(now.min())


@dataclass(frozen=True)
class Excess:
    """More cases than `max_change` allows, `among` so many."""

    kind: Literal["lost from test", "removed", "relabelled"]
    cases: list[int]
    among: int


@dataclass(frozen=True)
class Turnover:
    #: The rows of a pairing for the cases that were there before this run.
    previous: pl.DataFrame
    #: The test cases that earlier runs have lost since a change was last accepted.
    lost_before: list[int]

    @property
    def lost_now(self) -> list[int]:
        return self.previous.filter("removed", split_before=TEST)["case"].to_list()

    def excesses(self, most: float) -> list[Excess]:
        """A change to one case is never too much."""
        count = self.previous.height
        in_test = self.previous.filter(split_before=TEST).height + len(self.lost_before)
        # Losses from test add up, so that a few in each run do not pass for ever.
        lost = self.lost_now and self.lost_now + self.lost_before
        removed = self.previous.filter("removed")["case"].to_list()
        relabelled = self.previous.filter("relabelled")["case"].to_list()
        limits = (
            (Excess("lost from test", lost, in_test), in_test),
            (Excess("removed", removed, count), count),
            (Excess("relabelled", relabelled, count), max(count, _FEWEST_CASES)),
        )
        return [each for each, size in limits if len(each.cases) > max(1, most * size + 1e-9)]

    def noted_in(self, header: HistoryHeader, is_accepted: bool) -> HistoryHeader:
        if is_accepted:
            return header.model_copy(update={"accepts": header.accepts + 1, "lost": ()})
        lost = sorted({*self.lost_before, *self.lost_now})
        return header.model_copy(update={"lost": tuple(lost)})
