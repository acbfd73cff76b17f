"""The graders of JSON values and tool calls, and the test of a JSON schema."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from json import JSONDecoder, dumps, loads
from typing import Any

from skynet_pipeline.readers.json.text import object_without_repeats
from skynet_pipeline.scoring.graders.model import (
    BLANK,
    Expected,
    Mark,
    Reply,
    grader,
    right,
    unanswered,
    unjudged,
    wrong,
)
from skynet_pipeline.scoring.graders.texts import fenced, loose
from skynet_pipeline.table.column import as_text, parsed
from skynet_pipeline.wording import listed, shortened

_NO_JSON = unanswered("it holds no JSON value, or several")
_ARGUMENT_KEYS = ("arguments", "parameters", "input", "args")
#: What may hold a call, and what may hold a list of calls or a whole message.
_CALL_KEYS = ("function", "custom", "function_call", "functionCall")
_MESSAGE_KEYS = ("tool_calls", "content", "output", "message")
_MOST_TRIES = 20
_DECODER = JSONDecoder(object_pairs_hook=object_without_repeats)


@grader
def json(expected: Expected, reply: Reply) -> Mark:
    """The same value, as an object or as text, in a fence or not. Labels are a set."""
    if expected.is_set:
        return _same_labels(expected.value or [], reply)
    if not reply.text.strip():
        return BLANK
    if len(found := values_in(reply.value)) != 1:
        return _NO_JSON
    cell = parsed(expected.value)
    answers = [value for each in expected.answers for value in values_in(each)[:1]]
    if any(_difference(each, found[0]) is None for each in (cell, *answers)):
        return right("it is the expected value")
    lists_objects = answers and isinstance(cell, list) and isinstance(answers[0], dict)
    wanted = answers[0] if lists_objects else cell
    return wrong(f"it differs at {shortened(_difference(wanted, found[0]) or '$')}")


@grader
def tool_calls(expected: Expected, reply: Reply) -> Mark:
    """The expected calls and no other, in any order. Arguments count where the case gives them."""
    # Where an answer and no call is expected, an object in the reply that has a `name` is no call.
    are_apart = reply.calls is not None or (expected.grader and not expected.calls)
    made = calls_in(reply.calls if are_apart else reply.value)
    if expected.calls and not made:
        return unanswered("it calls no tool")
    if reply.value is None and reply.calls is None:
        return BLANK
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


def follows_schema(expected: Expected, reply: Reply) -> Mark:
    from jsonschema.exceptions import SchemaError, UnknownType, best_match
    from referencing.exceptions import Unresolvable

    if not reply.text.strip():
        return BLANK
    found = values_in(reply.value)
    try:
        validator = _validator(dumps(expected.schema))
        fault = best_match(validator.iter_errors(found[0] if len(found) == 1 else reply.text))
    except Unresolvable:
        return unjudged("its schema has a `$ref` to another document, which is never fetched")
    except (SchemaError, UnknownType, re.error, RecursionError):
        return unjudged("its schema cannot be applied")
    if fault is None:
        return right("it follows the schema")
    if len(found) != 1:
        return _NO_JSON
    return wrong(f"it breaks the schema at {fault.json_path}: {shortened(fault.message, 100)}")


def values_in(reply: Any) -> list[Any]:
    """The reply itself if it is JSON, else what its fences hold, else the objects in its prose."""
    if not isinstance(reply, str):
        return [reply]
    for texts in ([reply], fenced(reply)):
        values = []
        for each in texts:
            with suppress(ValueError, RecursionError):
                values.append(_DECODER.decode(each))
        if values:
            return values
    return list(_embedded(reply))


def calls_in(given: Any) -> list[dict[str, Any]]:
    """Each call's `name`, and its `arguments` if it has any, from a call, a list or a message."""
    if isinstance(given, str):
        return [call for e in values_in(given) if not isinstance(e, str) for call in calls_in(e)]
    if isinstance(given, list):
        return [call for each in given if not isinstance(each, str) for call in calls_in(each)]
    if not isinstance(given, dict):
        return []
    if "role" not in given and isinstance(name := given.get("name"), str):
        # The ap export gives a bare function the collection `functions`.
        call = {"name": name.removeprefix("functions.")}
        arguments = next((given[key] for key in _ARGUMENT_KEYS if given.get(key) is not None), None)
        return [call if arguments is None else call | {"arguments": parsed(arguments)}]
    inner = [
        given[key] for key in _CALL_KEYS + _MESSAGE_KEYS if isinstance(given.get(key), list | dict)
    ]
    return calls_in([*inner, *(given.get("choices") or ())[:1]] if "role" not in given else inner)


def are_calls(value: Any) -> bool:
    """Whether an output is tool calls, and not some other object that has a `name`."""
    items = value if isinstance(value, list) else [value]
    marks = {"arguments", "parameters", "args", "function", "tool_calls"}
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


def _same_labels(wanted: Sequence[Any], reply: Reply) -> Mark:
    if reply.value is None:
        return BLANK
    found = values_in(reply.value)
    is_list = len(found) == 1 and isinstance(found[0], list)
    said = found[0] if is_list else [each.strip(" []'") for each in reply.text.split(",")]
    ours, theirs = ({loose(as_text(e)) for e in labels} - {""} for labels in (wanted, said))
    if ours == theirs:
        return right("it has the expected labels")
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
        return None if is_same else path
    return next(filter(None, faults), None)


@lru_cache(maxsize=1024)
def _validator(schema_text: str) -> Any:
    from jsonschema import Draft7Validator, Draft202012Validator, validators
    from referencing import Registry

    schema = loads(schema_text)
    # The ap format names no draft, so a schema that names none may follow either common one.
    is_new = Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid(schema)
    kind: Any = validators.validator_for(
        schema, Draft202012Validator if is_new else Draft7Validator
    )
    kind.check_schema(schema, format_checker=None)
    # An empty registry has no way to retrieve a document.
    return kind(schema, registry=Registry())
