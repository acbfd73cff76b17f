"""Which earlier case each case is: by an identical input, by its id, or as an edit."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from skynet_pipeline.cases.ids import occurrences
from skynet_pipeline.cases.model import Cases, SourceCases
from skynet_pipeline.names import fold
from skynet_pipeline.splits.arrays import Flags, Floats, Ints
from skynet_pipeline.splits.history.edits import (
    ALL_BUT_EQUAL,
    LIKELY,
    SURE,
    is_same_case,
    pair_by_likeness,
)
from skynet_pipeline.splits.history.marks import marks_of
from skynet_pipeline.splits.history.model import (
    EXACT_MARKS,
    IN_TEST,
    IN_TRAIN_OR_VAL,
    MARKS,
    History,
)
from skynet_pipeline.splits.history.sketches import (
    InputTexts,
    gram_shares,
    no_sketches,
    sketches_of,
)
from skynet_pipeline.splits.model import TEST, UNPLACED
from skynet_pipeline.splits.pins import pinned, sole_split
from skynet_pipeline.wording import quoted

NONE = -1

# Cases with equal inputs may lie in different splits. So each pairs first with the earlier case
# that it shares the most with.
_BY_INPUT = (
    [*EXACT_MARKS, "split"],
    EXACT_MARKS,
    ["input", "given_id"],
    ["input", "output", "group"],
    ["input", "group"],
    ["input", "output"],
    ["input"],
)


@dataclass(frozen=True)
class Recognition:
    #: A row for each case: its `MARKS`.
    marks: pl.DataFrame
    #: A row for each case: its row of `History.standings`, in which `case` is null for a new one.
    #: `had_crossed` is `crossed` as the history has it, before this run looked at what has left.
    standings: pl.DataFrame
    #: For each case, the split of a copy, a group or a look-alike of it, or UNPLACED.
    suggested: Ints
    #: Whether a case that is gone had each case's input in train or val.
    input_was_trained: Flags
    #: How many cases have left, and how many have arrived, without being recognised as edits.
    left: int
    arrived: int
    #: Why the history cannot be followed, if it cannot.
    lost: str | None
    #: Whether the history's last run split the cases by their times.
    is_by_time: bool

    def column(self, name: str, for_new: int = 0) -> Ints:
        return self.standings[name].cast(pl.Int64).fill_null(for_new).to_numpy()

    def ever_in(self, when: str = "") -> Ints:
        """The set of splits that each case has been in. `when` may be `_before_resplit`."""
        both_sides = self.column(f"crossed{when}") * (IN_TEST | IN_TRAIN_OR_VAL)
        return self.column(f"was_in{when}") | both_sides

    @property
    def was_trained(self) -> Flags:
        return np.asarray((self.ever_in() & IN_TRAIN_OR_VAL != 0) | self.input_was_trained)

    def with_trained(self, test_cases: list[int]) -> Self:
        """These test cases count as trained on."""
        crossed = self.standings["crossed"].clone().scatter(sorted(set(test_cases)), True)
        return replace(self, standings=self.standings.with_columns(crossed))


def recognise(cases: SourceCases, history: History, needs_sketches: bool) -> Recognition:
    """Sketches take time, and only a lock needs them in advance: a store has the cases' text."""
    marks = marks_of(cases).with_columns(split=sole_split(pinned(cases)), present=True)
    return _Search(cases, marks, history, needs_sketches).run().result()


def earlier_numbers(cases: Cases, lines: pl.DataFrame, history: History) -> Ints:
    """The number in `history` of each case, or NONE. `lines` are the cases' lines in another."""
    marks = lines.select("split", "present", *(set(MARKS) - {"size", "sketch"}))
    return _Search(cases, marks, history, needs_sketches=False).run().numbers


def _agree_in_time(new: pl.DataFrame, old: pl.DataFrame, scores: pl.Series) -> pl.Series:
    """A source that rolls on loses and gains cases daily, and some are a little alike by chance.

    An edit leaves a case's time as it is, so a pair whose times differ has to be a close one.
    """
    is_same_time = (new["time"] == old["time"]) | (new["time"] == 0) | (old["time"] == 0)
    is_close = (scores >= SURE) & (new["output"] == old["output"])
    return is_same_time | is_close | (scores >= ALL_BUT_EQUAL)


class _Search:
    """Pairs each case with at most one earlier case, and each earlier case with at most one."""

    def __init__(
        self, cases: Cases, marks: pl.DataFrame, history: History, needs_sketches: bool
    ) -> None:
        self._cases, self._history, self._needs_sketches = cases, history, needs_sketches
        self._marks = marks
        self._lines = history.lines.sort(
            ~pl.col("present"), -pl.col("resplits"), "copy", "case", maintain_order=True
        )
        #: For each case, the number of the earlier case that it is, and of one that it resembles.
        self.numbers = np.full(len(cases), NONE)
        self._resembles = np.full(len(cases), NONE)

    def run(self) -> Self:
        if self._history.is_by_time:
            self.pair_equal([*EXACT_MARKS, "time"])
            self.pair_equal(["input", "time"])
        for marks in _BY_INPUT:
            self.pair_equal(marks)
        self.pair_edited()
        return self

    def pair_equal(self, marks: list[str]) -> None:
        """The n-th unpaired case that has these marks is the n-th earlier case that had them."""
        waiting = self._waiting()
        if "split" in marks:
            waiting = waiting.filter(pl.col("split") != UNPLACED)
        if marks == ["given_id"]:
            waiting = waiting.filter(pl.col("given_id") != 0)
        if waiting.is_empty() or (vacant := self._vacant()).is_empty():
            return
        vacant = vacant.select("case", *marks).unique(keep="first", maintain_order=True)
        pairs = waiting.select("at", *marks, nth=occurrences(waiting.select(marks))).join(
            vacant.with_columns(nth=occurrences(vacant.select(marks))),
            on=[*marks, "nth"],
            maintain_order="left",
        )
        self._accept(pairs)

    def pair_edited(self) -> None:
        pairs = self._likenesses()
        sure = pairs.filter("is_same")
        links, likely = self.numbers.copy(), pairs.filter(pl.col("score") >= LIKELY)
        links[likely["at"].to_numpy()] = likely["case"].to_numpy()
        if self._ids_have_moved(links):
            self._accept(sure)
        self.pair_equal(["given_id"])
        self._accept(sure)
        # A long-gone case has left no gap to fill, so only a close likeness to it counts.
        unsure = pairs.filter(pl.col("present") | pl.col("is_same"))
        self._resembles[unsure["at"].to_numpy()] = unsure["case"].to_numpy()

    def result(self) -> Recognition:
        is_new = self.numbers == NONE
        marks = self._marks.with_columns(case=pl.Series(self.numbers))
        borne = marks.select("case", "input")
        unborne = self._lines.join(borne, on=borne.columns, how="anti", maintain_order="left")
        # A returning case is bound to its old split even if a look-alike took its number.
        returned = np.where(is_new, self._first_with("input", unborne), self.numbers)
        leaders = np.where(is_new, self._first_with("input", self._lines), NONE)
        # A pin must not take a copy of a train case into test, so such a copy is bound as well.
        returned = np.where(
            (returned == NONE) & (marks["split"] == TEST).to_numpy(), leaders, returned
        )
        standings = (
            pl.DataFrame({"case": returned})
            .join(self._history.standings, on="case", how="left", maintain_order="left")
            .with_columns(case=pl.Series(self.numbers).replace(NONE, None))
        )
        is_in_test = standings["split"].fill_null(UNPLACED) == TEST
        standings = standings.with_columns(
            pl.col("crossed") | self._has_trained_double(is_in_test), had_crossed="crossed"
        )
        is_linked = ~is_new | (leaders != NONE)
        leaders = np.where(leaders == NONE, self._first_with("group", self._lines), leaders)
        leaders = np.where(leaders == NONE, self._resembles, leaders)
        suggested = pl.Series(np.where(is_new, leaders, NONE)).replace_strict(
            self._history.standings["case"], self._history.standings["split"], default=UNPLACED
        )

        is_current = pl.col("resplits") == self._history.header.resplits
        trained = unborne.filter(is_current, (pl.col("split") != TEST) | pl.col("crossed"))
        # A case that left without a sketch might be among the arrivals, edited.
        departed = self._vacant().filter(pl.col("present") | (pl.col("size") == 0))
        left, arrived = departed["case"].n_unique(), int((~is_linked).sum())
        return Recognition(
            marks=self._with_sketches(marks).select(*MARKS),
            standings=standings,
            suggested=suggested.to_numpy(),
            input_was_trained=marks["input"].is_in(trained["input"].implode()).to_numpy(),
            left=left,
            arrived=arrived,
            lost=self._why_lost(left, arrived),
            is_by_time=self._history.is_by_time,
        )

    @cached_property
    def _shares(self) -> Floats:
        return gram_shares(self._cases)

    def _waiting(self) -> pl.DataFrame:
        return self._marks.with_row_index("at").filter(self.numbers == NONE)

    def _vacant(self) -> pl.DataFrame:
        return self._lines.filter(~pl.col("case").is_in(pl.Series(self.numbers).implode()))

    def _accept(self, pairs: pl.DataFrame) -> None:
        pairs = pairs.filter(
            pl.Series(self.numbers[pairs["at"].to_numpy()] == NONE),
            ~pl.col("case").is_in(pl.Series(self.numbers).implode()),
        ).unique("case", keep="first", maintain_order=True)
        self.numbers[pairs["at"].to_numpy()] = pairs["case"].to_numpy()

    def _likenesses(self) -> pl.DataFrame:
        """Pairs of a waiting case, `at` a position, and a vacant `case`, the closest first."""
        waiting = self._waiting()
        # A case whose input is an old form of a known case follows that case instead.
        given_up = self._lines.filter(
            ~pl.col("input").is_in(self._marks["input"].filter(self.numbers != NONE).implode())
        )
        waiting = waiting.filter(~pl.col("input").is_in(given_up["input"].implode()))
        vacant = self._sketched(self._vacant() if waiting.height else self._lines.clear())
        if waiting.is_empty() or vacant.is_empty():
            columns = {"at": pl.UInt32, "case": pl.Int64, "present": pl.Boolean}
            return pl.DataFrame(schema=columns).with_columns(score=0.0, is_same=False)
        texts = InputTexts.of(self._cases.take(waiting["at"]))
        waiting = waiting.hstack(sketches_of(texts, self._shares))
        pairs = pair_by_likeness(waiting, texts, vacant, self._shares)
        possible = min(waiting.height, vacant.filter("present").height or vacant.height)
        pairs = pairs.filter(
            _agree_in_time(waiting[pairs["arrival"]], vacant[pairs["departure"]], pairs["score"])
        )
        return (
            vacant.select("case", "present")[pairs["departure"]]
            .with_columns(
                pairs["score"],
                at=waiting["at"][pairs["arrival"]],
                is_same=is_same_case(pairs["score"], possible),
            )
            .sort("score", descending=True, maintain_order=True)
        )

    def _sketched(self, lines: pl.DataFrame) -> pl.DataFrame:
        """The lines that have a sketch, or can be given one from the store's latest cases."""
        lacking = lines.filter(pl.col("size") == 0, pl.col("row").is_not_null()).sort("row")
        if lacking.height and self._history.latest_cases:
            latest = self._history.latest_cases()
            these = latest.where(latest.frame["row"].is_in(lacking["row"].implode()))
            sketches = sketches_of(InputTexts.of(these), gram_shares(latest))
            by_row = sketches.with_columns(these.frame["row"])
            lines = pl.concat(
                [
                    lines,
                    lacking.drop(sketches.columns)
                    .join(by_row, "row", maintain_order="left")
                    .select(lines.columns),
                ]
            )
        return lines.filter(pl.col("size") > 0)

    def _has_trained_double(self, is_in_test: pl.Series) -> pl.Series:
        """Which test cases are all but equal to a train or val case that has just left.

        That happens when two branches add one case in two spellings and the merge keeps one, and
        when a case is edited by adding the new form first and deleting the old one later.
        """
        left = self._vacant().filter("present", pl.col("split") != TEST)
        ids = self._marks["given_id"]
        found = is_in_test & (ids != 0) & ids.is_in(left["given_id"].implode())
        found &= not self._ids_have_moved(self.numbers)
        if not is_in_test.any() or (theirs := self._sketched(left)).is_empty():
            return found
        texts = InputTexts.of(self._cases.where(is_in_test))
        ours = self._marks.filter(is_in_test).hstack(sketches_of(texts, self._shares))
        theirs, ours = (each.with_columns(given_id=0, group=0) for each in (theirs, ours))
        pairs = pair_by_likeness(ours, texts, theirs, self._shares)
        # Two cases from one template are alike too, but their answers tell them apart.
        is_same_output = ours["output"][pairs["arrival"]] == theirs["output"][pairs["departure"]]
        alike = pairs.filter(is_same_output, pl.col("score") >= ALL_BUT_EQUAL)["arrival"]
        return found.scatter(is_in_test.arg_true()[alike], True)

    def _ids_have_moved(self, links: Ints) -> bool:
        """Whether the rows were renumbered, going by the earlier case that each is linked to."""
        now = self._marks.select("given_id", case=links).filter(pl.col("case") != NONE)
        moved = now.join(self._lines, on=now.columns, how="anti").height
        return moved > max(2, int((self.numbers == NONE).sum()) / 20)

    def _first_with(self, mark: str, lines: pl.DataFrame) -> Ints:
        """For each case, an earlier case with the same mark. One that is not in test goes first."""
        if not (self.numbers == NONE).any():
            return self.numbers
        known = (
            lines.filter(pl.col(mark) != 0)
            .sort(~pl.col("present"), "split", maintain_order=True)
            .unique(mark, keep="first")
        )
        found = self._marks.join(known.select(mark, "case"), mark, "left", maintain_order="left")
        return found["case"].fill_null(NONE).to_numpy()

    def _with_sketches(self, marks: pl.DataFrame) -> pl.DataFrame:
        """An input keeps the sketch that it has, so that its line in the lock stays as it is."""
        kept = ["size", "sketch", "cell_1", "cell_2"]
        known = self._lines.filter(pl.col("size") > 0).unique(["case", "input"], keep="first")
        marks = marks.with_row_index("at")
        old = marks.drop(kept[2:]).join(known.select("case", "input", *kept), ["case", "input"])
        new = marks.join(old, on="at", how="anti", maintain_order="left")
        if new.is_empty():
            return old.sort("at")
        if self._needs_sketches:
            new = new.hstack(sketches_of(InputTexts.of(self._cases.take(new["at"])), self._shares))
        else:
            new = new.hstack(no_sketches(new.height))
        return pl.concat([new, old.select(new.columns)]).sort("at")

    def _why_lost(self, left: int, arrived: int) -> str | None:
        before, now = self._history.header.inputs, self._cases.roles.having("input")
        were_present = self._lines.filter("present")["case"].n_unique()
        is_mostly_unknown = 2 * left > were_present and 2 * arrived > len(self._cases)
        if not is_mostly_unknown or set(before) <= set(map(fold, now)):
            return None
        return (
            f"the inputs were {quoted(before)} and are now {quoted(now)}, and "
            f"{arrived:,} of the {len(self._cases):,} cases cannot be recognised"
        )
