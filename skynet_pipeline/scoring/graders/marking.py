"""One mark for a reply, from all the criteria of its case or from the user's own function."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from skynet_pipeline.cases.shaping.lists import opened
from skynet_pipeline.cases.shaping.replies import reply_in
from skynet_pipeline.errors import DataError
from skynet_pipeline.scoring.graders.assertions import (
    has_keywords,
    lacks_keywords,
    meets_assertions,
)
from skynet_pipeline.scoring.graders.fields import by_fields
from skynet_pipeline.scoring.graders.model import BLANK, GRADERS, Expected, Mark, Reply, unjudged
from skynet_pipeline.scoring.graders.schemas import follows_schema
from skynet_pipeline.scoring.graders.statements import final_part
from skynet_pipeline.scoring.graders.structures import (
    calls_in,
    json,
    loose_values_in,
    plain_call,
    tool_calls,
    values_in,
)
from skynet_pipeline.scoring.graders.texts import OTHER_FORM
from skynet_pipeline.scoring.inputs.numbers import as_number
from skynet_pipeline.table.column import as_text, parsed

#: Is given, by the names of its parameters, any of `_OFFERED`. It returns a score or a dict of
#: named scores, and may return a reason beside that.
OwnGrader = Callable[..., Any]
_OFFERED = ("case", "input", "expected", "prediction", "tool_calls")
_REASON_KEYS = ("feedback", "reason")
_NO_REASON = "the grader's score"
_INSTRUCTION = unjudged("it has an instruction for a judge")
_FREE_TEXT = unjudged("its answer is free text, which a reply may put in other words")
_NOTHING = unjudged("it has no answer to compare a prediction with")


def marked(expected: Expected, reply: Reply, chosen: str | None) -> Mark:
    """A case passes when all of its criteria do. `chosen` replaces the grader of its answer."""
    reply = _out_of_message(reply, expected)
    if expected.labels and expected.calls is None and not reply.text.strip():
        reply = _as_name_of_call(reply)
    if chosen != "exact":
        reply = _final_reply(reply, expected)
    if chosen == "tool_calls":
        return tool_calls(expected, reply)
    if expected.assertions:
        return meets_assertions(expected.assertions, reply)
    if expected.forbidden:
        mark = lacks_keywords(expected.forbidden, reply)
        if mark.status == "wrong" or not expected.keywords:
            return mark
        of_wanted = marked(replace(expected, forbidden=()), reply, chosen)
        return mark if of_wanted.score and not mark.score else of_wanted
    if expected.keywords and not chosen:
        return has_keywords(expected.keywords, reply)
    if expected.bare and not _has_object(reply):
        return marked(expected.bare, reply, chosen)
    if expected.needs_judge and not expected.answers:
        return _INSTRUCTION
    if chosen == "exact":
        return _exact_mark(expected, reply) if expected.answers else _NOTHING
    marks = []
    if expected.answers and (name := chosen or expected.grader):
        # A list that is no set of labels has alternatives, unless the reply gives the list itself.
        is_list = isinstance(expected.value, list) and reply.text.startswith(("[", "```"))
        mark = GRADERS[name](expected, reply)
        if not mark.score and is_list and (whole := json(expected, reply)).score:
            mark = whole
        if name == "json" and not chosen and mark.status == "wrong":
            mark = by_fields(parsed(expected.value), reply.value) or mark
        is_open = expected.needs_judge and not (chosen or mark.score or mark is BLANK)
        marks.append(_FREE_TEXT if is_open else mark)
    if expected.schema is not None:
        marks.append(follows_schema(expected, reply))
    if expected.calls is not None:
        marks.append(tool_calls(expected, reply))
    if len(marks) < 2:
        return marks[0] if marks else _NOTHING
    # A sure fault decides the case, whatever is in doubt about its other criteria.
    faults = [mark for mark in marks if mark.score == 0 and mark.is_sure]
    faults = faults or [mark for mark in marks if mark.score is None]
    faults = faults or [mark for mark in marks if not mark.is_sure]
    if faults:
        return faults[0]._replace(found=marks[0].found)
    return Mark(1.0, ", and ".join(mark.reason for mark in marks), found=marks[0].found)


def _has_object(reply: Reply) -> bool:
    found = values_in(reply.value) or loose_values_in(reply.text)
    return any(isinstance(each, dict) for each in found)


def _exact_mark(expected: Expected, reply: Reply) -> Mark:
    mark = GRADERS["exact"](expected, reply)
    if mark.status == "wrong" and expected.grader == "json" and json(expected, reply).score:
        return OTHER_FORM
    return mark


def spoken(value: Any, expected: Expected) -> Any:
    """What the graders look at in a reply: no message around it, and no thoughts before it."""
    return _final_reply(_out_of_message(Reply(value, as_text(value)), expected), expected).value


def graders_of(expected: Expected, chosen: str | None) -> list[str]:
    """The names of what `marked` applies to the case."""
    if (expected.assertions or expected.forbidden) and chosen != "tool_calls":
        return ["checks"]
    if expected.keywords and not chosen:
        return ["keywords"]
    if chosen in ("exact", "tool_calls"):
        return [chosen]
    names = [
        (chosen or expected.grader) if expected.answers else None,
        "schema" if expected.schema is not None else None,
        "tool_calls" if expected.calls is not None else None,
    ]
    return [each for each in names if each]


def own_mark(function: OwnGrader, case: dict[str, Any], expected: Expected, reply: Reply) -> Mark:
    """A function whose parameters have other names is given the expected value and the reply."""
    values = (case, case["input"], expected.value, reply.value, reply.calls)
    offered = dict(zip(_OFFERED, values, strict=True))
    if names := _offered_parameters(function):
        given = function(**{name: offered[name] for name in names})
    else:
        given = function(expected.value, reply.value)
    scores, reason = _scores_and_reason(given)
    numbers = {name: _as_number(score) for name, score in scores.items()}
    named = [(name, number) for name, number in numbers.items() if number is not None]
    # Without one that is called `score`, the first decides.
    deciding = "score" if "score" in scores else next(iter(scores), "")
    if numbers.get(deciding) is None:
        said = scores.get(deciding)
        raise DataError(f"the grader gave {said!r} for {case['id']!r}. Return a number.")
    more = tuple(pair for pair in named if pair[0] != "score")
    return Mark(numbers[deciding], str(reason), more=more)


def _as_number(score: Any) -> float | None:
    with suppress(ValueError):
        return as_number(score.item() if hasattr(score, "item") else score)
    return None


def _scores_and_reason(given: Any) -> tuple[dict[str, Any], Any]:
    if isinstance(given, tuple):
        score, reason = given
        return _scores_and_reason(score)[0], reason
    if isinstance(given, dict):
        scores = {str(name): score for name, score in given.items() if name not in _REASON_KEYS}
        return scores, next(filter(None, map(given.get, _REASON_KEYS)), _NO_REASON)
    # A metric of DSPy's may return `Prediction(score=, feedback=)`.
    return {"score": getattr(given, "score", given)}, getattr(given, "feedback", None) or _NO_REASON


def _out_of_message(reply: Reply, expected: Expected) -> Reply:
    """The text and the calls of a reply that is a message, unless the case asks for such a one."""
    message = reply_in(reply.value)
    if message is None or (expected.grader == "json" and reply_in(expected.value)):
        return reply
    # Where JSON is wanted, a list such as `[{"text": "Paris"}]` is the answer, and not its parts.
    wants_json = expected.grader == "json" or expected.schema is not None
    is_list = isinstance(opened(reply.value), list)
    if wants_json and is_list and not (message.calls or values_in(message.text)):
        return reply
    calls = reply.calls or list(map(plain_call, message.calls))
    return Reply(message.text, message.text, calls)


def _as_name_of_call(reply: Reply) -> Reply:
    """Where the labels are tools, a reply gives its label by calling one."""
    names = ", ".join(call["name"] for call in calls_in(reply.calls))
    return Reply(names, names, reply.calls) if names else reply


def _final_reply(reply: Reply, expected: Expected) -> Reply:
    if not isinstance(reply.value, str):
        return reply
    said = final_part(reply.text, expected.question)
    if said == reply.text or reply.text in expected.answers:
        return reply
    return Reply(said, said, reply.calls)


@lru_cache(maxsize=1)
def _offered_parameters(function: OwnGrader) -> list[str]:
    """None, if it also needs one that is not offered."""
    parameters = inspect.signature(function).parameters
    needed = {name for name, each in parameters.items() if each.default is each.empty}
    return [name for name in parameters if name in _OFFERED] if needed <= set(_OFFERED) else []
