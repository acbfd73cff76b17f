"""The graders of JSON values and tool calls."""

import re
from ast import literal_eval
from collections.abc import Iterator
from contextlib import suppress
from json import JSONDecoder
from typing import Any

from skynet_pipeline.cases.shaping.lists import opened
from skynet_pipeline.cases.shaping.replies import reply_in
from skynet_pipeline.cases.shaping.turns import Call
from skynet_pipeline.readers.json.text import object_without_repeats
from skynet_pipeline.scoring.graders.float32 import is_float32_of
from skynet_pipeline.scoring.graders.labels import Labels
from skynet_pipeline.scoring.graders.model import (
    BLANK,
    Expected,
    Mark,
    Reply,
    grader,
    right,
    unanswered,
    unsure,
    wrong,
)
from skynet_pipeline.scoring.graders.phrases import folded
from skynet_pipeline.scoring.graders.texts import fenced, loose
from skynet_pipeline.table.column import as_text, parsed
from skynet_pipeline.wording import listed, shortened

NO_JSON = unanswered("it holds no JSON value, or several")
_ARGUMENT_KEYS = ("arguments", "parameters", "input", "args")
#: What may hold a call or a list of calls, in an object that is no message.
_HOLDERS = (
    "function",
    "custom",
    "function_call",
    "functionCall",
    "tool_calls",
    "content",
    "output",
    "message",
)
_TOOL = re.compile(r"[\w.:/-]+")
_MOST_TRIES, _LONGEST_LOOSE = 20, 10_000


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is Python's, and no JSON")


_DECODER = JSONDecoder(object_pairs_hook=object_without_repeats, parse_constant=_refuse_constant)


@grader
def json(expected: Expected, reply: Reply) -> Mark:
    """The same value, as an object or as text, in a fence or not. Labels are a set."""
    if expected.is_set:
        return _same_labels(expected, reply)
    if not reply.text.strip():
        return BLANK
    found = values_in(reply.value)
    cell = parsed(expected.value)
    answers = [value for each in expected.answers for value in values_in(each)[:1]]
    matches = [
        any(_difference(answer, value) is None for answer in (cell, *answers))
        for value in found or loose_values_in(reply.text)
    ]
    if found and all(matches):
        return right("it is the expected value")
    if any(matches):
        return unsure("it has the expected value, but beside another or not as JSON")
    if len(found) != 1:
        return NO_JSON
    lists_objects = answers and isinstance(cell, list) and isinstance(answers[0], dict)
    wanted = answers[0] if lists_objects else cell
    return wrong(f"it differs at {shortened(_difference(wanted, found[0]) or '$')}")


@grader
def tool_calls(expected: Expected, reply: Reply) -> Mark:
    """The expected calls and no other, in any order. Arguments count where the case gives them."""
    # Where an answer and no call is expected, an object in the reply that has a `name` is no call.
    are_apart = reply.calls is not None or (expected.grader and not expected.calls)
    made = calls_in(reply.calls if are_apart else reply.value)
    if not (made or are_apart) and not any("arguments" in each for each in expected.calls or ()):
        named_calls = calls_named(reply.value) or []
        # A word or two of prose is no call, unless it names a tool that is expected.
        made = named_calls if any(each in (expected.calls or ()) for each in named_calls) else []
    if expected.calls and not made:
        return unanswered("it calls no tool")
    # A call that gives arguments goes first, so that one which does not cannot take its match.
    for wanted in sorted(expected.calls or (), key=lambda each: "arguments" not in each):
        named = [each for each in made if each["name"] == wanted["name"]]
        if not named:
            return wrong(f"a call to {shortened(wanted['name'])} is missing")
        faults = [_argument_fault(wanted, each) for each in named]
        if None not in faults:
            return wrong(f"the arguments of {shortened(wanted['name'])} differ at {faults[0]}")
        made = [each for each in made if each is not named[faults.index(None)]]
    if made:
        return wrong(f"it also calls {listed((shortened(each['name']) for each in made), 3)}")
    return right("it makes the expected calls")


def values_in(reply: Any) -> list[Any]:
    """The reply itself if it is JSON, else what its fences hold, else the objects in its prose."""
    if not isinstance(reply, str):
        return [reply]
    whole = strict_value(reply) or [value for each in fenced(reply) for value in strict_value(each)]
    return whole or list(_embedded(reply))


def strict_value(text: str) -> list[Any]:
    """The one value that the whole text is, or nothing if it is not JSON."""
    with suppress(ValueError, RecursionError):
        return [_DECODER.decode(text)]
    return []


def loose_values_in(text: str) -> list[Any]:
    """A value that is nearly JSON, as with Python's quotation marks or a comma at the end."""
    if (found := re.search(r"(?s)[{\[].*[}\]]", text[:_LONGEST_LOOSE])) is None:
        return []
    with suppress(ValueError, RecursionError):
        return [_DECODER.decode(re.sub(r",(?=\s*[}\]])", "", found[0]))]
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        # Python would warn of a backslash that it cannot read.
        if "'" in found[0] and "\\" not in found[0]:
            return [literal_eval(found[0])]
    return []


def calls_in(given: Any) -> list[dict[str, Any]]:
    """Each call's `name`, and its `arguments` if it has any, from a call, a list or a message."""
    if (message := reply_in(given)) is not None:
        return list(map(plain_call, message.calls))
    if isinstance(given, str):
        return [call for e in values_in(given) if not isinstance(e, str) for call in calls_in(e)]
    if isinstance(given, list):
        return [call for each in given if not isinstance(each, str) for call in calls_in(each)]
    if not isinstance(given, dict):
        return []
    if "role" not in given and isinstance(name := given.get("name"), str):
        arguments = next((given[key] for key in _ARGUMENT_KEYS if given.get(key) is not None), None)
        return [plain_call(Call(name, arguments))]
    return calls_in([given[key] for key in _HOLDERS if isinstance(given.get(key), list | dict)])


def calls_named(value: Any) -> list[dict[str, Any]] | None:
    """The calls that a list of tools' names stands for, as a list or with commas."""
    names = opened(value)
    names = re.split(r"\s*[,;|]\s*", names.strip()) if isinstance(names, str) else names
    if isinstance(names, list) and all(isinstance(e, str) and _TOOL.fullmatch(e) for e in names):
        return [plain_call(Call(name, None)) for name in names]
    return None


def plain_call(call: Call) -> dict[str, Any]:
    # The ap export gives a bare function the collection `functions`.
    named = {"name": call.name.removeprefix("functions.")}
    return named if call.arguments is None else named | {"arguments": parsed(call.arguments)}


def are_calls(value: Any) -> bool:
    """Whether an output is tool calls, and not some other object that has a `name`."""
    items = value if isinstance(value, list) else [value]
    marks = {
        "arguments",
        "parameters",
        "args",
        "function",
        "tool_calls",
        "function_call",
        "functionCall",
    }
    return all(isinstance(each, dict) and calls_in(each) for each in items) and any(
        marks & each.keys() or each.get("type") == "tool_use" for each in items
    )


def _embedded(text: str) -> Iterator[Any]:
    at = 0
    for _ in range(_MOST_TRIES):
        if (start := re.compile(r'\{\s*"|\[\s*[{"]').search(text, at)) is None:
            return
        try:
            value, at = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            # What lies inside a broken value is only a part of the answer.
            return
        yield value


def _same_labels(expected: Expected, reply: Reply) -> Mark:
    wanted = expected.value or []
    if reply.value is None:
        return BLANK
    found = values_in(reply.value)
    is_list = len(found) == 1 and isinstance(found[0], list)
    said = found[0] if is_list else [each.strip(" []'") for each in reply.text.split(",")]
    ours, theirs = ({loose(as_text(e)) for e in labels} - {""} for labels in (wanted, said))
    if ours == theirs:
        return right("it has the expected labels")
    if not is_list and ours:
        prose = folded(reply.text)
        mentions = (expected.labels or Labels(ours)).mentions_in(prose)
        if ours == {loose(mention.label) for mention in mentions if mention.stance != "denied"}:
            return unsure("it names the expected labels, but not as a list")
    faults = (("lacks", ours - theirs), ("adds", theirs - ours))
    said = [f"{verb} {listed(map(shortened, sorted(e)), 3)}" for verb, e in faults if e]
    return wrong(f"it {' and '.join(said)}") if reply.text.strip() else BLANK


def _argument_fault(wanted: dict[str, Any], made: dict[str, Any]) -> str | None:
    if "arguments" not in wanted:
        return None
    return _difference(wanted["arguments"] or {}, made.get("arguments") or {})


def _difference(wanted: Any, given: Any, path: str = "$") -> str | None:
    """Where two JSON values first differ. `2` is `2.0`, but `true` is not `1`."""
    if isinstance(wanted, dict) and isinstance(given, dict):
        if odd := [key for key in (*wanted, *given) if (key in wanted) != (key in given)]:
            return f"{path}.{odd[0]}"
        faults = (_difference(wanted[key], given[key], f"{path}.{key}") for key in wanted)
    elif isinstance(wanted, list) and isinstance(given, list) and len(wanted) == len(given):
        faults = (_difference(wanted[at], e, f"{path}[{at}]") for at, e in enumerate(given))
    else:
        is_same = wanted == given and isinstance(wanted, bool) == isinstance(given, bool)
        return None if is_same or is_float32_of(wanted, given) else path
    return next(filter(None, faults), None)
