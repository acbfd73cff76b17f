"""The quick way to read a CSV file: polars, once a pattern has proved the file well formed.

In such a file every row has as many cells as the first, a quote only ever encloses a whole cell,
and lines end in LF or CRLF. There polars and the strict parser agree on every cell.
"""

import codecs

import polars as pl

from skynet_pipeline.readers import limits
from skynet_pipeline.readers.dialect import Dialect
from skynet_pipeline.readers.text import open_text
from skynet_pipeline.spec import DatasetSpec

_SEPARATORS = (",", ";", "\t", "|")
#: The pattern repeats for each column, and has to stay small.
_MOST_COLUMNS = 200


def well_formed_grid(
    data: bytes, encoding: str, dialect: Dialect, spec: DatasetSpec
) -> pl.DataFrame | None:
    """None if the file is for the strict parser, which also refuses one that is past a limit."""
    if dialect.separator not in _SEPARATORS or dialect != Dialect(dialect.separator):
        return None
    width = len(next(dialect.rows(open_text(data, encoding), strict=False), ()))
    if not 2 <= width <= _MOST_COLUMNS or not limits.allows(data.count(b"\n") + 1, width, spec):
        return None
    if encoding != "utf-8":
        data = open_text(data, encoding).read().encode()
    elif data.startswith(codecs.BOM_UTF8):
        data = data[len(codecs.BOM_UTF8) :]
    # polars would take a file that starts `x^` for a packed one, so a header goes before it.
    data = dialect.separator.join(map(str, range(width))).encode() + b"\n" + data
    if not _is_well_formed(data, dialect.separator, width):
        return None
    grid = pl.read_csv(data, separator=dialect.separator, infer_schema=False)
    return grid.fill_null("").rechunk()


def _is_well_formed(data: bytes, separator: str, width: int) -> bool:
    mark = rf"\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{mark}\r\n]*)'
    row = rf"{cell}(?:{mark}{cell}){{{width - 1}}}"
    # Bytes that are not UTF-8 become null, and so prove nothing.
    text = pl.Series([data]).cast(pl.String, strict=False)
    return bool(text.str.contains(rf"\A{row}(?:\r?\n{row})*(?:\r?\n)?\z").item())
