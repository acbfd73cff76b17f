"""What a sheet is for: it may explain the workbook, as a "Read me" does, or hold more cases."""

import re

import polars as pl

from skynet_pipeline.names import fold
from skynet_pipeline.readers.workbook.sheet import Sheet
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.model import Table

_READ_ME = re.compile(r"read ?me|start here")
_GUIDE_NAME = re.compile(
    r"(instructions?|notes?|info(rmation)?|intro(duction)?|cover( page| sheet)?|overview|help"
    r"|guide(lines)?|legend|(table of )?contents|change ?log|licen[cs]e|(about|how to)( .*)?)"
)
#: A sheet with more filled rows than this is taken for data, unless it is called "Read me".
_MOST_ROWS = 40
_FEWEST_WORDS_IN_A_SENTENCE = 5
_ROWS_SEARCHED = 40
#: In a sheet with no header, at least this share of a column's values must be known classes.
_KNOWN_SHARE = 0.8


def is_guide(sheet: Sheet, columns: set[str]) -> bool:
    """`columns` are the folded names in the spec. A sheet with a header of them is data."""
    name, filled = _words(sheet.name), sheet.without_blank_rows
    rows = [
        [cell.strip() for cell in row if cell.strip()] for row in filled.head(_MOST_ROWS).rows()
    ]
    if columns and any(columns <= set(map(fold, row)) for row in rows[:1]):
        return False
    if _READ_ME.search(name):
        return True
    if filled.height > _MOST_ROWS:
        return False
    return _GUIDE_NAME.fullmatch(name) is not None or _is_prose(rows)


def wins_over(guide: Sheet, sheet: Sheet) -> bool:
    """One column of sentences may be cases, so by its content alone it yields only to a table."""
    name = _words(guide.name)
    return sheet.grid.width > 1 or bool(_READ_ME.search(name) or _GUIDE_NAME.fullmatch(name))


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", fold(name)))


def _is_prose(rows: list[list[str]]) -> bool:
    if not rows or any(len(row) > 1 for row in rows):
        return False
    lines = [row[0] for row in rows]
    has_header = re.fullmatch(r"[a-z_0-9]+", lines[0]) is not None
    are_questions = sum(line.endswith("?") for line in lines) * 2 >= len(lines)
    has_sentence = any(len(line.split()) >= _FEWEST_WORDS_IN_A_SENTENCE for line in lines)
    return has_sentence and not has_header and not are_questions


def has_header_of(first: Table, sheet: Sheet, settings: ReadSettings) -> bool:
    """Whether rows follow a header like the table's. Columns may be moved, added or left out."""
    header = {fold(name) for name in first.names if name not in first.info.incidental}
    used = {
        fold(name) for name, each in settings.columns.items() if each.role in ("input", "output")
    }
    used &= set(map(fold, first.names))
    for row in sheet.without_blank_rows.head(-1).head(_ROWS_SEARCHED).iter_rows():
        cells = set(map(fold, row)) - {""}
        shared = len(cells & header)
        is_alike = shared > 1 and (shared * 2 > len(header) or cells <= header)
        if used <= cells and (len(used) > 1 or is_alike or cells == header):
            return True
    return False


def goes_on_without_header(first: Table, sheet: Sheet) -> bool:
    """Whether it is as wide as the table, and has its classes or questions from the first row."""
    columns = [e.str.strip_chars() for e in sheet.without_blank_rows if e.str.contains(r"\S").any()]
    if len(columns) != len(first.columns) or len(columns) < 2:
        return False
    return any(
        _has_classes_of(column, cells) or (_are_questions(column.text) and _are_questions(cells))
        for column, cells in zip(first.columns, columns, strict=True)
    )


def _are_questions(cells: pl.Series) -> bool:
    """The first may be a task such as "Name a river.", but not a name, as a header has."""
    asks = cells.str.contains(r"[?\uff1f\u061f]$")
    return asks.sum() * 2 > len(cells) and bool(asks[0] or len(cells[0].split()) > 3)


def _has_classes_of(column: Column, cells: pl.Series) -> bool:
    classes = column.text.filter(~column.blank).unique()
    is_known = cells.is_in(classes.implode())
    # A list that explains the classes has each of them once.
    is_list = cells.is_unique().all() and len(cells) >= len(classes)
    return (
        len(classes) * 3 <= len(column.values) * 2
        and classes.str.contains(r"\p{L}").any()
        and is_known[0]
        and is_known.sum() >= _KNOWN_SHARE * len(cells)
        and not is_list
    )
