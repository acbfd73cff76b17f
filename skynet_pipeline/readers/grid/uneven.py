"""Rows whose cells do not line up with the header, as when a comma in a cell has no quotes."""

from itertools import pairwise

import polars as pl

from skynet_pipeline.doubts import Doubt, asking, doubt, option
from skynet_pipeline.readers.grid.cells import CELLS, any_filled, is_filled, rows_of, shown
from skynet_pipeline.wording import counted

_LENGTH = pl.sum_horizontal(CELLS.is_not_null())
_NUMBER = r"^[-+]?\d[\d.]*$"


def width_of(header: pl.DataFrame | None, body: pl.DataFrame) -> int:
    """How many cells a row should have."""
    lengths = (body if header is None else header).select(_LENGTH).to_series()
    return int(lengths.mode().sort()[-1])


def uneven_lines(body: pl.DataFrame, header: pl.DataFrame | None, width: int) -> pl.Series:
    """The numbers of the rows with a value past the last column, or with values moved along."""
    cells = body.select(CELLS).columns
    named = width if header is None else max(rows_of(header)[0].filled) + 1
    lengths = body.select(_LENGTH).to_series()
    is_uneven = any_filled(cells[width:])
    # A cut cell shows no extra value where it pushes the others into room that most rows leave.
    has_room = any_filled(cells[named:width])
    if lengths.n_unique() > 1:
        has_room |= max(2, lengths.sort()[len(lengths) // 10]) < _LENGTH
    if not (plain := body.filter(~has_room & ~is_uneven)).is_empty() and plain.height < body.height:
        is_uneven |= has_room & _is_moved_along(plain)
    return body.filter(is_uneven)["line"]


def _is_moved_along(plain: pl.DataFrame) -> pl.Expr:
    """Whether a cell goes on as a sentence does after a comma, or has the next column's value."""
    signs = [pl.lit(False)]
    for at, after in pairwise([*plain.select(CELLS).columns[1:], None]):
        values = plain[str(at)].drop_nulls()
        if (values := values.filter(values != "")).is_empty():
            continue
        cell = pl.col(str(at))
        if values.str.starts_with(" ").sum() * 10 <= len(values):
            signs.append(cell.str.contains(r"^ \S"))
        if after is None:
            continue
        if values.str.contains(_NUMBER).all():
            is_word = is_filled(cell) & ~cell.str.contains(_NUMBER)
            signs.append(is_word & pl.col(after).str.contains(_NUMBER))
        if values.n_unique() * 3 <= len(values) * 2:
            labels = values.unique().implode()
            signs.append(is_filled(cell) & ~cell.is_in(labels) & pl.col(after).is_in(labels))
    return pl.any_horizontal(signs).fill_null(False)


@doubt("Some rows have more cells than the header, or cells that have moved along.")
def uneven_rows(rows: pl.DataFrame) -> Doubt | None:
    if rows.is_empty():
        return None
    return asking(
        f"{counted(rows.height, 'row has', 'rows have')} more cells than the others. A separator "
        "inside a cell seems to have cut it in two, which puts values in the wrong columns.",
        [
            option("put quotes round each cell that holds the separator, or name the extra column"),
            option("leave such rows out", uneven_rows="skip"),
            option("read such rows as they are cut", uneven_rows="keep"),
        ],
        shown(rows_of(rows.head())),
    )
