"""When a split is refused, and the choices that are offered. Each is tried before it is named."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from skynet_pipeline.cases.split_sets import IN_TEST
from skynet_pipeline.cases.splits import TEST
from skynet_pipeline.errors import DataError
from skynet_pipeline.messages import (
    Message,
    Text,
    capitalised,
    join_texts,
)
from skynet_pipeline.spec import LeakageMode
from skynet_pipeline.splits.causes import causes_of_retirement
from skynet_pipeline.splits.constraints import ContradictionError, furthest_by_history
from skynet_pipeline.splits.placing import Placement, Placer
from skynet_pipeline.splits.timeline import Timeline
from skynet_pipeline.wording import counted, listed, setting, shortened, switch

RESPLIT = "run once with " + switch("resplit")
RESPLIT += ", which splits every case anew, so discard whatever was tuned on the old split"
_WARN = "set " + setting("leakage", "warn") + ", which publishes the leak"
_RETIRE, _ACCEPT = "run once with " + switch("retire"), "run with " + switch("accept")
#: Test may be this many times smaller or larger than was asked. Growth is given more room.
_NEAR_AT_FIRST, _NEAR_LATER = 1.5, 3


def sound_placement(placer: Placer, can_retire: bool, accepts: bool) -> Placement:
    """Raises where there is none, or where its test is not the one that was asked for.

    A run that `accepts` may empty test, and takes times that lie far ahead of the rest as meant.
    """
    if placer.timeline and not accepts:
        _refuse_strays(placer, placer.timeline)
    try:
        placed = placer.placement()
    except ContradictionError as error:
        choices: list[Text] = [*ways_out(placer, can_retire), "correct these rows or the setting"]
        raise ContradictionError(error.message + " " + one_of(choices)) from None
    if placed.constraints.is_retired.any():
        if placer.timeline and placer.known and not (placer.known.is_by_time or placer.retire):
            raise _newly_by_time(placer, placed)
        if not (placed.test_size or accepts) and placed.targets[TEST]:
            raise _nothing_left(placer, placed)
    elif placer.timeline:
        had_test = placer.known is None or (placer.known.column("claimed") & IN_TEST).any()
        if had_test and placed.targets[TEST] and not (placed.test_size or accepts):
            raise _nothing_new(placer, placed)
    elif placer.leakage == "prevent" and _is_far(placed, placed.targets[TEST], placer):
        with_leaks = replace(placer, leakage="off").placement()
        if _is_far(placed, with_leaks.test_size, placer):
            raise _far_from_counts(placer, placed)
    return placed


def size_after_retiring(placer: Placer) -> int | None:
    """How many cases test would have left. None if retiring settles nothing."""
    placed = tried(replace(placer, retire=True))
    return placed.test_size if placed else None


def retiring(left: int) -> Message:
    if not left:
        return "add new cases and then " + _RETIRE + ", which would now leave test empty"
    leaves = f"leaves it {counted(left, 'case')}"
    return _RETIRE + f", which moves cases out of test for good and {leaves}"


def one_of(choices: Iterable[Text]) -> Message:
    return capitalised(join_texts(". Or ", choices)) + "."


def ways_out(placer: Placer, can_retire: bool) -> Iterator[Message]:
    """The choices where test cases leak, or contradict their pins or groups."""
    if can_retire and (left := size_after_retiring(placer)) is not None:
        yield retiring(left)
    if placer.leakage == "prevent" and (dropping := _keeping_test(placer, "drop")):
        leaves = f"leaves {counted(len(dropping.dropped), 'case')} out of train and val"
        yield "set " + setting("leakage", "drop") + f", which keeps test as it is and {leaves}"
    if placer.leakage in ("prevent", "drop") and _keeping_test(placer, "off"):
        yield _WARN
    if placer.known and tried(replace(placer, known=None, retire=False)):
        yield RESPLIT


def _keeping_test(placer: Placer, leakage: LeakageMode) -> Placement | None:
    """The placement under another `leakage`, if that has to retire no case."""
    placed = tried(replace(placer, leakage=leakage, retire=False))
    return None if placed is None or placed.constraints.is_retired.any() else placed


def tried(placer: Placer) -> Placement | None:
    with suppress(ContradictionError):
        return placer.placement()
    return None


def _refuse_strays(placer: Placer, timeline: Timeline) -> None:
    """One mistyped year would age every real test case, and no case can go back."""
    cases = placer.cases
    strays, pushed = timeline.strays(furthest_by_history(placer.known, len(cases)) == TEST)
    if not len(strays):
        return
    ahead, rest = cases.take(strays), cases.take(np.setdiff1d(np.arange(len(cases)), strays))
    cells = zip(ahead.head(5).places(), ahead.frame["time_column"], strict=False)
    named = ", ".join(f"{place} says {shortened(cell)!r}" for place, cell in cells)
    newest = rest.frame.sort("time")["time_column"][-1]
    raise DataError(
        f"{counted(len(strays), 'case is', 'cases are')} far newer than all others ({named}; the "
        f"next newest is {shortened(newest)!r}). The windows are counted back from the newest "
        f"case, so this would put {counted(pushed, 'case')} out of test for good. "
        + one_of(["correct the times", "if they are right, wait for more cases or " + _ACCEPT])
    )


def _newly_by_time(placer: Placer, placed: Placement) -> DataError:
    leaving = counted(int(placed.constraints.is_retired.sum()), "test case")
    choices = [retiring(placed.test_size)]
    if fresh := tried(replace(placer, known=None)):
        choices.append(RESPLIT + f". Test then has {counted(fresh.test_size, 'case')}")
    return DataError(
        f"the cases were not split by time before. Doing so moves {leaving} to train or val, and "
        "no case that has been there can take their place. " + one_of(choices)
    )


def _nothing_left(placer: Placer, placed: Placement) -> DataError:
    if placer.retire:
        both = switch("retire", "accept")
        choices: list[Text] = [
            "add new cases first",
            RESPLIT,
            "run with " + both + ", to empty test",
        ]
        return DataError("retiring would leave no test case. " + one_of(choices))
    choices = [*ways_out(placer, can_retire=True), "correct these rows"]
    return DataError(
        f"every test case is given away: {causes_of_retirement(placer, placed)}. " + one_of(choices)
    )


def _nothing_new(placer: Placer, placed: Placement) -> DataError:
    choices: list[Text] = ["add newer cases"]
    if "group_by" in placer.cases.frame:
        choices.append("name a `group_by` whose groups do not last so long")
    if placer.known and (fresh := tried(replace(placer, known=None))) and fresh.test_size:
        choices.append(RESPLIT)
    return DataError(
        f"test would be empty, because each of the {counted(placed.targets[TEST], 'newest case')} "
        "has been in train or val, is pinned there, or repeats or shares a group with a case that "
        "is there. " + one_of([*choices, _ACCEPT + ", to empty test"])
    )


def _is_far(placed: Placement, wanted: int, placer: Placer) -> bool:
    size = placed.test_size
    if placer.known is None and size != wanted and size in (0, len(placed.split)):
        return True
    near = _NEAR_LATER if placer.known else _NEAR_AT_FIRST
    return not wanted / near - 2 <= size <= wanted * near + 2


def _far_from_counts(placer: Placer, placed: Placement) -> DataError:
    units, audit = placed.constraints.units, placer.audit
    largest = np.flatnonzero(units == np.bincount(units).argmax())
    causes = []
    if len(largest) > 1:
        places = listed(placer.cases.take(largest[:3]).places())
        causes.append(
            f"as many as {len(largest):,} cases repeat each other and must stay together "
            f"(such as {places})"
        )
    for is_so, what in ((audit.is_in_artifact, "in the artifact"), (audit.is_quoted, "quoted")):
        if count := int(is_so.sum()):
            causes.append(f"{counted(count, 'case is', 'cases are')} {what}")
    compare = "name the inputs that tell cases apart with " + setting("compare")
    return DataError(
        f"a test with no leak would have {counted(placed.test_size, 'case')}, and the fractions "
        f"ask for {placed.targets[TEST]:,}, because {' and '.join(causes)}. "
        + one_of(["add other cases", compare, _WARN])
    )
