"""The quick way to read a CSV file: polars, once a pattern has proved the file well formed.

In such a file every row has as many cells as the first, a quote only ever encloses a whole cell,
and lines end in LF or CRLF. There polars and the strict parser agree on every cell.
"""

import codecs
from collections.abc import Iterator
from functools import partial

import polars as pl

from skynet_pipeline.readers import limits
from skynet_pipeline.readers.delimited.dialect import SEPARATORS, Dialect
from skynet_pipeline.readers.text import open_text
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.threads import in_threads

#: The pattern repeats for each column, and has to stay small.
_MOST_COLUMNS = 200
_PIECE_BYTES = 2**20


def well_formed_grid(
    data: bytes, encoding: str, dialect: Dialect, settings: ReadSettings
) -> pl.DataFrame | None:
    """None if the file is for the strict parser, which also refuses one that is past a limit."""
    if dialect.separator not in SEPARATORS or dialect != Dialect(dialect.separator):
        return None
    width = len(next(dialect.rows(open_text(data, encoding), strict=False), ()))
    if not 2 <= width <= _MOST_COLUMNS or not limits.allows(data.count(b"\n") + 1, width, settings):
        return None
    if encoding != "utf-8":
        data = open_text(data, encoding).read().encode()
    start = len(codecs.BOM_UTF8) if encoding == "utf-8" and data.startswith(codecs.BOM_UTF8) else 0
    grids = []
    for grid in in_threads(partial(_grid_of, dialect.separator, width), _pieces(data, start)):
        if grid is None:
            return None
        grids.append(grid)
    return pl.concat(grids, rechunk=True)


def _pieces(data: bytes, start: int) -> Iterator[memoryview]:
    """Runs of lines that end outside quotes. Each is proved alone, so a wrong cut does no harm."""
    while start < len(data):
        end = data.find(b"\n", start + _PIECE_BYTES) + 1 or len(data)
        quotes = data.count(b'"', start, end)
        while quotes % 2 and end < len(data):
            line_start, end = end, data.find(b"\n", end) + 1 or len(data)
            quotes += data.count(b'"', line_start, end)
        yield memoryview(data)[start:end]
        start = end


def _grid_of(separator: str, width: int, piece: memoryview) -> pl.DataFrame | None:
    # polars would take a file that starts `x^` for a packed one, so a header goes before it.
    data = separator.join(map(str, range(width))).encode() + b"\n" + piece
    mark = rf"\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{mark}\r\n]*)'
    row = rf"{cell}(?:{mark}{cell}){{{width - 1}}}"
    # Bytes that are not UTF-8 become null, and so prove nothing.
    text = pl.Series([data]).cast(pl.String, strict=False)
    if not text.str.contains(rf"\A{row}(?:\r?\n{row})*(?:\r?\n)?\z").item():
        return None
    return pl.read_csv(data, separator=separator, infer_schema=False).fill_null("")
