"""The split that each case's time gives it, and the period that each split covers."""

from dataclasses import dataclass
from datetime import datetime, time
from typing import Self

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Flags, Ints
from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.cases.pins import from_test_source
from skynet_pipeline.cases.times import in_zone
from skynet_pipeline.errors import DataError
from skynet_pipeline.record import Record
from skynet_pipeline.spec import SplitSettings
from skynet_pipeline.splits.counts import target_counts
from skynet_pipeline.wording import setting

#: Times are microseconds since 1970. This stands for that of a case which has none.
NO_TIME = -(2**62)
_YEAR = 300 * 86_400 * 10**6


class Period(Record):
    """The times of a split's oldest and newest case, in the spec's `timezone`."""

    first: datetime
    last: datetime

    @property
    def phrase(self) -> str:
        """Such as `2026-03-01 to 2026-03-07`, with the clock unless both are at midnight."""
        are_days = self.first.time() == self.last.time() == time()
        form = "%Y-%m-%d" if are_days else "%Y-%m-%d %H:%M"
        return " to ".join(dict.fromkeys(f"{each:{form}}" for each in (self.first, self.last)))


@dataclass(frozen=True)
class Timeline:
    times: Ints
    #: Val has the times after the first of these, and test those after the second.
    cuts: tuple[int, int]
    has_windows: bool

    @classmethod
    def of(cls, cases: SourceCases, settings: SplitSettings) -> Self | None:
        """None unless the cases are split by time."""
        if settings.windows and not settings.time_column:
            raise DataError(
                "`windows` needs the time of each case. Name the column that holds it "
                "with " + setting("time_column") + "."
            )
        if "time" not in cases.frame or cases.mode == "single":
            return None
        is_given = from_test_source(cases)
        times = cases.frame["time"].dt.epoch("us").fill_null(NO_TIME).to_numpy()
        times = np.where(is_given, NO_TIME, times)
        if (times == NO_TIME).all():
            raise DataError(
                f"no case has a time in {settings.time_column!r}. Write times such as 2026-04-03, "
                "or name another column with " + setting("time_column") + "."
            )
        if settings.windows is None:
            counts = target_counts(len(cases), settings.fractions, int(is_given.sum()))
            counts[-1] -= int(is_given.sum())
            return cls(times, _cuts_near(times[~is_given], counts, settings), has_windows=False)
        test = _before(int(times.max()), settings.windows.test, settings.timezone)
        val = _before(test, settings.windows.val or settings.windows.test, settings.timezone)
        return cls(times, (val, test), has_windows=True)

    @property
    def due(self) -> Ints:
        """The split that each case's time gives it."""
        return np.searchsorted(self.cuts, self.times).astype(np.int64)

    def strays(self, may_be_tested: Flags) -> tuple[Ints, int]:
        """The cases so far ahead of the rest that their times may be mistyped, if any are.

        With them comes the number of cases that they would push out of the test window. They lie
        beyond a gap of half that window or more, and of three usual gaps or more. Either they
        are far fewer than the cases that they push out, or the gap is about a year or more.
        """
        times = np.sort(self.times[self.times != NO_TIME])
        distinct, none = np.unique(times), (np.zeros(0, np.int64), 0)
        if not self.has_windows or len(distinct) < 2:
            return none
        gaps, length = np.diff(distinct), times[-1] - self.cuts[1]
        open_times = np.sort(self.times[may_be_tested])
        for at in np.flatnonzero(2 * gaps >= length):
            last = distinct[at]
            ahead = len(times) - times.searchsorted(last, "right")
            ends = open_times.searchsorted([last - length, min(last, self.cuts[1])], "right")
            pushed = int(ends[1] - ends[0])
            are_few = 3 * ahead <= pushed and ahead <= max(3, pushed / 10)
            is_far = gaps[at] >= _YEAR and distinct[at + 1] > self.cuts[1] and pushed > 0
            if not (are_few or (is_far and 2 * ahead < len(times))):
                continue
            if gaps[at] >= 3 * (np.median(gaps[:at]) if at else length):
                return np.flatnonzero(self.times > last), pushed
        return none


def _before(moment: int, length: str, zone: str) -> int:
    """Days and longer units are those of the calendar, so a change of the clocks adds no day."""
    end = pl.lit(moment).cast(pl.Datetime("us", "UTC"))
    if length.endswith(("h", "min")) or length.startswith("0"):
        start = end.dt.offset_by(f"-{length.removesuffix('in')}")
    else:
        local = end.dt.convert_time_zone(zone).dt.replace_time_zone(None)
        start = in_zone(local.dt.offset_by(f"-{length}"), zone)
    return int(pl.select(start.dt.epoch("us")).item())


def _cuts_near(times: Ints, counts: list[int], settings: SplitSettings) -> tuple[int, int]:
    """The cuts between unequal times that come nearest to the counts of train, val and test."""
    distinct, sizes = np.unique(times, return_counts=True)
    cuts, older = np.append(NO_TIME, distinct), np.append(0, sizes.cumsum())
    train, val, test = (int(count > 0) for count in counts)
    if len(distinct) < train + test:
        raise DataError(
            f"every case has the same time in {settings.time_column!r}, "
            "so none is newer than another. "
            "Add cases of another time, or take `time_column` out of the spec."
        )
    # Each split gets one of the times if there are enough. Val is the first to go without.
    val = min(val, len(distinct) - train - test)
    second = np.abs(older - sum(counts[:2])).argmin().clip(train + val, len(distinct) - test)
    first = np.abs(older - counts[0]).argmin().clip(train, second - val) if val else second
    return int(cuts[first]), int(cuts[second])
