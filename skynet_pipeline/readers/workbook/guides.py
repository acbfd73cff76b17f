"""Telling a sheet that explains a workbook, such as a "Read me", from one that holds its cases."""

import re

import polars as pl

from skynet_pipeline.names import fold

_READ_ME = re.compile(r"read ?me|start here")
_GUIDE_NAME = re.compile(
    r"(instructions?|notes?|info(rmation)?|intro(duction)?|cover( page| sheet)?|overview|help"
    r"|guide(lines)?|legend|(table of )?contents|change ?log|licen[cs]e|(about|how to)( .*)?)"
)
#: A sheet with more filled rows than this is taken for data, unless it is called "Read me".
_MOST_ROWS = 40
_FEWEST_WORDS_IN_A_SENTENCE = 5


def is_guide(name: str, grid: pl.DataFrame, columns: set[str]) -> bool:
    """`columns` are the folded names in the spec. A sheet with a header of them is data."""
    filled = grid.filter(pl.any_horizontal(pl.all().str.contains(r"\S")))
    rows = [
        [cell.strip() for cell in row if cell.strip()] for row in filled.head(_MOST_ROWS).rows()
    ]
    if columns and any(columns <= set(map(fold, row)) for row in rows[:1]):
        return False
    if _READ_ME.search(_words(name)):
        return True
    if filled.height > _MOST_ROWS:
        return False
    return _GUIDE_NAME.fullmatch(_words(name)) is not None or _is_prose(rows)


def wins_over(guide: str, grid: pl.DataFrame) -> bool:
    """One column of sentences may be cases, so by its content alone it yields only to a table."""
    name = _words(guide)
    return grid.width > 1 or bool(_READ_ME.search(name) or _GUIDE_NAME.fullmatch(name))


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
