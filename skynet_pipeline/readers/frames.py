"""Rows that are in memory: a frame of any library, or a list of dicts.

pandas and Hugging Face's `datasets` are never imported. Whoever holds one of their objects has
imported them already.
"""

import dataclasses
import datetime
import decimal
import enum
import io
import json
import os
import sys
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel

from skynet_pipeline.errors import DataError
from skynet_pipeline.readers.formats import read_table
from skynet_pipeline.readers.json.text import check_depth
from skynet_pipeline.readers.parquet.reader import json_value
from skynet_pipeline.readers.parquet.values import python_values
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.model import Source, Table
from skynet_pipeline.wording import quoted

FRAMES = "a polars or pandas frame, an Arrow table, a Hugging Face dataset or a list of dicts"
#: The key in a frame's Parquet file that lists the positions of the columns that hold JSON text.
_JSON_COLUMNS = "skynet_pipeline.json_columns"
_NOT_IN_PARQUET = (pl.Object, pl.Int128, pl.UInt128)
_AS_IN_PARQUET = (float, bytes, decimal.Decimal, datetime.date, datetime.time, datetime.timedelta)


def as_polars(value: object) -> pl.DataFrame | None:
    """The rows with no value retyped, or None if `value` is not one of `FRAMES`.

    Values that are nested or of several types go into an `Object` column, since any other type
    would change them. A DataError leaves it to the caller to name the frame.
    """
    if isinstance(value, pl.DataFrame | pl.LazyFrame):
        return value.collect() if isinstance(value, pl.LazyFrame) else value
    if is_instance(value, "pandas", "DataFrame"):
        return _frame(_pandas_columns(value))
    if is_instance(value, "datasets", "Dataset"):
        return _of_hugging_face(value)
    if isinstance(value, list | tuple) and all(isinstance(row, Mapping) for row in value):
        keys = dict.fromkeys(key for row in value for key in row)
        return _frame((key, [row.get(key) for row in value]) for key in keys)
    if hasattr(value, "__arrow_c_stream__"):
        # A single column has this method too, and is no table.
        with suppress(pa.ArrowInvalid):
            table = pa.RecordBatchReader.from_stream(value).read_all()
            return _frame(zip(table.column_names, table.columns, strict=True))
    return None


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance`, for a class of a library that may not be installed."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def kind_of(value: object) -> str:
    kind = type(value)
    return f"{kind.__module__.partition('.')[0]}.{kind.__name__}".removeprefix("builtins.")


def frame_bytes(frame: pl.DataFrame) -> bytes:
    """A Parquet file, from which `read_frame` gives each value as the frame has it."""
    if not frame.width:
        raise DataError("it has no columns. Give it at least one row.")
    columns = [
        _column(each.name, each.to_list())
        if each.dtype in _NOT_IN_PARQUET
        else Column(each.name, each)
        for each in frame
    ]
    marked = json.dumps([at for at, each in enumerate(columns) if each.is_json])
    plain = pl.DataFrame({each.name: each.values for each in columns}).rechunk()
    plain.write_parquet(file := io.BytesIO(), compression_level=1, metadata={_JSON_COLUMNS: marked})
    return file.getvalue()


def read_frame(data: bytes, source: Source, settings: ReadSettings) -> Table:
    table = read_table(data, source, settings)
    notes = pq.read_metadata(io.BytesIO(data)).metadata or {}
    marked = json.loads(notes.get(_JSON_COLUMNS.encode(), "[]"))
    columns = (
        dataclasses.replace(each, is_json=True) if at in marked else each
        for at, each in enumerate(table.columns)
    )
    return dataclasses.replace(table, columns=tuple(columns))


def as_series(column: Column) -> pl.Series:
    if column.is_json:
        return pl.Series(column.name, column.decoded(), dtype=pl.Object)
    return column.values.alias(column.name)


def _frame(columns: Iterable[tuple[object, Any]]) -> pl.DataFrame:
    """Each column is an Arrow array or a list."""
    named = [(_name(label), cells) for label, cells in columns]
    if repeated := [name for name, uses in Counter(name for name, _ in named).items() if uses > 1]:
        raise DataError(f"it has more than one column called {quoted(repeated)}. Rename one.")
    return pl.DataFrame({name: _series(name, cells) for name, cells in named})


def _name(label: object) -> str:
    """pandas labels a column under several header rows with a tuple."""
    return " ".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)


def _series(name: str, cells: Any) -> pl.Series:
    if isinstance(cells, list):
        return as_series(_column(name, cells))
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    kind, types = cells.type, pa.types
    is_plain = types.is_integer(kind) or types.is_float32(kind) or types.is_float64(kind)
    if is_plain or types.is_boolean(kind) or types.is_string(kind) or types.is_large_string(kind):
        return pl.Series(name, cells)
    # polars would turn a map into a list, and move a time with an offset to UTC.
    return _series(name, _values(name, cells))


def _values(name: str, cells: Any) -> list[Any]:
    try:
        return [
            value for chunk in getattr(cells, "chunks", [cells]) for value in python_values(chunk)
        ]
    except (OverflowError, ValueError, KeyError, pa.ArrowException) as error:
        raise _unreadable(name, error) from None


def _column(name: str, cells: Sequence[Any]) -> Column:
    try:
        values = list(map(plain_value, cells))
        check_depth(values)
        return Column.of(name, values)
    except (TypeError, ValueError, RecursionError) as error:
        raise _unreadable(name, error) from None


def _unreadable(name: str, error: Exception) -> DataError:
    cause = "half of a surrogate pair" if isinstance(error, UnicodeError) else error
    return DataError(
        f"its column {name!r} has a value that cannot be read ({cause}). "
        "Turn that column into text, or drop it."
    )


def plain_value(value: Any) -> Any:
    """The JSON value that a Parquet file would give for this cell."""
    if value is None or type(value) in (str, int, bool):
        return value
    match value:
        case enum.Enum():
            return plain_value(value.value)
        case Mapping():
            if len(plain := {str(key): plain_value(each) for key, each in value.items()}) < len(
                value
            ):
                raise ValueError("a key is repeated")
            return plain
        case np.ndarray() if not value.ndim:
            return plain_value(value[()])
        case list() | tuple() | np.ndarray():
            return list(map(plain_value, value))
        case set() | frozenset():
            return sorted(map(plain_value, value), key=json.dumps)
        case np.floating():
            # By way of its shortest spelling, or a 32-bit 0.1 would become 0.10000000149011612.
            return plain_value(float(str(value)))
        case np.datetime64() | np.timedelta64():
            return plain_value(python_values(pa.array(np.array([value])))[0])
        case np.generic():
            return plain_value(value.item())
        case str() | uuid.UUID() | os.PathLike():
            return str(value)
        case BaseModel():
            return plain_value(value.model_dump())
    if pandas := sys.modules.get("pandas"):
        if value is pandas.NA or value is pandas.NaT:
            return None
        if isinstance(value, pandas.Period | pandas.Interval):
            return str(value)
        if isinstance(value, pandas.Timedelta):
            return plain_value(value.to_timedelta64())
    if isinstance(value, _AS_IN_PARQUET):
        return json_value(value)
    # The text of any other object may hold its address, which is another one in every run.
    raise TypeError(f"a {kind_of(value)}")


def _pandas_columns(frame: Any) -> Iterator[tuple[object, Any]]:
    """An index is a column too, unless it only numbers the rows or repeats a column."""
    for level, label in enumerate(frame.index.names):
        index = frame.index.get_level_values(level)
        if label is None:
            if index.dtype.kind not in "iu" and len(index):
                yield f"__index_level_{level}__", _pandas_cells(index.to_series())
        elif label not in frame.columns or not np.array_equal(frame[label], index):
            yield label, _pandas_cells(index.to_series())
    for label, series in frame.items():
        yield label, _pandas_cells(series)


def _pandas_cells(series: Any) -> Any:
    if series.dtype.name == "category" and series.cat.categories.dtype.name == "float64":
        series = series.astype("float64")
    if series.dtype.name not in ("object", "category"):
        with suppress(TypeError, ValueError, pa.ArrowException):
            cells = pa.array(series, from_pandas=True)
            # One missing value makes pandas turn whole numbers into floats, and they stay floats
            # when it is dropped. 1.0 would be another label than 1.
            if series.dtype.name == "float64":
                with suppress(pa.ArrowInvalid):
                    return cells.cast(pa.int64())
            if not isinstance(cells.type, pa.BaseExtensionType):
                return cells
    return series.astype(object).tolist()


def _of_hugging_face(dataset: Any) -> pl.DataFrame | None:
    """`dataset.data` would give the rows as they were before `select`, `shuffle` or `filter`."""
    if dataset.format["type"] == "custom":
        return as_polars(list(dataset))
    table = dataset.with_format("arrow")[:]
    columns = dict(zip(table.column_names, table.columns, strict=True))
    for name, feature in dataset.features.items():
        if _has_classes(feature):
            columns[name] = [_named(each, feature) for each in _values(name, columns[name])]
    return _frame(columns.items())


def _has_classes(feature: Any) -> bool:
    if isinstance(feature, Mapping):
        return any(map(_has_classes, feature.values()))
    if hasattr(feature, "feature"):
        return _has_classes(feature.feature)
    return is_instance(feature, "datasets", "ClassLabel")


def _named(value: Any, feature: Any) -> Any:
    """A `ClassLabel` is stored as the number of its name, and as -1 where there is none."""
    if value is None or not _has_classes(feature):
        return value
    if isinstance(feature, Mapping):
        return {key: _named(each, feature[key]) for key, each in value.items()}
    if hasattr(feature, "feature"):
        return [_named(each, feature.feature) for each in value]
    return None if value < 0 else feature.int2str(value)
