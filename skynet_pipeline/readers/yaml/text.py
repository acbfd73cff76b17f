"""YAML text to JSON values, each as it was typed.

The values are built from the parser's events. No constructor is called, so nothing in the file is
run, and neither deep nesting nor aliases can exhaust the stack or the memory.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from skynet_pipeline.errors import DataError, LimitError
from skynet_pipeline.readers import limits
from skynet_pipeline.table.column import as_text
from skynet_pipeline.wording import shortened

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
_JSON_SCALAR = re.compile(r"true|false|-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")
_TEXT_TAGS = ("!", "tag:yaml.org,2002:str")
_PLAIN_TAG = re.compile(r"!|tag:yaml\.org,2002:(str|int|float|bool|null|timestamp|seq|map)")
_MERGE_KEY = object()
#: What a value weighs beside its text, and how much the aliases of any file may add.
_BYTES_A_VALUE, _ALLOWED_BYTES, _ALLOWED_GROWTH = 20, 2**25, 100


@dataclass
class _Collection:
    """A list or a mapping that has not ended yet. A mapping's keys and values take turns."""

    start: Any
    weight_before: int
    items: list[Any] = field(default_factory=list)


def documents(text: str) -> Iterator[Any]:
    """Each document in the text that is not empty."""
    try:
        yield from _documents(text)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1}" if mark else "it"
        cause = getattr(error, "problem", None) or getattr(error, "reason", error)
        raise DataError(
            f"{place} is not valid YAML ({cause}). Correct it and save the file."
        ) from None


def _documents(text: str) -> Iterator[Any]:
    unfinished: list[_Collection] = []
    anchored: dict[str, tuple[Any, int]] = {}
    weight = weight_of_aliases = 0
    for event in yaml.parse(text, _LOADER):
        _refuse_own_tag(event)
        if isinstance(event, yaml.CollectionStartEvent):
            unfinished.append(_Collection(event, weight))
            if len(unfinished) > limits.MAX_DEPTH:
                raise limits.too_deep()
            continue
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchored:
                raise _broken(event, "has an alias of nothing. Quote a value that starts with *")
            value, own_weight = anchored[event.anchor]
            weight, weight_of_aliases = weight + own_weight, weight_of_aliases + own_weight
            if weight_of_aliases > _ALLOWED_BYTES + _ALLOWED_GROWTH * len(text):
                raise LimitError("its aliases make it over 100 times as large. Use fewer of them.")
            limits.check_bytes(weight)
        else:
            if isinstance(event, yaml.ScalarEvent):
                start, weight_before, value = event, weight, _scalar(event, unfinished)
                weight += len(event.value)
            elif isinstance(event, yaml.CollectionEndEvent):
                ended = unfinished.pop()
                start, weight_before, value = ended.start, ended.weight_before, _value_of(ended)
            else:
                continue
            weight += _BYTES_A_VALUE
            if start.anchor:
                anchored[start.anchor] = value, weight - weight_before
        if unfinished:
            unfinished[-1].items.append(value)
        elif value is not None:
            yield value


def _refuse_own_tag(event: Any) -> None:
    if (tag := getattr(event, "tag", None)) and not _PLAIN_TAG.fullmatch(tag):
        cause = f"has the tag {shortened(tag)!r}, and no tag is run or fetched"
        raise _broken(event, f"{cause}. Write the value itself, or quote one that starts with !")


def _scalar(event: Any, unfinished: list[_Collection]) -> Any:
    """A number or a truth value only if JSON spells it the same, so `no` and `007` stay text."""
    text = event.value
    if event.style or event.tag in _TEXT_TAGS:
        return text
    if unfinished and _awaits_key(unfinished[-1]):
        return _MERGE_KEY if text == "<<" and not event.anchor else text
    if text in _NULLS:
        return None
    if _JSON_SCALAR.fullmatch(text) and json.dumps(value := json.loads(text)) == text:
        return value
    return text


def _awaits_key(collection: _Collection) -> bool:
    return isinstance(collection.start, yaml.MappingStartEvent) and len(collection.items) % 2 == 0


def _value_of(collection: _Collection) -> Any:
    start, items = collection.start, collection.items
    if isinstance(start, yaml.SequenceStartEvent):
        return items
    own: dict[str, Any] = {}
    merged: dict[str, Any] = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        if key is _MERGE_KEY:
            for other in value if isinstance(value, list) else [value]:
                if not isinstance(other, dict):
                    raise _broken(start, "opens a mapping whose `<<` names no mapping. Correct it")
                merged = other | merged
        elif isinstance(key, dict | list):
            raise _broken(start, "has a key that is no text. Quote a value that starts with {")
        elif (name := as_text(key)) in own:
            cause = f"opens a mapping that repeats the key {shortened(name)!r}"
            raise _broken(start, f"{cause}, which would lose a value. Keep one")
        else:
            own[name] = value
    return merged | own


def _broken(event: Any, cause: str) -> DataError:
    return DataError(f"line {event.start_mark.line + 1} {cause}.")
