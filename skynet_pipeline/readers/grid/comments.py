"""Noticing comments in a grid that was read without `comment`."""

from collections.abc import Callable

import polars as pl

from skynet_pipeline.readers.grid.cells import CELLS, is_filled
from skynet_pipeline.table.model import Oddity

#: The numbers of the rows that `comment` would leave out, if it were this text.
LinesStarting = Callable[[str], set[int]]
_MARKS: dict[str, Oddity] = {"#": "hash_comment", "//": "slash_comment"}


def comment_marks(body: pl.DataFrame, lines_starting: LinesStarting | None) -> dict[int, Oddity]:
    """A sheet has no lines, and so no `lines_starting`."""
    marks: dict[int, Oddity] = {}
    for sign, mark in _MARKS.items():
        if not (rows := _rows_like_comments(body, sign, is_sheet=lines_starting is None)):
            continue
        is_exact = False
        if lines_starting:
            # The grid does not show which cells were quoted, and those are no comments.
            rows &= lines_starting(sign)
            is_exact = rows == {n for n in lines_starting(f"{sign} ") if n >= body["line"][0] - 1}
        marks.update(dict.fromkeys(rows, mark if is_exact else "comment"))
    return marks


def _rows_like_comments(body: pl.DataFrame, sign: str, is_sheet: bool) -> set[int]:
    name, *others = body.select(CELLS).columns
    first = pl.col(name)
    if not body[name].str.starts_with(sign).any():
        return set()
    has_others = pl.any_horizontal(pl.lit(False), *(is_filled(pl.col(at)) for at in others))
    # A hashtag, "#1" and "# of legs" start cases. A space or a ruled line starts a comment.
    is_spaced = first.str.contains(rf"^{sign}+(\s|[-=*]{{3}})")
    is_spaced &= ~first.str.contains(r"^# (of |\d)")
    is_bare = pl.lit(bool(others)) & ~has_others & first.str.contains(rf"^{sign}(\D|$)")
    # In a line, a comma of the comment makes a second cell. It is followed by a space, and is no
    # value that other rows have.
    is_case = pl.lit(False)
    if others:
        second = pl.col(others[0])
        is_case = has_others & (pl.lit(is_sheet) | (is_filled(second) & second.is_duplicated()))
        is_case &= ~second.str.starts_with(" ").fill_null(False)
    suspects = body.filter((is_spaced | is_bare) & ~is_case).select(
        "line", is_full=has_others | pl.lit(not others)
    )
    # Where most whole rows start so, they are cases of Markdown or code.
    if suspects["is_full"].sum() * 2 >= body.height:
        suspects = suspects.filter(~pl.col("is_full"))
    return set(suspects["line"])
