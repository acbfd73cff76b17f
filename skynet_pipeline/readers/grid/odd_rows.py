"""Rows of a grid that may be no cases: comments, totals, notes and what `footer_rows` counts.

They stay in the table with a mark. Shaping asks about those that the spec has not settled.
"""

import math
import re
from collections.abc import Callable, Sequence

import polars as pl

from skynet_pipeline.errors import DataError
from skynet_pipeline.readers.grid.cells import (
    CELLS,
    SAMPLE_ROWS,
    Row,
    any_filled,
    is_filled,
    rows_of,
    usual_columns,
)
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.table.model import Oddity

_MOST_FOOTER_ROWS = 10
#: It is text, because both Python and polars use it.
_TOTAL = (
    r"(?:(?:grand |sub[- ]?|sous-)?total[es]?|total général|total general|total geral|sum|average"
    r"|mean|overall|count|(?:общий )?итого?|всего|сумма|среднее|разом|[ув]сього|сума|середнє"
    r"|(?:загальний )?підсумок|(?:ins)?gesamt(?:summe|ergebnis)?|(?:zwischen)?summe|durchschnitt"
    r"|somme|moyenne|suma|promedio|soma|somma|razem|ogółem|totaal|celkem|(?:genel )?toplam"
    r"|合计|总计|小计|合計|總計|総計|小計|平均|합계|총계|المجموع|الإجمالي|कुल)"
)
#: How a remark about the whole table starts.
_NOTE = re.compile(
    r"(?i)\*+ ?\w|©|```$"
    r"|(?:sources?|notes?|n\.?b\.?|author|date|version|источник|примечание|джерело"
    r"|примітка|автор|дата|quelle|hinweis|stand|remarque|fuente|fonte|nota|来源|注|备注|出典)"
    r" ?(?:[:\uff1a]|$)"
    r"|(?:checked|prepared|exported|generated|created|compiled|reviewed|approved|(?:last )?updated)"
    r"(?: (?:by|on|at|from)\b|:|$)|(?:проверил|составил|подготовил|перевірив|склав|підготував)"
    r"|(?:erstellt|geprüft) (?:von|am)\b|end of (?:file|report|table|data)|page \d+ of \d+"
    r"|\(?\d+ rows?(?: affected| selected)?\)?$|(?:end|eof|ende|конец|кінець)$"
)
#: The word of a total stands in one of the first columns.
_TOTAL_COLUMNS = 4
_TOTAL_CELL = rf"(?i)^[\s*]*{_TOTAL}\s*(?:\([^)]*\))?[\s*:.\uff1a]*$"
_AMOUNT = re.compile(r"=.*|\W{0,3}\d[\d\s.,:/]*\D{0,12}|[-\u2013\u2014]")
#: The numbers of the rows that `comment` would leave out, if it were this text.
LinesStarting = Callable[[str], set[int]]
_MARKS: dict[str, Oddity] = {"#": "hash_comment", "//": "slash_comment"}


def odd_rows(
    body: pl.DataFrame,
    settings: ReadSettings,
    has_title: bool,
    comments: dict[int, Oddity],
    comment_rows: Sequence[int],
) -> tuple[pl.DataFrame, dict[int, Oddity], list[str]]:
    """The body without a footer that is certain, and the mark of each odd row by its number."""
    if body.is_empty():
        return body, {}, []
    count = settings.footer_rows
    if count and count >= body.height:
        raise DataError(f"`footer_rows` is {count}, which leaves no rows. Lower it.")
    usual = usual_columns(rows_of(body.head(SAMPLE_ROWS)))
    last = rows_of(body.tail(max(count or 0, _MOST_FOOTER_ROWS) + 1), comment_rows)
    notes = _notes(last, usual, body)
    marks: dict[int, Oddity] = dict.fromkeys(notes if count != 0 else (), "note")
    marks.update(dict.fromkeys(_totals(body, notes), "total"))
    marks.update(comments)
    if count is None:
        count = _count_scattered_rows(body) if has_title else 0
    if not count:
        return body, marks, []
    footer: dict[int, Oddity] = {
        row.number: "footer" if row.number in marks or _is_sparse(row, usual) else "case_in_footer"
        for row in last[-count:]
    }
    if settings.keep or "case_in_footer" in footer.values():
        return body, marks | footer, []
    return body.head(-count), marks, [f"notes from row {min(footer)} on left out"]


def _is_sparse(row: Row, usual: set[int]) -> bool:
    return len(row.filled) * 2 <= len(usual)


def _notes(last: Sequence[Row], usual: set[int], body: pl.DataFrame) -> list[int]:
    """The last rows, if each is worded as a note or stands apart and is mostly empty."""
    gaps = [at for at in range(1, len(last)) if last[at].position > last[at - 1].position + 1]
    # In a file that is double-spaced, a blank row sets nothing apart.
    is_spaced = int((body["line"].diff() > 1).sum()) * 2 > body.height
    for at in () if is_spaced else gaps:
        if all(
            _is_sparse(row, usual) or _NOTE.match(row.texts[0]) or row.texts[0].endswith(":")
            for row in last[at:]
        ):
            return [row.number for row in last[at:]]
    found = []
    for row in reversed(last[1:]):
        first = row.texts[0]
        is_dated = _NOTE.fullmatch(first) and row.texts[-1][0].isdigit()
        is_caption = len(row.filled) == 2 and (first.endswith(":") or is_dated)
        says_one_thing = _is_sparse(row, usual) or (len(row.texts) > 1 and {*row.texts} == {first})
        if not (_NOTE.match(first) and (says_one_thing or is_caption)):
            break
        found.append(row.number)
    return found


def _totals(body: pl.DataFrame, notes: Sequence[int]) -> list[int]:
    """Rows of amounts with a word such as `Total`, and a last row that adds up the others."""
    columns = body.select(CELLS).columns[:_TOTAL_COLUMNS]
    worded = body.filter(pl.any_horizontal(pl.col(columns).str.contains(_TOTAL_CELL)))
    above_notes = body.filter(~pl.col("line").is_in(notes))
    end = above_notes["line"][-1]
    # A word that so many rows have is a label.
    rows = rows_of(worded) if worded.height <= max(2, body.height / 3) else []
    found = []
    for row in rows:
        first, *others = row.texts
        has_amounts = bool(others) and all(map(_AMOUNT.fullmatch, others))
        if re.match(_TOTAL_CELL, first) and (has_amounts or row.number >= end):
            found.append(row.number)
    return [*found, end] if _ends_in_sum(above_notes) else found


def _ends_in_sum(body: pl.DataFrame) -> bool:
    (row,) = rows_of(body.tail(1))
    words = [cell for cell in row.texts if not _AMOUNT.fullmatch(cell)]
    if len(words) > 1 or len("".join(words).split()) > 4:
        return False
    is_worded = re.search(rf"(?i)\b{_TOTAL}\b", "".join(words)) is not None
    for cells, last in zip(body.select(CELLS), row.cells, strict=True):
        if not _AMOUNT.fullmatch(last):
            continue
        numbers = cells.str.replace_all(r"[\s$€£%]", "").str.replace(",", ".", literal=True)
        numbers = numbers.cast(pl.Float64, strict=False)
        total, above = numbers[-1], numbers.head(-1).drop_nulls()
        if total is None:
            continue
        # A few small numbers add up to the next by chance.
        is_varied = above.n_unique() >= (2 if is_worded else 5)
        is_count = is_worded and above.is_empty() and total == body.height - 1
        if is_count or (is_varied and math.isclose(float(above.sum()), total)):
            return True
    return False


def _count_scattered_rows(body: pl.DataFrame) -> int:
    """Only the plainest footer: scattered cells under a table in which every row is full."""
    filled = body.select(pl.sum_horizontal(is_filled(CELLS))).to_series()
    count = int((filled != filled[0]).sum())
    if not 2 <= count <= _MOST_FOOTER_ROWS or count * 2 > body.height:
        return 0
    is_sparse = (filled.tail(count) * 2 < filled[0]).all()
    is_scattered = len({min(row.filled) for row in rows_of(body.tail(count))}) > 1
    return count if is_sparse and is_scattered else 0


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
    has_others = any_filled(others)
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
