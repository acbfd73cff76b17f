"""What scoring is asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from skynet_pipeline.cases.splits import WholeSplit
from skynet_pipeline.errors import SpecError
from skynet_pipeline.spec.scoring import GateSettings
from skynet_pipeline.wording import argument, first_fault

#: How many replies a person is asked to mark, unless `ask_for` says otherwise.
MOST_ASKED = 200


@dataclass(frozen=True)
class ScoreOptions:
    """The flags of `score`, which are also the arguments of `Dataset.score`."""

    split: WholeSplit = "report"
    by: str | None = None
    #: Whether a file may lack cases, and may have some that the version lacks.
    partial: bool = False
    #: It goes before the results' own scores. That of the spec only marks where there are none.
    grader: str | Callable[..., Any] | None = None
    id_column: str | None = None
    score_column: str | None = None
    prediction_column: str | None = None
    #: The top of the scale of each variant's own scores, or one for all of them.
    out_of: Sequence[float] = ()
    #: Unless this is on, neither the report nor an error holds the text of a test case.
    show_test: bool = False
    #: Whether to score results that seem older than the inputs of their cases.
    accept: bool = False
    #: How many replies to draw for a person to mark, if any.
    ask_for: int | None = None
    #: A path or a frame with that person's marks.
    marks: Any = None
    gate: GateSettings = field(default_factory=GateSettings)

    @property
    def has_person(self) -> bool:
        return self.ask_for is not None or self.marks is not None

    @property
    def grades_first(self) -> bool:
        """Whether a result's own score counts only where no rule can judge its case."""
        return not self.score_column and bool(self.grader or self.prediction_column)


def tops_of(given: str | float | Sequence[float] | None) -> list[float]:
    """`out_of`, which is a number, several, or a text such as `100,1`."""
    if given is None:
        return []
    tops = given.split(",") if isinstance(given, str) else given
    try:
        return list(map(float, tops)) if isinstance(tops, Sequence) else [float(tops)]
    except ValueError:
        raise SpecError(argument("out_of") + f" takes numbers, and {given!r} is not.") from None


def gate_settings(**given: Any) -> GateSettings:
    """Those that are None or empty are left to the spec."""
    try:
        return GateSettings(
            **{key: value for key, value in given.items() if value not in (None, ())}
        )
    except ValidationError as error:
        place, fault = first_fault(error)
        raise SpecError(argument(place.partition("[")[0]) + f": {fault}.") from None


def over_spec(given: GateSettings, spec: GateSettings) -> GateSettings:
    of_spec = spec.model_dump(include=set(GateSettings.model_fields))
    return GateSettings(**of_spec | given.model_dump(exclude_unset=True))
