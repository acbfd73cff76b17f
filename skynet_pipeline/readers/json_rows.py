"""JSON and JSON Lines: finding the rows in a document, and the columns in the rows."""

import re
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import Any

from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.readers import ap, limits
from skynet_pipeline.readers.column import Column, as_text
from skynet_pipeline.readers.json_text import check_depth, documents
from skynet_pipeline.readers.table import Note, Source, Table, name_columns, numbered
from skynet_pipeline.readers.text import choose_encoding, open_text
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.wording import counted, listed, quoted

#: Holds each row's key when `records` names several arrays.
_ORIGIN = "records"


def read(data: bytes, source: Source, spec: DatasetSpec) -> Table:
    ap.check_size_early(data)
    encoding, encoding_note = choose_encoding(data, spec.encoding)
    found, notes = [], [encoding_note]
    for document in documents(open_text(data, encoding).read(), notes):
        found.append(document)
        limits.check_records(len(found), spec)
    if not found:
        raise DataError("it is empty. Add an array of objects, or one object on each line.")
    check_depth(found[0] if len(found) == 1 else found)

    is_lines = len(found) > 1 or re.search(r"(?i)\.(jsonl|ndjson)(\.gz)?$", source.name)
    if len(found) == 1 and ap.is_ap(found[0], spec):
        return ap.read(found[0], len(data), source, notes)
    if is_lines and not (len(found) == 1 and (spec.records or isinstance(found[0], list))):
        return _table({"": found}, source, spec, [*notes, Note(text="JSON Lines", warns=False)])
    arrays = _arrays(found[0], spec.records)
    if "" not in arrays:
        notes.append(_note_on_arrays(found[0], list(arrays), spec))
    return _table(arrays, source, spec, notes)


def _note_on_arrays(document: dict[str, Any], keys: list[str], spec: DatasetSpec) -> Note:
    text = f"rows under {quoted(keys)}"
    if len(keys) > 1 and not spec.split_column and any("test" in fold(key) for key in keys):
        return Note(text=f"{text} are split anew (`split_column: {_ORIGIN}` keeps them apart)")
    beside = [key for key in document if not f"{keys[0]}.".startswith(f"{key}.")]
    if beside and not spec.records:
        return Note(
            text=f"{text}, with {quoted(beside)} ignored (`records` confirms it; put one case "
            "in an array)"
        )
    return Note(text=text, warns=False)


def _arrays(document: Any, wanted: tuple[str, ...]) -> dict[str, list[Any]]:
    """The arrays that hold the rows, by their key."""
    if isinstance(document, list):
        return {"": document}
    if not isinstance(document, dict):
        raise DataError("it holds a single value. Give an array of objects.")
    arrays = dict(_arrays_under(document))
    if wanted:
        by_name = {fold(key): key for key in arrays}
        if missing := [key for key in wanted if fold(key) not in by_name]:
            raise DataError(
                f"it has no array {quoted(missing)}. "
                f"Set `records` to one of: {quoted(arrays) or 'none'}."
            )
        return {by_name[fold(key)]: arrays[by_name[fold(key)]] for key in wanted}
    candidates = {
        key: rows for key, rows in arrays.items() if rows and isinstance(rows[0], dict | list)
    }
    if not candidates and all(isinstance(value, list) for value in document.values()):
        candidates = arrays
    if len(candidates) > 1:
        sizes = listed(
            (f"{key!r} ({counted(len(rows), 'row')})" for key, rows in candidates.items()), 12
        )
        columns = (
            ""
            if any(rows and isinstance(rows[0], dict | list) for rows in candidates.values())
            else " If these are columns, save the file as an array of objects instead."
        )
        raise DataError(
            f"its rows could be any of {sizes}. Set `records` (--records) to one or several."
            + columns
        )
    if not candidates and all(isinstance(value, dict) for value in document.values()):
        raise DataError("it has no array of rows. Save it as an array of objects.")
    return candidates or {"": [document]}


def _arrays_under(mapping: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    for key, value in mapping.items():
        if isinstance(value, list):
            yield prefix + key, value
        elif isinstance(value, dict):
            yield from _arrays_under(value, f"{prefix}{key}.")


def _table(
    arrays: dict[str, list[Any]], source: Source, spec: DatasetSpec, notes: list[Note]
) -> Table:
    rows = list(chain.from_iterable(arrays.values()))
    origins = [key for key, array in arrays.items() for _ in array]
    limits.check_records(len(rows), spec)
    shapes = {dict if type(row) is dict else list if type(row) is list else str for row in rows}
    if not rows:
        raise DataError("its array of rows is empty. Add at least one row.")
    if len(shapes) > 1:
        odd = next(at for at, row in enumerate(rows, 1) if type(row) is not type(rows[0]))
        raise DataError(f"record {odd} is not shaped like record 1. Make each record an object.")

    if shapes == {dict}:
        named = _values_by_key(rows)
    else:
        rows = rows if shapes == {list} else [[row] for row in rows]
        limits.check_shape(len(rows), max(map(len, rows)))
        start = spec.header_row or 0
        header = map(as_text, rows[start - 1]) if 0 < start <= len(rows) else ()
        rows, origins = rows[start:], origins[start:]
        pairs = zip_longest(header, zip_longest(*rows))
        named = [(name or "", values or [None] * len(rows)) for name, values in pairs]
        if not start:
            notes.append(Note(text="rows without names (`header_row: 1` if the first has them)"))
    if len(arrays) > 1:
        named.append((_ORIGIN, origins))

    names, name_notes = name_columns(enumerate((name for name, _ in named), 1))
    return Table.of(
        source.model_copy(update={"records": len(rows)}),
        (Column.of(name, values) for name, (_, values) in zip(names, named, strict=True)),
        numbered(len(rows)),
        notes=notes + (name_notes if shapes == {dict} or spec.header_row else []),
        incidental=names[-1:] if len(arrays) > 1 else (),
    )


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
