"""JSON objects that are tables in themselves: rows keyed by id, or columns as pandas saves them."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import chain
from typing import Any

from skynet_pipeline.doubts import Doubt, asking, doubt, option
from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.readers import limits
from skynet_pipeline.readers.json.paths import Rows
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.spec.cases import path_start
from skynet_pipeline.wording import quoted

_COLUMN_WORD = re.compile(
    r"(.*[_ ])?(question|answer|input|output|prompt|query|text|label|target|expected|response)s?"
)
_SPLIT_WORD = re.compile(
    r"(.*[_ -])?(train(ing)?|test|val|valid|validation|dev|eval)(_?set|_data)?"
)
ROWS_WORDS = {"rows", "data", "records", "cases", "examples", "items", "values"}
_FEWEST_PLAIN_ROWS, _MOST_KEYS = 5, 100


def table_in(document: dict[str, Any], settings: ReadSettings, path: str = "") -> Rows | None:
    """The rows of the object at `path`, or None if it is one case or only holds tables."""
    named = named_keys(settings)
    if _is_split_form(document):
        return _split_form(document)
    if not document or (are_splits(document) and not _count(document, named)):
        return None
    if all(isinstance(value, list) for value in document.values()):
        return _lists(document, named, path)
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
    rows = [{"value": value} for value in document.values()]
    return Rows(rows, keys=list(document), form="each key is a row")


def named_keys(settings: ReadSettings) -> set[str]:
    """The folded names of the columns that the spec names, and of those that its paths start at."""
    names = [*settings.columns, *settings.controls.values()]
    return {fold(each) for name in names for each in (name, path_start(name))}


def are_splits(keys: Collection[str]) -> bool:
    """One key called `test` may be a column, as it is in sets of programming tasks."""
    splits = [key for key in keys if _SPLIT_WORD.fullmatch(fold(key))]
    return len(splits) >= 2 and not _id_likeness(keys)


def _is_split_form(document: dict[str, Any]) -> bool:
    columns, data = document.get("columns"), document.get("data")
    return (
        document.keys() <= {"columns", "index", "data"}
        and isinstance(columns, list)
        and isinstance(data, list)
        and all(isinstance(name, str | int) for name in columns)
        and all(isinstance(row, list) and len(row) == len(columns) for row in data)
    )


def _split_form(document: dict[str, Any]) -> Rows:
    names = list(map(str, document["columns"]))
    data, index = document["data"], document.get("index")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise DataError(f"its `columns` repeat {quoted(repeated)}. Give each its own name.")
    if index is not None and not (isinstance(index, list) and len(index) == len(data)):
        raise DataError("its `index` is not as long as its `data`. Correct it, or remove it.")
    rows = [dict(zip(names, row, strict=True)) for row in data]
    return Rows(rows, keys=_own_index(index or []), form="rows under 'data', named by 'columns'")


def _lists(document: dict[str, list[Any]], named: set[str], path: str) -> Rows | None:
    lengths = set(map(len, document.values()))
    if len(document) < 2 or len(lengths) > 1 or lengths == {0}:
        return None
    nested = [key for key, cells in document.items() if isinstance(cells[0], dict | list)]
    plain = document.keys() - nested
    if not _count(document, named):
        if not plain or _id_likeness(document) == 1 or _count(nested, ROWS_WORDS):
            return None
        has_objects = any(map(_holds_objects, document.values()))
        if has_objects and len(plain) == 1 and not column_words(plain):
            return None
    rows = [dict(zip(document, row, strict=True)) for row in zip(*document.values(), strict=True)]
    is_sure = _count(document, named) or column_words(document)
    doubts = () if is_sure else columns_or_lists(document, path)
    return Rows(rows, doubts=doubts, form="an object of columns")


@doubt("The equally long lists of a JSON object may be columns, or each a list of rows.")
def columns_or_lists(document: dict[str, list[Any]], path: str) -> Doubt:
    *_, last = document
    paths = [f"{path}.{key}" if path else key for key in document]
    return asking(
        f"{quoted(document, 5)} are equally long, so they may be columns or lists of rows.",
        [
            option(f"read them as columns, with {last!r} as the output", columns={last: "output"}),
            option("read the items of all of them as rows", records=paths),
        ],
        [{"place": "item 1"} | {key: cells[0] for key, cells in document.items()}],
    )


@doubt("In a JSON object of objects, either the outer or the inner keys may be the columns.")
def which_keys_are_columns(likelier: list[str], others: list[str]) -> Doubt | None:
    """Only a key that one reading has and the other lacks can choose between them."""
    own = [
        (keys, [key for key in keys if fold(key) not in set(map(fold, rest))][-1:])
        for keys, rest in ((likelier[:_MOST_KEYS], others), (others[:_MOST_KEYS], likelier))
    ]
    options = [
        option(
            f"read {quoted(keys, 3)} as the columns, with {last!r} as the output",
            columns={last: "output"},
        )
        for keys, lasts in own
        for last in lasts
    ]
    return asking(
        f"The columns may be {quoted(likelier, 3)}, or else {quoted(others, 3)}.",
        [*options, option("write the rows as an array of objects")],
    )


def _objects(document: dict[str, dict[str, Any]], named: set[str]) -> Rows | None:
    """Either the outer keys are ids and the inner ones columns, or the other way round."""
    inner = Counter(chain.from_iterable(document.values()))
    if not inner or max(inner.values()) * 2 <= len(document):
        # Objects with no key in common are the parts of one case.
        return None
    outer_ids, inner_ids = _id_likeness(document), _id_likeness(inner)
    outer_named, inner_named = _count(document, named), _count(inner, named)
    cells = [cell for each in document.values() for cell in each.values()]
    are_objects = all(isinstance(cell, dict) for cell in cells)
    if len(document) == 1 and (not outer_ids + inner_ids or are_objects):
        return None
    if _wraps_rows(document, is_keyed=outer_ids > 0, named=named) and not outer_named:
        return None

    is_full = len(cells) == len(document) * len(inner)
    # The first sign that tells the two apart decides. Above zero, the outer keys are the columns.
    signs = (
        outer_named - inner_named,
        (inner_ids == 2) - (outer_ids == 2),
        column_words(document) - column_words(inner) if outer_ids or inner_ids else 0,
        -1 if outer_ids > inner_ids or not is_full else 0,
        inner_ids > outer_ids and len(inner) > len(document),
        -1 if column_words(inner) > column_words(document) else 0,
    )
    sign = next(filter(None, signs), 0)
    if sign > 0 or (not sign and (column_words(document) or len(inner) > len(document))):
        limits.check_shape(len(inner), len(document))
        values = [{name: column.get(at) for name, column in document.items()} for at in inner]
        doubts = () if sign else which_keys_are_columns(list(document), list(inner))
        return Rows(values, keys=_own_index(inner), doubts=doubts, form="an object of columns")
    doubts = () if sign else which_keys_are_columns(list(inner), list(document))
    values = list(document.values())
    return Rows(values, keys=list(document), doubts=doubts, form="an object keyed by id")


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
    if lists == keys or _count(lists, ROWS_WORDS):
        return True
    return not is_keyed and not column_words(keys)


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


def column_words(keys: Collection[str]) -> int:
    return sum(_COLUMN_WORD.fullmatch(key.lower()) is not None for key in keys)


def _holds_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)
