"""The sheet that a person marks: making it, saving it, and reading the marks back."""

import io
import os
import re
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import polars as pl

from skynet_pipeline.errors import DataError, SpecError
from skynet_pipeline.names import fold
from skynet_pipeline.scoring.checking.draw import drawn
from skynet_pipeline.scoring.graded import GradedSplit
from skynet_pipeline.scoring.inputs.files import table_in
from skynet_pipeline.scoring.inputs.numbers import as_number
from skynet_pipeline.scoring.options import MOST_ASKED
from skynet_pipeline.scoring.saving import inert_csv
from skynet_pipeline.store import files
from skynet_pipeline.table import usual_names
from skynet_pipeline.table.column import find
from skynet_pipeline.wording import argument, shortened

_REF = re.compile(r"r([0-9]{1,9})of([0-9]{1,9})-[0-9a-f]{8}")
# A cross is yes to some people and no to others, and a number may be on a judge's scale.
_YES = {*usual_names.YES.split(), "right", "correct", "pass", "ok", "истина", "wahr"} - {"x", "1"}
_NO = {*usual_names.NO.split(), "wrong", "incorrect", "fail", "ложь", "falsch"} - {"0"}
_LONGEST_CELL = 32_767
_WIDTHS = {"input": 60, "expected": 40, "prediction": 60, "mark": 10, "ref": 20}


def sheet_of(split: GradedSplit, count: int) -> pl.DataFrame:
    """It shows neither the variant nor the grader's mark, so that neither can sway the person."""
    if count < 1:
        raise SpecError(argument("ask_for") + " needs a number above 0.")
    cases = split.details().unique("id").select("id", "input", "expected")
    replies = drawn(split.variants, count).join(cases, "id", "left", maintain_order="left")
    return replies.with_columns(mark=pl.lit(None, pl.String)).select(*_WIDTHS)


def save_sheet(sheet: pl.DataFrame, path: str | os.PathLike[str], split: str) -> None:
    """A sheet that someone has begun to mark is never replaced."""
    suffix = PurePath(path).suffix.lower()
    if suffix not in (".csv", ".xlsx"):
        raise SpecError(f"{path}: give " + argument("ask") + " a name that ends in .xlsx or .csv.")
    with files.explaining_errors(target := files.locate(path)):
        if target.exists() and not _is_blank_sheet(path):
            raise DataError(f"{path} exists and is no empty sheet. Name another file.")
        # Excel reads a CSV file as UTF-8 only if it begins with this sign.
        data = b"\xef\xbb\xbf" + inert_csv(sheet) if suffix == ".csv" else _workbook(sheet, split)
        files.replace(target, data)


def _is_blank_sheet(path: str | os.PathLike[str]) -> bool:
    try:
        columns = table_in(path, "ref").columns
    except DataError:
        return False
    marks = find(columns, "mark")
    return find(columns, "ref") is not None and marks is not None and marks.blank.all()


def _workbook(sheet: pl.DataFrame, split: str) -> bytes:
    # It is slow to import, and most runs write no workbook.
    from xlsxwriter import Workbook

    stream = io.BytesIO()
    with Workbook(stream, {"in_memory": True}) as book:
        page = book.add_worksheet(f"{split} cases")
        wrapped = book.add_format({"text_wrap": True, "valign": "top"})
        page.write_row(0, 0, sheet.columns, book.add_format({"bold": True}))
        page.freeze_panes(1, 0)
        for column, (name, width) in enumerate(_WIDTHS.items()):
            page.set_column(column, column, width, wrapped)
            for row, text in enumerate(sheet[name], 1):
                if text and len(text.encode("utf-16-le")) > 2 * _LONGEST_CELL:
                    raise DataError("a text is too long for a cell of Excel. Ask for a .csv file.")
                if text:
                    page.write_string(row, column, text)
    return stream.getvalue()


@dataclass(frozen=True)
class Marks:
    #: The drawn replies as far as the person got, each with its `chance` of being among them and
    #: its `mark`, which is null if the person skipped it.
    frame: pl.DataFrame
    #: Whether the marks are yes and no, as opposed to numbers on a judge's scale.
    are_verdicts: bool


def read_marks(given: Any, split: GradedSplit) -> Marks:
    """`given` is a path or a frame. Its rows may have been sorted, or deleted."""
    name = str(given) if isinstance(given, str | os.PathLike) else "the sheet"
    with files.errors_prefixed_with(name):
        table = table_in(given, "ref")
        refs, cells = find(table.columns, "ref"), find(table.columns, "mark")
        if refs is None or cells is None:
            raise DataError("it lacks `ref` or `mark`. Make it with " + argument("ask") + ".")
        written = {
            ref.strip(): _mark_in(cell, ref)
            for ref, cell in zip(refs.text, cells.text, strict=True)
            if cell.strip()
        }
        if not written:
            raise DataError("it has no mark yet. Write yes or no in its column `mark`.")
        if len(written) < (~cells.blank).sum():
            raise DataError("two of its marked rows have one `ref`. Keep one row for each.")
        first = _REF.fullmatch(next(iter(written)))
        replies = drawn(split.variants, int(first[2]) if first else MOST_ASKED)
        if not written.keys() <= set(replies["ref"]):
            raise DataError(
                "it was made for other replies. Give the results and the options that it was made "
                "with, or make a new one with " + argument("ask") + "."
            )
        has_words = any(isinstance(mark, bool) for mark in written.values())
        if has_words and not set(written.values()) <= {0, 1}:
            raise DataError("it has both yes or no and other numbers. Use only one kind of mark.")

    marks = pl.Series([written.get(ref) for ref in replies["ref"]], dtype=pl.Float64, strict=False)
    reached = int(marks.is_not_null().arg_true()[-1]) + 1
    # The sheet is shuffled, so its first rows are a random part of it.
    chances = pl.col("chance", "least_chance") * reached / replies.height
    return Marks(replies.with_columns(chances, mark=marks).head(reached), has_words)


def _mark_in(cell: str, ref: str) -> bool | float | None:
    word = fold(cell).strip(".!")
    if word in _YES or word in _NO:
        return word in _YES
    try:
        return as_number(cell)
    except ValueError:
        raise DataError(
            f"the mark of {shortened(ref)} is {shortened(cell, 20)!r}. Write yes, no or a number, "
            "or leave it empty if you cannot tell."
        ) from None
