"""Parquet files, and so the polars frames of upstream assets."""

import base64
import datetime
import decimal
import io
import math
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from skynet_pipeline.errors import DataError
from skynet_pipeline.readers import limits
from skynet_pipeline.readers.json.text import check_depth
from skynet_pipeline.readers.parquet.values import python_values
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.model import Source, Table, name_columns
from skynet_pipeline.wording import shortened


def read(data: bytes, source: Source, settings: ReadSettings) -> Table:
    try:
        file = pq.ParquetFile(io.BytesIO(data))
        footer = file.metadata
        limits.check_records(footer.num_rows, settings)
        limits.check_shape(footer.num_rows, len(file.schema_arrow))
        groups = map(footer.row_group, range(footer.num_row_groups))
        limits.check_bytes(sum(group.total_byte_size for group in groups))
        arrow = file.read()
    except (pa.ArrowException, OSError) as error:
        cause = shortened(str(error), 100)
        raise DataError(f"it is not a whole Parquet file ({cause}). Write it again.") from None
    names, notes = name_columns(enumerate(arrow.column_names, 1))
    return Table.of(
        source,
        map(_column, names, arrow.columns),
        records=arrow.num_rows,
        notes=notes,
        incidental=[name for name in names if name.startswith("__index_level_")],
    )


def _column(name: str, cells: pa.ChunkedArray) -> Column:
    if pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type):
        return Column(name, pl.Series(cells))
    if pa.types.is_float32(cells.type):
        # By way of its shortest spelling, or 0.1 would become 0.10000000149011612.
        cells = cells.cast(pa.string()).cast(pa.float64())
    try:
        values = [json_value(value) for chunk in cells.chunks for value in python_values(chunk)]
    except (OverflowError, ValueError, KeyError, TypeError, pa.ArrowException) as error:
        raise DataError(
            f"its column {name!r} has a value that cannot be read ({shortened(str(error), 100)}). "
            "Write that column as text."
        ) from None
    check_depth(values)
    return Column.of(name, values)


def json_value(value: Any) -> Any:
    match value:
        case dict():
            return {str(key): json_value(each) for key, each in value.items()}
        case list():
            return list(map(json_value, value))
        case float() if not math.isfinite(value):
            # pandas writes NaN for a missing number.
            return None if math.isnan(value) else str(value)
        case bytes():
            return base64.b64encode(value).decode()
        case decimal.Decimal():
            return format(value, "f")
        case datetime.date() | datetime.time() | datetime.timedelta():
            return str(value)
    return value if isinstance(value, str | int | float | None) else str(value)
