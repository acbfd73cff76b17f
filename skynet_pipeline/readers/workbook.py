"""Excel workbooks, .xlsx and .xls: which of their sheets are read."""

from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.readers import review, workbook_guides
from skynet_pipeline.readers.appending import append
from skynet_pipeline.readers.column import Column
from skynet_pipeline.readers.grid import table_of_grid
from skynet_pipeline.readers.review_record import FINDINGS_SHEET, RECORD_SHEET
from skynet_pipeline.readers.table import Note, Source, Table
from skynet_pipeline.readers.workbook_sheet import Book, Sheet
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.wording import quoted

#: The column that holds each row's sheet, where `sheet` is a list.
_ORIGIN = "sheet"


def read(data: bytes, source: Source, spec: DatasetSpec) -> Table:
    book = Book(data)
    if RECORD_SHEET in book.sheets:
        return review.read(book, source, spec)
    if isinstance(spec.sheet, tuple):
        return _listed_sheets(book, source, spec)
    sheet, guides, others = _choose_sheet(book, spec.sheet, set(map(fold, spec.columns)))
    is_review = _is_review_without_record(book, sheet)
    if is_review and spec.sheet is None:
        raise DataError(
            "it is a review workbook without the hidden sheet by which one is read back, as an "
            "earlier release wrote them. Export it again, and paste the corrected rows into that "
            "one. Or read its cells as text, with `sheet: [train, val, test]`, `split_column: "
            f"{_ORIGIN}` and roles under `columns` that leave out `case` and `id`."
        )
    unread = [f"{quoted(guides)} passed over as instructions"] if guides else []
    unread += [f"not read: {quoted(others)}"] if others else []
    hint = f" ({'; '.join(unread)}; set `sheet` to choose)" if unread else ""
    warns = is_review or (bool(unread) and spec.sheet is None)
    return _table_of(sheet, source, spec, Note(text=f"sheet {sheet.name!r}{hint}", warns=warns))


def _table_of(sheet: Sheet, source: Source, spec: DatasetSpec, *first_notes: Note) -> Table:
    grid, notes = sheet.as_shown()
    source = source.model_copy(update={"sheet": sheet.name})
    return table_of_grid(grid, source, spec, [*first_notes, *notes])


def _listed_sheets(book: Book, source: Source, spec: DatasetSpec) -> Table:
    """Each sheet counts as a source, so that a place names its sheet."""
    names, tables = list(dict.fromkeys(map(book.named, spec.sheets))), []
    # The header is found by the columns that the spec names, and no header has ours.
    in_header = spec.model_copy(
        update={key: None for key, name in spec.controls.items() if fold(name) == _ORIGIN}
        | {
            key: {name: each for name, each in getattr(spec, key).items() if fold(name) != _ORIGIN}
            for key in ("columns", "where")
        }
    )
    for name in names:
        sheet, _, _ = _choose_sheet(book, name, set())
        own = source.model_copy(update={"name": f"{source.name} ({name})"})
        table = _table_of(sheet, own, in_header)
        origin = Column.of(_ORIGIN, [name] * table.height)
        tables.append(table.with_columns([origin]).with_incidental([_ORIGIN]))
    text = f"sheets {quoted(names)}"
    is_mixed = len(names) > 1 and not spec.split_column and "test" in map(fold, names)
    text += f" are split anew (`split_column: {_ORIGIN}` keeps them apart)" * is_mixed
    return append(tables).with_notes(Note(text=text, warns=is_mixed))


def _is_review_without_record(book: Book, sheet: Sheet) -> bool:
    header = [cell.partition("_")[0] for cell in sheet.grid.row(0)[:2]]
    return book.sheets.keys() >= {"train", "val", "test", FINDINGS_SHEET} and header == [
        "case",
        "id",
    ]


def _choose_sheet(
    book: Book, wanted: str | None, columns: set[str]
) -> tuple[Sheet, list[str], list[str]]:
    """The wanted sheet, else the first visible one with data.

    With it come the names of the instructions that were passed over, and of the other sheets.
    """
    sheets = book.sheets
    visible = [name for name, is_visible in sheets.items() if is_visible]
    guides: list[Sheet] = []
    for name in visible if wanted is None else [book.named(wanted)]:
        if (sheet := book.sheet(name)).is_empty:
            continue
        if workbook_guides.is_guide(name, sheet.grid, columns):
            guides.append(sheet)
        elif all(workbook_guides.wins_over(guide.name, sheet.grid) for guide in guides):
            passed = [guide.name for guide in guides]
            others = [other for other in sheets if other not in (name, *passed)]
            return sheet, passed, others
    if guides:
        # With nothing but sheets that look like instructions, a table among them is the data.
        chosen = next((guide for guide in guides if guide.grid.width > 1), guides[0])
        return chosen, [], [other for other in sheets if other != chosen.name]
    empty = f"sheet {wanted!r} is empty" if wanted else "no visible sheet has data"
    raise DataError(f"{empty}. Its sheets are {quoted(sheets)}; set `sheet` (--sheet).")
