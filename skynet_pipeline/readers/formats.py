"""Which reader a file needs. Its first bytes decide before its extension, which may be wrong."""

import gzip
import io
import re
import zlib
from importlib import import_module
from pathlib import PurePosixPath

from skynet_pipeline.errors import DataError
from skynet_pipeline.readers import limits
from skynet_pipeline.readers.text import undecodable
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.table.layouts import roles_of_layout
from skynet_pipeline.table.model import Source, Table

# A format is a package whose `reader` has `read(data, source, settings) -> Table`. It is imported
# when a file needs it, which keeps `preview` quick.
_BY_CONTENT = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "workbook",
    rb"PAR1[\x00-\x1f]": "parquet",
    rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"\n]*"\s*:': "json",
}
_BY_EXTENSION = {
    (".csv", ".tsv", ".tab", ".txt"): "delimited",
    (".json", ".jsonl", ".ndjson"): "json",
    (".yaml", ".yml"): "yaml",
    (".parquet",): "parquet",
    # Many programs "export to Excel" by giving CSV one of these names.
    (".xlsx", ".xlsm", ".xls", ".ods"): "delimited",
}
_MARKUP = re.compile(rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)")
_LFS_POINTER = re.compile(rb"(\xef\xbb\xbf)?version https://git-lfs\.github\.com/spec/v\d+\s")


def read_table(
    data: bytes, source: Source, settings: ReadSettings, line_break: str | None = None
) -> Table:
    """The table in a file. A DataError leaves it to the caller to name the file.

    `line_break` is for CSV and TSV, the only formats in which git can change a cell's line breaks.
    """
    if data.startswith(b"\x1f\x8b"):
        data = _unpacked(data)
    name = _reader_of(data, source.name)
    reader = import_module(f"{__package__}.{name}.reader")
    options = {"line_break": line_break} if name == "delimited" else {}
    try:
        table: Table = reader.read(data, source, settings, **options)
    except UnicodeError as error:
        raise undecodable(error) from None
    if not table.columns:
        raise DataError("it has no columns. Add a header and at least one row.")
    return table.with_info(
        suggested_roles=table.info.suggested_roles or roles_of_layout(table.names)
    )


def may_be_delimited(name: str) -> bool:
    return _reader_by_extension(name) == "delimited"


def _reader_of(data: bytes, name: str) -> str:
    if _LFS_POINTER.match(data):
        raise DataError(
            "it is a Git LFS pointer, not the data. Run `git lfs install` and `git lfs pull` in "
            "its repository, or download the file itself."
        )
    for start, reader in _BY_CONTENT.items():
        if re.match(start, data):
            return reader
    if _MARKUP.match(data):
        raise DataError("it is a web page or XML, not a table. Save it as .xlsx or CSV.")
    if by_extension := _reader_by_extension(name):
        return by_extension
    known = ", ".join(extension for extensions in _BY_EXTENSION for extension in extensions)
    raise DataError(f"its format is not known. Save it as one of {known}.")


def _reader_by_extension(name: str) -> str | None:
    extension = PurePosixPath(name.lower().removesuffix(".gz")).suffix
    return next((reader for known, reader in _BY_EXTENSION.items() if extension in known), None)


def _unpacked(data: bytes) -> bytes:
    try:
        # Measured before it is kept, so that a file past the limit never fills the memory.
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            while stream.read(2**22):
                limits.check_bytes(stream.tell())
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"it is not a whole gzip file ({error}). Pack it again.") from None
