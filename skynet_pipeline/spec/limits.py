"""The keys that say when a run stops."""

from typing import Annotated, ClassVar

from pydantic import BeforeValidator, Field

from skynet_pipeline.spec.section import Flag, Section
from skynet_pipeline.spec.values import one_or_many

SKYNET_MAX_CASES = 200_000


CheckNames = Annotated[tuple[str, ...], BeforeValidator(one_or_many)]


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
