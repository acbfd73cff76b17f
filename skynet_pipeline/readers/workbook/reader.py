"""Workbooks, .xlsx, .xls and .ods: which of their sheets are read."""

import re
from collections.abc import Callable, Sequence

from skynet_pipeline.doubts import Doubt, DoubtError, asking, doubt, option
from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.readers.review import reader as review
from skynet_pipeline.readers.review.record import FINDINGS_SHEET, RECORD_SHEET, SPLITS
from skynet_pipeline.readers.workbook import purposes
from skynet_pipeline.readers.workbook.sheet import Book, Sheet
from skynet_pipeline.readers.workbook.table import table_of_sheet
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.table.appending import append
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.model import Note, Source, Table
from skynet_pipeline.wording import counted, quoted, setting

#: As `sheet`, every visible sheet that has the columns of the first. No sheet can have this name.
EVERY_SHEET = "*"
#: The column that holds each row's sheet, where several may be read.
_ORIGIN = "sheet"
#: The names of a sheet that pin its rows to test, and other names for such a sheet.
_TEST_NAMES = {"test", "testing"}
_OTHER_TEST_NAME = re.compile(
    r"test(ing)?[ _-]?(set|data|split)|hold[ _-]?out|тест(овая|ова)?|测试集?"
)


def read(data: bytes, source: Source, settings: ReadSettings) -> Table:
    book = Book(data)
    if RECORD_SHEET in book.sheets:
        return review.read(book, source, settings)

    def one_of_several(name: str, has_header: bool = True) -> Table:
        """Each sheet counts as a source, so that a place names its sheet."""
        own = source.model_copy(update={"name": f"{source.name} ({name})"})
        return table_of_sheet(_choose_sheet(book, name, set()), own, settings, has_header, _ORIGIN)

    if isinstance(settings.sheet, tuple) and settings.sheets != (EVERY_SHEET,):
        names = dict.fromkeys(map(book.named, settings.sheets))
        return _joined({name: one_of_several(name) for name in names}, book, settings)
    wanted = None if settings.sheets == (EVERY_SHEET,) else next(iter(settings.sheets), None)
    sheet = _choose_sheet(book, wanted, set(map(fold, settings.columns)))
    if wanted is None and _is_review_without_record(book, sheet):
        raise DoubtError(*review_without_record(sheet))
    if settings.sheets == (EVERY_SHEET,):
        return _joined(_with_sequels(sheet.name, book, settings, one_of_several), book, settings)
    table = table_of_sheet(sheet, source, settings)
    note = Note(text=_note_on_sheets([sheet.name], book))
    table = table.with_info(notes=(note, *table.info.notes))
    if wanted is not None or len(book.visible) == 1:
        return table
    try:
        tables = _with_sequels(sheet.name, book, settings, one_of_several)
    except DataError as error:
        return table.with_doubts(*unreadable_sheet(sheet.name, error))
    if len(tables) == 1:
        return table
    table = _joined(tables, book, settings)
    return table.with_info(doubts=(*more_sheets(tables, sheet.name), *table.info.doubts))


@doubt("The cases seem to go on in another sheet.")
def more_sheets(tables: dict[str, Table], first: str) -> Doubt:
    others = [name for name in tables if name != first]
    return asking(
        f"The cases of sheet {first!r} seem to go on in {quoted(others)}.",
        [
            option("read every sheet with these columns, later ones too", sheet=EVERY_SHEET),
            *(option(f"read only {name!r}", sheet=name) for name in [first, *others[:3]]),
        ],
        ({"place": f"sheet {n!r}", "rows": counted(t.height, "row")} for n, t in tables.items()),
    )


@doubt("Another sheet cannot be read, so it is not known whether the cases go on in it.")
def unreadable_sheet(first: str, error: DataError) -> Doubt:
    return asking(
        f"The cases of sheet {first!r} may go on in a sheet that cannot be read: {error}",
        [option(f"read only {first!r}", sheet=first), option("mend the other sheet")],
    )


@doubt("One of several sheets is named as a test split is.")
def split_sheets(names: Sequence[str], settings: ReadSettings) -> Doubt | None:
    is_answered = settings.split_column or _ORIGIN in map(fold, settings.columns)
    can_pin = not _TEST_NAMES.isdisjoint(map(fold, names))
    has_test = can_pin or any(_OTHER_TEST_NAME.fullmatch(fold(name)) for name in names)
    if is_answered or len(names) < 2 or not has_test:
        return None
    keep = option("keep the sheets as the splits", split_column=_ORIGIN)
    anew = option("split all their rows anew", columns={_ORIGIN: "skip"})
    return asking(
        f"The sheets {quoted(names)} may be splits, which a new split would mix.",
        [keep, anew] if can_pin else [anew, option("name the sheets train, val and test")],
    )


@doubt("A review workbook lacks the hidden sheet by which one is read back.")
def review_without_record(sheet: Sheet) -> Doubt:
    header = sheet.grid.row(0)
    ours = dict.fromkeys([*header[:2], *(e for e in header[-1:] if e.startswith("notes"))], "skip")
    return asking(
        "It is a review workbook without the hidden sheet by which one is read back, as an "
        "earlier release wrote them.",
        [
            option("read its cells as text", sheet=[*SPLITS], split_column=_ORIGIN, columns=ours),
            option("export it again, and paste the corrected rows into that one"),
        ],
    )


def _with_sequels(
    name: str, book: Book, settings: ReadSettings, table_of: Callable[..., Table]
) -> dict[str, Table]:
    """The table of that sheet and of each in which its cases go on, in the workbook's order."""
    first, tables = table_of(name), {}
    for other in book.visible:
        sheet = book.sheet(other)
        if other == name:
            tables[other] = first
        elif purposes.has_header_of(first, sheet, settings):
            tables[other] = table_of(other)
        elif purposes.goes_on_without_header(first, sheet):
            table = table_of(other, has_header=False)
            tables[other] = table.with_renamed(dict(zip(table.names, first.names, strict=False)))
    return tables


def _joined(tables: dict[str, Table], book: Book, settings: ReadSettings) -> Table:
    parts = [
        table.with_columns([Column.of(_ORIGIN, [name] * table.height)]).with_incidental([_ORIGIN])
        for name, table in tables.items()
    ]
    names = list(tables)
    table = append(parts).with_notes(_note_on_sheets(names, book))
    return table.with_doubts(*split_sheets(names, settings))


def _note_on_sheets(names: list[str], book: Book) -> str:
    others = [name for name in book.sheets if name not in names]
    unread = f" (not read: {quoted(others)})" if others else ""
    return f"sheet{'s' * (len(names) > 1)} {quoted(names)}{unread}"


def _is_review_without_record(book: Book, sheet: Sheet) -> bool:
    if not book.sheets.keys() >= {*SPLITS, FINDINGS_SHEET} or not sheet.has_text:
        return False
    return [cell.partition("_")[0] for cell in sheet.grid.row(0)[:2]] == ["case", "id"]


def _choose_sheet(book: Book, wanted: str | None, columns: set[str]) -> Sheet:
    """The wanted sheet, else the first visible one with data that is not instructions."""
    guides: list[Sheet] = []
    for name in book.visible if wanted is None else [book.named(wanted)]:
        if not (sheet := book.sheet(name)).has_text:
            if sheet.survey.uncalculated:
                return sheet
        elif purposes.is_guide(sheet, columns):
            guides.append(sheet)
        elif all(purposes.wins_over(guide, sheet) for guide in guides):
            return sheet
    if guides:
        # With nothing but sheets that look like instructions, a table among them is the data.
        return next((guide for guide in guides if guide.grid.width > 1), guides[0])
    empty = f"sheet {wanted!r} is empty" if wanted else "no visible sheet has data"
    fix = "set " + setting("sheet", where="") + "."
    raise DataError(f"{empty}. Its sheets are {quoted(book.sheets)}; " + fix)
