"""One sheet as a table, with the doubts about what it hides or shows as something else."""

from collections.abc import Iterable, Mapping
from itertools import zip_longest

import polars as pl

from skynet_pipeline.doubts import Doubt, DoubtError, asking, doubt, option
from skynet_pipeline.names import fold
from skynet_pipeline.readers.grid.table import table_of_grid
from skynet_pipeline.readers.workbook.formats import is_same_number
from skynet_pipeline.readers.workbook.sheet import Sheet
from skynet_pipeline.readers.workbook.survey import Cell, Survey, address
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.table.model import ODDITY, Source, Table
from skynet_pipeline.wording import counted, listed, quoted

_EXAMPLES = 5


def table_of_sheet(
    sheet: Sheet, source: Source, settings: ReadSettings, has_header: bool = True, added: str = ""
) -> Table:
    survey = sheet.survey
    if survey.uncalculated and not sheet.has_text:
        raise DoubtError(*uncalculated_formulas(survey.uncalculated, {}))
    source = source.model_copy(update={"sheet": sheet.name})

    def showing(numbers: Mapping[Cell, str]) -> tuple[Table, dict[int, str]]:
        grid = sheet.filled(numbers)
        table, names = table_of_grid(grid, source, settings, has_header=has_header, added=added)
        return _with_layout_judged(table, survey, settings), names if table.height else {}

    table, names = showing(survey.shown if settings.numbers == "shown" else {})
    rows = _rows_of_cases(table, settings)
    formatted = [cell for cell in survey.shown if cell[0] in rows and cell[1] in names]
    if formatted and settings.numbers:
        table = table.with_notes(f"numbers as {settings.numbers}")
    elif doubts := number_formats(formatted, sheet, names):
        in_doubt = {at for at, name in names.items() if name in doubts[0].columns}
        shown = {cell: text for cell, text in survey.shown.items() if cell[1] in in_doubt}
        table = showing(shown)[0].with_doubts(*doubts)
    if survey.uncalculated:
        # A row of nothing but such formulas looks blank, and may be a case all the same.
        rows |= {row for row, _ in survey.uncalculated} - sheet.filled_rows - {*survey.hidden_rows}
        cells = [cell for cell in survey.uncalculated if cell[0] in rows and cell[1] in names]
        table = table.with_doubts(*uncalculated_formulas(cells, names))
    if hidden := [name for at, name in names.items() if at in survey.hidden_columns]:
        note = f"no role is guessed for the hidden {quoted(hidden)}"
        table = table.with_incidental(hidden).with_notes(note)
        table = table.with_doubts(*hidden_columns(table, hidden, settings))
    return table


def _rows_of_cases(table: Table, settings: ReadSettings) -> set[int]:
    """A total or a note is no case, unless `keep` may make it one."""
    places = table.places
    if ODDITY in places.columns and not settings.keep:
        places = places.filter(pl.col(ODDITY).is_null())
    return set(places["line"] - 1)


def _with_layout_judged(table: Table, survey: Survey, settings: ReadSettings) -> Table:
    """Notes the merged cells, and keeps or leaves out the hidden rows."""
    rows = set(table.places["line"] - 1)
    if merged := [f"{address(a)}:{address(b)}" for a, b in survey.merged if a[0] in rows]:
        table = table.with_notes(f"merged cells fill each of their rows ({listed(merged, 3)})")
    is_hidden = (table.places["line"] - 1).is_in(survey.hidden_rows)
    if not is_hidden.any():
        return table
    if settings.hidden_rows is None:
        table = table.with_doubts(*hidden_rows(table.where(is_hidden), survey.is_filtered))
    is_kept = settings.hidden_rows == "keep" or (
        settings.hidden_rows is None and survey.is_filtered
    )
    text = f"{counted(int(is_hidden.sum()), 'hidden row')} {'read' if is_kept else 'left out'}"
    table = table if is_kept else table.where(~is_hidden)
    return table.with_notes(text)


@doubt("A sheet has cases in rows that are hidden, or that a filter leaves out.")
def hidden_rows(hidden: Table, is_filtered: bool) -> Doubt:
    options = [
        option("leave hidden rows out", hidden_rows="skip"),
        option("read hidden rows like the others", hidden_rows="keep"),
    ]
    lines = hidden.places["line"]
    columns = [column for column in hidden.columns if column.name != "place"][:4]
    return asking(
        f"The sheet {'filters out' if is_filtered else 'hides'} {counted(len(lines), 'row')} "
        f"({listed(lines, 10)}), which may or may not be meant as cases.",
        reversed(options) if is_filtered else options,
        (
            {"place": f"row {line}"} | {e.name: e.text[at] for e in columns}
            for at, line in enumerate(lines)
        ),
    )


@doubt("A sheet shows one column, and a hidden one may hold its answers.")
def hidden_columns(table: Table, hidden: list[str], settings: ReadSettings) -> Doubt | None:
    visible = [name for name in table.names if name not in table.info.incidental]
    named = {fold(name): column.role for name, column in settings.columns.items()}
    undecided = [e for e in table.columns if e.name in hidden and fold(e.name) not in named]
    names = [column.name for column in undecided if not column.blank.all()]
    if len(visible) != 1 or not names or settings.unlabelled or "output" in named.values():
        return None
    return asking(
        f"The sheet shows only {visible[0]!r}, and hides {quoted(names)}.",
        [
            option("leave what is hidden out", columns=dict.fromkeys(names, "skip")),
            *(
                option(
                    f"take {name!r} as the output", columns={visible[0]: "input", name: "output"}
                )
                for name in names[:3]
            ),
        ],
    )


@doubt("A sheet shows numbers padded, rounded, scaled or with a unit, and stores them without.")
def number_formats(cells: list[Cell], sheet: Sheet, names: Mapping[int, str]) -> Doubt | None:
    """Thousands separators and zeros after the last decimal leave the same number, and no doubt."""
    stored = {at: sheet.grid[str(at)].to_list() for at in {column for _, column in cells}}
    changed: dict[int, list[dict[str, str]]] = {}
    for row, column in cells:
        examples, shown = changed.get(column, []), sheet.survey.shown[row, column]
        if len(examples) < _EXAMPLES and not _reads_alike(shown, stored[column][row]):
            example = {"place": f"cell {address((row, column))}", "shown": f"shown as {shown}"}
            changed[column] = [*examples, example | {"stored": f"stored as {stored[column][row]}"}]
    if not changed:
        return None
    columns = [names[at] for at in changed]
    return asking(
        f"A format makes the sheet show the numbers in {quoted(columns)} as something else than "
        "it stores.",
        [
            option("read numbers as the sheet shows them", numbers="shown"),
            option("read the numbers that are stored", numbers="stored"),
        ],
        (each for examples in zip_longest(*changed.values()) for each in examples if each),
        columns,
    )


def _reads_alike(shown: str, stored: str) -> bool:
    try:
        return is_same_number(shown, float(stored))
    except ValueError:
        return shown == stored


@doubt("A workbook has formulas whose results were never calculated.")
def uncalculated_formulas(cells: Iterable[Cell], names: Mapping[int, str]) -> Doubt | None:
    """`names` are those of the columns, by their position in the sheet."""
    if not (cells := list(cells)):
        return None
    return asking(
        f"The file holds no result for {counted(len(cells), 'formula')} "
        f"({listed(map(address, cells), 10)}). They were never calculated, and read as 0 or blank.",
        [option("open the file in a spreadsheet program, recalculate it and save it")],
        columns=dict.fromkeys(names[column] for _, column in cells if column in names),
    )
