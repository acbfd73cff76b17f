"""The rows of a review workbook, and which exported case each of them is."""

from dataclasses import dataclass

from skynet_pipeline.doubts import Doubt
from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.readers.review.cells import as_any_program_saves, checksum
from skynet_pipeline.readers.review.record import ReviewCase, ReviewRecord
from skynet_pipeline.readers.workbook.sheet import Sheet
from skynet_pipeline.readers.workbook.survey import Cell
from skynet_pipeline.readers.workbook.table import uncalculated_formulas
from skynet_pipeline.table.model import name_columns
from skynet_pipeline.wording import listed, quoted


@dataclass(slots=True)
class Row:
    sheet: str
    split: str
    #: The position of its sheet, its number among that sheet's cases, and its row in Excel.
    source: int
    number: int
    line: int
    #: By header.
    cells: dict[str, str]
    #: The case that it is, unless it is new, and the split that the case was exported in.
    case: ReviewCase | None = None
    written_in: str | None = None
    #: Orders the cases of a split. A row that is new to its split has none.
    position: int | None = None

    @property
    def place(self) -> str:
        return f"sheet {self.sheet!r}, row {self.line}"


def rows_of(
    sheet: Sheet, source: int, split: str, record: ReviewRecord
) -> tuple[list[Row], list[Doubt]]:
    """Columns are found by their headers, so they may have been moved."""
    grid = sheet.filled(_typed_in_text_columns(sheet, record))
    wanted = {_key(each): each for each in (record.id_header, *_headers(record))}
    known = wanted | {_key(each): each for each in (record.case_header, record.notes_header)}
    lines = [
        (line, cells)
        for line, cells in enumerate(grid.iter_rows() if grid.width else (), 1)
        if any(map(str.strip, cells))
    ]
    top = next(
        (at for at, (_, cells) in enumerate(lines) if wanted.keys() <= set(map(_key, cells))), None
    )
    if top is None:
        first = set(map(_key, lines[0][1])) if lines else set()
        lacking = [header for key, header in wanted.items() if key not in first]
        raise DataError(
            f"sheet {sheet.name!r} lacks the column {quoted(lacking)}. Put it back, under that "
            "header."
        )
    header = lines[top][1]
    if repeated := [known[key] for key in wanted if list(map(_key, header)).count(key) > 1]:
        raise DataError(f"sheet {sheet.name!r} has {quoted(repeated)} twice. Keep one of them.")
    names = [known.get(_key(name), name) for name in name_columns(enumerate(header, 1))[0]]
    id_at = names.index(record.id_header)
    # A sort may have taken the header along. What is above it and has no id is a title.
    body = [(line, cells) for line, cells in lines[:top] if cells[id_at].strip()] + lines[top + 1 :]
    rows = [
        Row(sheet.name, split, source, number, line, dict(zip(names, cells, strict=True)))
        for number, (line, cells) in enumerate(body, 1)
    ]
    by_header = {each.header: each.name for each in record.columns}
    columns = {int(at): by_header.get(e, e) for at, e in zip(grid.columns, names, strict=True)}
    cells = [cell for cell in sheet.survey.uncalculated if cell[1] in columns]
    return rows, [
        each.model_copy(update={"message": f"Sheet {sheet.name!r}: {each.message}"})
        for each in uncalculated_formulas(cells, columns)
    ]


def has_cases(sheet: Sheet, record: ReviewRecord) -> bool:
    """Whether it has rows under the headers of the cases' own fields."""
    wanted = set(map(_key, _headers(record)))
    rows = sheet.without_blank_rows.head(-1).iter_rows()
    return any(wanted <= set(map(_key, row)) for row in rows)


def _typed_in_text_columns(sheet: Sheet, record: ReviewRecord) -> dict[Cell, str]:
    """Where text is wanted, a reviewer who types 25% means that, though Excel stores 0.25."""
    if not sheet.survey.shown:
        return {}
    headers = {_key(e.header) for e in record.columns if e.header and e.kind == "text"}
    columns = {int(e.name) for e in sheet.grid if not headers.isdisjoint(map(_key, e))}
    return {cell: text for cell, text in sheet.survey.shown.items() if cell[1] in columns}


def match_rows(rows: list[Row], record: ReviewRecord) -> None:
    """Gives each case to the row that has its id. Of several, the others are new cases."""
    headers, with_id = _headers(record), dict[str, list[Row]]()
    for row in rows:
        id_ = as_any_program_saves(row.cells[record.id_header]).strip()
        with_id.setdefault(id_, []).append(row)
    written = ((sheet.split, case) for sheet in record.sheets for case in sheet.cases)
    for position, (split, case) in enumerate(written):
        if not (found := with_id.get(as_any_program_saves(case.id).strip())):
            continue
        if len(found) > 1:
            found.sort(
                key=lambda row: (
                    row.split != split,
                    checksum(row.cells[each] for each in headers) != case.checksum,
                )
            )
        row = found.pop(0)
        row.case, row.written_in = case, split
        row.position = position if row.split == split else None
    exposed = [row for row in rows if row.split == "test" and row.written_in in ("train", "val")]
    if exposed:
        places = listed((f"row {row.line} was in {row.written_in}" for row in exposed), 10)
        raise DataError(
            f"a case that was in train or val cannot move to test: in sheet {exposed[0].sheet!r}, "
            f"{places}. Move each back, or delete it."
        )


def _headers(record: ReviewRecord) -> list[str]:
    return [each.header for each in record.columns if each.header is not None]


def _key(header: str) -> str:
    return fold(as_any_program_saves(header))
