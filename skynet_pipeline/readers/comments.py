"""Noticing comment lines in a file that was read without `comment`."""

from dataclasses import replace

import polars as pl

from skynet_pipeline.readers.dialect import Dialect, Lines
from skynet_pipeline.readers.table import Note
from skynet_pipeline.wording import counted, listed

_MARKERS = ("#", "//")


def comment_warnings(
    lines: Lines, dialect: Dialect, grid: pl.DataFrame, first_name: str
) -> list[Note]:
    """`first_name` is that of the table's first column, since a header may start with `#` too."""
    notes = []
    for marker in _MARKERS:
        if not grid[:, 0].str.starts_with(marker).any():
            continue
        suspects = _rows_like_comments(grid, marker, first_name)
        if not suspects:
            continue
        # The grid does not show which cells were quoted, and those are no comments.
        marked: list[int] = []
        for _ in replace(dialect, comment=marker).rows(lines(), False, marked):
            pass
        if rows := sorted(suspects.intersection(marked)):
            text = (
                f"{counted(len(rows), 'row looks like a comment', 'rows look like comments')}: "
                f'{listed(rows)} (`comment: "{marker}"` leaves out each line that starts so)'
            )
            notes.append(Note(text=text))
    return notes


def _rows_like_comments(grid: pl.DataFrame, marker: str, first_name: str) -> set[int]:
    first = pl.col("0")
    others = pl.exclude("0", "row")
    is_alone = pl.lit(grid.width > 1) & pl.all_horizontal(pl.lit(True), others.is_null())
    is_full = pl.any_horizontal(pl.lit(grid.width == 1), others.str.contains(r"\S"))
    # A hashtag, "#1" and "# of legs" start cases. A space or a ruled line starts a comment.
    is_spaced = first.str.contains(rf"^{marker}+(\s|[-=*]{{3}})")
    is_spaced &= ~first.str.contains(r"^# (of |\d)")
    is_bare = is_alone & first.str.contains(rf"^{marker}(\D|$)")
    suspects = (
        grid.with_row_index("row", offset=1)
        .filter(is_spaced | is_bare, first.str.strip_chars() != first_name)
        .select("row", is_full=is_full.fill_null(False))
    )
    # Where most whole rows start so, they are cases of Markdown or code.
    if suspects["is_full"].sum() * 2 >= grid["0"].count():
        suspects = suspects.filter(~pl.col("is_full"))
    return set(suspects["row"])
