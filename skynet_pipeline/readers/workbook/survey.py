"""What fastexcel does not tell about a sheet, learned before it loads one.

That is the sheet's extent, merged ranges, error values, formulas that were never calculated, hidden
rows and columns, numbers that are shown as something else, and which cells hold an elapsed time
rather than a date.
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
from xlrd.formatting import std_format_strings
from xlsxwriter.utility import xl_rowcol_to_cell

from skynet_pipeline.errors import DataError
from skynet_pipeline.readers import limits
from skynet_pipeline.readers.workbook.formats import as_shown, formats_numbers, is_elapsed

#: Row and column, both from 0.
Cell = tuple[int, int]

_FILLED_CELL = r"(?s)<(?:\w+:)?c\s[^>]*[^/>]>.*?</(?:\w+:)?c>"
_ROW_OR_CELL = r"<(?:\w+:)?(row|c)(?:\s[^>]*|/)?>"
_ADDRESS = r"""\sr\s*=\s*["'](\w+)"""
#: Nearly every program writes the address first, and then no tag has to be looked at in Python.
_ADDRESS_NOT_FIRST = r'<(\w+:)?(row|c)([/>\t\r\n]| [^r]| r[^=]| r=[^"])'
_HIDDEN = r"""\s(hidden=["'](1|true)|(ht|width)=["']0(\.0*)?)["']"""
LAST_COLUMN = 16_384
_CHUNK = 8 * 2**20


@dataclass
class Survey:
    merged: list[tuple[Cell, Cell]] = field(default_factory=list)
    errors: dict[Cell, str] = field(default_factory=dict)
    #: Formulas with no saved result, or with the 0 that a script saves in place of one.
    uncalculated: list[Cell] = field(default_factory=list)
    elapsed: list[Cell] = field(default_factory=list)
    hidden_rows: list[int] = field(default_factory=list)
    #: Whether a filter is on, which may be what hides the rows.
    is_filtered: bool = False
    hidden_columns: set[int] = field(default_factory=set)
    #: What the sheet shows for each number that has a format.
    shown: dict[Cell, str] = field(default_factory=dict)


def address(cell: Cell) -> str:
    return str(xl_rowcol_to_cell(max(cell[0], 0), max(cell[1], 0)))


def check_extent(sheet: str, rows: int, first_column: int, last_column: int) -> None:
    limits.check_shape(
        rows,
        last_column - first_column + 1,
        f"Sheet {sheet!r} reaches {address((rows - 1, last_column))}; "
        "delete any stray cell far from the table.",
    )


def _cell(address: str) -> Cell:
    """XlsxWriter reads an address past column ZZZ as A1, which would slip past the limits."""
    letters = address.rstrip("0123456789")
    return int(address[len(letters) :]) - 1, _column(letters)


def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**at for at, letter in enumerate(reversed(letters))) - 1


def sheets_xlsx(data: bytes) -> dict[str, bool]:
    """Each sheet's name, and whether it is visible."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_bytes(sum(part.file_size for part in archive.infolist()))
        if "xl/workbook.xml" not in archive.namelist():
            raise DataError(
                "it is a ZIP archive but no .xlsx or .ods workbook. Save it as .xlsx or CSV."
            )
        return {
            entry.attrib["name"]: entry.get("state", "visible") == "visible"
            for entry in _sheet_entries(archive)
        }


def survey_xlsx(data: bytes, sheet: str) -> Survey:
    """Streams the sheet's XML, and refuses a sheet past a limit as soon as that shows."""
    survey = Survey()
    rows, columns = 0, set[int]()
    zeros, calculated_columns = list[Cell](), set[int]()
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        formats = _number_formats(archive)
        elapsed_styles = [style for style, code in formats.items() if is_elapsed(code)]
        number_styles = [style for style, code in formats.items() if formats_numbers(code)]
        awaits_calculation = _awaits_calculation(archive)
        for xml in _with_addresses(_whole_rows(archive, _sheet_part(archive, sheet))):
            cells = _filled_cells(xml)
            if not cells.is_empty():
                rows = max(rows, cells["row"].sort()[-1])
                columns |= set(map(_column, cells["letters"].unique()))
                check_extent(sheet, rows, min(columns), max(columns))
            errors = cells.filter(type="e").select("address", pl.col("value").fill_null("#N/A"))
            survey.errors |= {_cell(at): value for at, value in errors.iter_rows()}
            survey.uncalculated += map(_cell, cells.filter("uncalculated")["address"])
            elapsed = cells.filter(pl.col("style").is_in(elapsed_styles))
            survey.elapsed += map(_cell, elapsed["address"])
            if awaits_calculation:
                results = _numbers(cells.filter("is_formula"))
                zeros += map(_cell, results.filter(number=0)["address"])
                others = results.filter(pl.col("number") != 0)["letters"].unique()
                calculated_columns |= set(map(_column, others))
            styled = _numbers(cells.filter(pl.col("style").is_in(number_styles)))
            for at, number, style in styled.select("address", "number", "style").iter_rows():
                if (shown := as_shown(number, formats[style])) is not None:
                    survey.shown[_cell(at)] = shown
            _note_hidden(xml, survey)
            ranges = re.findall(r"mergeCell ref=.([A-Z]+\d+):([A-Z]+\d+)", xml)
            survey.merged += [(_cell(first), _cell(last)) for first, last in ranges]
    # Among other results, a 0 is a result too.
    survey.uncalculated += [cell for cell in zeros if cell[1] not in calculated_columns]
    return survey


def _matches(xml: str, pattern: str) -> pl.Series:
    found: pl.Series = pl.Series([xml]).str.extract_all(pattern)[0]
    return found


def _with_addresses(chunks: Iterator[str]) -> Iterator[str]:
    """A row or cell may leave out its address, and then comes next after the one before it."""
    row, column = -1, -1

    def addressed(tag: re.Match[str]) -> str:
        nonlocal row, column
        given = re.search(_ADDRESS, tag[0])
        if tag[1] == "row":
            row, column = int(given[1]) - 1 if given else row + 1, -1
        else:
            column = _cell(given[1])[1] if given else column + 1
        if given:
            return tag[0]
        place, at = row + 1 if tag[1] == "row" else address((row, column)), tag.end(1) - tag.start()
        return f'{tag[0][:at]} r="{place}"{tag[0][at:]}'

    for xml in chunks:
        if pl.Series([xml]).str.contains(_ADDRESS_NOT_FIRST).item():
            yield re.sub(_ROW_OR_CELL, addressed, xml)
            continue
        if last := re.match(r'(?s).*<(?:\w+:)?row r="(\d+)', xml):
            row, column = int(last[1]) - 1, -1
        yield xml


def _note_hidden(xml: str, survey: Survey) -> None:
    """A row that a filter leaves out is saved as a hidden one."""
    rows = _matches(xml, rf"<(\w+:)?row(\s[^>]*)?{_HIDDEN}[^>]*>").str.extract(_ADDRESS)
    survey.is_filtered |= "filterColumn " in xml
    survey.hidden_rows += (rows.cast(pl.Int64) - 1).to_list()
    for tag in _matches(xml, rf"<(\w+:)?col(\s[^>]*)?{_HIDDEN}[^>]*>"):
        span = {name: int(at) for name, at in re.findall(r"\s(min|max)=.(\d+)", tag)}
        first = span.get("min", 1)
        survey.hidden_columns.update(range(first - 1, min(span.get("max", first), LAST_COLUMN)))


def _filled_cells(xml: str) -> pl.DataFrame:
    cell = pl.col("cell")

    def attribute(name: str) -> pl.Expr:
        return pl.col("tag").str.extract(rf"""\s{name}=["'](\w+)""")

    return (
        _matches(xml, _FILLED_CELL)
        .alias("cell")
        .to_frame()
        .lazy()
        .with_columns(tag=cell.str.splitn(">", 2).struct[0])
        .with_columns(
            address=pl.col("tag").str.extract(_ADDRESS),
            type=attribute("t"),
            style=attribute("s").fill_null("0"),
            is_formula=cell.str.contains(r"<(\w+:)?f[\s>/]"),
        )
        .drop_nulls("address")
        .with_columns(
            row=pl.col("address")
            .str.strip_chars_start("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
            .cast(pl.Int64),
            letters=pl.col("address").str.strip_chars_end("0123456789"),
            value=pl.when(pl.col("type") == "e").then(cell).str.extract(r"v>(#[^<]+)<"),
            uncalculated=pl.col("is_formula")
            & ~cell.str.contains(r"<(\w+:)?v(\s[^>]*)?>[^<]")
            & pl.col("type").ne_missing("str"),
        )
        .collect()
    )


def _numbers(cells: pl.DataFrame) -> pl.DataFrame:
    number = pl.col("cell").str.extract(r"v>([^<]+)<").cast(pl.Float64, strict=False)
    numeric = cells.filter(pl.col("type").fill_null("n") == "n")
    return numeric.with_columns(number=number).drop_nulls("number")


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


def _awaits_calculation(archive: zipfile.ZipFile) -> bool:
    settings = ElementTree.fromstring(archive.read("xl/workbook.xml")).find("{*}calcPr")
    return settings is not None and settings.get("fullCalcOnLoad") in ("1", "true")


def _number_formats(archive: zipfile.ZipFile) -> dict[str, str]:
    """The number format of each cell style."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {str(number): code for number, code in std_format_strings.items()} | {
        each.attrib["numFmtId"]: each.get("formatCode", "")
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    cell_styles = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(at): codes.get(style.get("numFmtId", "0"), "") for at, style in cell_styles}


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
    survey.hidden_rows = sorted(row for row, info in cells.rowinfo_map.items() if info.hidden)
    survey.hidden_columns = {column for column, info in cells.colinfo_map.items() if info.hidden}
    for row in range(cells.nrows):
        for column, kind in enumerate(cells.row_types(row)):
            if kind == xlrd.XL_CELL_ERROR:
                code = cells.cell_value(row, column)
                survey.errors[row, column] = xlrd.error_text_from_code.get(code, "#N/A")
            elif kind in (xlrd.XL_CELL_DATE, xlrd.XL_CELL_NUMBER):
                style = book.xf_list[cells.cell_xf_index(row, column)]
                code = book.format_map[style.format_key].format_str or ""
                if is_elapsed(code):
                    survey.elapsed.append((row, column))
                elif (shown := as_shown(cells.cell_value(row, column), code)) is not None:
                    survey.shown[row, column] = shown
    return survey
