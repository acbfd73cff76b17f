"""Finding the header among the first rows of a sheet or a CSV file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from skynet_pipeline.doubts import Doubt, asking, doubt, option
from skynet_pipeline.names import fold
from skynet_pipeline.readers.grid.cells import Row, shown, usual_columns
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.table.column_names import count_names, words_of

_MOST_WORDS_IN_A_NAME = 8
_YEAR = re.compile(r"(19|20)\d\d")
_BRACKETED = re.compile(r"[(\[<\uff08][^\"']*[)\]>\uff09]")
_UNIT = re.compile(
    r"(?i)(?:in |в )?(?:[mk]?g|t|[mck]?m[23²³]?|m?l|m?s|sec|seconds|min|minutes|h|hours|days|years"
    r"|lbs?|oz|ft|pcs|km/h|m/s|kwh?|%|°[cf]?|[$€£₽₴¥]|usd|eur|gbp|rub|uah|units?|-{3,}"
    r"|(?:free )?text|str(?:ing)?|int(?:eger)?|float|number|numeric|bool(?:ean)?|required|optional"
    r"|[мк]?г|т|[мск]?м|м?л|сек|мин|хв|ч|шт|руб|грн|текст|число|строка|рядок)\.?"
)
_MOST_TITLE_ROWS = 30
_VALUE = re.compile(r"(?i)[-+$€£]?\d[\d\s.,:/%-]*|true|false")
_CHOICES = [
    re.compile(rf"\(?{mark}[.)]?")
    for mark in ("[A-Z]", "[a-z]", "[\u0410-\u042f]", "[\u0430-\u044f]", r"\d")
]


@dataclass(frozen=True)
class Start:
    """Where the table starts among the rows that are not blank."""

    at: int
    is_header: bool = True
    doubts: tuple[Doubt, ...] = ()
    #: Whether it is the header only because most files have one, as `cat,chat` would be.
    is_assumed: bool = False


def find_header(rows: Sequence[Row], settings: ReadSettings, added: str) -> Start:
    """A row that has every column that the spec names is the header."""
    wanted = [spellings for spellings in settings.header_names if spellings != {added}]
    start = _after_titles(rows)
    folded = [set(map(fold, row.cells)) for row in rows[:_MOST_TITLE_ROWS]]
    matches = [sum(bool(spellings & cells) for spellings in wanted) for cells in folded]
    if matches[start] < len(wanted) == max(matches):
        named = matches.index(len(wanted))
        # A lone name in a row like the first is as likely to be a value as a header.
        is_value = len(wanted) == 1 and named > start and rows[named].filled <= rows[start].filled
        start = start if is_value else named
    first, body = rows[start], rows[start + 1 :]
    if matches[start] or (names := count_names(first.texts)) > 1:
        return Start(start)
    votes = _votes(first, body)
    # One usual name may be a value, as `gold` is beside a question like those below it.
    if names and (min(votes) < 0 or max(votes) <= 0):
        return Start(start)
    for at in range(start + 1, min(start + 4, len(rows) - 1)):
        if _is_surely_a_header(rows[at], rows[at + 1 :]):
            return Start(at)
    is_by_position, is_alike = _names_by_position(first, wanted), all(vote > 0 for vote in votes)
    if is_alike or _shares_a_value(first, votes) or _ends_in_choice(first, body):
        is_certain = is_by_position or (is_alike and not _may_be_long_names(first, body))
        return Start(start, False, () if is_certain else missing_header(first, body))
    if (
        settings.units_row is None
        and _may_be_title(first, body)
        and not _holds_units(body[0], body[1:])
    ):
        return Start(start + 1, True, title_row(first, body))
    if min(votes) < 0:
        # Short texts above long ones may yet be a case. A text above numbers is none.
        return Start(start, is_assumed=not _names_values(first, body))
    return Start(start, False) if is_by_position else Start(start, is_assumed=True)


@doubt("The first row may be a case or the header.")
def missing_header(first: Row, body: Sequence[Row]) -> Doubt:
    return asking(
        f"Row {first.number} looks like the rows below it, so the file may have no header row.",
        [
            option("read it as a case", header_row=0),
            option("read it as the header", header_row=first.number),
        ],
        shown([first, *body[:2]]),
    )


@doubt("The first row may be a title above the header.")
def title_row(first: Row, body: Sequence[Row]) -> Doubt:
    second = body[0].number
    return asking(
        f"Row {second} looks like a header, so row {first.number} may be a title.",
        [
            option(f"read row {second} as the header", header_row=second),
            option(f"read row {second} as a case", units_row=False),
            option(f"leave row {second} out, as units or descriptions", units_row=True),
        ],
        shown([first, *body[:2]]),
    )


@doubt("The row under the header may hold units or a second set of names.")
def units_row(rows: Sequence[Row]) -> Doubt | None:
    """`rows` start with the header."""
    _, second, *body = rows
    is_names = _is_surely_a_header(second, body)
    is_no_case = is_names or _holds_units(second, body) or _explains(second, rows[0], body)
    if list(map(fold, second.cells)) == list(map(fold, rows[0].cells)) or not is_no_case:
        return None
    options = [
        option("leave that row out", units_row=True),
        option("read it as a case", units_row=False),
    ]
    if is_names:
        options.append(option("read it as the header", header_row=second.number))
    return asking(
        f"Row {second.number} looks like units or names of the columns, not a case.",
        options,
        shown(rows[:3]),
    )


def is_like_a_case(rows: Sequence[Row]) -> bool:
    """Whether the row under the header is. `rows` start with the header."""
    header, row, *body = rows
    votes = _votes(row, body)
    is_no_case = _holds_units(row, body) or _explains(row, header, body)
    return (max(votes) > 0 or min(votes) == 0) and not is_no_case


def _explains(row: Row, header: Row, body: Sequence[Row]) -> bool:
    """Whether it alone names each column again, in a phrase or in another language."""

    def names_again(each: Row) -> bool:
        return len(each.filled) > 1 and all(
            count_names([each.cells[at]])
            or set() < set(words_of(header.cells[at])) <= set(words_of(each.cells[at]))
            for at in each.filled
        )

    return bool(body) and names_again(row) and not any(map(names_again, body[:5]))


def _holds_units(row: Row, body: Sequence[Row]) -> bool:
    """Whether it describes the columns, or has a unit and no cell that is like those below."""
    if any(_describes(row.cells[at], [other.cells[at] for other in body]) for at in row.filled):
        return True
    found = False
    for at, vote in zip(sorted(row.filled), _votes(row, body), strict=True):
        below = [other.cells[at] for other in body if other.cells[at]]
        if _is_unit(row.cells[at]) and sum(map(_is_unit, below)) * 10 < len(below):
            found = True
        elif vote >= 0 and not count_names([row.cells[at]]):
            return False
    return found


def _describes(cell: str, below: Sequence[str]) -> bool:
    """Whether it is a phrase above nothing but numbers or short labels."""
    if len(cell.split()) < 4 or _VALUE.fullmatch(cell) or len(below) < 6 or not all(below):
        return False
    is_short = all(len(other.split()) <= 2 for other in below)
    return is_short and (_holds_labels(below) or all(map(_VALUE.fullmatch, below)))


def _is_unit(cell: str) -> bool:
    return bool(_BRACKETED.fullmatch(cell) or _UNIT.fullmatch(cell))


def _is_surely_a_header(row: Row, body: Sequence[Row]) -> bool:
    """Whether it has the usual names of columns, over cells that are plainly of another kind."""
    if count_names(row.texts) < min(2, max(1, len(row.filled) - 1)) or len(row.filled) < 2:
        return False
    votes = _votes(row, body)
    over_labels = any(_holds_labels([other.cells[at] for other in body]) for at in row.filled)
    is_unlike = min(votes) < 0 or (over_labels and count_names(row.texts) > 1)
    return bool(body) and max(votes) <= 0 and is_unlike


def _names_by_position(row: Row, wanted: Sequence[set[str]]) -> bool:
    """Whether the spec names only columns such as `column_1`, which a header would have named."""
    positions = {f"column_{at - min(row.filled) + 1}" for at in row.filled}
    return bool(wanted) and all(spellings & positions for spellings in wanted)


def _may_be_long_names(row: Row, body: Sequence[Row]) -> bool:
    return not any(
        len(row.cells[at].split()) > _MOST_WORDS_IN_A_NAME
        or _VALUE.fullmatch(row.cells[at])
        or any(other.cells[at] == row.cells[at] for other in body)
        for at in row.filled
    )


def _shares_a_value(row: Row, votes: Sequence[int]) -> bool:
    """Whether a cell is like those below it. Beside a plain name, a year or a phrase is a name."""
    alike = [cell for cell, vote in zip(row.texts, votes, strict=True) if vote > 0]
    if min(votes) >= 0:
        return bool(alike)
    return any(len(cell.split()) < 4 and not _YEAR.fullmatch(cell) for cell in alike)


def _after_titles(rows: Sequence[Row]) -> int:
    usual = usual_columns(rows)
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
        elif (
            words > 1 and _ends_sentence(cell) and sum(map(_ends_sentence, below)) * 2 > len(below)
        ):
            votes.append(1)
        elif usual_words >= 4:
            votes.append(1 if words >= 4 else -1 if words <= 2 else 0)
        else:
            votes.append(1 if words == usual_words == 3 else 0)
    return votes


def _ends_sentence(cell: str) -> bool:
    return cell.endswith(("?", ".", "!"))
