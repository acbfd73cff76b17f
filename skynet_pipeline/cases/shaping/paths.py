"""Paths such as `a.b` and `a[0]`, which reach into the JSON values of a column."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import polars as pl

from skynet_pipeline.cases.shaping.lists import opened
from skynet_pipeline.errors import DataError
from skynet_pipeline.messages import Text
from skynet_pipeline.names import fold
from skynet_pipeline.table.column import Column, find
from skynet_pipeline.table.model import Table
from skynet_pipeline.wording import nearest, quoted

_INDEX = re.compile(r"\[(-?[0-9]{1,9})\]")
_SAMPLE_ROWS, _MOST_PATHS, _DEEPEST = 100, 200, 5


def reach(columns: Sequence[Column], path: str) -> Column | None:
    """The column of that name, or else the values at that path, if there are any."""
    if (column := find(columns, path)) is not None:
        return column
    if (parent := parent_of(columns, path)) is None:
        return None
    values = parent.decoded()
    rest = path[next(end for end in _ends(path) if fold(path[:end]) == fold(parent.name)) :]
    while rest:
        values = list(map(opened, values))
        if index := _INDEX.match(rest):
            values, rest = [_item(value, int(index[1])) for value in values], rest[index.end() :]
            continue
        # A key may have dots of its own, so the longest one that is there is taken.
        keys = dict.fromkeys(key for value in values for each in _objects(value) for key in each)
        spellings = {fold(key): key for key in keys}
        end = next((end for end in _ends(rest) if fold(rest[1:end]) in spellings), None)
        if end is None or rest[0] != ".":
            return None
        typed = rest[1:end]
        alike = [typed] if typed in keys else [key for key in keys if fold(key) == fold(typed)]
        rest = rest[end:]
        pick = _gathered if not rest and any(map(_is_list_of_lists, values)) else _member
        values = [pick(value, alike) for value in values]
    return Column.of(path, values) if any(value is not None for value in values) else None


def parent_of(columns: Sequence[Column], path: str) -> Column | None:
    """The column that a path starts from."""
    return next(filter(None, (find(columns, path[:end]) for end in _ends(path))), None)


def require(table: Table, name: str, named_by: Text) -> Column:
    if (column := reach(table.columns, name)) is None:
        raise missing(table, name, named_by)
    return column


def cells_at(table: Table, name: str, named_by: Text, rows: pl.Series) -> pl.Series:
    """The text of a column or a path in these rows, without the white space around it."""
    at = table.places["row"].search_sorted(rows)
    return require(table, name, named_by).text[at].str.strip_chars()


def missing(table: Table, name: str, named_by: Text) -> DataError:
    if (parent := parent_of(table.columns, name)) and (paths := paths_in(parent)):
        return DataError(
            named_by + f" names the path {name!r}, and no row has a value there."
            f"{nearest(name, paths)} The paths in {parent.name!r} are {quoted(paths)}."
        )
    return DataError(
        named_by + f" names the column {name!r}, which is not there."
        f"{nearest(name, table.names)} The columns are {quoted(table.names)}. "
        "Name one of them, or check `header_row` and `sheet`."
    )


def holds_objects(column: Column) -> bool:
    """Whether its values are nested, or are such values written as text."""
    return column.is_json or (column.is_text and column.head(20).text.str.starts_with("{").any())


def paths_in(column: Column) -> dict[str, Any]:
    """The paths that the first rows have, each with a value that is found there."""
    found: dict[str, Any] = {}
    for value in column.head(_SAMPLE_ROWS).decoded():
        if isinstance(value := opened(value), dict | list):
            for path, leaf in islice(_leaves(value, column.name, _DEEPEST), _MOST_PATHS):
                if path != column.name and found.get(path) is None:
                    found[path] = leaf
    return dict(islice(found.items(), _MOST_PATHS))


def _leaves(value: Any, path: str, depth: int) -> Iterator[tuple[str, Any]]:
    keys = dict.fromkeys(key for each in _objects(value) for key in each)
    if not (keys and depth):
        yield path, value
        if isinstance(value, list) and value:
            yield f"{path}[0]", value[0]
        return
    for key in keys:
        yield from _leaves(_member(value, [key]), f"{path}.{key}", depth - 1)


def _ends(path: str) -> list[int]:
    """Where a name at the start of the path may end, the longest first."""
    return [len(path), *(at for at in range(len(path) - 1, 0, -1) if path[at] in ".[")]


def _objects(value: Any) -> Iterable[dict[str, Any]]:
    if isinstance(value, list):
        return (found for each in value for found in _objects(each))
    return (value,) if isinstance(value, dict) else ()


def _member(value: Any, spellings: list[str]) -> Any:
    """A key that is applied to a list gives the list of its values."""
    if isinstance(value, list):
        return [_member(each, spellings) for each in value]
    if not isinstance(value, dict):
        return None
    return next((value[key] for key in spellings if key in value), None)


def _is_list_of_lists(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(each, list) for each in value)


def _gathered(value: Any, spellings: list[str]) -> list[Any] | None:
    """A path that passes through several lists gives one flat list of all that it finds."""
    members = (_member(each, spellings) for each in _objects(value))
    found = (each for one in members for each in (one if isinstance(one, list) else [one]))
    return [each for each in found if each is not None] or None


def _item(value: Any, index: int) -> Any:
    return value[index] if isinstance(value, list) and -len(value) <= index < len(value) else None
