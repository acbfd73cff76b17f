"""The keys that say when a run stops."""

from typing import Annotated, ClassVar

from pydantic import AfterValidator, BeforeValidator, Field

from skynet_pipeline.spec.section import Flag, Section
from skynet_pipeline.spec.values import one_or_many
from skynet_pipeline.wording import nearest

SKYNET_MAX_CASES = 200_000


def _known_check(name: str) -> str:
    # The checks are built on the spec, so they cannot be imported until one is being read.
    from skynet_pipeline.checks.registry import CHECKS

    if name not in CHECKS:
        raise ValueError(f"{name!r} is no check.{nearest(name, CHECKS, cutoff=0)}")
    return name


CheckNames = Annotated[
    tuple[Annotated[str, AfterValidator(_known_check)], ...], BeforeValidator(one_or_many)
]


class Limits(Section):
    topic: ClassVar[str] = "Limits and checks"

    min_pairs: Annotated[int, Field(ge=2), Flag("N", "Default: 2, and never lower.")] = 2
    max_cases: Annotated[int, Field(ge=1), Flag("N", "Default: 200000.")] = SKYNET_MAX_CASES
    max_change: Annotated[
        float,
        Field(ge=0, le=1),
        Flag("SHARE", "Of the cases that may leave or be relabelled. Default: 0.1."),
    ] = 0.1
    fail_on: Annotated[CheckNames, Flag("CHECK", "A warning check that blocks instead.")] = ()
