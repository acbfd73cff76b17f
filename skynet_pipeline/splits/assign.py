"""The split, from start to end: the seed, what is already decided, the shuffle and the cut."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.names import fold
from skynet_pipeline.readers.table import Skipped
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.arrays import Flags, Ints
from skynet_pipeline.splits.contradictions import ContradictionError, settle
from skynet_pipeline.splits.counts import target_counts
from skynet_pipeline.splits.filling import fill
from skynet_pipeline.splits.history.format_1 import with_marks_renewed
from skynet_pipeline.splits.history.marks import new_case_numbers
from skynet_pipeline.splits.history.model import (
    IN_TEST,
    IN_TRAIN_OR_VAL,
    LINES,
    History,
    HistoryHeader,
)
from skynet_pipeline.splits.history.recognition import Recognition, recognise
from skynet_pipeline.splits.leak_settings import dropped_cases, emptied_test
from skynet_pipeline.splits.model import (
    SPLITS,
    TEST,
    TRAIN,
    UNPLACED,
    VAL,
    SplitName,
    with_train_filled,
)
from skynet_pipeline.splits.pins import from_test_source, only, pinned
from skynet_pipeline.splits.seed import derived_seed, shuffled
from skynet_pipeline.splits.similarity.inputs import compared_fields
from skynet_pipeline.splits.units import Units

_BRIDGE = "it is a near-duplicate that would join two splits which history has settled"


@dataclass(frozen=True)
class SplitResult:
    """Each split's cases have these further columns, which say what history knows of them.

    `ever_in` and `ever_in_before_resplit` are sets of splits. `moved_from` is the split that a
    stable case has just been moved from, or UNPLACED. `retired_now` says that this run retired it,
    and `overrules_pin` that it is pinned to test but was retired.
    """

    splits: Mapping[SplitName, SourceCases]
    seed: int
    #: What the next version needs to know of this one and of all before it.
    history: History
    #: What the history knew of the cases, unless there was none.
    recognition: Recognition | None
    #: The counts that the fractions ask for.
    targets: list[int]
    #: Whether nothing fixed or tied any case, so that the counts have to be the targets.
    is_free: bool
    #: The cases that `leakage` keeps out of every split.
    left_out: list[Skipped]


def split_cases(
    cases: SourceCases,
    spec: DatasetSpec,
    artifact: bytes,
    earlier: History | None,
    resplit: bool = False,
    retire: bool = False,
    leaking: Flags | None = None,
) -> SplitResult:
    """`leaking` marks the cases that the audit has named, which `retire` takes out of test."""
    # Which inputs vary is decided here, because some steps below see only a few of the cases.
    spec = spec.model_copy(update={"compare": tuple(e.name for e in compared_fields(cases, spec))})
    history = with_marks_renewed(earlier or History(HistoryHeader(seed=0), LINES.to_frame()), cases)
    history = history.restarted() if resplit else history
    known = recognise(cases, history, needs_sketches=spec.stable)
    is_bound = earlier is not None and spec.stable and not resplit
    seed = spec.seed
    if seed is None:
        seed = history.header.seed if is_bound else derived_seed(cases, spec.objective, artifact)

    leaking = np.zeros(len(cases), np.bool_) if leaking is None else leaking
    units, retired_now = settle(cases, spec, known if is_bound else None, retire, leaking)
    given_test = from_test_source(cases)[units.kept] & (cases.mode != "single")
    fixed = _with_followers(units, known, bool(given_test.any())) if is_bound else units.fixed
    given_test &= fixed == TEST
    targets = target_counts(len(units.kept), spec.fractions, int(given_test.sum()))
    if cases.mode == "single":
        targets = [1, 0, 0]

    shuffle = shuffled(len(units.kept), seed)
    free = shuffle[~given_test[shuffle]]
    quotas = [*targets[:TEST], targets[TEST] - int(given_test.sum())]
    split = np.full(len(cases), UNPLACED)
    split[units.kept] = fixed
    classes = _classes(cases, units.kept[free])
    split[units.kept[free]] = fill(fixed[free], units.labels[free], classes, quotas)
    if (fixed != VAL).all():
        split = with_train_filled(split)
    if spec.leakage == "prevent" and targets[TEST] and (split != TEST).all():
        # A retirement may empty test until new cases come. The fault is a test that cannot be had.
        is_fresh = not (is_bound or retire)
        other = spec.model_copy(update={"leakage": "warn"}) if is_fresh else spec
        with suppress(ContradictionError):
            if len(split_cases(cases, other, artifact, None).splits["test"]) and is_fresh:
                raise emptied_test(cases.take(units.kept), spec, units.labels)

    dropped = dropped_cases(cases, spec, split)
    past = _past(cases, known, split, retired_now, is_bound)
    header = _header(history.header, cases, past, split, seed, is_bound)
    lines = _present_lines(
        history, known, past, split, _in_order(cases, units.kept[shuffle]), is_bound
    )
    # The history keeps a dropped case's split, or the next run would take it for new.
    is_kept = ~pl.col("at").is_in(list(dropped))
    lines = lines.with_columns(present=is_kept, row=pl.when(is_kept).then("row"))
    order = lines.filter("present")["at"].to_numpy()
    bridges = dict.fromkeys(np.flatnonzero(split == UNPLACED).tolist(), _BRIDGE)
    left_out = _skipped(cases, dropped | bridges)
    cases = replace(
        cases,
        frame=cases.frame.hstack(past),
        info=cases.info.model_copy(update={"table": cases.info.table.with_skipped(left_out)}),
    )
    is_free = bool((fixed[free] == UNPLACED).all() and np.bincount(units.labels).max() == 1)
    return SplitResult(
        splits={name: cases.take(order[split[order] == at]) for at, name in enumerate(SPLITS)},
        seed=seed,
        history=history.followed_by(header, lines),
        recognition=known if earlier else None,
        targets=targets,
        is_free=is_free and not dropped,
        left_out=left_out,
    )


def crosses(ever_in: Ints, split: Ints) -> Flags:
    """Whether each case has been on the other side of the line between test and the rest."""
    other_side = np.where(split == TEST, IN_TRAIN_OR_VAL, IN_TEST)
    return np.asarray((ever_in & other_side != 0) & (split != UNPLACED))


def _with_followers(units: Units, known: Recognition, has_given_test: bool) -> Ints:
    """A new case follows the case that it repeats, unless it is bound elsewhere.

    Where the cases of a unit would follow different ones, train and val go before test.
    """
    suggested = known.suggested[units.kept]
    follows = (suggested != UNPLACED) & ~(has_given_test & (suggested == TEST))
    of_unit = np.full(len(units.labels), len(SPLITS))
    np.minimum.at(of_unit, units.labels[follows], suggested[follows])
    of_unit[of_unit == len(SPLITS)] = UNPLACED
    return np.where(units.fixed == UNPLACED, of_unit[units.labels], units.fixed)


def _in_order(cases: SourceCases, shuffle: Ints) -> Ints:
    """The cases of a review workbook keep the order that they were exported in."""
    if "reviewed_position" not in cases.frame:
        return shuffle
    positions = cases.frame["reviewed_position"].fill_null(np.iinfo(np.int64).max).to_numpy()
    return shuffle[np.argsort(positions[shuffle], kind="stable")]


def _classes(cases: SourceCases, positions: Ints) -> Ints:
    """Numbered as they first appear in the shuffle, so that the seed breaks their ties."""
    if "stratify_by" not in cases.frame:
        return np.zeros(len(positions), np.int64)
    first = pl.col("at").min().over("stratify_by")
    labels = cases.frame.select("stratify_by")[positions].with_row_index("at")
    return labels.select(first.rank("dense").cast(pl.Int64) - 1).to_series().to_numpy()


def _past(
    cases: SourceCases, known: Recognition, split: Ints, retired_now: Flags, is_bound: bool
) -> pl.DataFrame:
    """The further columns that `SplitResult` describes."""
    # A move is reported by the run that makes it, and once by each store that finds it in the lock.
    last = known.column("last_split", UNPLACED)
    is_news = (last != UNPLACED) & (known.column("was_in_before_resplit") == 0)
    earlier = np.where(retired_now, known.column("claimed"), np.where(is_news, only(last), 0))
    elsewhere = earlier & ~only(split) if is_bound else np.zeros(len(cases), np.int64)
    gravest_first = (TEST, TRAIN, VAL)
    moved_from = np.select(
        [elsewhere & 1 << each != 0 for each in gravest_first], gravest_first, UNPLACED
    )
    return pl.DataFrame(
        {
            "ever_in": known.ever_in() | known.input_was_trained * IN_TRAIN_OR_VAL,
            "ever_in_before_resplit": known.ever_in("_before_resplit"),
            "moved_from": moved_from,
            "retired_now": retired_now,
            "overrules_pin": (pinned(cases) == IN_TEST) & (split != TEST),
        }
    )


def _header(
    earlier: HistoryHeader,
    cases: SourceCases,
    past: pl.DataFrame,
    split: Ints,
    seed: int,
    is_bound: bool,
) -> HistoryHeader:
    changes: dict[str, object] = {"inputs": tuple(map(fold, cases.roles.having("input")))}
    if not is_bound:
        changes["seed"] = seed
        if (before := past["ever_in_before_resplit"].to_numpy()).any():
            changes["crossed_at_resplit"] = int(crosses(before, split).sum())
    return earlier.model_copy(update=changes)


def _present_lines(
    history: History,
    known: Recognition,
    past: pl.DataFrame,
    split: Ints,
    shuffle: Ints,
    is_bound: bool,
) -> pl.DataFrame:
    """A line for each case that has a split, in the order of the splits. `at` is its position.

    A case that stays keeps its place, and the others join the end in the order of the shuffle.
    """
    numbers = known.column("case", for_new=-1).copy()
    is_new = numbers == -1
    numbers[is_new] = new_case_numbers(known.marks["input"].filter(is_new), history.lines)
    stays = is_bound & ~is_new & (known.column("split") == split)
    ends = np.zeros(len(SPLITS), np.int64)
    if is_bound:
        current = history.lines.filter(pl.col("resplits") == history.header.resplits)
        np.maximum.at(ends, current["split"].to_numpy(), current["position"].to_numpy() + 1)
    lines = known.marks.with_row_index("at").with_columns(
        case=numbers,
        present=True,
        split=split,
        crossed=crosses(known.ever_in(), split),
        retirements=known.column("retirements") * is_bound + past["retired_now"].to_numpy(),
        resplits=pl.lit(history.header.resplits, pl.Int64),
        stays=stays,
        place=known.column("position"),
        end=ends[split],
    )
    nth = pl.int_range(pl.len()).over("split", "stays")
    position = pl.when("stays").then("place").otherwise(pl.col("end") + nth)
    return lines[shuffle].with_columns(position=position).sort("split", "position", "case")


def _skipped(cases: SourceCases, reasons: dict[int, str]) -> list[Skipped]:
    sources = cases.info.table.sources
    places = cases.take(list(reasons)).frame.select("source", "case", "line").iter_rows()
    return [
        Skipped(source=sources[at].name, case=case, reason=reason, line=line)
        for (at, case, line), reason in zip(places, reasons.values(), strict=True)
    ]
