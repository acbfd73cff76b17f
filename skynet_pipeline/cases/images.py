"""The three forms of image: a URL, a data URI, and the path of a file, which is embedded."""

import base64
import re
from collections.abc import Callable
from functools import cache, partial

import polars as pl

from skynet_pipeline.errors import DataError
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.model import Source, Table
from skynet_pipeline.wording import shortened

_URL = re.compile(r"(?i)https?://[^\s/]+.*")
_DATA_URI = re.compile(r"(?is)data:image/[\w.+-]+(?:;[\w-]+=[^;,]*)*;base64,(.+)")
_SIGNATURES = {
    "png": rb"\x89PNG\r\n\x1a\n",
    "jpeg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"(?s)RIFF....WEBP",
}


def with_images(
    column: Column,
    reasons: pl.Series,
    table: Table,
    read_file: Callable[[Source, str], bytes],
    limit: int,
) -> tuple[Column, pl.Series]:
    """The column with its first `limit` good images embedded, and a reason for each bad one."""

    @cache
    def embedded(source: int, cell: str) -> str:
        return image_value(cell, partial(read_file, table.info.sources[source]))

    values, why = column.text.to_list(), reasons.to_list()
    for at, source in enumerate(table.places["source"]):
        if limit and why[at] is None:
            try:
                values[at] = values[at].strip() and embedded(source, values[at])
                limit -= 1
            except DataError as error:
                why[at] = f"the image in {column.name!r}: {error}"
    # The rows that name one picture share one copy of it.
    positions = {value: at for at, value in enumerate(dict.fromkeys(values))}
    images = pl.Series(list(positions), dtype=pl.String).gather(
        [positions[value] for value in values]
    )
    return Column(column.name, images), pl.Series(why, dtype=pl.String)


def image_value(cell: str, read_file: Callable[[str], bytes]) -> str:
    """The cell as a URL or a data URI. A URL is never fetched. `read_file` may raise DataError."""
    cell = cell.strip()
    if _URL.fullmatch(cell):
        return cell
    if uri := _DATA_URI.fullmatch(cell):
        try:
            base64.b64decode("".join(uri[1].split()), validate=True)
        except ValueError:
            raise DataError("the data URI is not valid base64") from None
        return cell
    if cell.lower().startswith("data:"):
        raise DataError("the data URI is not a base64 image")
    data = read_file(cell)
    if kind := image_kind(data):
        return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    raise DataError(f"{shortened(cell)!r} is not a PNG, JPEG, GIF or WebP file")


def image_kind(data: bytes) -> str | None:
    return next((kind for kind, start in _SIGNATURES.items() if re.match(start, data)), None)
