"""The keys that decide the split, and what counts as a leak."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from skynet_pipeline.spec.cases import Controls
from skynet_pipeline.spec.locations import Location, Locations, text_of_path
from skynet_pipeline.spec.section import Flag, Section
from skynet_pipeline.spec.values import Names

LeakageMode = Literal["prevent", "drop", "warn", "off"]
#: Each unit, and the words for it. A bare `m` could be two of them.
_UNITS = {
    "min": "min mins minute minutes",
    "h": "h hour hours",
    "d": "d day days",
    "w": "w week weeks",
    "mo": "mo month months",
    "y": "y year years",
}


class Fractions(Section):
    train: float = 0
    val: float = 0
    test: float = 0

    @model_validator(mode="after")
    def _check_steps_and_sum(self) -> Self:
        for split, fraction in self:
            if not 0 <= fraction <= 1 or abs(fraction * 20 - round(fraction * 20)) > 1e-9:
                raise ValueError(
                    f"{split} is {fraction:g}; a fraction lies between 0 and 1, in steps of 0.05"
                )
        if not math.isclose(total := self.train + self.val + self.test, 1):
            raise ValueError(f"The split fractions must sum to 1. These sum to {total:g}.")
        return self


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


class LeakSettings(Section):
    topic: ClassVar[str] = "Leakage"

    leakage: Annotated[LeakageMode, Flag("MODE", "prevent (default), drop, warn or off.")] = (
        "prevent"
    )
    similarity: Annotated[
        float,
        Field(gt=0, le=1),
        Flag("X", "From which two inputs are near-duplicates. Default: 0.8."),
    ] = 0.8
    compare: Annotated[
        Names, Flag("COLUMN", "An input to compare for leakage. Default: those that vary.")
    ] = ()
    paraphrases: Annotated[
        bool, Flag("", "Also list test cases that train or val may hold in other words.")
    ] = False
    paraphrase_model: Annotated[
        str | None,
        BeforeValidator(text_of_path),
        Flag("MODEL", "A Hugging Face name, or a folder. Needs an ONNX file."),
    ] = None

    @field_validator("leakage", mode="before")
    @classmethod
    def _read_bare_off(cls, value: object) -> object:
        # Other YAML readers, Dagster's among them, hand over a bare `off` as false.
        return "off" if value is False else value


class SplitSettings(LeakSettings, Controls):
    topic: ClassVar[str] = "Splitting"

    fractions: Annotated[
        Fractions | None, Flag("T/V/T", "Train, val and test, as in 0.8/0.1/0.1.")
    ] = None
    windows: Annotated[
        Windows | None, Flag("[VAL/]TEST", "How long val and test are, as in 7d or 14d/7d.")
    ] = None
    test_source: Annotated[Locations, Flag("FILE", "Is the whole test split.")] = ()
    stable: Annotated[
        bool, Flag("", "Keep each case in the split that it was first given. Default: on.")
    ] = True
    lock: Annotated[
        bool, Flag("", "Keep the history beside the spec, in STEM.lock. Default: on.")
    ] = True
    seed: Annotated[
        int | None,
        Field(ge=0, lt=2**63),
        Flag("N", "Default: derived from the cases, objective and artifact."),
    ] = None
    objective: Annotated[
        str, Flag("TEXT", "What is being optimised. It feeds the default seed.")
    ] = ""
    artifact: Annotated[
        Location | None, Flag("FILE", "The prompt or program. Its content feeds the default seed.")
    ] = None

    @field_validator("fractions", mode="before")
    @classmethod
    def _read_slashed_fractions(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        if value == "recommended":
            return None
        if len(parts := value.split("/")) != 3:
            raise ValueError("give three fractions, as in 0.8/0.1/0.1")
        return dict(zip(Fractions.model_fields, parts, strict=True))
