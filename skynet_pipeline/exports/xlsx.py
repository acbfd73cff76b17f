"""A workbook for a person to review: a sheet for each split, one of findings, and one of leaks."""

import io
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import BadZipFile, ZipFile

import fastexcel
from xlsxwriter import Workbook

from skynet_pipeline.cases.model import PARTS, Cases
from skynet_pipeline.checks.export import Omission
from skynet_pipeline.exports.model import ExportInput, File
from skynet_pipeline.names import file_stem
from skynet_pipeline.readers.column import as_text
from skynet_pipeline.readers.table import name_columns

#: Excel's limits: rows under the header, and UTF-16 units in a cell.
MAX_ROWS = 1_048_575
MAX_CELL = 32_767
_FINDINGS, _LEAKS = "findings", "leaks"
_FORMULA = re.compile(rb"<f[ >]")


def render(dataset: ExportInput) -> Iterator[File | Omission]:
    buffer, omissions = io.BytesIO(), list[Omission]()
    with TemporaryDirectory() as scratch:
        book = Workbook(buffer, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        # The time of writing would make the bytes differ from one export to the next.
        book.set_properties({"created": datetime(2000, 1, 1)})
        for split, cases in dataset.splits.items():
            for number, start in enumerate(range(0, len(cases) or 1, MAX_ROWS), 1):
                part = cases.take(range(start, min(start + MAX_ROWS, len(cases))))
                omissions += _write_cases(book, f"{split} {number}" if start else split, part)
        _write_findings(book, dataset, omissions)
        _write_leaks(book, dataset.leaks())
        book.close()
    yield from omissions
    yield File(f"{file_stem(dataset.name)}-review.xlsx", buffer.getvalue())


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
            if name not in (_FINDINGS, _LEAKS)
        )
    except (BadZipFile, fastexcel.FastExcelError) as error:
        raise ValueError(f"is not a workbook: {error}") from None


class _Sheet:
    """Takes rows in order, and writes every cell as text."""

    def __init__(self, book: Any, name: str, header: Sequence[str], widths: Sequence[int]) -> None:
        self.sheet, self.rows = book.add_worksheet(name), 0
        self.sheet.freeze_panes(1, 0)
        self.sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        for at, width in enumerate(widths):
            self.sheet.set_column(at, at, width)
        # With the quote prefix, `=1+1` and `007` stay text even when a reviewer edits the cell.
        self.style = book.add_format({"quote_prefix": True, "bold": True, "bottom": 1})
        self.add(header)
        self.style = book.add_format({"quote_prefix": True, "text_wrap": True, "valign": "top"})

    def add(self, cells: Sequence[str]) -> list[int]:
        """The positions of the cells that had to be cut."""
        cut = []
        for at, text in enumerate(cells):
            if len(text) > MAX_CELL // 2 and len(units := text.encode("utf-16-le")) > 2 * MAX_CELL:
                text = units[: 2 * MAX_CELL - 2].decode("utf-16-le", "ignore") + "…"
                cut.append(at)
            if text:
                self.sheet.write_string(self.rows, at, text, self.style)
        self.rows += 1
        return cut


def _write_cases(book: Any, name: str, cases: Cases) -> Iterator[Omission]:
    columns = [each for part in PARTS for each in cases.fields(part)]
    # Where a user's column has the name of one of ours, ours is renamed.
    names, _ = name_columns(enumerate([*(each.name for each in columns), "case", "id"]))
    header = names[-2:] + names[:-2]
    lengths = (map(len, each.text) for part in PARTS for each in cases.head(100).fields(part))
    widths = [8, 20, *(min(70, max([12, *each]) + 2) for each in lengths)]
    sheet = _Sheet(book, name, header, widths)
    for batch in cases.batches():
        values = [each.decoded() for part in PARTS for each in batch.fields(part)]
        for row in zip(batch.frame["row"], batch.frame["id"], *values, strict=True):
            for at in sheet.add(list(map(as_text, row))):
                reason = f"{header[at]!r} is cut at Excel's limit of {MAX_CELL:,} characters"
                yield Omission(row=row[0], id=row[1], reason=reason)


def _write_findings(book: Any, dataset: ExportInput, omissions: Sequence[Omission]) -> None:
    sheet = _Sheet(book, _FINDINGS, ("check", "result", "message"), (22, 10, 110))
    for finding in dataset.findings:
        sheet.add((finding.name, "passed" if finding.passed else "warning", finding.message))
        for row in finding.rows:
            sheet.add((finding.name, "", "\n".join(f"{key}: {text}" for key, text in row.items())))
    for each in omissions:
        sheet.add(("format_limits", "warning", str(each)))


def _write_leaks(book: Any, pairs: list[dict[str, str]]) -> None:
    if pairs:
        sheet = _Sheet(book, _LEAKS, list(pairs[0]), (16, 10, 14, 70, 18, 70))
        for pair in pairs[:MAX_ROWS]:
            sheet.add(list(pair.values()))
