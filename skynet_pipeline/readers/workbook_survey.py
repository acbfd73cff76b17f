"""What fastexcel does not tell about a sheet, learned before it loads one.

That is the sheet's extent, merged ranges, error values, formulas that were never calculated, and
which cells hold an elapsed time rather than a date.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree

import polars as pl
import xlrd

from skynet_pipeline.errors import DataError
from skynet_pipeline.readers import limits

#: Row and column, both from 0.
Cell = tuple[int, int]

_ELAPSED_FORMAT = re.compile(r"(?i)\[(h+|m+|s+)\]")
_BUILT_IN_ELAPSED = "46"
_FILLED_CELL = r"(?s)<(?:\w+:)?c\s[^>]*[^/>]>.*?</(?:\w+:)?c>"
_CHUNK = 8 * 2**20


@dataclass
class Survey:
    merged: list[tuple[Cell, Cell]] = field(default_factory=list)
    errors: dict[Cell, str] = field(default_factory=dict)
    uncalculated: list[Cell] = field(default_factory=list)
    elapsed: list[Cell] = field(default_factory=list)


def address(cell: Cell) -> str:
    row, column = cell
    letters = ""
    while column >= 0:
        column, letter = divmod(column, 26)
        letters, column = chr(ord("A") + letter) + letters, column - 1
    return f"{letters}{row + 1}"


def _cell(address: str) -> Cell:
    letters = address.rstrip("0123456789")
    column = sum((ord(letter) - 64) * 26**at for at, letter in enumerate(reversed(letters)))
    return int(address[len(letters) :]) - 1, column - 1


def sheets_xlsx(data: bytes) -> dict[str, bool]:
    """Each sheet's name, and whether it is visible."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_bytes(sum(part.file_size for part in archive.infolist()))
        if "xl/workbook.xml" not in archive.namelist():
            raise DataError("it is a ZIP archive but no .xlsx workbook. Save it as .xlsx or CSV.")
        return {
            entry.attrib["name"]: entry.get("state", "visible") == "visible"
            for entry in _sheet_entries(archive)
        }


def survey_xlsx(data: bytes, sheet: str) -> Survey:
    """Streams the sheet's XML, and refuses a sheet past a limit as soon as that shows."""
    survey = Survey()
    rows, columns = 0, set[int]()
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        elapsed_styles = _elapsed_styles(archive)
        for xml in _whole_rows(archive, _sheet_part(archive, sheet)):
            cells = _filled_cells(xml)
            if not cells.is_empty():
                rows = max(rows, cells["row"].sort()[-1])
                columns |= {_cell(f"{letters}1")[1] for letters in cells["letters"].unique()}
                limits.check_shape(
                    rows,
                    max(columns) - min(columns) + 1,
                    f"Sheet {sheet!r} reaches {address((rows - 1, max(columns)))}; "
                    "delete any stray cell far from the table.",
                )
            errors = cells.filter(type="e").select("address", pl.col("value").fill_null("#N/A"))
            survey.errors |= {_cell(at): value for at, value in errors.iter_rows()}
            survey.uncalculated += map(_cell, cells.filter("uncalculated")["address"])
            elapsed = cells.filter(pl.col("style").is_in(elapsed_styles))
            survey.elapsed += map(_cell, elapsed["address"])
            ranges = re.findall(r"mergeCell ref=.([A-Z]+\d+):([A-Z]+\d+)", xml)
            survey.merged += [(_cell(first), _cell(last)) for first, last in ranges]
    return survey


def _filled_cells(xml: str) -> pl.DataFrame:
    cell = pl.col("cell")

    def attribute(name: str) -> pl.Expr:
        return pl.col("tag").str.extract(rf"""\s{name}=["'](\w+)""")

    found: pl.Series = pl.Series("cell", [xml]).str.extract_all(_FILLED_CELL)[0]
    return (
        found.alias("cell")
        .to_frame()
        .lazy()
        .with_columns(tag=cell.str.splitn(">", 2).struct[0])
        .with_columns(address=attribute("r"), type=attribute("t"), style=attribute("s"))
        .drop_nulls("address")
        .select(
            "address",
            "type",
            "style",
            row=pl.col("address")
            .str.strip_chars_start("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
            .cast(pl.Int64),
            letters=pl.col("address").str.strip_chars_end("0123456789"),
            value=pl.when(pl.col("type") == "e").then(cell).str.extract(r"v>(#[^<]+)<"),
            uncalculated=cell.str.contains(r"<(\w+:)?f[\s>/]")
            & ~cell.str.contains(r"<(\w+:)?v(\s[^>]*)?>[^<]")
            & pl.col("type").ne_missing("str"),
        )
        .collect()
    )


def _whole_rows(archive: zipfile.ZipFile, part: str) -> Iterator[str]:
    with archive.open(part) as stream:
        pending: list[bytes] = []
        while chunk := stream.read(_CHUNK):
            head, end_of_row, tail = chunk.rpartition(b"row>")
            if end_of_row:
                yield b"".join([*pending, head, end_of_row]).decode(errors="replace")
                pending.clear()
            pending.append(tail)
        yield b"".join(pending).decode(errors="replace")


def _sheet_entries(archive: zipfile.ZipFile) -> list[ElementTree.Element]:
    return ElementTree.fromstring(archive.read("xl/workbook.xml")).findall("{*}sheets/{*}sheet")


def _sheet_part(archive: zipfile.ZipFile, sheet: str) -> str:
    entry = next(each for each in _sheet_entries(archive) if each.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _elapsed_styles(archive: zipfile.ZipFile) -> list[str]:
    if "xl/styles.xml" not in archive.namelist():
        return []
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = {_BUILT_IN_ELAPSED} | {
        each.attrib["numFmtId"]
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
        if _ELAPSED_FORMAT.search(each.get("formatCode", ""))
    }
    cell_styles = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return [str(at) for at, style in cell_styles if style.get("numFmtId") in formats]


def sheets_xls(data: bytes) -> dict[str, bool]:
    """Each sheet's name, and whether it is visible."""
    return {sheet.name: sheet.visibility == 0 for sheet in _open_xls(data).sheets()}


def _open_xls(data: bytes) -> xlrd.Book:
    return xlrd.open_workbook(
        file_contents=data,
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
        logfile=io.StringIO(),
    )


def survey_xls(data: bytes, sheet: str) -> Survey:
    """The format itself keeps a sheet within the limits: 65,536 rows of 256 columns."""
    book = _open_xls(data)
    cells = book.sheet_by_name(sheet)
    survey = Survey(
        [((top, left), (bottom - 1, right - 1)) for top, bottom, left, right in cells.merged_cells]
    )
    for row in range(cells.nrows):
        for column, kind in enumerate(cells.row_types(row)):
            if kind == xlrd.XL_CELL_ERROR:
                code = cells.cell_value(row, column)
                survey.errors[row, column] = xlrd.error_text_from_code.get(code, "#N/A")
            elif kind in (xlrd.XL_CELL_DATE, xlrd.XL_CELL_NUMBER):
                style = book.xf_list[cells.cell_xf_index(row, column)]
                if _ELAPSED_FORMAT.search(book.format_map[style.format_key].format_str or ""):
                    survey.elapsed.append((row, column))
    return survey
