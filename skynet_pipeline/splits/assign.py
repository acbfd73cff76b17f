"""The split, from start to end: the seed, what is already decided, the shuffle and the cut."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.readers.table import Skipped
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.arrays import Ints
from skynet_pipeline.splits.counts import target_counts
from skynet_pipeline.splits.filling import fill
from skynet_pipeline.splits.history import History, traits
from skynet_pipeline.splits.model import SPLITS, TEST, TRAIN, UNPLACED, VAL, Splits
from skynet_pipeline.splits.pins import from_test_source, pinned
from skynet_pipeline.splits.recognition import NONE, Recognition, fresh_ledger, recognise
from skynet_pipeline.splits.seed import derived_seed, shuffled
from skynet_pipeline.splits.units import ContradictionError, Units, form_units
from skynet_pipeline.wording import listed

_BRIDGE = "it is a near-duplicate that would join two splits which history has settled"


@dataclass(frozen=True)
class Split:
    """Each split's cases also say whether earlier versions `trained` or `tested` on them."""

    splits: Splits
    seed: int
    #: What the next version needs to know of this one and of all before it.
    ledger: pl.DataFrame
    #: The counts that the fractions ask for.
    targets: list[int]
    #: Whether nothing fixed or tied any case, so that the counts have to be the targets.
    is_free: bool
    bridges: list[Skipped]
    #: Why earlier cases could not be recognised, if they could not.
    history_lost: str | None


def split_cases(
    cases: Cases, spec: DatasetSpec, artifact: bytes, history: History | None, resplit: bool = False
) -> Split:
    known_by = traits(cases, spec)
    past = recognise(cases, known_by, history, spec) if history else None
    binding = past if spec.is_stable and not resplit else None
    if binding:
        _require_sound(binding, cases)
    seed = spec.seed
    if seed is None:
        seed = (
            history.seed if history and binding else derived_seed(cases, spec.objective, artifact)
        )

    settled = binding.split_of(binding.entry) if binding else np.full(len(cases), UNPLACED)
    units = form_units(cases, spec, pinned(cases), settled)
    given_test = from_test_source(cases)[units.kept] & (cases.mode == "pairs")
    targets = target_counts(len(units.kept), spec.fractions, int(given_test.sum()))
    if cases.mode == "single":
        targets = [1, 0, 0]
    fixed = _with_followers(units, binding, bool(given_test.any())) if binding else units.fixed

    shuffle = shuffled(len(units.kept), seed)
    free = shuffle[~given_test[shuffle]]
    quotas = [*targets[:TEST], targets[TEST] - int(given_test.sum())]
    split = np.full(len(cases), UNPLACED)
    split[units.kept] = fixed
    classes = _classes(cases, units.kept[free])
    split[units.kept[free]] = fill(fixed[free], units.labels[free], classes, quotas)
    if not (split == TRAIN).any() and (fixed != VAL).all():
        split[split == VAL] = TRAIN

    order = _in_split_order(units.kept[shuffle], split, binding)
    ledger = fresh_ledger(known_by[order], split[order])
    flags = {
        flag: past.was_ever(flag) if past else np.zeros(len(cases), np.bool_)
        for flag in ("trained", "tested")
    }
    bridges = _bridges(cases, np.flatnonzero(split == UNPLACED))
    reading = cases.description.reading.with_skipped(bridges)
    cases = replace(
        cases,
        frame=cases.frame.with_columns(**flags),
        description=cases.description.model_copy(update={"reading": reading}),
    )
    return Split(
        splits={name: cases.take(order[split[order] == at]) for at, name in enumerate(SPLITS)},
        seed=seed,
        ledger=past.carried_over(ledger, order) if past and not resplit else ledger,
        targets=targets,
        is_free=bool((fixed[free] == UNPLACED).all() and np.bincount(units.labels).max() == 1),
        bridges=bridges,
        history_lost=past.lost if past else None,
    )


def _require_sound(history: Recognition, cases: Cases) -> None:
    if history.lost:
        raise ContradictionError(
            f"{history.lost}. Name the earlier inputs again, or start over with --resplit."
        )
    if len(renumbered := history.renumbered()):
        raise ContradictionError(
            f"the inputs of {listed(cases.take(renumbered).places())} had other ids in the "
            "previous version, and would cross between test and train or val. Give the cases "
            "their earlier ids, remove `id_column`, or start over with --resplit."
        )


def _with_followers(units: Units, history: Recognition, has_given_test: bool) -> Ints:
    """A new case follows a known input or group that it repeats, unless it is bound elsewhere."""
    leaders = np.where(history.twin == NONE, history.kin, history.twin)
    of_leader = history.split_of(leaders[units.kept])
    if has_given_test:
        of_leader[of_leader == TEST] = UNPLACED
    followers = np.flatnonzero(of_leader != UNPLACED)
    led, firsts = np.unique(units.labels[followers], return_index=True)
    of_unit = np.full(len(units.labels), UNPLACED)
    of_unit[led] = of_leader[followers[firsts]]
    return np.where(units.fixed == UNPLACED, of_unit[units.labels], units.fixed)


def _classes(cases: Cases, positions: Ints) -> Ints:
    """Numbered as they first appear in the shuffle, so that the seed breaks their ties."""
    if "stratify_by" not in cases.frame:
        return np.zeros(len(positions), np.int64)
    first = pl.col("at").min().over("stratify_by")
    labels = cases.frame.select("stratify_by")[positions].with_row_index("at")
    return labels.select(first.rank("dense").cast(pl.Int64) - 1).to_series().to_numpy()


def _in_split_order(shuffle: Ints, split: Ints, history: Recognition | None) -> Ints:
    """Settled cases keep their order, so a split that gains nothing does not change."""
    if history:
        entry = history.entry[shuffle]
        shuffle = shuffle[np.argsort(np.where(entry == NONE, np.inf, entry), kind="stable")]
    return shuffle[np.argsort(split[shuffle], kind="stable")]


def _bridges(cases: Cases, positions: Ints) -> list[Skipped]:
    sources = cases.description.reading.sources
    places = cases.take(positions).frame.select("source", "case").iter_rows()
    return [Skipped(source=sources[at].name, case=case, reason=_BRIDGE) for at, case in places]
