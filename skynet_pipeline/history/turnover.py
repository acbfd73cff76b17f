"""How many cases have left or been relabelled with no one accepting it.

The limit on test is there to catch someone who deletes the cases that a model fails. Ordinary
deletions take the same share of every split, so losses from test count only beyond that share.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Flags, Ints
from skynet_pipeline.cases.splits import TEST
from skynet_pipeline.history.model import HistoryHeader

#: A smaller dataset or test counts as having this many cases, so that a few corrections pass.
_FEWEST_CASES = 30
#: A source that keeps less than this of both its period and its cases has been cut, not rolled on.
_KEPT_IN_ROLLING = 2 / 3
#: Chance alone takes more than its share of test in half of all runs, which would add up to the
#: limit in the end. So what a run carries forward is excused this much more generously.
_ROOM_FOR_CHANCE = 1.5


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

    kind: Literal["lost from test", "removed", "relabelled", "relabelled in test"]
    cases: list[int]
    among: int


@dataclass(frozen=True)
class Turnover:
    #: The rows of a pairing for the cases that were there before this run, and `retired` for those
    #: that it takes out of test by itself.
    previous: pl.DataFrame
    #: The test cases that earlier runs have lost, and how many of those have been excused.
    lost_before: list[int]
    excused_before: float

    @cached_property
    def _test(self) -> pl.DataFrame:
        return self.previous.filter(split_before=TEST)

    @property
    def retired(self) -> list[int]:
        return self._test.filter("retired")["case"].to_list()

    @property
    def lost_now(self) -> list[int]:
        return self._test.filter(pl.col("removed") | pl.col("retired"))["case"].to_list()

    @property
    def excused_now(self) -> float:
        """How many cases test would lose, were it to lose the share that left train and val."""
        others = self.previous.filter(pl.col("split_before") != TEST)
        return self._test.height * int(others["removed"].sum()) / max(1, others.height)

    def excesses(self, most: float) -> list[Excess]:
        def is_too_many(count: float, size: float) -> bool:
            """A change to one case is never too much."""
            return count > max(1, most * size) + 1e-9

        found, count, in_test = [], self.previous.height, self._test.height
        # Losses from test add up, so that a few in each run do not pass for ever.
        carried = max(0, len(self.lost_before) - self.excused_before)
        unexcused = carried + len(self.lost_now) - self.excused_now
        if self.lost_now and is_too_many(unexcused, in_test + carried):
            lost = self.lost_now + self.lost_before
            found.append(Excess("lost from test", lost, in_test + len(self.lost_before)))
        removed = self.previous.filter("removed")["case"].to_list()
        if is_too_many(len(removed), count):
            found.append(Excess("removed", removed, count))
        relabelled = self.previous.filter("relabelled")["case"].to_list()
        relabelled_in_test = self._test.filter("relabelled")["case"].to_list()
        if is_too_many(len(relabelled), max(count, _FEWEST_CASES)):
            found.append(Excess("relabelled", relabelled, count))
        elif is_too_many(len(relabelled_in_test), max(in_test, _FEWEST_CASES)):
            found.append(Excess("relabelled in test", relabelled_in_test, in_test))
        return found

    def noted_in(self, header: HistoryHeader, is_accepted: bool) -> HistoryHeader:
        lost = tuple(sorted({*self.lost_before, *self.lost_now}))
        excused = min(self.excused_before, len(self.lost_before))
        excused = round(excused + _ROOM_FOR_CHANCE * self.excused_now, 3)
        if not is_accepted and excused < len(lost):
            return header.model_copy(update={"lost": lost, "excused": excused})
        # The count tells a merge with an older history that its losses have been written off.
        writes_off = is_accepted or bool(self.lost_before)
        accepts = header.accepts + 1 if writes_off else header.accepts
        return header.model_copy(update={"accepts": accepts, "lost": (), "excused": 0})
