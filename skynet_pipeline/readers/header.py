"""Finding the header among the first rows of a sheet or a CSV file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from skynet_pipeline.names import fold
from skynet_pipeline.readers.table import Note
from skynet_pipeline.wording import counted

_MOST_TITLE_ROWS = 30
_VALUE = re.compile(r"(?i)[-+$€£]?\d[\d\s.,:/%-]*|true|false")
_CHOICES = [
    re.compile(rf"\(?{mark}[.)]?")
    for mark in ("[A-Z]", "[a-z]", "[\u0410-\u042f]", "[\u0430-\u044f]", r"\d")
]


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


def find_header(rows: Sequence[Row], wanted: Sequence[set[str]]) -> tuple[int, bool, list[Note]]:
    """Where the table starts in `rows`, whether it starts with a header, and what was decided.

    `wanted` holds the folded spellings of each column that the user named: a row that has one of
    each is the header.
    """
    start = _after_titles(rows)
    folded = [set(map(fold, row.cells)) for row in rows[:_MOST_TITLE_ROWS]]
    matches = [sum(bool(spellings & cells) for spellings in wanted) for cells in folded]
    if matches[start] < len(wanted) == max(matches):
        named = matches.index(len(wanted))
        # A lone name in a row like the first is as likely to be a value as a header.
        is_value = len(wanted) == 1 and named > start and rows[named].filled <= rows[start].filled
        start = start if is_value else named
    first, body = rows[start], rows[start + 1 :]

    notes = []
    if start:
        text = f"{counted(start, 'title row')} above row {first.number} ignored"
        notes.append(Note(text=f"{text} (set `header_row` if that is wrong)"))
    votes = [] if matches[start] else _votes(first, body)
    if votes and all(vote > 0 for vote in votes):
        text = (
            f"row {first.number} looks like data, so the file is read as having no header "
            f"(set `header_row: {first.number}` if it is one)"
        )
        return start, False, [*notes, Note(text=text)]
    if votes and (max(votes) > 0 <= min(votes) or _ends_in_choice(first, body)):
        text = f"row {first.number} may be data (set `header_row: 0` if there is no header)"
        notes.append(Note(text=text))
    elif not matches[start] and _may_be_title(first, body):
        text = f"row {first.number} may be a title (if so, set `header_row: {body[0].number}`)"
        notes.append(Note(text=text))
    return start, True, notes


def _after_titles(rows: Sequence[Row]) -> int:
    usual = {
        at
        for at in range(len(rows[0].cells))
        if sum(bool(row.cells[at]) for row in rows) * 2 >= len(rows)
    }
    top = rows[:_MOST_TITLE_ROWS]
    start = 0
    while start + 1 < len(top) and _is_title(top[start], rows[start + 1 :], usual):
        start += 1
    # Notes of several cells pass for a header with unnamed columns, unless a full row follows
    # that is text above numbers or dates.
    full = next((at for at in range(start, len(top)) if usual <= top[at].filled), start)
    return full if _names_values(top[full], rows[full + 1 :]) else start


def _is_title(row: Row, below: Sequence[Row], usual: set[int]) -> bool:
    first = row.cells[min(row.filled)]
    wider = any(len(other.filled) > len(row.filled) for other in below[:_MOST_TITLE_ROWS])
    apart = below[0].position > row.position + 1
    if len(row.filled) > 1:
        is_caption = len(row.filled) == 2 and (first.endswith(":") or first.startswith("# "))
        has_gap = any(next_.position > row.position + at for at, next_ in enumerate(below[:5], 1))
        return (is_caption and has_gap) or (wider and apart and len(row.filled) * 2 <= len(usual))
    if apart or first.startswith("# "):
        return wider and (len(usual) > 1 or len(below[0].filled) > 1 or first.startswith("# "))
    if len(usual) == 2 and len(below[0].filled) == 2:
        # One name above two columns of data is a header with an unnamed column.
        votes = _votes(below[0], below[1:])
        return not (votes and max(votes) > 0 <= min(votes))
    return wider and len(usual) > 1


def _may_be_title(row: Row, body: Sequence[Row]) -> bool:
    """Whether the row after `row` could itself be the header."""
    if len(body) < 2 or body[1].position > body[0].position + 1:
        return False
    second, below = body[0], body[1:]
    votes = _votes(second, below)
    if second.position > row.position + 1 or row.cells[min(row.filled)].startswith("# "):
        return min(votes) < 0
    # With nothing to set `row` apart, every cell of the next one has to look like a name.
    is_name = [
        vote < 0 or (vote == 0 and _holds_labels([other.cells[at] for other in below]))
        for at, vote in zip(sorted(second.filled), votes, strict=True)
    ]
    return len(votes) > 1 and min(votes) < 0 and all(is_name)


def _ends_in_choice(row: Row, body: Sequence[Row]) -> bool:
    """Whether `row` ends in the letter or digit of an answer, as the rows below it do."""
    # Short names alone, as in `q,a`, are a header.
    if len(row.filled) < 4 and all(len(cell.split()) < 2 for cell in row.cells):
        return False
    last, *below = (each.cells[max(each.filled)] for each in (row, *body) if each.filled)
    return any(
        choice.fullmatch(last)
        and sum(bool(choice.fullmatch(cell)) for cell in below) * 2 > len(below)
        for choice in _CHOICES
    )


def _holds_labels(cells: Sequence[str]) -> bool:
    return len(set(cells)) * 3 <= len(cells)


def _names_values(row: Row, body: Sequence[Row]) -> bool:
    return not any(_VALUE.fullmatch(cell) for cell in row.cells) and any(
        _holds_values([other.cells[at] for other in body if other.cells[at]], least=3)
        for at in row.filled
    )


def _holds_values(cells: Sequence[str], least: int = 2) -> bool:
    values = sum(bool(_VALUE.fullmatch(cell)) for cell in cells)
    return values >= least and values >= 0.7 * len(cells)


def _votes(row: Row, body: Sequence[Row]) -> list[int]:
    """For each cell of `row`: 1 if it is like the cells below it, -1 if unlike, 0 if unclear."""
    votes = []
    for at in sorted(row.filled):
        cell = row.cells[at]
        below = [other.cells[at] for other in body if other.cells[at] and other.cells != row.cells]
        words = len(cell.split())
        usual_words = median(len(other.split()) for other in below) if below else 0
        if cell in below:
            votes.append(1)
        elif _holds_values(below):
            votes.append(1 if _VALUE.fullmatch(cell) else -1)
        elif usual_words >= 4:
            votes.append(1 if words >= 4 else -1 if words <= 2 else 0)
        else:
            votes.append(0)
    return votes
