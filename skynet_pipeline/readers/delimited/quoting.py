"""Noticing that a file's quotes are not the usual ones, and saying which `quoting` reads it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile, islice

import polars as pl

from skynet_pipeline.doubts import Doubt, DoubtError, Option, asking, doubt, option
from skynet_pipeline.errors import DataError
from skynet_pipeline.readers.delimited.dialect import Dialect, Lines, csv
from skynet_pipeline.spec import Quoting, ReadSettings
from skynet_pipeline.wording import spec_key

_WHEN: dict[Quoting, str] = {
    "double": 'a quote inside a quoted cell is doubled ("")',
    "backslash": 'a backslash escapes quotes (\\") and separators',
    "single": "cells are in single quotes",
    "none": "quotes are just text",
}
_IN_SINGLE_QUOTES = re.compile(r"(?s)\s*'(?:[^']|'')*'\s*")
# A cell either does not start with a quote, or closes it just before the next tab.
_SOUND_CELL = r'(?:"(?:[^"\t]|"")*"|[^"\t][^\t]*)?'
_SOUND_LINE = rf"^{_SOUND_CELL}(?:\t{_SOUND_CELL})*[\r\n]*$"
_NUMBER_OR_BLANK = re.compile(r"[-+\d.\s]*")


def dialect_of(lines: Lines, separator: str, settings: ReadSettings) -> Dialect:
    dialect = Dialect(separator, settings.quoting or "double", settings.comment)
    if dialect.is_ambiguous:
        raise DataError(
            spec_key("quoting", settings.quoting)
            + " needs the character that is also the separator. Change `quoting` or `separator`."
        )
    if settings.quoting is None and _quotes_are_text(lines, dialect):
        return replace(dialect, quoting="none")
    return dialect


def _quotes_are_text(lines: Lines, dialect: Dialect) -> bool:
    """Whether tabs alone make a table of the lines, and reading their quotes would spoil it."""
    if dialect.separator != "\t":
        return False
    comment = dialect.comment or ()
    filled = (line for line in lines() if not line.isspace() and not line.startswith(comment))
    header_tabs, row_tabs, quoted = None, None, []
    # A title may stand above the header.
    for line in dropwhile(lambda line: "\t" not in line and '"' not in line, filled):
        tabs = line.count("\t")
        if header_tabs is None:
            header_tabs = tabs
        # R's header is one cell short.
        elif row_tabs is None and tabs - header_tabs in (0, 1):
            row_tabs = tabs
        # Lines without tabs make no table, however many of them follow.
        elif tabs != row_tabs or not tabs:
            return False
        if '"' in line:
            quoted.append(line)
    is_sound = pl.Series(quoted, dtype=pl.String).str.contains(_SOUND_LINE).all()
    return bool(header_tabs or row_tabs) and not is_sound


@doubt("The file may be quoted in another way than it was read.")
def other_quoting(lines: Lines, dialect: Dialect, grid: pl.DataFrame) -> Doubt | None:
    """For a file that was read without being told its `quoting`."""
    sample = dialect.sample(lines())
    looks: dict[Quoting, bool] = {
        "single": _looks_single_quoted(sample),
        "backslash": _looks_escaped(lines, grid),
    }
    lengths = grid.select(pl.sum_horizontal(pl.all().is_not_null())).to_series()
    misfits = _misfits(lengths.to_list())
    signs: dict[Quoting, str] = {"single": r"^\s*'", "backslash": r"\\$"}
    for quoting, sign in signs.items():
        fits_better = False
        if misfits and _has_cell(grid, sign):
            left = _misfits_under(lines, replace(dialect, quoting=quoting))
            fits_better = left is not None and left < misfits
        if looks[quoting] or fits_better:
            return asking(
                f"It looks as if {_WHEN[quoting]}.",
                [_reading("as it stands", dialect.quoting), _reading("in that way", quoting)],
                shown_lines(lines(), "'" if quoting == "single" else "\\"),
            )
    # A quoted header or a doubled quote is the work of a program that does quote its cells.
    if dialect.quoting == "none" and (
        all(cell.startswith('"') for row in sample[:1] for cell in row)
        or _has_cell(grid, r'^"[^"]*(""[^"]*)+"$')
    ):
        return asking(
            "Some of its quotes enclose cells, and others do not.",
            [
                option("read every quote as text", quoting="none"),
                option('close each quoted cell, and write a quote inside one as ""'),
            ],
            shown_lines(lines(), '"'),
        )
    return None


def _reading(how: str, quoting: Quoting) -> Option:
    return option(f"read it {how}, where {_WHEN[quoting]}", quoting=quoting)


def shown_lines(lines: Iterable[str], sign: str = "") -> Iterator[dict[str, str]]:
    """The lines that have the sign, as a doubt shows them."""
    numbered = enumerate(lines, 1)
    return ({"place": f"line {n}", "text": line.strip()} for n, line in numbered if sign in line)


def quoting_error(lines: Lines, dialect: Dialect, lines_before: int) -> DataError:
    """Read again, this time counting lines, to name the one where the faulty row starts."""
    lines_read = good_lines = 0

    def counting() -> Iterator[str]:
        nonlocal lines_read
        for line in lines():
            lines_read += 1
            yield line

    with suppress(csv.Error):
        for _ in dialect.rows(counting()):
            good_lines = lines_read
    mark = "'" if dialect.quoting == "single" else '"'
    escaped = "\\" + mark if dialect.quoting == "backslash" else mark * 2
    faulty = next(islice(lines(), good_lines, None), "")
    options = [
        _reading("in another way", quoting)
        for quoting in _WHEN
        if _misfits_under(lines, replace(dialect, quoting=quoting)) == 0
        and (quoting != "single" or any(line.startswith("'") for line in lines()))
    ]
    if faulty.startswith("#") and dialect.comment is None:
        start = "# " if faulty.startswith("# ") else "#"
        options.insert(0, option(f"leave out every line that starts with {start!r}", comment=start))
    place = f"line {lines_before + good_lines + 1}"
    mend = f"close it, and write each quote inside a quoted cell as {escaped}"
    return DoubtError(*unclosed_quote(place, faulty, [*options, option(mend)]))


@doubt("A quote is not closed, or the file is quoted in another way.")
def unclosed_quote(place: str, line: str, options: list[Option]) -> Doubt:
    message = f"{place} opens a quote that is not closed at the end of its cell."
    return asking(message, options, [{"place": place, "text": line.strip()}])


def _has_cell(grid: pl.DataFrame, pattern: str) -> bool:
    return any(column.str.contains(pattern).any() for column in grid)


def _misfits(lengths: Iterable[int]) -> int:
    """How many rows have another number of cells than most have."""
    counts = Counter(lengths)
    del counts[0]
    return counts.total() - max(counts.values(), default=0)


def _misfits_under(lines: Lines, dialect: Dialect) -> int | None:
    """None if the file cannot be read in that way at all."""
    if dialect.is_ambiguous:
        return None
    try:
        return _misfits(map(len, dialect.rows(lines())))
    except csv.Error:
        return None


def _looks_single_quoted(sample: list[list[str]]) -> bool:
    """Whether all the text of the first row, or all the text below it, is in single quotes."""
    for rows in (sample[:1], sample[1:]):
        texts = [cell for row in rows for cell in row if not _NUMBER_OR_BLANK.fullmatch(cell)]
        if len(texts) > 1 and all(map(_IN_SINGLE_QUOTES.fullmatch, texts)):
            return True
    return False


def _looks_escaped(lines: Lines, grid: pl.DataFrame) -> bool:
    """Whether a cell has a backslash before each quote, which the file does not also double."""
    # The plain search is much quicker than the pattern, and settles nearly every file.
    if not any(column.str.contains('\\"', literal=True).any() for column in grid):
        return False
    return _has_cell(grid, r'^"?([^"\\]|\\[^"])*\\"([^"\\]|\\.)*"?$') and any(
        re.search(r'\\"(?!")', line) for line in lines()
    )
