"""A review workbook that has come back: the cases that were exported, with the corrections."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from skynet_pipeline.doubts import Doubt, DoubtError, asking, doubt, option
from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold, slug
from skynet_pipeline.readers.review import cells as review_cells
from skynet_pipeline.readers.review.record import (
    OTHER_SHEETS,
    RECORD_SHEET,
    SPLITS,
    ReviewColumn,
    ReviewRecord,
    ReviewSheet,
)
from skynet_pipeline.readers.review.rows import Row, has_cases, match_rows, rows_of
from skynet_pipeline.readers.workbook.sheet import Book
from skynet_pipeline.spec import ColumnSpec, ReadSettings
from skynet_pipeline.table.column import Column, as_text
from skynet_pipeline.table.model import PLACES, REVIEWED, Source, Table, TableInfo, name_columns
from skynet_pipeline.wording import counted, listed, quoted


def read(book: Book, source: Source, settings: ReadSettings) -> Table:
    """Each sheet counts as a source, so that a place names its sheet."""
    grid = book.sheet(RECORD_SHEET).grid
    record = ReviewRecord.of_cells(grid.to_series() if grid.width else ())
    sheets = _sheets_to_read(book, record, settings)
    ours = {*OTHER_SHEETS, *(each.name for each in record.sheets)}
    added = [name for name in book.sheets if fold(name) not in ours]
    notes = list(_notes_on_sheets(record, sheets, added))
    doubts = [*added_sheet(book, added, record, settings), *unlabelled_review(record, settings)]
    rows, sources = list[Row](), list[Source]()
    for at, sheet in enumerate(sheets):
        found, sheet_doubts = rows_of(book.sheet(book.named(sheet.name)), at, sheet.split, record)
        rows += found
        doubts += sheet_doubts
        is_test = source.is_test or (record.holds_test_source and sheet.split == "test")
        known = {"name": f"{source.name} ({sheet.name})", "records": len(found), "is_test": is_test}
        sources.append(source.model_copy(update=known))
    match_rows(rows, record)
    rows.sort(key=lambda row: row.case.row if row.case else float("inf"))

    columns = [
        Column.of(each.name, [_value(row, at, each, settings.trim) for row in rows])
        for at, each in enumerate(record.columns)
    ]
    remarks = _remarks(rows, record)
    notes += _notes_on_edits(rows, remarks)
    notes += _notes_on_spec(record, settings)
    roles = {each.name: each.spec for each in record.columns}
    info = TableInfo(
        sources=tuple(sources),
        doubts=tuple(doubts),
        incidental=tuple(each.name for each in remarks),
        roles=roles | {each.name: ColumnSpec(role="skip") for each in remarks},
        suggested_types={name: each.type for name, each in roles.items()},
        ap=record.ap,
        chat=record.chat,
        is_review=True,
    )
    return Table((*columns, *remarks), _places(rows), info).with_notes(*notes)


def _value(row: Row, at: int, column: ReviewColumn, trims: bool) -> Any:
    """The row's value in the column, which is at that position in the record."""
    exact = row.case.exact if row.case else {}
    if column.header is None:
        return exact.get(at)
    cell, kind, before = row.cells[column.header], column.kind, ""
    if at in exact:
        if review_cells.is_unedited(cell, value := exact[at]):
            return value
        if review_cells.is_edit_of_cut_text(cell, value):
            raise DataError(
                f"{row.place}: {column.header!r} was too long for a cell and was cut, so this "
                "edit would lose its end. Undo the edit, or replace the whole cell."
            )
        before = as_text(value)
        kind = "text" if isinstance(value, str) and value else kind
    cell = cell if "\r" in before else cell.replace("\r\n", "\n")
    cell = cell.strip() if trims and before == before.strip() else cell
    try:
        return review_cells.value_of(cell, kind, column.blank)
    except ValueError as error:
        if column.spec.type == "list" and not cell.lstrip().startswith(("[", "{")):
            return cell
        raise DataError(f"{row.place}: {column.header!r} {error}. Correct it.") from None


def _sheets_to_read(book: Book, record: ReviewRecord, settings: ReadSettings) -> list[ReviewSheet]:
    """`sheet` counts only where it names splits. Otherwise it describes the earlier source."""
    present = set(map(fold, book.sheets))
    sheets = [each for each in record.sheets if each.name in present]
    lacking = [each.name for each in record.sheets if each.name not in present and each.cases]
    chosen = [each for each in sheets if each.split in map(fold, settings.sheets)]
    is_stale = settings.sheets == record.source_sheets and not (record.is_partial or lacking)
    if chosen and _names_splits(settings) and not is_stale:
        return chosen
    if lacking or record.is_partial:
        raise DoubtError(*partial_review(record, sheets, lacking))
    return sheets


def _names_splits(settings: ReadSettings) -> bool:
    return bool(settings.sheets) and set(map(fold, settings.sheets)) <= set(SPLITS)


def _splits_of(sheets: list[ReviewSheet]) -> list[str]:
    return list(dict.fromkeys(each.split for each in sheets))


@doubt("A review workbook holds only some of its dataset's cases.")
def partial_review(record: ReviewRecord, sheets: list[ReviewSheet], lacking: list[str]) -> Doubt:
    if lacking:
        fault = f"lacks the sheet {quoted(lacking)}, whose cases would be lost"
        mend = "put the sheet back under that name"
    else:
        fault = "was exported with only some of the cases, and the others would be lost"
        mend = "export the whole workbook, and make the corrections there"
    use = option("use only the cases that it has", sheet=_splits_of(sheets))
    return asking(
        f"It is the review workbook of {record.dataset!r}, but {fault}.",
        [option(mend), use] if sheets else [option(mend)],
    )


@doubt("A reviewer has added a sheet of cases, which is none of the splits.")
def added_sheet(
    book: Book, added: list[str], record: ReviewRecord, settings: ReadSettings
) -> Doubt | None:
    visible = [] if _names_splits(settings) else [name for name in added if book.sheets[name]]
    if not (names := [name for name in visible if has_cases(book.sheet(name), record)]):
        return None
    return asking(
        f"The added sheet {quoted(names)} has the columns of the cases, but is no split.",
        [
            option("leave added sheets out", sheet=_splits_of(record.sheets)),
            option("move its rows to the sheet of a split"),
        ],
    )


@doubt("A review workbook of unlabelled cases is read with no output, and not as unlabelled.")
def unlabelled_review(record: ReviewRecord, settings: ReadSettings) -> Doubt | None:
    has_output = any(column.role == "output" for column in settings.columns.values())
    if not record.is_unlabelled or settings.unlabelled or has_output:
        return None
    return asking(
        f"The cases of {record.dataset!r} were unlabelled, and still have no output.",
        [
            option("make a case of each row, as before", unlabelled=True),
            option("add a column of answers, and make it the output"),
        ],
    )


def _notes_on_sheets(
    record: ReviewRecord, sheets: list[ReviewSheet], added: list[str]
) -> Iterator[str]:
    is_partial = record.is_partial or any(e.cases and e not in sheets for e in record.sheets)
    some = ", with only some of its cases" * is_partial
    yield f"the review workbook of {record.dataset!r}{some}"
    if added:
        yield f"not read: the added sheet {quoted(added)}"


def _remarks(rows: list[Row], record: ReviewRecord) -> list[Column]:
    """The column for notes, and then those that the reviewer has added."""
    ours = {record.case_header, record.id_header, *(each.header for each in record.columns)}
    added = (name for row in rows for name, cell in row.cells.items() if cell and name not in ours)
    headers = list(dict.fromkeys([record.notes_header, *added]))
    names, _ = name_columns(enumerate([*(each.name for each in record.columns), *headers]))
    return [
        Column.of(name, [row.cells.get(header, "") for row in rows])
        for name, header in zip(names[len(record.columns) :], headers, strict=True)
    ]


def _notes_on_edits(rows: list[Row], remarks: list[Column]) -> Iterator[str]:
    noted = [row.place for row, blank in zip(rows, remarks[0].blank, strict=True) if not blank]
    if noted:
        yield f"notes in {counted(len(noted), 'row')} ({listed(noted, 3)})"
    if added := [each.name for each in remarks[1:]]:
        yield f"the added column {quoted(added)} has no role of its own"
    if moved := [row.place for row in rows if row.case and row.written_in != row.split]:
        yield f"{counted(len(moved), 'row')} moved to another split ({listed(moved, 3)})"


def _notes_on_spec(record: ReviewRecord, settings: ReadSettings) -> Iterator[str]:
    if settings.key.lower() != slug(record.dataset) and fold(settings.name) != fold(record.dataset):
        yield f"read as {settings.name!r}, not as a version of {record.dataset!r}"
    if settings.split_column:
        yield f"each row's sheet gives its split, whatever {settings.split_column!r} says"


def _places(rows: list[Row]) -> pl.DataFrame:
    places = [
        (at, row.source, row.number, row.line, row.case and row.case.id, row.split, row.position)
        for at, row in enumerate(rows, 1)
    ]
    return pl.DataFrame(places, pl.Schema({**PLACES, **REVIEWED}), orient="row")
