"""The keys that say what is scored, which measure decides, and what is good enough."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field

from skynet_pipeline.spec.locations import ASSET, LIBRARY, Location
from skynet_pipeline.spec.section import Section
from skynet_pipeline.spec.values import one_or_many

_REQUIREMENT = re.compile(r"(?s)(.*\S)\s*(?<![<>=])(>=|<=|≥|≤|>|<)\s*(-?[0-9]*\.?[0-9]+)\s*(%?)")


@dataclass(frozen=True)
class Requirement:
    measure: str
    #: One of `>=`, `<=`, `>` and `<`.
    relation: str
    limit: float

    @classmethod
    def of(cls, text: str) -> Self:
        if not (match := _REQUIREMENT.fullmatch(text.strip())):
            raise ValueError(f"{text!r} is no requirement. Write one such as 'macro_f1 >= 0.8'")
        relation = match[2].replace("≥", ">=").replace("≤", "<=")
        return cls(match[1], relation, float(match[3]) / (100 if match[4] else 1))


def _readable(text: str) -> str:
    Requirement.of(text)
    return text


def _named(given: object) -> object:
    if not isinstance(given, Mapping):
        raise ValueError("give each variant a name, as in {current: a.jsonl, new: b.jsonl}")
    # Python and Dagster's YAML hand over a name such as 2024 as a number.
    return {str(name): location for name, location in given.items()}


def _holding_results(variants: dict[str, str]) -> dict[str, str]:
    for name, location in variants.items():
        if not name.strip():
            raise ValueError("a variant's name is blank. Give it one")
        if location.startswith(LIBRARY) or location == ASSET:
            raise ValueError(f"{location!r} holds no results. Give a file, or {ASSET}KEY")
    return variants


#: Each variant's name, and the file or the asset that holds its results. The first is the baseline.
Variants = Annotated[dict[str, Location], BeforeValidator(_named), AfterValidator(_holding_results)]


class GateSettings(Section):
    """These are flags of `score`, and arguments of `Dataset.score`, as well."""

    metric: str | None = None
    require: Annotated[
        tuple[Annotated[str, AfterValidator(_readable)], ...], BeforeValidator(one_or_many)
    ] = ()
    no_worse_than: Annotated[float | None, Field(ge=0, allow_inf_nan=False)] = None
    fail_under: Annotated[float | None, Field(allow_inf_nan=False)] = None
    fail_if_worse: bool = False

    @property
    def has_gate(self) -> bool:
        has_limit = self.no_worse_than is not None or self.fail_under is not None
        return bool(self.require or self.fail_if_worse or has_limit)
