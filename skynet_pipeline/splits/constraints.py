"""The splits that each case may go to, given its pins, its history, its group and its leaks.

Exposure goes one way. A case may leave test, but may never enter it from train or val. So the one
way to settle a contradiction is to retire its test cases, which puts them in train or in val. A run
does that by itself, unless it would overrule a pin or decide between two branches.

In a split by time, a case is not held in the split that it was given. Its time and its history each
say only how far towards test it may go, so it ages with no contradiction. A pin goes before a time.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skynet_pipeline.arrays import Flags, Ints
from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.cases.pins import pinned
from skynet_pipeline.cases.split_sets import (
    ANY,
    IN_TEST,
    IN_TRAIN,
    IN_TRAIN_OR_VAL,
    IN_VAL,
    SplitSets,
    first_held,
    holds,
    is_several,
    names_in,
    sides_of,
    up_to,
)
from skynet_pipeline.cases.splits import TEST, TRAIN, UNPLACED, VAL
from skynet_pipeline.errors import DataError
from skynet_pipeline.history.recognition import Recognition
from skynet_pipeline.text.components import first_equal, linked
from skynet_pipeline.wording import counted


class ContradictionError(DataError):
    """No split can honour the history, the pins, the groups and the leaks at once."""


@dataclass(frozen=True)
class Ties:
    """What it takes to leave no leak."""

    #: The cases of a cluster are all in test, or none of them is.
    clusters: Ints
    #: The cases that may not be in test, because the artifact or another case quotes them.
    is_barred: Flags
    #: The cases that may not be in test, because an earlier version has trained on them.
    is_spent: Flags


@dataclass(frozen=True)
class Demand:
    """The splits that one cause leaves open to each case."""

    allowed: SplitSets
    #: What it asks of the case at a position, in words. It is empty where it asks nothing.
    reason: Callable[[int], str]


@dataclass(frozen=True)
class Constraints:
    #: The set of splits that each case may go to. None is empty.
    allowed: SplitSets
    #: The first case of each case's group, which goes to one split.
    groups: Ints
    #: The first case of each case's unit: the groups and clusters that overlap.
    units: Ints
    #: The cases that were retired to get there.
    is_retired: Flags


def constraints_of(
    cases: SourceCases, known: Recognition | None, ties: Ties, retire: bool, due: Ints | None
) -> Constraints:
    """`due` has the split that each case's time gives it, if the cases are split by time.

    `retire` lets the run settle even those contradictions that it would otherwise ask about.
    """
    pins, groups = pinned(cases), np.arange(len(cases))
    if "group_by" in cases.frame:
        groups = first_equal(cases.frame["group_by"].replace("", None))
    units = linked(ties.clusters, np.arange(len(cases)), groups)
    # The splits that history gives each case: none for a new one, and several after a merge.
    claimed = known.column("claimed") if known else np.zeros(len(cases), np.int64)
    if known:
        is_out = (known.column("retirements") > 0) & (claimed & IN_TEST == 0)
        pins = np.where(is_out & (pins == IN_TEST), IN_TRAIN_OR_VAL, pins)

    def demands_of(pins: SplitSets, claimed: SplitSets) -> list[Demand]:
        settled = np.select([claimed == 0, is_several(claimed)], [ANY, 0], claimed)
        if due is not None:
            is_pinned = np.isin(groups, groups[(pins != 0) & ~is_several(pins)])
            is_pinned |= np.isin(units, units[pins == IN_TEST])
            furthest = np.minimum(due, furthest_by_history(known, len(cases)))
            settled = np.where(is_pinned, settled, up_to(furthest))
        return [
            Demand(settled, lambda at: _where_it_was(claimed[at])),
            Demand(pins, lambda at: _where_it_must_go(pins[at])),
            _kept_out_of_test(ties.is_barred, "is quoted in the artifact or a case"),
            _kept_out_of_test(ties.is_spent, "has been trained or selected on"),
        ]

    def allowed_by(demands: list[Demand]) -> SplitSets:
        own = np.bitwise_and.reduce([demand.allowed for demand in demands])
        # A group goes to one split, and a unit to one side of the line round test.
        of_group = _combined(np.bitwise_and, own, groups)
        of_unit = _combined(np.bitwise_and, sides_of(of_group), units)
        return np.asarray(of_group & of_unit)

    demands = demands_of(pins, claimed)
    allowed = allowed_by(demands)
    is_torn = allowed == 0
    if not is_torn.any():
        return Constraints(allowed, groups, units, is_torn)

    outside_test = np.where(pins == IN_TEST, IN_TRAIN_OR_VAL, pins & IN_TRAIN_OR_VAL)
    open_to = _combined(np.bitwise_and, outside_test, groups)
    is_unsettled = is_torn & (open_to == 0)
    if not retire:
        is_unsettled |= is_torn & _needs_consent(cases, pins, claimed)
    if is_unsettled.any():
        is_named = is_torn & np.isin(units, units[is_unsettled])
        raise _contradiction(cases, np.where(is_named, units, -1), demands, ties)
    # What was trained on would flatter the selection too, so train goes before val.
    was_in = _combined(np.bitwise_or, claimed, groups)
    to_val = (open_to == IN_VAL) | (open_to & was_in == IN_VAL)
    target = np.where(to_val, IN_VAL, IN_TRAIN)
    is_bound = is_torn & ((claimed != 0) | (pins == IN_TEST))
    demands = demands_of(np.where(is_torn, outside_test, pins), np.where(is_bound, target, claimed))
    is_retired = is_bound & ((claimed != target) | (pins == IN_TEST))
    return Constraints(allowed_by(demands), groups, units, is_retired)


def _needs_consent(cases: SourceCases, pins: SplitSets, claimed: SplitSets) -> Flags:
    """The cases that only a person can decide on: their pins or their branches disagree."""
    is_against_pin = (claimed != 0) & (claimed & pins == 0)
    if "saved_split" in cases.frame:
        # A case that a `library:` source has retired leaves this test too.
        is_against_pin &= (claimed != IN_TEST) | cases.frame["saved_split"].is_null().to_numpy()
    return np.asarray((pins == IN_TEST) | is_against_pin | is_several(claimed))


def furthest_by_history(known: Recognition | None, count: int) -> Ints:
    """The split furthest from test that each case, or an earlier one that it follows, has had."""
    if known is None:
        return np.full(count, TEST)
    was_in = known.column("was_in") | np.where(known.was_trained, IN_VAL, 0)
    own = first_held(was_in, (TRAIN, VAL), TEST)
    return np.where(known.suggested == UNPLACED, own, np.minimum(own, known.suggested))


def split_by_time(constraints: Constraints) -> Ints:
    """Each case goes as near to test as it may, and a unit goes where its oldest case does."""
    allowed = constraints.allowed
    nearest = first_held(allowed, (TEST, VAL), TRAIN)
    of_unit = _combined(np.minimum, nearest, constraints.units)
    return np.where(holds(allowed, of_unit), of_unit, nearest)


def _combined(combine: np.ufunc, sets: Ints, firsts: Ints) -> Ints:
    """For each case, the sets of all the cases that have its first case, combined."""
    combined = sets.copy()
    combine.at(combined, firsts, sets)
    return combined[firsts]


def _contradiction(
    cases: SourceCases, torn_units: Ints, demands: list[Demand], ties: Ties
) -> ContradictionError:
    """`torn_units` has the unit of each case that no split suits, and -1 for the others."""

    def reasons(unit: int) -> str:
        first_with: dict[str, int] = {}
        for at in np.flatnonzero(torn_units == unit).tolist():
            text = " yet ".join(filter(None, (demand.reason(at) for demand in demands)))
            if text:
                first_with.setdefault(text, at)
        places = cases.take(list(first_with.values())).places()
        return ", but ".join(map(" ".join, zip(places, first_with, strict=True)))

    is_torn = torn_units >= 0
    units = np.unique(torn_units[is_torn])
    what = counted(len(units), "case")
    if len(units) < is_torn.sum():
        why = []
        if (ties.clusters != np.arange(len(cases)))[is_torn].any():
            why.append("repeat or quote each other")
        if "group_by" in cases.frame:
            why.append("share a `group_by` value")
        what = f"{counted(len(units), 'set')} of cases that {' or '.join(why)}"
    return ContradictionError(f"no split suits {what}: {'; '.join(map(reasons, units[:5]))}.")


def _kept_out_of_test(these: Flags, reason: str) -> Demand:
    return Demand(np.where(these, IN_TRAIN_OR_VAL, ANY), lambda at: reason if these[at] else "")


def _where_it_was(claimed: int) -> str:
    names = names_in(claimed)
    if len(names) > 1:
        return f"was put in {' and in '.join(names)} by different branches or clones"
    return f"was in {names[0]} before" if names else ""


def _where_it_must_go(pins: int) -> str:
    if not pins:
        return "has a pin against `test_source`"
    return "" if pins == ANY else f"must go to {' or '.join(names_in(pins))}"
