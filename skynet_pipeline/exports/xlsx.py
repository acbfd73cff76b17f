"""A workbook for a person to review: a sheet for each split, one of findings, and one of leaks."""

import io
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import zip_longest
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import BadZipFile, ZipFile

import fastexcel
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.checks.export import Omission
from skynet_pipeline.exports.model import ExportInput, File
from skynet_pipeline.exports.xlsx_layout import Layout
from skynet_pipeline.readers.review.cells import MAX_CELL, checksum, fitted, gives_back
from skynet_pipeline.readers.review.record import (
    FINDINGS_SHEET,
    LEAKS_SHEET,
    OTHER_SHEETS,
    RECORD_SHEET,
    ReviewCase,
    ReviewRecord,
    ReviewSheet,
)
from skynet_pipeline.table.column import as_text

#: Excel's limit of rows under the header.
MAX_ROWS = 1_048_575
_FORMULA = re.compile(rb"<f[ >]")
_NEEDS_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4})|[\x00-\x08\x0b-\x1f\ufffe\uffff]")


class _EscapingWorksheet(Worksheet):  # type: ignore[misc]
    @staticmethod
    def _escape_control_characters(data: Any) -> Any:
        """XlsxWriter's own misses an escape that overlaps another, as in `_x005F_x0041_`."""
        if not isinstance(data, str) or ("_" not in data and data.isprintable()):
            return data
        return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", data)


class TextSheet:
    """Takes rows in order, under a frozen header."""

    def __init__(self, book: Any, name: str, header: Sequence[str], widths: Sequence[int]) -> None:
        self.sheet, self.rows = book.add_worksheet(name, _EscapingWorksheet), 0
        self.sheet.freeze_panes(1, 0)
        self.sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        # With the text format and the quote prefix, `=1+1` and `007` stay text when they are typed.
        body = {"num_format": "@", "text_wrap": True, "valign": "top"}
        for at, width in enumerate(widths):
            self.sheet.set_column(at, at, width, book.add_format(body))
        self.style = book.add_format({"quote_prefix": True, "bold": True, "bottom": 1})
        self.add(header)
        self.style = book.add_format({"quote_prefix": True, **body})

    def add(self, cells: Sequence[str]) -> None:
        for at, text in enumerate(cells):
            if text:
                self.sheet.write_string(self.rows, at, fitted(text), self.style)
        self.rows += 1


def render(dataset: ExportInput) -> Iterator[File | Omission]:
    buffer, omissions = io.BytesIO(), list[Omission]()
    layout, sheets = Layout(dataset), []
    labels = layout.labels()
    with TemporaryDirectory() as scratch:
        book = Workbook(buffer, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        # The time of writing would make the bytes differ from one export to the next.
        book.set_properties({"created": datetime(2000, 1, 1)})
        for split, cases in dataset.written.items():
            for number, start in enumerate(range(0, len(cases) or 1, MAX_ROWS), 1):
                part = cases.take(range(start, min(start + MAX_ROWS, len(cases))))
                name = f"{split} {number}" if start else split
                sheet = TextSheet(book, name, layout.header, layout.widths())
                written = list(_write_cases(sheet, layout, part, omissions))
                sheet.sheet.autofilter(0, 0, len(part), len(layout.header) - 1)
                if labels:
                    _offer_labels(sheet, layout.output_position(), len(labels))
                sheets.append(ReviewSheet(name=name, split=split, cases=written))
        _write_findings(book, dataset, omissions)
        _write_leaks(book, dataset.leaks())
        _write_record(book, layout.record(sheets), labels)
        book.close()
    yield from omissions
    yield File(f"{dataset.stem('review')}.xlsx", buffer.getvalue())


def count_cases(file: File) -> int:
    try:
        with ZipFile(io.BytesIO(file.data)) as archive:
            sheets = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
            if any(_FORMULA.search(archive.read(name)) for name in sheets):
                raise ValueError("holds a formula")
        book = fastexcel.read_excel(file.data)
        return sum(
            book.load_sheet(name, use_columns=[0], dtypes="string").height
            for name in book.sheet_names
            if name not in OTHER_SHEETS
        )
    except (BadZipFile, fastexcel.FastExcelError) as error:
        raise ValueError(f"is not a workbook: {error}") from None


def _write_cases(
    sheet: TextSheet, layout: Layout, cases: Cases, omissions: list[Omission]
) -> Iterator[ReviewCase]:
    """Yields what the record keeps of each case, and adds the cells that are cut to `omissions`."""
    case_header, id_header = layout.header[:2]
    for batch in cases.batches():
        by_name = layout.values(batch)
        values = [by_name[each.name].decoded() for each in layout.columns]
        for row, id_, *own in zip(batch.frame["row"], batch.frame["id"], *values, strict=True):
            cells, exact = {}, {}
            for at, (column, value) in enumerate(zip(layout.columns, own, strict=True)):
                if column.header is None:
                    exact[at] = value
                    continue
                cells[column.header] = cell = fitted(text := as_text(value))
                if cell != text:
                    reason = f"{column.header!r} is cut at Excel's limit of {MAX_CELL:,} characters"
                    omissions.append(Omission(row=row, id=id_, reason=reason))
                if not gives_back(cell, value, column.kind, column.blank):
                    exact[at] = value
            yield ReviewCase(id_, row, checksum(cells.values()), exact)
            cells = {case_header: str(row), id_header: id_} | cells
            sheet.add([cells[each] for each in layout.header[:-1]])


def _offer_labels(sheet: TextSheet, column: int, count: int) -> None:
    """A label that is not in the list is questioned, and not refused."""
    rule = {
        "validate": "list",
        "source": f"='{RECORD_SHEET}'!$B$1:$B${count}",
        "error_type": "warning",
        "error_message": "No case has this label yet.",
    }
    sheet.sheet.data_validation(1, column, MAX_ROWS, column, rule)


def _write_record(book: Any, record: ReviewRecord, labels: list[str]) -> None:
    first, *rows = zip_longest(record.cells(), labels, fillvalue="")
    sheet = TextSheet(book, RECORD_SHEET, first, ())
    for row in rows:
        sheet.add(row)
    sheet.sheet.very_hidden()


def _write_findings(book: Any, dataset: ExportInput, omissions: Sequence[Omission]) -> None:
    sheet = TextSheet(book, FINDINGS_SHEET, ("check", "result", "message"), (22, 10, 110))
    for finding in dataset.findings:
        sheet.add((finding.name, "passed" if finding.passed else "warning", finding.message))
        for row in finding.rows:
            sheet.add((finding.name, "", "\n".join(f"{key}: {text}" for key, text in row.items())))
    for each in omissions:
        sheet.add(("format_limits", "warning", str(each)))


def _write_leaks(book: Any, pairs: list[dict[str, str]]) -> None:
    if pairs:
        sheet = TextSheet(book, LEAKS_SHEET, list(pairs[0]), (16, 10, 14, 70, 18, 70))
        for pair in pairs[:MAX_ROWS]:
            sheet.add(list(pair.values()))
