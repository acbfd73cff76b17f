"""Why a run takes cases out of test, in words that name the rows to look at."""

from collections import defaultdict

import numpy as np

from skynet_pipeline.arrays import Flags
from skynet_pipeline.cases.split_sets import IN_TEST
from skynet_pipeline.splits.placing import Placement, Placer
from skynet_pipeline.wording import listed

_MOST_NAMED = 5


def is_retired_from_test(placer: Placer, placed: Placement) -> Flags:
    """A retirement can also move a case between train and val, or overrule a new case's pin."""
    if placer.known is None:
        return np.zeros(len(placer.cases), np.bool_)
    return np.asarray(placed.constraints.is_retired & (placer.known.column("claimed") == IN_TEST))


def causes_of_retirement(placer: Placer, placed: Placement) -> str:
    """Such as `row 12 because of row 3,041; row 90 because of the artifact`."""
    retired = np.flatnonzero(is_retired_from_test(placer, placed))
    first = retired[:_MOST_NAMED]
    places_by_cause = defaultdict[str, list[str]](list)
    for at, place in zip(first, placer.cases.take(first).places(), strict=True):
        places_by_cause[_cause(placer, placed, at)].append(place)
    causes = [f"{listed(places)} because of {cause}" for cause, places in places_by_cause.items()]
    if len(retired) > _MOST_NAMED:
        causes.append(f"and {len(retired) - _MOST_NAMED:,} more")
    return "; ".join(causes)


def _cause(placer: Placer, placed: Placement, at: int) -> str:
    known, units = placer.known, placed.constraints.units
    assert known is not None
    if placer.leakage != "off" and placer.audit.is_in_artifact[at]:
        return "the artifact"
    if known.was_trained[at]:
        return "an id or an input that an earlier version trained or selected on"
    others = np.flatnonzero(units == units[at])
    others = others[others != at]
    if not len(others):
        return "a retirement in the source"
    # A row that has just come or changed is the one to look at. Failing that, one outside test is.
    for is_suspect in (known.is_changed[others], known.column("claimed")[others] != IN_TEST):
        if is_suspect.any():
            others = others[is_suspect]
            break
    return listed(placer.cases.take(others).places(), 2)
