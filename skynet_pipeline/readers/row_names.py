"""Tables as R writes them: each row starts with its name, and the header has no cell for that."""

import polars as pl

from skynet_pipeline.names import fold
from skynet_pipeline.readers.table import Note

_NAME = "row_names"


def has_row_names(header: pl.DataFrame, body: pl.DataFrame) -> bool:
    """Whether every row has one cell more than the header, and starts with a name of its own."""
    if body.is_empty() or header.row(0)[-1] is not None:
        return False
    width = sum(cell is not None for cell in header.row(0))
    # A comment line is a row of one cell, and has its own warning.
    body = body.filter(~(pl.nth(0).str.starts_with("#") & pl.nth(width).is_null()))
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
    return pl.DataFrame([(_NAME, *header.row(0)[:-1])], header.schema, orient="row")


def row_names_note(header: pl.DataFrame, body: pl.DataFrame) -> Note:
    text = f"the header is one cell short, as R writes it, so the first column is {_NAME!r}"
    is_numbered = body[:, 0].str.contains(r"^(\d+$|#)").all()
    if is_numbered and fold(header.row(0)[0]) != "id":
        return Note(text=text, warns=False)
    return Note(text=f"{text} (if that is wrong, add the missing name or set `header_row`)")
