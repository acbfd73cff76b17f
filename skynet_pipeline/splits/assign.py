"""The split, from start to end: what the history knows, where each case goes, and the record."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Flags, Ints
from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.cases.pins import pinned
from skynet_pipeline.cases.split_sets import IN_TEST, IN_TRAIN_OR_VAL, first_held, only
from skynet_pipeline.cases.splits import SPLITS, TEST, TRAIN, UNPLACED, VAL, SplitName
from skynet_pipeline.history.model import LINES, History, HistoryHeader
from skynet_pipeline.history.recognition import Recognition, recognise, sketched_traits
from skynet_pipeline.history.traits import new_case_numbers
from skynet_pipeline.leakage.audit import Audit
from skynet_pipeline.legacy.history import with_traits_renewed
from skynet_pipeline.names import fold
from skynet_pipeline.spec import SplitSettings
from skynet_pipeline.splits.placing import Placement, Placer
from skynet_pipeline.splits.refusals import sound_placement
from skynet_pipeline.splits.seed import derived_seed, shuffled
from skynet_pipeline.splits.timeline import Period, Timeline
from skynet_pipeline.table.model import Skipped
from skynet_pipeline.threads import in_background


@dataclass(frozen=True)
class SplitResult:
    """Each split's cases have these further columns, which say what history knows of them.

    `ever_in` and `ever_in_before_resplit` are sets of splits. `moved_from` is the split that a
    stable case has just been moved from other than by ageing, or UNPLACED. `retired_now` says that
    this run retired it, `overrules_pin` that it is pinned to test but was retired, and
    `had_crossed` that an earlier version has reported it on both sides of the line round test.
    """

    splits: Mapping[SplitName, SourceCases]
    seed: int
    #: What the next version needs to know of this one and of all before it.
    history: History
    #: What the history knew of the cases, unless there was none.
    recognition: Recognition | None
    placer: Placer
    placement: Placement
    #: The numbers in the history of the cases that `leakage: drop` leaves out.
    left_out: list[int]

    @property
    def periods(self) -> dict[SplitName, Period]:
        """A split has none if it has no case with a time."""
        return {
            name: Period(first=times.min(), last=times.max())
            for name, cases in self.splits.items()
            if "time" in cases.frame and len(times := cases.frame["time"].drop_nulls())
        }


def split_cases(
    cases: SourceCases,
    settings: SplitSettings,
    artifact: bytes,
    previous: History | None,
    resplit: bool = False,
    retire: bool = False,
    accepts: bool = False,
) -> SplitResult:
    history = with_traits_renewed(
        previous or History(HistoryHeader(seed=0), LINES.to_frame()), cases
    )
    history = history.restarted() if resplit else history
    known = recognise(cases, history)
    # The sketches are made while the cases are placed.
    sketching = in_background(partial(sketched_traits, known.matching, settings.stable))
    is_bound = previous is not None and settings.stable and not resplit
    seeds = (history.header.seed if is_bound else None, cases.info.table.saved_seed, settings.seed)
    seed = next((given for given in seeds if given is not None), None)
    if seed is None:
        seed = derived_seed(cases, settings.objective, artifact)

    placer = Placer(
        cases=cases,
        fractions=settings.fractions,
        shuffle=shuffled(len(cases), seed),
        audit=Audit(cases, settings, artifact),
        leakage=settings.leakage,
        known=known if is_bound else None,
        retire=retire and settings.stable,
        timeline=Timeline.of(cases, settings),
    )
    placed = sound_placement(placer, settings.stable, accepts)
    if is_bound and placed.dropped:
        # Leaving a case out does not undo what an earlier version learnt from it.
        was_there = known.column("is_present")
        known = known.with_trained([test for at, test in placed.dropped.items() if was_there[at]])
        placer = replace(placer, known=known)
        if retire or placer.timeline:
            placed = sound_placement(placer, settings.stable, accepts)
    split, dropped = placed.split, placed.dropped
    # The audit has kept several times the cases' text, which few runs will need again.
    placer = replace(placer, audit=Audit(cases, settings, artifact))

    past = _past(cases, known, split, placed.constraints.is_retired, is_bound)
    if placer.timeline:
        past = past.with_columns(
            moved_from=pl.when("retired_now").then("moved_from").otherwise(UNPLACED)
        )
    header = _header(history.header, cases, past, split, seed, is_bound)
    shuffle = _in_order(cases, placer.shuffle)
    lines = _present_lines(history, known, sketching.result(), past, split, shuffle, is_bound)
    # The history keeps a dropped case's split, or the next run would take it for new.
    is_kept = ~pl.col("at").is_in(list(dropped))
    lines = lines.with_columns(present=is_kept, row=pl.when(is_kept).then("row"))
    order = lines["at"].filter(lines["present"]).to_numpy()
    table = cases.info.table.with_skipped(_skipped(cases, dropped))
    cases = replace(
        cases, frame=cases.frame.hstack(past), info=cases.info.model_copy(update={"table": table})
    )
    return SplitResult(
        splits={name: cases.take(order[split[order] == at]) for at, name in enumerate(SPLITS)},
        seed=seed,
        history=history.followed_by(header, lines),
        recognition=known if previous else None,
        placer=placer,
        placement=placed,
        left_out=lines.filter(~pl.col("present"))["case"].to_list(),
    )


def crosses(ever_in: Ints, split: Ints) -> Flags:
    """Whether each case has been on the other side of the line between test and the rest."""
    other_side = np.where(split == TEST, IN_TRAIN_OR_VAL, IN_TEST)
    return np.asarray(ever_in & other_side != 0)


def _in_order(cases: SourceCases, shuffle: Ints) -> Ints:
    """The cases of a review workbook keep the order that they were exported in."""
    if "reviewed_position" not in cases.frame:
        return shuffle
    positions = cases.frame["reviewed_position"].fill_null(np.iinfo(np.int64).max).to_numpy()
    return shuffle[np.argsort(positions[shuffle], kind="stable")]


def _past(
    cases: SourceCases, known: Recognition, split: Ints, retired_now: Flags, is_bound: bool
) -> pl.DataFrame:
    """The further columns that `SplitResult` describes."""
    # A move is reported by the run that makes it, and once by each store that finds it in the lock.
    last = known.column("last_split", UNPLACED)
    is_news = (last != UNPLACED) & (known.column("was_in_before_resplit") == 0)
    was_in = np.where(retired_now, known.column("claimed"), np.where(is_news, only(last), 0))
    elsewhere = was_in & ~only(split) if is_bound else np.zeros(len(cases), np.int64)
    # The gravest move is the one that is reported.
    moved_from = first_held(elsewhere, (TEST, TRAIN, VAL), UNPLACED)
    return pl.DataFrame(
        {
            "ever_in": known.ever_in() | np.where(known.trait_was_trained, IN_TRAIN_OR_VAL, 0),
            "ever_in_before_resplit": known.ever_in("_before_resplit"),
            "moved_from": moved_from,
            "retired_now": retired_now,
            "overrules_pin": (pinned(cases) == IN_TEST) & (split != TEST),
            "had_crossed": known.column("had_crossed").astype(np.bool_),
        }
    )


def _header(
    previous: HistoryHeader,
    cases: SourceCases,
    past: pl.DataFrame,
    split: Ints,
    seed: int,
    is_bound: bool,
) -> HistoryHeader:
    changes: dict[str, object] = {"inputs": tuple(map(fold, cases.roles.having("input")))}
    if not is_bound:
        changes["seed"] = seed
        before = past["ever_in_before_resplit"].to_numpy()
        if before.any():
            changes["crossed_at_resplit"] = int(crosses(before, split).sum())
    return previous.model_copy(update=changes)


def _present_lines(
    history: History,
    known: Recognition,
    traits: pl.DataFrame,
    past: pl.DataFrame,
    split: Ints,
    shuffle: Ints,
    is_bound: bool,
) -> pl.DataFrame:
    """A line for each case, in the order of the splits. `at` is its position.

    A case that stays keeps its place, and the others join the end in the order of the shuffle.
    """
    numbers = known.column("case", for_new=-1).copy()
    is_new = numbers == -1
    numbers[is_new] = new_case_numbers(traits["input"].filter(is_new), history.lines)
    stays = is_bound & ~is_new & (known.column("split") == split)
    ends = np.zeros(len(SPLITS), np.int64)
    if is_bound:
        current = history.lines.filter(pl.col("resplits") == history.header.resplits)
        np.maximum.at(ends, current["split"].to_numpy(), current["position"].to_numpy() + 1)
    # A case that ages counts as retired here, so that a merge can tell which line is the later.
    has_aged = (
        is_bound & (traits["time"] != 0).any() & (known.column("claimed") & ~only(split) != 0)
    )
    lines = traits.with_row_index("at").with_columns(
        case=numbers,
        present=True,
        split=split,
        crossed=crosses(known.ever_in(), split),
        retirements=known.column("retirements") * is_bound
        + (past["retired_now"].to_numpy() | has_aged),
        resplits=pl.lit(history.header.resplits, pl.Int64),
        stays=stays,
        place=known.column("position"),
        end=ends[split],
    )
    nth = pl.int_range(pl.len()).over("split", "stays")
    position = pl.when("stays").then("place").otherwise(pl.col("end") + nth)
    # The lines are wide, so they are put in order once.
    order = lines.select("at", "case", "split", "stays", "place", "end")[shuffle]
    order = order.with_columns(position=position).sort("split", "position", "case")
    return lines[order["at"]].with_columns(order["position"])


def _skipped(cases: SourceCases, dropped: dict[int, int]) -> list[Skipped]:
    sources, tests = cases.info.table.sources, cases.take(list(dropped.values())).places()
    places = cases.take(list(dropped)).frame.select("source", "case", "line").iter_rows()
    return [
        Skipped(
            source=sources[at].name,
            case=case,
            reason=f"`leakage: drop` leaves it out, as it gives away the test case in {test}",
            line=line,
            is_meant=True,
        )
        for (at, case, line), test in zip(places, tests, strict=True)
    ]
