"""One sheet of a workbook as a grid of text."""

import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import fastexcel
import polars as pl

from skynet_pipeline.errors import DataError, PipelineError
from skynet_pipeline.names import fold
from skynet_pipeline.readers.workbook import survey as workbook_survey
from skynet_pipeline.readers.workbook.cells import read_cells
from skynet_pipeline.readers.workbook.ods import OdsBook, is_ods
from skynet_pipeline.readers.workbook.survey import Cell, Survey, address
from skynet_pipeline.wording import listed, quoted, shortened

_HAS_TEXT = pl.any_horizontal(pl.all().str.contains(r"\S"))
_TRIAL = """import sys, fastexcel
book = fastexcel.read_excel(sys.stdin.buffer.read())
book.load_sheet(bytes.fromhex(sys.argv[1]).decode(), header_row=None, n_rows=0, dtypes="string")
"""


class Sheet(NamedTuple):
    name: str
    grid: pl.DataFrame
    survey: Survey

    @property
    def has_text(self) -> bool:
        return bool(self.survey.errors) or any(e.str.contains(r"\S").any() for e in self.grid)

    @property
    def filled_rows(self) -> set[int]:
        return set(self.grid.select(_HAS_TEXT).to_series().arg_true())

    @property
    def without_blank_rows(self) -> pl.DataFrame:
        return self.grid.filter(_HAS_TEXT) if self.grid.width else self.grid

    def filled(self, numbers: Mapping[Cell, str]) -> pl.DataFrame:
        """The grid with these texts for its numbers, and its errors and merged ranges filled in."""
        grid = _with_cells(self.grid, {**numbers, **self.survey.errors})
        return _with_merged_rows_filled(grid, self.survey) if self.survey.merged else grid


class _ExcelBook:
    def __init__(self, data: bytes) -> None:
        self._data, is_xlsx = data, data.startswith(b"PK")
        self._survey = workbook_survey.survey_xlsx if is_xlsx else workbook_survey.survey_xls
        list_sheets = workbook_survey.sheets_xlsx if is_xlsx else workbook_survey.sheets_xls
        self.sheets = list_sheets(data)

    def load(self, name: str) -> tuple[pl.DataFrame, Survey]:
        survey = self._survey(self._data, name)
        _try_in_child(self._data, name, survey)
        return read_cells(fastexcel.read_excel(self._data), name, survey), survey


class Book:
    def __init__(self, data: bytes) -> None:
        with _refusing_damage():
            is_open_document = data.startswith(b"PK") and is_ods(data)
            self._file = OdsBook(data) if is_open_document else _ExcelBook(data)
        self._loaded: dict[str, Sheet] = {}
        #: Each sheet's name, and whether it is visible.
        self.sheets = self._file.sheets

    @property
    def visible(self) -> list[str]:
        return [name for name, is_visible in self.sheets.items() if is_visible]

    def named(self, wanted: str) -> str:
        """By name, else by position from 1."""
        names = list(self.sheets)
        by_key = {str(at): name for at, name in enumerate(names, 1)} | {fold(n): n for n in names}
        if fold(wanted) not in by_key:
            raise DataError(f"it has no sheet {wanted!r}. Set `sheet` to one of {quoted(names)}.")
        return by_key[fold(wanted)]

    def sheet(self, name: str) -> Sheet:
        if name not in self._loaded:
            with _refusing_damage():
                self._loaded[name] = Sheet(name, *self._file.load(name))
        return self._loaded[name]


def _try_in_child(data: bytes, sheet: str, survey: Survey) -> None:
    """A damaged workbook can make fastexcel abort its process, so a child goes first."""
    command = [sys.executable, "-P", "-c", _TRIAL, sheet.encode().hex()]
    trial = subprocess.run(command, input=data, capture_output=True, check=False)
    if b"Unsupported cell error" in trial.stderr:
        errors = listed((f"{address(cell)} {value}" for cell, value in survey.errors.items()), 10)
        raise DataError(f"sheet {sheet!r} has error cells: {errors}. Correct them.")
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
            "Open it in a spreadsheet program and save it again, without a password."
        ) from error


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


def _with_cells(grid: pl.DataFrame, cells: Mapping[Cell, str]) -> pl.DataFrame:
    by_column: dict[str, dict[int, str]] = {}
    for (row, column), value in sorted(cells.items()):
        by_column.setdefault(str(column), {})[row] = value
    return grid.with_columns(
        grid[column].clone().scatter(list(values), list(values.values()))
        for column, values in by_column.items()
    )
