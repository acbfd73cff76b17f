"""The ways in which people write the value of a key."""

import os
from datetime import date
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from skynet_pipeline.names import fold


def one_or_many(value: object) -> object:
    return [value] if isinstance(value, str | os.PathLike) else value


def as_texts(given: object) -> list[object]:
    """Python and Dagster's YAML hand over a number or a boolean where a spec file gives text."""
    values = given if isinstance(given, list | tuple) else [given]
    return [str(each) if isinstance(each, int | float | date) else each or "" for each in values]


def folded(value: object) -> object:
    return fold(value) if isinstance(value, str) else value


Names = Annotated[tuple[str, ...], BeforeValidator(one_or_many)]
Values = Annotated[tuple[str, ...], BeforeValidator(as_texts), Field(min_length=1)]
#: The answer to a doubt about some rows. Until there is one, such rows stop the run.
KeepOrSkip = Annotated[Literal["keep", "skip"] | None, BeforeValidator(folded)]
