"""JSON and JSON Lines: finding the rows in a document, and the columns in the rows."""

import re
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any

from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.readers import ap, limits
from skynet_pipeline.readers.json.doubts import (
    ORIGIN,
    json_header,
    likeliest_lists,
    long_numbers,
    nested_questions,
    rows_or_one_case,
    split_named,
    which_list,
)
from skynet_pipeline.readers.json.objects import (
    ROWS_WORDS,
    are_splits,
    column_words,
    named_keys,
    table_in,
)
from skynet_pipeline.readers.json.paths import (
    Rows,
    keys_beside,
    path_to_questions,
    paths_to_objects,
    rows_through_lists,
    values_under,
)
from skynet_pipeline.readers.json.text import check_depth, documents
from skynet_pipeline.readers.text import choose_encoding, open_text
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.spec.cases import path_start
from skynet_pipeline.table.column import Column, as_text
from skynet_pipeline.table.model import Source, Table, name_columns
from skynet_pipeline.wording import counted, quoted, shortened

#: Holds what each row is listed under in an object keyed by id.
_KEY = "key"


def read(data: bytes, source: Source, settings: ReadSettings) -> Table:
    ap.check_size_early(data)
    encoding, encoding_note = choose_encoding(data, settings.encoding)
    found, notes, too_long = [], [encoding_note], list[str]()
    keeps_digits = settings.numbers == "shown"
    for document in documents(open_text(data, encoding).read(), too_long, keeps_digits):
        found.append(document)
        limits.check_records(len(found), settings)
    if not found:
        raise DataError("it is empty. Add an array of objects, or one object on each line.")
    check_depth(found[0] if len(found) == 1 else found)
    if too_long:
        numbers = f"{counted(len(too_long), 'number')} such as {shortened(too_long[0])}"
        notes.append(f"{numbers} {'kept as text' if keeps_digits else 'rounded to 64 bits'}")

    is_lines = len(found) > 1 or bool(re.search(r"(?i)\.(jsonl|ndjson)(\.gz)?$", source.name))
    if len(found) == 1 and ap.is_ap(found[0], settings):
        return ap.read(found[0], len(data), source, notes)
    if len(found) == 1 and (settings.records or isinstance(found[0], list)):
        is_lines = False
    if is_lines:
        notes.append("JSON Lines")
    table = table_of_documents(found, source, settings, notes, is_lines)
    return table.with_doubts(*long_numbers(table, too_long, settings))


def table_of_documents(
    found: list[Any], source: Source, settings: ReadSettings, notes: list[str], is_lines: bool
) -> Table:
    """With `is_lines` each document is a row. Otherwise the rows are inside the only one."""
    if is_lines:
        arrays = _in_list(found, settings, notes)
    elif isinstance(found[0], list):
        arrays = _in_list(found[0], settings, notes)
    elif isinstance(found[0], dict):
        arrays = (_named if settings.records else _guessed)(found[0], settings, notes)
        if "" not in arrays:
            notes.append(f"rows under {quoted(arrays)}")
    else:
        raise DataError("it holds a single value. Give an array of objects.")
    return _table(arrays, source, settings, notes)


def _in_list(values: list[Any], settings: ReadSettings, notes: list[str]) -> dict[str, Rows]:
    """`records` may be meant for another source, so a list that lacks it is the rows itself."""
    paths = {fold(path) for path, _ in paths_to_objects(values)} if settings.records else set()
    if any(fold(path) in paths for path in settings.records):
        notes.append(f"rows under {quoted(settings.records)}")
        return {path: _through_lists(values, path) for path in settings.records}
    return _deepest(values, "", settings)


def _named(document: dict[str, Any], settings: ReadSettings, notes: list[str]) -> dict[str, Rows]:
    """The rows at each path in `records`."""
    by_name = {fold(path): (path, value) for path, value in values_under(document)}
    arrays = {}
    for wanted in settings.records:
        path, value = by_name.get(fold(wanted), (wanted, None))
        if isinstance(value, list):
            arrays[path] = Rows(value)
        elif isinstance(value, dict) and (table := table_in(value, settings, path)):
            arrays[path] = table
            notes.append(table.form)
        else:
            arrays[path] = _through_lists(document, path)
    return arrays


def _through_lists(document: Any, path: str) -> Rows:
    rows = rows_through_lists(document, path)
    if not rows.values:
        known = [path for path, _ in paths_to_objects(document)]
        if isinstance(document, dict):
            known += _arrays_under(document)
        raise DataError(
            f"it has no array {quoted([path])}. "
            f"Set `records` to one of: {quoted(dict.fromkeys(known)) or 'none'}."
        )
    return rows


def _guessed(document: dict[str, Any], settings: ReadSettings, notes: list[str]) -> dict[str, Rows]:
    """The rows of an object when `records` is not set."""
    path, inner = "", document
    while not (table := table_in(inner, settings, path[1:])) and len(inner) == 1:
        [(key, inner)] = inner.items()
        path += f".{key}"
        if not isinstance(inner, dict):
            break
    if table:
        notes.append(table.form)
        return {path[1:]: table}

    arrays = _arrays_under(document)
    candidates = {
        key: rows for key, rows in arrays.items() if rows and isinstance(rows[0], dict | list)
    }
    if not candidates and all(isinstance(value, list) for value in document.values()):
        candidates = arrays
    tables = {
        key: rows
        for key, value in document.items()
        if isinstance(value, dict) and (rows := _table_if_any(value, settings))
    }
    lists = {path: Rows(values) for path, values in candidates.items()}
    if tables and are_splits(document):
        lists = {path: rows for path, rows in lists.items() if path in document} | tables
    elif not lists and named_keys(settings).isdisjoint(map(fold, document)):
        lists = tables
    if not lists:
        notes.append("one case")
        return {"": Rows([document])}
    if len(lists) > 1:
        first, *others = likeliest_lists(lists)
        doubted = replace(lists[first], doubts=which_list(lists))
        return {first: doubted} | {path: lists[path] for path in others}
    [(path, only)] = lists.items()
    if path in tables or _may_be_one_case(document, path, settings):
        return {path: replace(only, doubts=rows_or_one_case(document, path, only))}
    return _deepest(only.values, path, settings)


def _may_be_one_case(document: dict[str, Any], path: str, settings: ReadSettings) -> bool:
    """Whether the keys beside a list are named as the fields of a case are."""
    beside = keys_beside(document, path)
    if fold(path.rpartition(".")[2]) in ROWS_WORDS:
        return False
    return bool(column_words(beside)) or not named_keys(settings).isdisjoint(map(fold, beside))


def _table_if_any(value: dict[str, Any], settings: ReadSettings) -> Rows | None:
    """A table that is beyond doubt. Any other object may just be a field of one case."""
    try:
        table = table_in(value, settings)
    except DataError:
        return None
    is_plain = not any(isinstance(each, dict | list) for each in value.values())
    return table if table and not (table.doubts or is_plain) else None


def _arrays_under(document: dict[str, Any]) -> dict[str, list[Any]]:
    return {path: value for path, value in values_under(document) if isinstance(value, list)}


def _deepest(values: list[Any], path: str, settings: ReadSettings) -> dict[str, Rows]:
    """The list at `path`, or else the questions in its rows, unless the spec is about the rows."""
    inner = path_to_questions(values)
    if inner is None:
        return {path: Rows(values)}
    own = {fold(key) for each in values if isinstance(each, dict) for key in each}
    starts = {fold(path_start(name)) for name in settings.columns}
    has_input = any(each.role == "input" for each in settings.columns.values())
    if fold(inner.partition(".")[0]) in starts or (has_input and starts <= own):
        return {path: Rows(values)}
    rows = rows_through_lists(values, inner)
    rows.doubts = nested_questions(path, inner, len(values), rows)
    return {f"{path}.{inner}" if path else inner: rows}


def _table(
    arrays: dict[str, Rows], source: Source, settings: ReadSettings, notes: list[str]
) -> Table:
    rows = list(chain.from_iterable(array.values for array in arrays.values()))
    origins = [key for key, array in arrays.items() for _ in array.values]
    if fold(settings.split_column or "") == ORIGIN:
        splits = {key: split_named(key) or key for key in arrays}
        origins = [splits[key] for key in origins]
    doubts = [each for array in arrays.values() for each in array.doubts]
    limits.check_records(len(rows), settings)
    shapes = {dict if type(row) is dict else list if type(row) is list else str for row in rows}
    if not rows:
        raise DataError("its array of rows is empty. Add at least one row.")
    if len(shapes) > 1:
        odd = next(at for at, row in enumerate(rows, 1) if type(row) is not type(rows[0]))
        raise DataError(f"record {odd} is not shaped like record 1. Make each record an object.")

    start = settings.header_row or 0
    if shapes == {dict}:
        named = _with_parents(_values_by_key(rows), list(arrays.values()), notes)
    else:
        rows = rows if shapes == {list} else [[row] for row in rows]
        limits.check_shape(len(rows), max(map(len, rows)))
        if shapes == {list} and (asked := json_header(rows, settings)):
            doubts += asked
            start = asked[0].options[0].keys["header_row"]
        header = map(as_text, rows[start - 1]) if 0 < start <= len(rows) else ()
        rows, origins = rows[start:], origins[start:]
        pairs = zip_longest(header, zip_longest(*rows))
        named = [(name or "", values or [None] * len(rows)) for name, values in pairs]
        if not start:
            notes.append("rows without names")
    added = []
    if any(array.keys for array in arrays.values()):
        keys = [key for each in arrays.values() for key in each.keys or [None] * len(each.values)]
        added.append((_KEY, keys))
    if len(arrays) > 1:
        added.append((ORIGIN, origins))
    named += added

    names, name_notes = name_columns(enumerate((name for name, _ in named), 1))
    return Table.of(
        source,
        (Column.of(name, values) for name, (_, values) in zip(names, named, strict=True)),
        records=len(rows),
        notes=notes + (name_notes if shapes == {dict} or start else []),
        doubts=doubts,
        incidental=names[len(names) - len(added) :],
    )


def _with_parents(
    named: list[tuple[str, Any]], arrays: list[Rows], notes: list[str]
) -> list[tuple[str, Any]]:
    """The parents' fields come first. One whose name is taken further in becomes `parent.name`."""
    if not any(array.parents for array in arrays):
        return named
    lineages = [each for array in arrays for each in array.parents or [()] * len(array.values)]
    size = 0
    for depth in reversed(range(max(map(len, lineages)))):
        parent = next(each[depth].key for each in lineages if depth < len(each))
        gained = _values_by_key(
            [each[depth].fields if depth < len(each) else {} for each in lineages]
        )
        taken = {fold(name) for name, _ in named}
        renamed = {name: f"{parent}.{name}" for name, _ in gained if fold(name) in taken}
        for old, new in renamed.items():
            notes.append(f"the {old!r} of {parent!r} is {new!r}")
        named = [(renamed.get(name, name), values) for name, values in gained] + named
        limits.check_shape(len(lineages), len(named))
        # A parent's text is copied into each of its rows.
        size += sum(len(value) for _, values in gained for value in values if type(value) is str)
        limits.check_bytes(size)
    if left_out := {key: None for array in arrays for key in array.left_out}:
        notes.append(f"the parents' lists and objects are left out: {quoted(left_out)}")
    return named


def _values_by_key(rows: list[dict[str, Any]]) -> list[tuple[str, Any]]:
    """The union of the keys. `Label` and `label` are one column, unless a record has both."""
    keys = list(dict.fromkeys(chain.from_iterable(rows)))
    limits.check_shape(len(rows), len(keys))
    spellings: dict[str, list[str]] = {}
    for key in keys:
        spellings.setdefault(fold(key), []).append(key)
    columns = []
    for alike in spellings.values():
        if len(alike) == 1 or any(len(row.keys() & alike) > 1 for row in rows):
            columns += [(key, [row.get(key) for row in rows]) for key in alike]
        else:
            values = [next((row[key] for key in alike if key in row), None) for row in rows]
            columns.append((alike[0], values))
    return columns
