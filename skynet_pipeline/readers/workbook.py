"""Excel workbooks, .xlsx and .xls."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import fastexcel
import polars as pl

from skynet_pipeline.errors import DataError, PipelineError
from skynet_pipeline.names import fold
from skynet_pipeline.readers import workbook_guides, workbook_survey
from skynet_pipeline.readers.grid import table_of_grid
from skynet_pipeline.readers.table import Note, Source, Table
from skynet_pipeline.readers.workbook_cells import read_cells
from skynet_pipeline.readers.workbook_survey import Survey, address
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.wording import counted, listed, quoted, shortened

_TRIAL = """import sys, fastexcel
book = fastexcel.read_excel(sys.stdin.buffer.read())
book.load_sheet(bytes.fromhex(sys.argv[1]).decode(), header_row=None, n_rows=0, dtypes="string")
"""


class _Sheet(NamedTuple):
    name: str
    grid: pl.DataFrame
    survey: Survey


def read(data: bytes, source: Source, spec: DatasetSpec) -> Table:
    with _refusing_damage():
        (sheet, grid, survey), guides, others = _choose_sheet(data, spec)
    unread = [f"{quoted(guides)} passed over as instructions"] if guides else []
    unread += [f"not read: {quoted(others)}"] if others else []
    hint = f" ({'; '.join(unread)}; set `sheet` to choose)" if unread else ""
    notes = [Note(text=f"sheet {sheet!r}{hint}", warns=bool(unread) and spec.sheet is None)]
    if survey.errors:
        grid = _with_cells(grid, survey.errors)
        notes.append(Note(text=f"error cells, read as Excel shows them: {_errors(survey)}"))
    if survey.uncalculated:
        cells = listed(map(address, survey.uncalculated), 10)
        text = f"formulas with no saved result, read as empty: {cells} (save the file in Excel)"
        notes.append(Note(text=text))
    if survey.placeholders:
        cells = listed(map(address, survey.placeholders), 10)
        text = f"formulas that a program saved as 0 for Excel to work out, read as 0: {cells}"
        notes.append(Note(text=f"{text} (save the file in Excel to have them calculated)"))
    notes += _notes_on_hidden(grid, survey) + _notes_on_formats(grid, survey)
    if survey.merged:
        grid = _with_merged_rows_filled(grid, survey)
        ranges = listed(f"{address(first)}:{address(last)}" for first, last in survey.merged)
        text = f"{counted(len(survey.merged), 'merged range')} ({ranges})"
        notes.append(Note(text=f"{text}: each value goes to its first column, in every row"))
    return table_of_grid(grid, source.model_copy(update={"sheet": sheet}), spec, notes)


def _choose_sheet(data: bytes, spec: DatasetSpec) -> tuple[_Sheet, list[str], list[str]]:
    """The wanted sheet, else the first visible one with data.

    With it come the names of the instructions that were passed over, and of the other sheets.
    """
    wanted, columns = spec.sheet, set(map(fold, spec.columns))
    if data.startswith(b"PK"):
        sheets, survey_sheet = workbook_survey.sheets_xlsx(data), workbook_survey.survey_xlsx
    else:
        sheets, survey_sheet = workbook_survey.sheets_xls(data), workbook_survey.survey_xls
    visible = [name for name, is_visible in sheets.items() if is_visible]
    guides: list[_Sheet] = []
    for name in visible if wanted is None else [_named_sheet(list(sheets), wanted)]:
        survey = survey_sheet(data, name)
        _try_in_child(data, name, survey)
        grid = read_cells(fastexcel.read_excel(data), name, survey)
        if not survey.errors and not any(column.str.contains(r"\S").any() for column in grid):
            continue
        if workbook_guides.is_guide(name, grid, columns):
            guides.append(_Sheet(name, grid, survey))
        elif all(workbook_guides.wins_over(guide.name, grid) for guide in guides):
            passed = [guide.name for guide in guides]
            others = [other for other in sheets if other not in (name, *passed)]
            return _Sheet(name, grid, survey), passed, others
    if guides:
        # With nothing but sheets that look like instructions, a table among them is the data.
        chosen = next((guide for guide in guides if guide.grid.width > 1), guides[0])
        return chosen, [], [other for other in sheets if other != chosen.name]
    empty = f"sheet {wanted!r} is empty" if wanted else "no visible sheet has data"
    raise DataError(f"{empty}. Its sheets are {quoted(sheets)}; set `sheet` (--sheet).")


def _named_sheet(names: list[str], wanted: str) -> str:
    """By name, else by position from 1."""
    by_key = {str(at): name for at, name in enumerate(names, 1)} | {fold(n): n for n in names}
    if fold(wanted) not in by_key:
        raise DataError(f"it has no sheet {wanted!r}. Set `sheet` to one of {quoted(names)}.")
    return by_key[fold(wanted)]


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
