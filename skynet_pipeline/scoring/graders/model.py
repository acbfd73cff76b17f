"""What a grader is given, and what it gives. It is deterministic, and calls no model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from skynet_pipeline.errors import SpecError
from skynet_pipeline.scoring.graders.labels import Labels
from skynet_pipeline.table.assertions import Assertion


@dataclass(frozen=True, slots=True, eq=False)
class Expected:
    """What a case takes to be right. Cases with the same output may share one."""

    #: The output, as the case has it.
    value: Any = None
    #: Any one of these is right. Those of a multiple-choice case are letters.
    answers: Sequence[str] = ()
    options: Sequence[str] = ()
    #: The dataset's other labels that differ from an answer only as `text` would overlook.
    look_alikes: Sequence[str] = ()
    #: Whether the value is several labels or options that all apply, in any order.
    is_set: bool = False
    schema: dict[str, Any] | None = None
    calls: Sequence[dict[str, Any]] | None = None
    assertions: Sequence[Assertion] = ()
    keywords: Sequence[str] = ()
    forbidden: Sequence[str] = ()
    #: For an object with one key, what a reply that gives only its value has to meet.
    bare: "Expected | None" = None
    #: The grader that the answers call for. None if there are none, or only a judge can tell.
    grader: str | None = None
    needs_judge: bool = False
    #: All the labels of the dataset, if its answers are labels.
    labels: Labels | None = None
    #: What was asked, where a reply that repeats it could pass for an answer.
    question: str = ""
    #: Whether the answer is a number that could count the options from 0 or from 1.
    is_count_unclear: bool = False


class Reply(NamedTuple):
    #: Text or a JSON value. It is None if the run failed.
    value: Any
    text: str
    calls: Any = None


class Mark(NamedTuple):
    #: None if no rule can tell.
    score: float | None
    reason: str
    #: False if no answer could be found in the reply, as opposed to a wrong one.
    is_answered: bool = True
    #: The answer that was found in the reply, where that is less than the whole of it.
    found: str | None = None
    #: False where a person might well give the other mark. The score is then 0.
    is_sure: bool = True
    #: Further scores, each after its name.
    more: tuple[tuple[str, float], ...] = ()

    @property
    def status(self) -> str | None:
        """None for a score that is neither right nor wrong."""
        if not self.is_answered:
            return "unanswered"
        if not self.is_sure:
            return "unsure"
        if self.score == 1:
            return "right"
        return "wrong" if self.score == 0 else None


def right(reason: str) -> Mark:
    return Mark(1.0, reason)


def wrong(reason: str) -> Mark:
    return Mark(0.0, reason)


def unsure(reason: str) -> Mark:
    return Mark(0.0, reason, is_sure=False)


def unanswered(reason: str) -> Mark:
    return Mark(0.0, reason, is_answered=False)


def unjudged(reason: str) -> Mark:
    return Mark(None, reason)


BLANK = unanswered("the reply is blank")
REPEATS = unanswered("it only repeats the question")
Grader = Callable[[Expected, Reply], Mark]
GRADERS: dict[str, Grader] = {}


def grader(rule: Grader) -> Grader:
    """Declares a function as the grader of that name."""
    GRADERS[rule.__name__] = rule
    return rule


def require_known_grader(name: object) -> None:
    """A function, or no grader at all, passes."""
    if isinstance(name, str) and name not in GRADERS:
        raise SpecError(f"grader: {name!r} is no grader. Choose from {', '.join(GRADERS)}.")
