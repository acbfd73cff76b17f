"""The sheets of an OpenDocument spreadsheet, .ods.

fastexcel does not tell what is hidden, merged or shown, so every cell has to be looked at here in
any case. It is not used for the values either, since it reads an error cell as blank, and expands
the repeated cells of every sheet at once.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree.ElementTree import Element, iterparse

import polars as pl

from skynet_pipeline.readers import limits
from skynet_pipeline.readers.workbook.cells import clock_texts, number_texts
from skynet_pipeline.readers.workbook.formats import is_same_number
from skynet_pipeline.readers.workbook.survey import LAST_COLUMN, Survey, check_extent
from skynet_pipeline.table.error_cells import as_error

_OFFICE, _TABLE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "table", "text", "style")
)
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
_MEDIA_TYPE = b"application/vnd.oasis.opendocument.spreadsheet"
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
#: A cell with no format of its own is still written with its digits cut, to this many or more.
_DIGITS_WITHOUT_FORMAT = 10
_MOST_SPACES = 32_767


class _Cell(NamedTuple):
    #: A time is a whole number of milliseconds, and a formula with no saved result is None.
    value: str | float | int | None
    shown: str | None = None


class _Block(NamedTuple):
    """A cell, and the rows and columns that repeat it."""

    rows: range
    columns: range
    cell: _Cell


@dataclass
class _Sheet:
    is_visible: bool
    blocks: list[_Block] = field(default_factory=list)
    hidden_rows: list[range] = field(default_factory=list)
    survey: Survey = field(default_factory=Survey)
    #: How many rows and columns have been described.
    height: int = 0
    width: int = 0


def is_ods(data: bytes) -> bool:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "mimetype" not in archive.namelist():
            return False
        with archive.open("mimetype") as stream:
            return stream.read(len(_MEDIA_TYPE)) == _MEDIA_TYPE


class OdsBook:
    def __init__(self, data: bytes) -> None:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.check_bytes(sum(part.file_size for part in archive.infolist()))
            self._sheets = dict(_sheets_of(archive))
        #: Each sheet's name, and whether it is visible.
        self.sheets = {name: sheet.is_visible for name, sheet in self._sheets.items()}

    def load(self, name: str) -> tuple[pl.DataFrame, Survey]:
        """Repeats are expanded only here, once the sheet is known to be within the limits."""
        sheet = self._sheets[name]
        if not (blocks := sheet.blocks):
            return pl.DataFrame(), sheet.survey
        height = blocks[-1].rows.stop
        first, end = min(e.columns.start for e in blocks), max(e.columns.stop for e in blocks)
        check_extent(name, height, first, end - 1)
        limits.check_bytes(
            sum(len(e.rows) * len(e.columns) * len(str(e.cell.value)) for e in blocks)
        )
        texts = {column: [""] * height for column in range(first, end)}
        survey = sheet.survey
        survey.hidden_rows = [row for rows in sheet.hidden_rows for row in rows]
        for (rows, columns, cell), text in zip(blocks, _spellings(blocks), strict=True):
            for column in columns:
                texts[column][rows.start : rows.stop] = [text] * len(rows)
                if cell.value is None:
                    survey.uncalculated += [(row, column) for row in rows]
                elif cell.shown is not None:
                    survey.shown |= {(row, column): cell.shown for row in rows}
        return pl.DataFrame({str(column): cells for column, cells in texts.items()}), survey


def _spellings(blocks: list[_Block]) -> Iterator[str]:
    """Numbers and times are spelled as those of an Excel workbook are."""
    values = [block.cell.value for block in blocks]
    numbers = iter(number_texts([each for each in values if isinstance(each, float)]))
    clocks = iter(clock_texts([each for each in values if isinstance(each, int)]))
    for each in values:
        if isinstance(each, float | int):
            yield next(numbers if isinstance(each, float) else clocks)
        else:
            yield each or ""


def _sheets_of(archive: zipfile.ZipFile) -> Iterator[tuple[str, _Sheet]]:
    hiding_styles, open_sheets = set[str | None](), list[_Sheet]()
    with archive.open("content.xml") as stream:
        for event, element in iterparse(stream, ("start", "end")):
            if element.tag == f"{_TABLE}table":
                if event == "start":
                    open_sheets.append(
                        _Sheet(element.get(f"{_TABLE}style-name") not in hiding_styles)
                    )
                    continue
                sheet = open_sheets.pop()
                # A table with no name holds the values of a link, and one in a table is a drawing.
                if (name := element.get(f"{_TABLE}name")) and not open_sheets:
                    yield name, sheet
            elif event == "start":
                continue
            elif element.tag == f"{_TABLE}table-row":
                _add_row(open_sheets[-1], element)
                element.clear()
            elif element.tag == f"{_TABLE}table-column":
                _add_column(open_sheets[-1], element)
            elif element.tag == f"{_STYLE}style" and any(
                each.get(f"{_TABLE}display") == "false" for each in element
            ):
                hiding_styles.add(element.attrib[f"{_STYLE}name"])


def _count(element: Element, attribute: str) -> int:
    return max(1, int(element.get(f"{_TABLE}number-{attribute}", 1)))


def _add_column(sheet: _Sheet, element: Element) -> None:
    first, sheet.width = sheet.width, sheet.width + _count(element, "columns-repeated")
    if element.get(f"{_TABLE}visibility", "visible") != "visible":
        sheet.survey.hidden_columns.update(range(first, min(sheet.width, LAST_COLUMN)))


def _add_row(sheet: _Sheet, element: Element) -> None:
    rows = range(sheet.height, sheet.height + _count(element, "rows-repeated"))
    sheet.height, end, blocks_before = rows.stop, 0, len(sheet.blocks)
    for each in element:
        first, end = end, end + _count(each, "columns-repeated")
        # A covered cell lies under a merged one, so what it still holds is not shown.
        if each.tag != f"{_TABLE}table-cell" or (cell := _cell_of(each)).value == "":
            continue
        sheet.blocks.append(_Block(rows, range(first, end), cell))
        down, across = _count(each, "rows-spanned") - 1, _count(each, "columns-spanned") - 1
        if down or across:
            sheet.survey.merged += [
                ((rows.start, column), (rows.start + down, column + across))
                for column in range(first, min(end, LAST_COLUMN))
            ]
    visibility = element.get(f"{_TABLE}visibility", "visible")
    if visibility != "visible" and len(sheet.blocks) > blocks_before:
        sheet.hidden_rows.append(rows)
        sheet.survey.is_filtered |= visibility == "filter"


def _cell_of(element: Element) -> _Cell:
    paragraphs = [each for each in element if each.tag in (f"{_TEXT}p", f"{_TEXT}h")]
    shown = "\n".join(map(_text_of, paragraphs))
    kind = element.get(f"{_OFFICE}value-type")
    if element.get(f"{_CALC}value-type") == "error":
        return _Cell(as_error(shown))
    if kind in ("float", "percentage", "currency") and (value := element.get(f"{_OFFICE}value")):
        number, shown = float(value), shown.strip()
        is_plain = not paragraphs or shown == value or _is_only_cut(shown, number)
        return _Cell(number, None if is_plain else shown)
    if kind == "boolean" and (value := element.get(f"{_OFFICE}boolean-value")):
        return _Cell("TRUE" if value.lower() in ("true", "1") else "FALSE")
    if kind == "date" and (value := element.get(f"{_OFFICE}date-value")):
        return _Cell(re.sub(r"T00:00:00(\.0+)?$", "", value).replace("T", " "))
    if kind == "time" and (time := _DURATION.fullmatch(element.get(f"{_OFFICE}time-value", ""))):
        days, hours, minutes, seconds = (float(part or 0) for part in time.groups()[1:])
        milliseconds = round((((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000)
        return _Cell(-milliseconds if time[1] else milliseconds)
    if f"{_TABLE}formula" in element.attrib and not paragraphs and kind != "string":
        return _Cell(None)
    return _Cell(element.get(f"{_OFFICE}string-value") or shown)


def _is_only_cut(shown: str, number: float) -> bool:
    return (
        re.fullmatch(r"(?i)-?\d+[.,]\d*[1-9](E[+-]\d+)?", shown) is not None
        and sum(map(str.isdigit, shown)) >= _DIGITS_WITHOUT_FORMAT
        and is_same_number(shown, number, 10 ** (1 - _DIGITS_WITHOUT_FORMAT))
    )


def _text_of(element: Element) -> str:
    if element.tag == f"{_TEXT}s":
        return " " * min(int(element.get(f"{_TEXT}c", 1)), _MOST_SPACES)
    if element.tag in (f"{_TEXT}tab", f"{_TEXT}line-break"):
        return "\t" if element.tag == f"{_TEXT}tab" else "\n"
    if not element.tag.startswith(_TEXT):
        return ""
    return (element.text or "") + "".join(_text_of(each) + (each.tail or "") for each in element)
