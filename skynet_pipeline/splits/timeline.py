"""The split that each case's time gives it, and the period that each split covers."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time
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
_SECOND = 10**6
_DAY = 86_400 * _SECOND
#: A mistyped month leaves a gap of four weeks or more.
_LONGEST_HOLIDAY = 21 * _DAY


class Period(Record):
    """The times of a split's oldest and newest case, in the spec's `timezone`."""

    first: datetime
    last: datetime

    @property
    def phrase(self) -> str:
        """Such as `2026-03-01 to 2026-03-07`, with the clock unless both are at midnight."""
        are_days = self.first.time() == self.last.time() == time()
        form = "%Y-%m-%d" if are_days else "%Y-%m-%d %H:%M"
        return " to ".join(dict.fromkeys(f"{moment:{form}}" for moment in (self.first, self.last)))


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
        """The cases whose times may be mistyped, and how many cases they would push out of test.

        They are those after a sudden long gap, if they push out at least half their own number,
        or else those over a day in the future, if they push out any.
        """
        none = (np.zeros(0, np.int64), 0)
        if not self.has_windows:
            return none
        times = np.sort(self.times[self.times != NO_TIME])
        open_times = np.sort(self.times[may_be_tested])
        window = int(times[-1]) - self.cuts[1]

        def pushed_out(newest: int) -> int:
            """The cases that only the times after `newest` keep out of the test window."""
            ends = open_times.searchsorted([newest - window, min(newest, self.cuts[1])], "right")
            return int(ends[1] - ends[0])

        for newest in _starts_of_sudden_gaps(np.unique(times), window):
            later = len(times) - times.searchsorted(newest, "right")
            if 2 * pushed_out(newest) >= later:
                return np.flatnonzero(self.times > newest), pushed_out(newest)
        tomorrow = int(datetime.now(UTC).timestamp()) * _SECOND + _DAY
        so_far = times[times <= tomorrow]
        if len(so_far) and (pushed := pushed_out(int(so_far[-1]))):
            return np.flatnonzero(self.times > tomorrow), pushed
        return none


def _starts_of_sudden_gaps(times: Ints, window: int) -> Iterator[int]:
    """The gaps that are longer than a holiday, and over twice as long as those just before them.

    A gap is compared with those in as long a period before it, so data that comes once a month
    has no sudden gap. The very first gap can only be compared with the test window.
    """
    gaps = np.diff(times)
    for at in np.flatnonzero(gaps > _LONGEST_HOLIDAY):
        first = times[1:].searchsorted(times[at] - gaps[at])
        usual = gaps[first:at].max() if at else window
        if gaps[at] > 2 * usual:
            yield int(times[at])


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
