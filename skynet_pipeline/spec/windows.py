"""The periods of a split in time order."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, field_validator, model_validator

from skynet_pipeline.spec.section import Section

#: Each unit, and the words for it. A bare `m` could be two of them.
_UNITS = {
    "min": "min mins minute minutes",
    "h": "h hour hours",
    "d": "d day days",
    "w": "w week weeks",
    "mo": "mo month months",
    "y": "y year years",
}


def _length(given: object) -> str:
    """Such as `7d` for `7 days`."""
    text = str(given).strip().lower()
    if text == "0":
        return "0d"
    if match := re.fullmatch(r"([0-9]{1,4}) ?([a-z]+)", text):
        for unit, words in _UNITS.items():
            if match[2] in words.split():
                return f"{int(match[1])}{unit}"
    raise ValueError(f"give a whole number and one of {', '.join(_UNITS)}, as in 7d")


Length = Annotated[str, BeforeValidator(_length)]


class Windows(Section):
    test: Length
    #: As long as test, unless it is given.
    val: Length | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_slashed_lengths(cls, given: Any) -> Any:
        """One length is that of both windows. Two are val and test, in the order of `fractions`."""
        if isinstance(given, Mapping | cls):
            return given
        val, _, test = str(given).rpartition("/")
        return {"test": test, "val": val or None}

    @field_validator("test")
    @classmethod
    def _refuse_empty_test(cls, length: str) -> str:
        if length.startswith("0"):
            raise ValueError("the test window must be longer than 0, as 7d is")
        return length
