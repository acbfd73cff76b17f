"""What to do when no split suits a unit: block the run, or retire its test cases.

Exposure goes one way. A case may leave test, but may never enter it from train or val. So the one
way to settle a contradiction is to put the whole unit in train or in val.
"""

import numpy as np

from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.errors import DataError
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.arrays import Flags, Ints
from skynet_pipeline.splits.history.model import IN_TEST, IN_TRAIN_OR_VAL
from skynet_pipeline.splits.history.recognition import Recognition
from skynet_pipeline.splits.model import SPLITS, TRAIN, VAL
from skynet_pipeline.splits.pins import ANY, pinned
from skynet_pipeline.splits.units import Units, form_units
from skynet_pipeline.wording import counted


class ContradictionError(DataError):
    """No split can honour the history, the pins, the groups and the clusters at once."""


def settle(
    cases: SourceCases, spec: DatasetSpec, known: Recognition | None, retire: bool, leaking: Flags
) -> tuple[Units, Flags]:
    """Units that each have a split open to them, and the cases that were retired to get there.

    The `leaking` cases are kept out of test as those are that an earlier version trained on.
    """
    pins, retired = pinned(cases), np.zeros(len(cases), np.bool_)
    # The splits that history gives each case: none for a new one, and several after a merge.
    claimed = known.column("claimed") if known else np.zeros(len(cases), np.int64)
    is_exposed = leaking.copy()
    if known:
        is_out = (known.column("retirements") > 0) & (claimed & IN_TEST == 0)
        pins = np.where(is_out & (pins == IN_TEST), IN_TRAIN_OR_VAL, pins)
        was_trained = (known.ever_in() & IN_TRAIN_OR_VAL != 0) | known.input_was_trained
        is_exposed |= was_trained & (claimed == IN_TEST) & retire
    while True:
        settled = np.select([claimed == 0, np.bitwise_count(claimed) == 1], [ANY, claimed], 0)
        units = form_units(cases, spec, pins, np.where(is_exposed, 0, settled))
        if not units.is_torn.any():
            return units, retired
        torn, labels = units.kept[units.is_torn], units.labels[units.is_torn]
        outside_test = np.where(pins == IN_TEST, IN_TRAIN_OR_VAL, pins & IN_TRAIN_OR_VAL)
        open_to = _for_unit(np.bitwise_and, outside_test[torn], labels)
        can_retire = spec.stable and bool(open_to.all())
        if not (retire and can_retire):
            in_test = (claimed & IN_TEST != 0) | (pins == IN_TEST)
            cost = f"{in_test[torn].sum():,} of the {in_test.sum():,}" if can_retire else None
            raise _contradiction(cases.take(torn), spec, labels, pins[torn], claimed[torn], cost)
        was_in = _for_unit(np.bitwise_or, claimed[torn], labels)
        # What was trained on would flatter the selection too, so train goes before val.
        to_val = (open_to == 1 << VAL) | (open_to & was_in == 1 << VAL)
        target = np.where(to_val, 1 << VAL, 1 << TRAIN)
        is_bound = (claimed[torn] != 0) | (pins[torn] == IN_TEST)
        retired[torn] |= is_bound & ((claimed[torn] != target) | (pins[torn] == IN_TEST))
        claimed = claimed.copy()
        claimed[torn[is_bound]] = target[is_bound]
        pins[torn] = np.where(is_exposed[torn], target, outside_test[torn])
        is_exposed[torn] = False


def _for_unit(combine: np.ufunc, sets: Ints, labels: Ints) -> Ints:
    """For each case, the sets of all the cases of its unit, combined."""
    combined = np.zeros(labels.max() + 1, np.int64)
    combined[labels] = sets
    combine.at(combined, labels, sets)
    return combined[labels]


def _contradiction(
    torn: SourceCases, spec: DatasetSpec, labels: Ints, pins: Ints, claimed: Ints, cost: str | None
) -> ContradictionError:
    """`cost` says how many test cases `--retire` would take, if it can settle this."""

    def demands(unit: int) -> str:
        members = np.flatnonzero(labels == unit)
        _, firsts = np.unique(pins[members] * 8 + claimed[members], return_index=True)
        bound = [at for at in members[np.sort(firsts)] if pins[at] != ANY or claimed[at]]
        return ", but ".join(
            f"{place} {_demand(pins[at], claimed[at])}"
            for at, place in zip(bound, torn.take(bound).places(), strict=True)
        )

    units = np.unique(labels)
    ties = [
        *(["`group_by`"] if spec.group_by else []),
        *(["`leakage: prevent`"] if spec.leakage == "prevent" else []),
    ]
    what = counted(len(units), "case")
    if len(units) < len(labels):
        what = f"{counted(len(units), 'set of cases', 'sets of cases')} kept together by "
        what += " and ".join(ties)
    fixes = []
    if spec.leakage == "prevent" and spec.test_source:
        fixes.append("`leakage: drop` keeps the test source whole, and leaves out what repeats it.")
    if cost:
        fixes.append(
            "Run once with --retire, which settles this in train and val, and moves "
            f"{cost} test cases out of test for good."
        )
    if (np.bitwise_count(claimed) <= 1).all():
        fixes.append(f"{'Or correct' if fixes else 'Correct'} these rows or the setting.")
    if claimed.any() and _for_unit(np.bitwise_and, pins, labels).all():
        fixes.append("To give up the history instead, run with --resplit.")
    examples = "; ".join(demands(unit) for unit in units[:5])
    return ContradictionError(f"no split suits {what}: {examples}. {' '.join(fixes)}")


def _demand(pins: int, claimed: int) -> str:
    def names(splits: int) -> list[str]:
        return [name for at, name in enumerate(SPLITS) if splits >> at & 1]

    demands = []
    if len(names(claimed)) > 1:
        demands.append(
            f"was put in {' and in '.join(names(claimed))} by different branches or clones"
        )
    elif claimed:
        demands.append(f"was in {names(claimed)[0]} before")
    if pins != ANY:
        against = "has a pin against `test_source`"
        demands.append(f"must go to {' or '.join(names(pins))}" if pins else against)
    return " yet ".join(demands)
