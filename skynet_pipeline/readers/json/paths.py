"""Following `records` through a JSON document's objects and lists."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from skynet_pipeline.doubts import Doubt
from skynet_pipeline.names import fold

_QUESTION_KEYS = {"question", "query", "q", "prompt", "question_text"}
_QUESTION_LISTS = {"qas", "questions", "qa_pairs"}
_SAMPLE = 50

# The same few keys come back in every row.
_fold_key = lru_cache(maxsize=1024)(fold)


class Parent(NamedTuple):
    """An object that rows lie inside, and the key that it stands under."""

    key: str
    fields: dict[str, Any]


@dataclass
class Rows:
    values: list[Any] = field(default_factory=list)
    #: Each row's parents, outermost first. Empty when the rows lie inside no list.
    parents: list[tuple[Parent, ...]] = field(default_factory=list)
    #: What each row was listed under, in an object keyed by id or in the index of a frame.
    keys: list[Any] | None = None
    #: The parents' lists and objects, which the rows do not gain.
    left_out: dict[str, None] = field(default_factory=dict)
    #: The doubts about whether these are the rows.
    doubts: tuple[Doubt, ...] = ()
    #: A few words on how they were read, where an object was the table.
    form: str = ""


def values_under(mapping: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each list and object that is reached through objects alone, with its path."""
    for key, value in mapping.items():
        if isinstance(value, list | dict):
            yield prefix + key, value
        if isinstance(value, dict):
            yield from values_under(value, f"{prefix}{key}.")


def keys_beside(document: dict[str, Any], path: str) -> list[str]:
    return [key for key in document if not f"{path}.".startswith(f"{key}.")]


def rows_through_lists(document: Any, path: str) -> Rows:
    """The rows at a path that passes through at least one list. There may be none."""
    rows = Rows()
    _collect(document, "parent", fold(path), None, rows)
    return rows


def _collect(
    value: Any, name: str, path: str, parents: tuple[Parent, ...] | None, rows: Rows
) -> None:
    """`parents` is None until a list is passed: what lies outside every list is the file's own."""
    if isinstance(value, list):
        for each in value:
            _collect(each, name, path, parents or (), rows)
    if not isinstance(value, dict):
        return
    steps = [key for key in value if f"{path}.".startswith(f"{_fold_key(key)}.")]
    if steps and parents is not None:
        beside = {key: each for key, each in value.items() if key not in steps}
        plain = {key: each for key, each in beside.items() if not isinstance(each, dict | list)}
        rows.left_out |= {key: None for key in beside if key not in plain}
        parents = (*parents, Parent(name, plain))
    for key in steps:
        inner = value[key]
        if rest := path[len(_fold_key(key)) + 1 :]:
            _collect(inner, key, rest, parents, rows)
        elif parents is not None and inner is not None:
            found = inner if isinstance(inner, list) else [inner]
            rows.values += (each if isinstance(each, dict) else {key: each} for each in found)
            rows.parents += [parents] * len(found)


def paths_to_objects(value: Any, prefix: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """The path of each list of objects, with its first object. Long lists are only sampled."""
    for each in value[:_SAMPLE] if isinstance(value, list) else [value]:
        for key, inner in each.items() if isinstance(each, dict) else ():
            if isinstance(inner, list) and inner and isinstance(inner[0], dict):
                yield prefix + key, inner[0]
            if isinstance(inner, list | dict):
                yield from paths_to_objects(inner, f"{prefix}{key}.")


def path_to_questions(rows: list[Any]) -> str | None:
    """Where the questions are, when the rows have none of their own and hold lists of them."""
    if any(isinstance(row, dict) and _has_question(row) for row in rows[:_SAMPLE]):
        return None
    for path, first in paths_to_objects(rows):
        if _has_question(first) or _fold_key(path.rpartition(".")[2]) in _QUESTION_LISTS:
            return path
    return None


def _has_question(row: dict[str, Any]) -> bool:
    return not _QUESTION_KEYS.isdisjoint(map(_fold_key, row))
