"""JSON objects that are tables in themselves: rows keyed by id, or columns as pandas saves them."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import chain
from typing import Any

from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.readers import limits
from skynet_pipeline.readers.json_paths import Rows
from skynet_pipeline.readers.table import Note
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.wording import quoted

_COLUMN_WORD = re.compile(
    r"(.*[_ ])?(question|answer|input|output|prompt|query|text|label|target|expected|response)s?"
)
_SPLIT_WORD = re.compile(
    r"(.*[_ -])?(train(ing)?|test|val|valid|validation|dev|eval)(_?set|_data)?"
)
_ROWS_WORDS = {"rows", "data", "records", "cases", "examples", "items", "values"}
_FEWEST_PLAIN_ROWS = 5

Found = tuple[Rows, Note]


def table_in(document: dict[str, Any], spec: DatasetSpec) -> Found | None:
    """The object's rows and how they were read, or None if it is one case or only holds tables."""
    names = [*spec.columns, *spec.controls.values()]
    named = {fold(each) for name in names for each in (name, re.split(r"[.\[]", name)[0])}
    if _is_split_form(document):
        return _split_form(document)
    if not document or (are_splits(document) and not _count(document, named)):
        return None
    if all(isinstance(value, list) for value in document.values()):
        return _lists(document, named)
    if all(isinstance(value, dict) for value in document.values()):
        return _objects(document, named)
    if _count(document, named) or not _id_likeness(document):
        return None
    odd = [key for key, value in document.items() if not isinstance(value, dict)]
    if len(odd) * 2 < len(document):
        raise DataError(
            f"it looks keyed by id, but {quoted(odd, 5)} holds no object. "
            "Remove that, or make it an object like the others."
        )
    if len(document) < _FEWEST_PLAIN_ROWS or any(map(_holds_objects, document.values())):
        return None
    rows = Rows([{"value": value} for value in document.values()], keys=list(document))
    return rows, Note(text="each key is read as a row (if this is one case, put it in an array)")


def are_splits(keys: Collection[str]) -> bool:
    """One key called `test` may be a column, as it is in sets of programming tasks."""
    return sum(bool(_SPLIT_WORD.fullmatch(fold(key))) for key in keys) >= 2 and not _id_likeness(
        keys
    )


def _is_split_form(document: dict[str, Any]) -> bool:
    columns, data = document.get("columns"), document.get("data")
    return (
        document.keys() <= {"columns", "index", "data"}
        and isinstance(columns, list)
        and isinstance(data, list)
        and all(isinstance(name, str | int) for name in columns)
        and all(isinstance(row, list) and len(row) == len(columns) for row in data)
    )


def _split_form(document: dict[str, Any]) -> Found:
    names, data, index = (
        list(map(str, document["columns"])),
        document["data"],
        document.get("index"),
    )
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise DataError(f"its `columns` repeat {quoted(repeated)}. Give each its own name.")
    if index is not None and not (isinstance(index, list) and len(index) == len(data)):
        raise DataError("its `index` is not as long as its `data`. Correct it, or remove it.")
    rows = Rows([dict(zip(names, row, strict=True)) for row in data], keys=_own_index(index or []))
    return rows, Note(text="rows under 'data', named by 'columns'", warns=False)


def _lists(document: dict[str, list[Any]], named: set[str]) -> Found | None:
    lengths = set(map(len, document.values()))
    if len(document) < 2 or len(lengths) > 1 or lengths == {0}:
        return None
    nested = [key for key, cells in document.items() if isinstance(cells[0], dict | list)]
    plain = document.keys() - nested
    if not _count(document, named):
        if not plain or _id_likeness(document) == 1 or _count(nested, _ROWS_WORDS):
            return None
        has_objects = any(map(_holds_objects, document.values()))
        if has_objects and len(plain) == 1 and not _column_words(plain):
            return None
    rows = [dict(zip(document, row, strict=True)) for row in zip(*document.values(), strict=True)]
    if _count(document, named) or _column_words(document):
        return Rows(rows), Note(text="an object of columns", warns=False)
    text = f"{quoted(document, 5)} are read as columns (if they are lists of rows, set `records`)"
    return Rows(rows), Note(text=text)


def _objects(document: dict[str, dict[str, Any]], named: set[str]) -> Found | None:
    """Either the outer keys are ids and the inner ones columns, or the other way round."""
    inner = Counter(chain.from_iterable(document.values()))
    if not inner or max(inner.values()) * 2 <= len(document):
        # Objects with no key in common are the parts of one case.
        return None
    outer_ids, inner_ids = _id_likeness(document), _id_likeness(inner)
    outer_named, inner_named = _count(document, named), _count(inner, named)
    cells = [cell for each in document.values() for cell in each.values()]
    if len(document) == 1 and (not outer_ids + inner_ids or _are_objects(cells)):
        return None
    if _wraps_rows(document, is_keyed=outer_ids > 0, named=named) and not outer_named:
        return None

    is_full = len(cells) == len(document) * len(inner)
    # The first sign that tells the two apart decides. Above zero, the outer keys are the columns.
    signs = (
        outer_named - inner_named,
        (inner_ids == 2) - (outer_ids == 2),
        _column_words(document) - _column_words(inner) if outer_ids or inner_ids else 0,
        -1 if outer_ids > inner_ids or not is_full else 0,
        inner_ids > outer_ids and len(inner) > len(document),
        -1 if _column_words(inner) > _column_words(document) else 0,
    )
    sign = next(filter(None, signs), 0)
    if sign > 0 or (not sign and (_column_words(document) or len(inner) > len(document))):
        limits.check_shape(len(inner), len(document))
        values = [{name: column.get(at) for name, column in document.items()} for at in inner]
        rows, text, other = (
            Rows(values, keys=_own_index(inner)),
            "an object of columns",
            list(inner),
        )
    else:
        rows = Rows(list(document.values()), keys=list(document))
        text, other = "an object keyed by id", list(document)
    if sign:
        return rows, Note(text=text, warns=False)
    return rows, Note(
        text=f"read as {text}, but {quoted(other, 3)} could be the columns instead "
        "(name a column with --input or --output to settle it)"
    )


def _wraps_rows(document: dict[str, dict[str, Any]], is_keyed: bool, named: set[str]) -> bool:
    """Whether the objects only stand around lists of rows, as in `{"v1": {"cases": [...]}}`."""
    keys = set(chain.from_iterable(document.values()))
    lists = {
        key for each in document.values() for key, cell in each.items() if _holds_objects(cell)
    }
    if not lists or _id_likeness(keys):
        return False
    if len(document) == 1:
        return True
    if _count(keys, named):
        return False
    if lists == keys or _count(lists, _ROWS_WORDS):
        return True
    return not is_keyed and not _column_words(keys)


def _are_objects(values: list[Any]) -> bool:
    return all(isinstance(value, dict) for value in values)


def _own_index(index: Collection[Any]) -> list[Any] | None:
    """An index that only counts the rows from 0 is pandas' own, and not the author's."""
    return None if all(str(key) == str(at) for at, key in enumerate(index)) else list(index)


def _id_likeness(keys: Collection[str]) -> int:
    """2 for whole numbers, 1 for keys that mostly have a digit in them, and 0 for words."""
    if all(key.removeprefix("-").isdigit() for key in keys):
        return 2
    return int(sum(re.search(r"\d", key) is not None for key in keys) >= 0.75 * len(keys))


def _count(keys: Collection[str], names: set[str]) -> int:
    return sum(fold(key) in names for key in keys) if names else 0


def _column_words(keys: Collection[str]) -> int:
    return sum(_COLUMN_WORD.fullmatch(key.lower()) is not None for key in keys)


def _holds_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)
