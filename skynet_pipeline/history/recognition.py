"""What the history knows of each case, once it has been matched with an earlier one."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Flags, Ints
from skynet_pipeline.cases.model import Cases, SourceCases
from skynet_pipeline.cases.pins import pinned
from skynet_pipeline.cases.split_sets import IN_TEST, IN_TRAIN_OR_VAL, sole_split
from skynet_pipeline.cases.splits import TEST, UNPLACED
from skynet_pipeline.history.edits import SURE, are_near_duplicates, pair_by_likeness
from skynet_pipeline.history.matching import NONE, Matching
from skynet_pipeline.history.model import TRAITS, History
from skynet_pipeline.history.sketches import InputTexts, no_sketches, sketches_of
from skynet_pipeline.history.traits import traits_of
from skynet_pipeline.names import fold
from skynet_pipeline.wording import quoted


@dataclass(frozen=True)
class Recognition:
    #: Which earlier case each case is.
    matching: Matching
    #: A row for each case: its row of `History.by_case`, in which `case` is null for a new one.
    #: `had_crossed` is `crossed` as the history has it, before this run looked at what has left.
    earlier: pl.DataFrame
    #: For each case, the split of a copy, a group or a look-alike of it, or UNPLACED.
    suggested: Ints
    #: Whether another case had each case's id in train or val, or a form that is gone its input.
    #: For a new case, a close likeness to that input is enough.
    trait_was_trained: Flags
    #: Whether each case is new, or has another input or group than it had.
    is_changed: Flags
    #: How many cases have left, and how many have arrived, without being recognised as edits.
    left: int
    arrived: int
    #: Why the history cannot be followed, if it cannot.
    lost: str | None
    #: Whether the history's last run split the cases by their times.
    is_by_time: bool

    def column(self, name: str, for_new: int = 0) -> Ints:
        values = self.earlier[name].cast(pl.Int64)
        return (values.fill_null(for_new) if values.has_nulls() else values).to_numpy()

    def ever_in(self, when: str = "") -> Ints:
        """The set of splits that each case has been in. `when` may be `_before_resplit`."""
        both_sides = np.where(self.column(f"crossed{when}"), IN_TEST | IN_TRAIN_OR_VAL, 0)
        return self.column(f"was_in{when}") | both_sides

    @property
    def was_trained(self) -> Flags:
        return np.asarray((self.ever_in() & IN_TRAIN_OR_VAL != 0) | self.trait_was_trained)

    def with_trained(self, test_cases: list[int]) -> Self:
        """These test cases count as trained on."""
        crossed = self.earlier["crossed"].clone().scatter(sorted(set(test_cases)), True)
        return replace(self, earlier=self.earlier.with_columns(crossed))


def recognise(cases: SourceCases, history: History) -> Recognition:
    traits = traits_of(cases).with_columns(split=sole_split(pinned(cases)), present=True)
    found = Matching(cases, traits, history)
    is_new, traits = found.numbers == NONE, traits.with_columns(case=pl.Series(found.numbers))
    # The lines whose case has left, or has another input now.
    outdated = found.lines.join(traits, on=["case", "input"], how="anti", maintain_order="left")
    # For each new case, an earlier one that has its input.
    originals = np.where(is_new, _first_with(found, "input", found.lines), NONE)

    is_current = pl.col("resplits") == history.header.resplits
    is_trained = is_current & ((pl.col("split") != TEST) | pl.col("crossed"))
    trained = outdated.filter(is_trained)
    trait_was_trained = traits["input"].is_in(trained["input"].implode())
    arrivals = pl.Series(is_new & (originals == NONE))
    trait_was_trained.scatter(_arrivals_like(found, arrivals, trained), True)
    if (traits["given_id"] != 0).any() and not found.ids_have_moved(found.numbers):
        trained_ids = found.lines.filter(is_trained, pl.col("given_id") != 0)["given_id"]
        has_trained_id = traits["given_id"].is_in(trained_ids.implode())
        trait_was_trained |= has_trained_id & ~_is_among(traits, found.lines, "case", "given_id")
    is_unchanged = _is_among(traits, found.lines.filter("present"), "case", "input", "group")
    # A case that left without a sketch might be among the arrivals, edited.
    left = found.vacant().filter(pl.col("present") | (pl.col("size") == 0))["case"].n_unique()
    arrived = int(arrivals.sum())
    return Recognition(
        matching=found,
        earlier=_earlier(found, outdated, originals),
        suggested=_suggested(found, originals),
        trait_was_trained=trait_was_trained.to_numpy(),
        is_changed=~is_unchanged.to_numpy(),
        left=left,
        arrived=arrived,
        lost=_why_lost(found, left, arrived),
        is_by_time=history.is_by_time,
    )


def sketched_traits(found: Matching, needs_sketches: bool) -> pl.DataFrame:
    """A row for each case: its `TRAITS`.

    An input keeps the sketch that it has, so that its line in the lock stays as it is. New sketches
    take time, and only a lock needs them in advance: a store has the cases' text.
    """
    kept = ["size", "sketch", "cell_1", "cell_2"]
    known = found.lines.filter(pl.col("size") > 0).unique(["case", "input"], keep="first")
    traits = found.traits.with_columns(case=pl.Series(found.numbers)).with_row_index("at")
    old = traits.drop(kept[2:]).join(known.select("case", "input", *kept), ["case", "input"])
    new = traits.join(old, on="at", how="anti", maintain_order="left")
    if new.is_empty():
        return old.sort("at").select(*TRAITS)
    if needs_sketches:
        new = new.hstack(sketches_of(InputTexts.of(found.cases, new["at"]), found.shares))
    else:
        new = new.hstack(no_sketches(new.height))
    return pl.concat([new, old.select(new.columns)]).sort("at").select(*TRAITS)


def earlier_numbers(cases: Cases, lines: pl.DataFrame, history: History) -> Ints:
    """The number in `history` of each case, or NONE. `lines` are the cases' lines in another."""
    traits = lines.select("split", "present", *(set(TRAITS) - {"size", "sketch"}))
    return Matching(cases, traits, history).numbers


def _is_among(traits: pl.DataFrame, lines: pl.DataFrame, *names: str) -> pl.Series:
    """Whether a line has all of these traits of each case."""
    had = lines.select(names).unique().with_columns(is_among=True)
    joined = traits.select(names).join(had, list(names), "left", maintain_order="left")
    return joined["is_among"].is_not_null()


def _earlier(found: Matching, outdated: pl.DataFrame, originals: Ints) -> pl.DataFrame:
    """For each case, what the history says of the earlier case that binds it."""
    # A returning case is bound to its old split even if a look-alike took its number.
    bound = np.where(found.numbers == NONE, _first_with(found, "input", outdated), found.numbers)
    # A pin must not take a copy of a train case into test, so such a copy is bound as well.
    bound = np.where((bound == NONE) & (found.traits["split"] == TEST).to_numpy(), originals, bound)
    earlier = (
        pl.DataFrame({"case": bound})
        .join(found.history.by_case, on="case", how="left", maintain_order="left")
        .with_columns(case=pl.Series(found.numbers).replace(NONE, None))
    )
    is_in_test = earlier["split"].fill_null(UNPLACED) == TEST
    is_crossed = pl.col("crossed") | _has_trained_double(found, is_in_test)
    return earlier.with_columns(is_crossed, had_crossed="crossed")


def _suggested(found: Matching, originals: Ints) -> Ints:
    """A new case follows the case with its input, else its group, else one that it is like."""
    # A long-gone case has left no gap to fill, so only a close likeness to it counts.
    alike = found.likenesses.filter(pl.col("present") | pl.col("is_same"))
    look_alikes = np.full(len(originals), NONE)
    look_alikes[alike["at"].to_numpy()] = alike["case"].to_numpy()
    followed = originals
    for others in (_first_with(found, "group", found.lines), look_alikes):
        followed = np.where(followed == NONE, others, followed)
    known = found.history.by_case
    numbers = pl.Series(np.where(found.numbers == NONE, followed, NONE))
    return numbers.replace_strict(known["case"], known["split"], default=UNPLACED).to_numpy()


def _has_trained_double(found: Matching, is_in_test: pl.Series) -> pl.Series:
    """Which test cases are all but equal to a train or val case that has just left.

    That happens when two branches add one case in two spellings and the merge keeps one, and
    when the trained half of a published leak is deleted. Two cases that passed the audit side by
    side are no such pair, however alike their sketches are.
    """
    left = found.vacant().filter("present", pl.col("split") != TEST)
    if left.is_empty():
        return pl.Series(np.zeros(len(is_in_test), np.bool_))
    ids = found.traits["given_id"]
    doubled = is_in_test & (ids != 0) & ids.is_in(left["given_id"].implode())
    doubled &= not found.ids_have_moved(found.numbers)
    doubles = _look_alikes(found, is_in_test, left).filter("is_near_duplicate")
    if found.history.has_passed_audit:
        latest = found.lines.filter(pl.col("row").is_not_null())["case"].implode()
        is_in_latest = pl.Series(found.numbers)[doubles["at"]].is_in(latest)
        doubles = doubles.filter(~(is_in_latest & doubles["case"].is_in(latest)))
    return doubled.scatter(doubles["at"], True)


def _arrivals_like(found: Matching, arrivals: pl.Series, lines: pl.DataFrame) -> pl.Series:
    """The positions of the new cases that are much like one of these lines.

    Keeping a new case out of test costs nothing, unless most are alike, as those of a template are.
    """
    alike = _look_alikes(found, arrivals, lines)
    are_most = 2 * alike.height > max(arrivals.sum(), 10)
    return (alike.filter("is_near_duplicate") if are_most else alike)["at"]


def _look_alikes(found: Matching, among: pl.Series, lines: pl.DataFrame) -> pl.DataFrame:
    """Pairs of one of some cases, `at` a position, and a `case` whose line it is much like."""
    columns = {"case": pl.Int64, "at": pl.UInt32, "is_near_duplicate": pl.Boolean}
    if not among.any() or (theirs := found.sketched(lines)).is_empty():
        return pl.DataFrame(schema=columns)
    texts = InputTexts.of(found.cases, among.arg_true())
    ours = found.traits.filter(among).hstack(sketches_of(texts, found.shares))
    theirs, ours = (traits.with_columns(given_id=0, group=0) for traits in (theirs, ours))
    pairs = pair_by_likeness(ours, texts, theirs, found.shares)
    # polars 1.44 panics if it is asked for no row of a column of arrays, such as the sketches.
    if pairs.is_empty():
        return pl.DataFrame(schema=columns)
    ours, theirs = ours[pairs["arrival"]], theirs[pairs["departure"]]
    alike = theirs.select(
        "case",
        at=among.arg_true()[pairs["arrival"]],
        is_near_duplicate=are_near_duplicates(pairs, ours, theirs),
    )
    # Two cases from one template are alike too, but their answers tell them apart.
    return alike.filter(ours["output"] == theirs["output"], pairs["score"] >= SURE)


def _first_with(found: Matching, trait: str, lines: pl.DataFrame) -> Ints:
    """For each case, an earlier case with the same trait. One that is not in test goes first."""
    if not (found.numbers == NONE).any():
        return found.numbers
    if lines.is_empty():
        return np.full(len(found.numbers), NONE)
    known = (
        lines.filter(pl.col(trait) != 0)
        .sort(~pl.col("present"), "split", maintain_order=True)
        .unique(trait, keep="first")
    )
    firsts = found.traits.join(known.select(trait, "case"), trait, "left", maintain_order="left")
    return firsts["case"].fill_null(NONE).to_numpy()


def _why_lost(found: Matching, left: int, arrived: int) -> str | None:
    before, now = found.history.header.inputs, found.cases.roles.having("input")
    were_present = found.lines.filter("present")["case"].n_unique()
    is_mostly_unknown = 2 * left > were_present and 2 * arrived > len(found.cases)
    if not is_mostly_unknown or set(before) <= set(map(fold, now)):
        return None
    return (
        f"the inputs were {quoted(before)} and are now {quoted(now)}, and "
        f"{arrived:,} of the {len(found.cases):,} cases cannot be recognised"
    )
