"""A history: a line for each form that each case has had, with the case's split.

Lines hold digests and no text. They are never used up, so a case that was deleted or edited is
still known by its old traits. Two histories are merged by putting their lines together, and
`by_case` then says what follows for each case.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, Self

import polars as pl

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.split_sets import IN_TEST
from skynet_pipeline.history.sketches import SKETCH_GRAMS
from skynet_pipeline.record import Record

# The widths are multiples of six, because the lock spells six bits with one character.
CASE_BITS, INPUT_BITS, OUTPUT_BITS, ID_BITS, GROUP_BITS, CELL_BITS = 54, 60, 24, 54, 42, 30

_SKETCH: Any = pl.Array(pl.UInt32, SKETCH_GRAMS)
#: What a case is recognised by. A digest is 0 where the case has no such value.
TRAITS = pl.Schema(
    {
        "input": pl.Int64,
        "output": pl.Int64,
        "given_id": pl.Int64,
        "group": pl.Int64,
        # Two of the inputs that no other case has, where there are several inputs.
        "cell_1": pl.Int64,
        "cell_2": pl.Int64,
        # The case's time in seconds since the year 1, or 0 if it is not split by time.
        "time": pl.Int64,
        # Counts off, from 0, the cases that have the same input, output, id and group.
        "copy": pl.Int64,
        # Null in a lock, which must not change when a row is inserted above a case.
        "row": pl.Int64,
        "size": pl.Int64,
        "sketch": _SKETCH,
    }
)
#: What has become of a case. All the lines of a case that one run wrote agree on these.
PLACEMENT = pl.Schema(
    {
        "split": pl.Int64,
        # Orders the cases of a split.
        "position": pl.Int64,
        # Whether the case has been both in test and in train or val.
        "crossed": pl.Boolean,
        # How often the case was retired or aged, and how often the dataset had been resplit. Of
        # two lines that disagree, these tell which is the later.
        "retirements": pl.Int64,
        "resplits": pl.Int64,
    }
)
#: `case` is a number that stays with a case through every edit. `present` marks its current form.
LINES = pl.Schema({"case": pl.Int64(), "present": pl.Boolean(), **PLACEMENT, **TRAITS})
EXACT_TRAITS = ["input", "given_id", "output", "group"]


class FormerNames(Record):
    """The column names that store format 1 mixed into its digests."""

    inputs: tuple[tuple[str, ...], ...] = ()
    id_column: str | None = None
    group_by: str | None = None


class HistoryHeader(Record):
    """What a history knows beside its lines."""

    seed: int
    resplits: int = 0
    #: How many cases crossed between test and train or val at the last resplit.
    crossed_at_resplit: int = 0
    #: The folded names of the inputs. They serve only to explain a history that cannot be followed.
    inputs: tuple[str, ...] = ()
    former_names: FormerNames | None = None
    #: How often the losses from test were written off, as accepting a large change does.
    accepts: int = 0
    #: The test cases that have left since, and how many of them ordinary turnover explains.
    lost: tuple[int, ...] = ()
    excused: float = 0


@dataclass(frozen=True)
class History:
    header: HistoryHeader
    lines: pl.DataFrame
    #: Reads the cases of the lines that have a `row`, where this history comes from a store.
    latest_cases: Callable[[], Cases] | None = None
    #: Whether the audit looked at those cases, and found no leak among them.
    has_passed_audit: bool = False

    def __post_init__(self) -> None:
        if "time" not in self.lines:
            lines = self.lines.with_columns(time=pl.lit(0, pl.Int64)).select(*LINES)
            object.__setattr__(self, "lines", lines)

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        """Where the parts differ in a detail that decides no split, the first is taken."""
        headers = [part.header for part in parts]
        lateness = attrgetter("resplits", "accepts")
        header = max(headers, key=lateness)
        latest = [other for other in headers if lateness(other) == lateness(header)]
        lost = tuple(sorted({case for other in latest for case in other.lost}))
        excused = max(other.excused for other in latest)
        former = next(filter(None, (other.former_names for other in headers)), None)
        alike = ["case", "present", "split", "crossed", "retirements", "resplits", *EXACT_TRAITS]
        every = pl.concat(part.lines for part in parts).with_columns(
            pl.col("row").max().over(alike)
        )
        return cls(
            header.model_copy(update={"former_names": former, "lost": lost, "excused": excused}),
            _with_one_number_a_case(every.unique(alike, keep="first", maintain_order=True)),
            parts[-1].latest_cases,
        )

    @property
    def is_by_time(self) -> bool:
        """Whether the run that wrote it split the cases by their times."""
        return self.lines.select((pl.col("present") & (pl.col("time") != 0)).any()).item() is True

    @property
    def stored(self) -> pl.DataFrame:
        """The lines as a store keeps them: without `time`, unless a case has one."""
        return self.lines if (self.lines["time"] != 0).any() else self.lines.drop("time")

    def restarted(self) -> Self:
        """This history after a resplit. Its lines then serve only to say what has crossed."""
        changes = {"resplits": self.header.resplits + 1, "lost": (), "excused": 0}
        return replace(self, header=self.header.model_copy(update=changes))

    @cached_property
    def by_case(self) -> pl.DataFrame:
        """A row for each `case`, with the `PLACEMENT` of its latest lines and three sets of splits.

        `claimed` has the splits that its latest lines give it, which are several if two branches
        disagree. `was_in` has those of all its lines since the last resplit, and
        `was_in_before_resplit` those of the others. `last_split` is its split in the store's
        latest version, if it was there, and `is_present` says that it has not left.
        """
        # One number that orders lines by their resplits first, and then by their retirements.
        lateness = pl.col("resplits") * 2**32 + pl.col("retirements")
        lines = self.lines.select(
            "case",
            "row",
            "present",
            *PLACEMENT,
            is_latest=lateness == lateness.max().over("case"),
            is_current=pl.col("resplits") == self.header.resplits,
            # The set of just the line's split. See `cases/split_sets.py`.
            bit=pl.lit(2).pow("split").cast(pl.Int64),
        )
        latest = (
            lines.filter("is_latest")
            .sort("split", maintain_order=True)
            .group_by("case")
            .agg(
                pl.col("split", "position", "retirements", "resplits").first(),
                claimed=pl.col("bit").bitwise_or(),
            )
        )
        bits = pl.col("bit") * pl.col("is_current")
        ever = lines.group_by("case").agg(
            is_present=pl.col("present").any(),
            was_in=bits.bitwise_or(),
            was_in_before_resplit=(pl.col("bit") - bits).bitwise_or(),
            last_split=pl.col("split").filter(pl.col("row").is_not_null()).first(),
            crossed=(pl.col("crossed") & pl.col("is_current")).any(),
            crossed_before_resplit=(pl.col("crossed") & ~pl.col("is_current")).any(),
        )
        # Test has the highest bit, so a larger set holds test and another split.
        on_both_sides = (pl.col("was_in") > IN_TEST) | pl.col("crossed")
        return latest.join(ever, on="case").with_columns(crossed=on_both_sides)

    def followed_by(self, header: HistoryHeader, present: pl.DataFrame) -> Self:
        """The history whose current cases are `present`, with every old line that still tells."""
        placements = pl.concat(
            [present.select("case", *PLACEMENT), self.by_case.select("case", *PLACEMENT)]
        )
        earlier = (
            self.lines.filter(pl.col("resplits") == header.resplits)
            .select("case", *TRAITS, present=False)
            .with_columns(row=pl.lit(None, pl.Int64))
            .join(placements.unique("case", keep="first"), on="case", maintain_order="left")
        )
        lines = pl.concat([present.select(*LINES), earlier.select(*LINES)])
        has_id, has_group = pl.col("given_id") != 0, pl.col("group") != 0
        if earlier.height:
            lines = lines.filter(
                pl.struct("case", "input").is_first_distinct()
                | (has_id & pl.struct("case", "input", has_id).is_first_distinct())
                | (has_group & pl.struct("case", "input", "group").is_first_distinct())
            )
        former = None if lines["present"].all() else self.header.former_names
        return type(self)(header.model_copy(update={"former_names": former}), lines)


def _with_one_number_a_case(lines: pl.DataFrame) -> pl.DataFrame:
    """Two branches may have come to the same case by different edits, and numbered it apart."""
    numbers = (
        lines.filter("present")
        .select("case", lowest=pl.col("case").min().over(*EXACT_TRAITS, "copy"))
        .filter(pl.col("case") != pl.col("lowest"))
        .unique("case", keep="first", maintain_order=True)
    )
    return lines.with_columns(pl.col("case").replace(numbers["case"], numbers["lowest"]))
