"""When a split is refused, and the choices that are offered. Each is tried before it is named."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from skynet_pipeline.errors import DataError
from skynet_pipeline.splits.constraints import ContradictionError
from skynet_pipeline.splits.model import TEST
from skynet_pipeline.splits.placing import Placement, Placer
from skynet_pipeline.wording import counted, listed

RESPLIT = (
    "run once with --resplit, which splits every case anew, so discard whatever was tuned on the "
    "old split"
)
_WARN = "set `leakage: warn` in the spec (--leakage warn), which publishes the leak"
#: Test may be this many times smaller or larger than was asked. Growth is given more room.
_NEAR_AT_FIRST, _NEAR_LATER = 1.5, 3


def sound_placement(placer: Placer, can_retire: bool, may_empty_test: bool) -> Placement:
    """Raises where there is none, or where its test is not the one that was asked for."""
    try:
        placed = placer.placement()
    except ContradictionError as error:
        choices = [*_ways_out(placer, can_retire), "correct these rows or the setting"]
        raise ContradictionError(f"{error} {one_of(choices)}") from None
    if placed.constraints.is_retired.any():
        if not (placed.test_size or may_empty_test) and placed.targets[TEST]:
            choices = [
                "add new cases first",
                RESPLIT,
                "run with --retire and with --accept, to empty test",
            ]
            raise DataError(f"retiring would leave no test case. {one_of(choices)}")
    elif placer.leakage == "prevent" and _is_far(placed, placed.targets[TEST], placer):
        with_leaks = replace(placer, leakage="off").placement()
        if _is_far(placed, with_leaks.test_size, placer):
            raise _far_from_counts(placer, placed)
    return placed


def size_after_retiring(placer: Placer) -> int | None:
    """How many cases test would have left. None if retiring settles nothing."""
    placed = tried(replace(placer, retire=True))
    return placed.test_size if placed else None


def retiring(left: int) -> str:
    if not left:
        return "add new cases and then run once with --retire, which would now leave test empty"
    return (
        "run once with --retire, which moves cases out of test for good and leaves it "
        + counted(left, "case")
    )


def one_of(choices: list[str]) -> str:
    text = ". Or ".join(choices)
    return f"{text[0].upper()}{text[1:]}."


def _ways_out(placer: Placer, can_retire: bool) -> Iterator[str]:
    if can_retire and (left := size_after_retiring(placer)) is not None:
        yield retiring(left)
    if placer.leakage == "prevent" and (dropping := tried(replace(placer, leakage="drop"))):
        yield (
            "set `leakage: drop` in the spec (--leakage drop), which keeps test as it is and "
            f"leaves {counted(len(dropping.dropped), 'case')} out of train and val"
        )
    if placer.leakage in ("prevent", "drop") and tried(replace(placer, leakage="off")):
        yield _WARN
    if placer.known and tried(replace(placer, known=None, retire=False)):
        yield RESPLIT


def tried(placer: Placer) -> Placement | None:
    with suppress(ContradictionError):
        return placer.placement()
    return None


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
    choices = [
        "add other cases",
        "name the inputs that tell cases apart with `compare` in the spec (--compare)",
        _WARN,
    ]
    return DataError(
        f"a test with no leak would have {counted(placed.test_size, 'case')}, and the fractions "
        f"ask for {placed.targets[TEST]:,}, because {' and '.join(causes)}. {one_of(choices)}"
    )
