"""A grid's cells, as polars expressions and as rows for Python."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

#: A grid's own columns are named by their positions. The readers add the others.
CELLS = pl.col(r"^\d+$")
SAMPLE_ROWS = 230


@dataclass(frozen=True)
class Row:
    """A row that is not blank, with its number in the file and its cells stripped."""

    number: int
    cells: tuple[str, ...]
    #: Its number if the file had no comment lines, which shows where the blank rows are.
    position: int

    @property
    def filled(self) -> set[int]:
        return {at for at, cell in enumerate(self.cells) if cell}

    @property
    def texts(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def is_filled(cells: pl.Expr) -> pl.Expr:
    return (cells.str.strip_chars_start().str.len_bytes() > 0).fill_null(False)


def any_filled(columns: Sequence[str]) -> pl.Expr:
    return pl.any_horizontal(pl.lit(False), *(is_filled(pl.col(at)) for at in columns))


def rows_of(grid: pl.DataFrame, comment_rows: Sequence[int] = ()) -> list[Row]:
    stripped = grid.select("line", CELLS.str.strip_chars().str.head(500).fill_null(""))
    return [
        Row(line, tuple(cells), line - bisect(comment_rows, line))
        for line, *cells in stripped.iter_rows()
    ]


def usual_columns(rows: Sequence[Row]) -> set[int]:
    """Those that at least half of the rows fill."""
    columns = enumerate(zip(*(row.cells for row in rows), strict=True))
    return {at for at, cells in columns if sum(map(bool, cells)) * 2 >= len(rows)}


def shown(rows: Sequence[Row]) -> Iterator[dict[str, str]]:
    """The rows as a doubt shows them."""
    for row in rows:
        cells = {f"cell {at + 1}": row.cells[at] for at in sorted(row.filled)[:8]}
        yield {"place": f"row {row.number}", **cells}
