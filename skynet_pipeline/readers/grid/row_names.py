"""Tables as R writes them: each row starts with its name, and the header has no cell for that."""

import polars as pl

from skynet_pipeline.doubts import Doubt, asking, doubt, option
from skynet_pipeline.names import fold
from skynet_pipeline.readers.grid.cells import CELLS, rows_of, shown
from skynet_pipeline.spec import ReadSettings

ROW_NAMES = "row_names"


def has_row_names(header: pl.DataFrame, body: pl.DataFrame, settings: ReadSettings) -> bool:
    """Whether every row has one cell more than the header, and starts with a name of its own."""
    header, body = header.select(CELLS), body.select(CELLS)
    if body.is_empty() or header.row(0)[-1] is not None:
        return False
    if settings.uneven_rows == "keep" and not _is_certain(header, body, settings):
        return False
    width = sum(cell is not None for cell in header.row(0))
    names, last = body[:, 0], body[:, width]
    return bool(
        not last.has_nulls()
        and last.str.contains(r"\S").any()
        and names.is_unique().all()
        # Text that an unquoted comma has cut is long, or goes on after a space.
        and names.str.contains(r"^\S+( \S+){0,3}$").all()
        and not body[:, 1].str.starts_with(" ").all()
    )


def with_row_names(header: pl.DataFrame) -> pl.DataFrame:
    """The header, moved along by one cell to make room for the names."""
    line, *cells = header.row(0)
    return pl.DataFrame([(line, ROW_NAMES, *cells[:-1])], header.schema, orient="row")


@doubt("The header is one cell short, and either the first or the last column has no name.")
def row_names(header: pl.DataFrame, body: pl.DataFrame, settings: ReadSettings) -> Doubt | None:
    if _is_certain(header.select(CELLS), body.select(CELLS), settings):
        return None
    return asking(
        "The header is one cell short of every row.",
        [
            option("take the first cells for row names, as R does", columns={ROW_NAMES: "skip"}),
            option("take the last cells for a column with no name", uneven_rows="keep"),
            option("add the missing name to the header"),
        ],
        shown([*rows_of(header), *rows_of(body.head(3))]),
    )


def _is_certain(header: pl.DataFrame, body: pl.DataFrame, settings: ReadSettings) -> bool:
    is_numbered = body[:, 0].str.contains(r"^\d+$").all() and fold(header[0, 0]) != "id"
    return is_numbered or ROW_NAMES in map(fold, settings.named_columns)
