"""The Python values of an Arrow array, where `to_pylist` alone would give other ones.

Arrow's JSON type, which is Hugging Face's `Json` feature, is stored as text and has to be decoded.

Times in nanoseconds become text, since Python's own types stop at microseconds. pyarrow gives
pandas' types instead when pandas is installed, and those are spelled differently. So it is asked
for microseconds only, and the last three digits are added here.
"""

import json
import re
from itertools import islice
from typing import Any

import pyarrow as pa

_SECONDS = re.compile(r"(:\d\d:\d\d)(?:\.(\d{6}))?")


def python_values(cells: pa.Array) -> list[Any]:
    kind = cells.type
    if not _needs_care(kind):
        return list(cells.to_pylist(maps_as_pydicts="strict"))
    if isinstance(kind, pa.BaseExtensionType):
        values = python_values(cells.storage)
        return list(map(_decoded, values)) if isinstance(kind, pa.JsonType) else values
    if pa.types.is_dictionary(kind):
        return python_values(cells.dictionary_decode())
    if pa.types.is_struct(kind):
        names = [field.name for field in kind]
        rows = zip(*map(python_values, cells.flatten()), strict=True)
        return [
            _mapping(list(zip(names, row, strict=True))) if is_valid else None
            for row, is_valid in zip(rows, cells.is_valid().to_pylist(), strict=True)
        ]
    if pa.types.is_map(kind):
        entries = cells.cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))
        return [
            None if row is None else _mapping([tuple(entry.values()) for entry in row])
            for row in python_values(entries)
        ]
    if kind.num_fields:
        items = iter(python_values(cells.flatten()))
        lengths = cells.value_lengths().to_pylist()
        return [None if length is None else list(islice(items, length)) for length in lengths]
    return _spelled(cells)


def _needs_care(kind: pa.DataType) -> bool:
    if isinstance(kind, pa.BaseExtensionType):
        return isinstance(kind, pa.JsonType) or _needs_care(kind.storage_type)
    if pa.types.is_dictionary(kind):
        return _needs_care(kind.value_type)
    inner = (kind.field(at).type for at in range(kind.num_fields))
    return getattr(kind, "unit", None) == "ns" or any(map(_needs_care, inner))


def _decoded(text: str | None) -> Any:
    """Hugging Face leaves a text that is no JSON as it is."""
    try:
        return text and json.loads(text)
    except (ValueError, RecursionError):
        return text


def _mapping(pairs: list[tuple[Any, ...]]) -> dict[Any, Any]:
    if len(values := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return values


def _spelled(cells: pa.Array) -> list[str | None]:
    if pa.types.is_timestamp(cells.type):
        coarse = pa.timestamp("us", cells.type.tz)
    else:
        coarse = pa.duration("us") if pa.types.is_duration(cells.type) else pa.time64("us")
    counts = cells.view(pa.int64()).to_pylist()
    values = pa.array([count and count // 1000 for count in counts], coarse).to_pylist()
    return [
        None if count is None else _with_nanoseconds(str(value), count % 1000)
        for value, count in zip(values, counts, strict=True)
    ]


def _with_nanoseconds(text: str, nanoseconds: int) -> str:
    if not nanoseconds:
        return text
    return _SECONDS.sub(lambda at: f"{at[1]}.{at[2] or '000000'}{nanoseconds:03}", text, count=1)
