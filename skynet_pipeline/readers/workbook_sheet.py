"""One sheet of a workbook as a grid of text, with notes on what its cells do not show."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import fastexcel
import polars as pl

from skynet_pipeline.errors import DataError, PipelineError
from skynet_pipeline.names import fold
from skynet_pipeline.readers import workbook_survey
from skynet_pipeline.readers.table import Note
from skynet_pipeline.readers.workbook_cells import read_cells
from skynet_pipeline.readers.workbook_survey import Survey, address
from skynet_pipeline.wording import counted, listed, quoted, shortened

_TRIAL = """import sys, fastexcel
book = fastexcel.read_excel(sys.stdin.buffer.read())
book.load_sheet(bytes.fromhex(sys.argv[1]).decode(), header_row=None, n_rows=0, dtypes="string")
"""


class Sheet(NamedTuple):
    name: str
    grid: pl.DataFrame
    survey: Survey

    @property
    def is_empty(self) -> bool:
        return not self.survey.errors and not any(e.str.contains(r"\S").any() for e in self.grid)

    def as_shown(self, notes_hidden: bool = True) -> tuple[pl.DataFrame, list[Note]]:
        """The grid with its error cells and merged ranges filled in."""
        grid, survey, notes = self.grid, self.survey, []
        if survey.errors:
            grid = _with_cells(grid, survey.errors)
            notes.append(Note(text=f"error cells, read as Excel shows them: {_errors(survey)}"))
        if survey.uncalculated:
            cells = listed(map(address, survey.uncalculated), 10)
            text = f"formulas with no saved result, read as empty: {cells}"
            notes.append(Note(text=f"{text} (save the file in Excel)"))
        if survey.placeholders:
            cells = listed(map(address, survey.placeholders), 10)
            text = f"formulas that a program saved as 0 for Excel to work out, read as 0: {cells}"
            notes.append(Note(text=f"{text} (save the file in Excel to have them calculated)"))
        notes += _notes_on_hidden(grid, survey) if notes_hidden else []
        notes += _notes_on_formats(grid, survey)
        if survey.merged:
            grid = _with_merged_rows_filled(grid, survey)
            ranges = listed(f"{address(first)}:{address(last)}" for first, last in survey.merged)
            text = f"{counted(len(survey.merged), 'merged range')} ({ranges})"
            notes.append(Note(text=f"{text}: each value goes to its first column, in every row"))
        return grid, notes


class Book:
    def __init__(self, data: bytes) -> None:
        self._data, is_xlsx = data, data.startswith(b"PK")
        self._survey = workbook_survey.survey_xlsx if is_xlsx else workbook_survey.survey_xls
        list_sheets = workbook_survey.sheets_xlsx if is_xlsx else workbook_survey.sheets_xls
        with _refusing_damage():
            #: Each sheet's name, and whether it is visible.
            self.sheets = list_sheets(data)

    def named(self, wanted: str) -> str:
        """By name, else by position from 1."""
        names = list(self.sheets)
        by_key = {str(at): name for at, name in enumerate(names, 1)} | {fold(n): n for n in names}
        if fold(wanted) not in by_key:
            raise DataError(f"it has no sheet {wanted!r}. Set `sheet` to one of {quoted(names)}.")
        return by_key[fold(wanted)]

    def sheet(self, name: str) -> Sheet:
        with _refusing_damage():
            survey = self._survey(self._data, name)
            _try_in_child(self._data, name, survey)
            return Sheet(name, read_cells(fastexcel.read_excel(self._data), name, survey), survey)


def _try_in_child(data: bytes, sheet: str, survey: Survey) -> None:
    """A damaged workbook can make fastexcel abort its process, so a child goes first."""
    command = [sys.executable, "-P", "-c", _TRIAL, sheet.encode().hex()]
    trial = subprocess.run(command, input=data, capture_output=True, check=False)
    if b"Unsupported cell error" in trial.stderr:
        raise DataError(f"sheet {sheet!r} has error cells: {_errors(survey)}. Correct them.")
    if trial.returncode:
        raise ValueError(f"sheet {sheet!r} does not load")


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except PipelineError:
        raise
    # zipfile, the XML parser and xlrd meet a damaged file with errors of almost any type.
    except Exception as error:
        raise DataError(
            f"the workbook is damaged or has a password ({shortened(str(error), 100)}). "
            "Open it in Excel and save it again, without a password."
        ) from error


def _errors(survey: Survey) -> str:
    return listed((f"{address(cell)} {value}" for cell, value in survey.errors.items()), 10)


def _notes_on_hidden(grid: pl.DataFrame, survey: Survey) -> list[Note]:
    if not survey.hidden_rows and not survey.hidden_columns:
        return []
    filled = grid.select(pl.all().str.contains(r"\S"))
    has_data = filled.select(pl.any_horizontal(pl.all())).to_series().to_list()
    rows = [row + 1 for row in survey.hidden_rows if 0 <= row < grid.height and has_data[row]]
    columns = [
        address((0, int(column.name))).removesuffix("1")
        for column in filled
        if int(column.name) in survey.hidden_columns and column.any()
    ]
    return [
        Note(
            text=f"{counted(len(found), noun)} read like the others: {listed(found, 10)} "
            "(in Excel, delete what is not wanted and show the rest)"
        )
        for noun, found in (("hidden or filtered row", rows), ("hidden column", columns))
        if found
    ]


def _notes_on_formats(grid: pl.DataFrame, survey: Survey) -> list[Note]:
    if not survey.shown:
        return []
    (row, column), shown = next(iter(survey.shown.items()))
    cells = listed(map(address, survey.shown), 10)
    example = f"{address((row, column))} is {shown} in Excel and {grid.item(row, str(column))} here"
    text = f"numbers read without their format: {cells} ({example}; store them as text to keep it)"
    return [Note(text=text)]


def _with_merged_rows_filled(grid: pl.DataFrame, survey: Survey) -> pl.DataFrame:
    """A label merged down three cases belongs to all three. A row with nothing else stays blank."""
    has_data = grid.select(pl.any_horizontal(pl.all() != "")).to_series().to_list()
    cells = {
        (row, left): grid.item(top, str(left))
        for (top, left), (bottom, _) in survey.merged
        if str(left) in grid.columns
        for row in range(top + 1, min(bottom + 1, grid.height))
        if has_data[row]
    }
    return _with_cells(grid, cells)


def _with_cells(grid: pl.DataFrame, cells: dict[workbook_survey.Cell, str]) -> pl.DataFrame:
    by_column: dict[str, dict[int, str]] = {}
    for (row, column), value in sorted(cells.items()):
        by_column.setdefault(str(column), {})[row] = value
    return grid.with_columns(
        grid[column].clone().scatter(list(values), list(values.values()))
        for column, values in by_column.items()
    )
