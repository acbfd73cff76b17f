"""Telling a sheet in which the cases go on from one that is about something else."""

import polars as pl

from skynet_pipeline.names import fold
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.model import Table

_ROWS_SEARCHED = 40
#: In a sheet with no header, at least this share of a column's values must be known classes.
_KNOWN_SHARE = 0.8


def has_header_of(first: Table, grid: pl.DataFrame, settings: ReadSettings) -> bool:
    """Whether rows follow a header like the table's. Columns may be moved, added or left out."""
    header = {fold(name) for name in first.names if name not in first.info.incidental}
    used = {
        fold(name) for name, each in settings.columns.items() if each.role in ("input", "output")
    }
    used &= set(map(fold, first.names))
    for row in _filled(grid).head(-1).head(_ROWS_SEARCHED).iter_rows():
        cells = set(map(fold, row)) - {""}
        shared = len(cells & header)
        is_alike = shared > 1 and (shared * 2 > len(header) or cells <= header)
        if used <= cells and (len(used) > 1 or is_alike or cells == header):
            return True
    return False


def goes_on_without_header(first: Table, grid: pl.DataFrame) -> bool:
    """Whether it is as wide as the table, and has its classes or questions from the first row."""
    columns = [e.str.strip_chars() for e in _filled(grid) if e.str.contains(r"\S").any()]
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


def _filled(grid: pl.DataFrame) -> pl.DataFrame:
    return grid.filter(pl.any_horizontal(pl.all().str.contains(r"\S"))) if grid.width else grid
