"""Finding the separator of a CSV file."""

import re
from collections import Counter

from skynet_pipeline.doubts import Doubt, Option, asking, doubt, option
from skynet_pipeline.readers.delimited.dialect import SEPARATORS
from skynet_pipeline.readers.delimited.quoting import dialect_of, shown_lines
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.table.column_names import count_names

#: Stands in for the separator of a file with one column, where a comma is just text.
_NO_SEPARATOR = "\U0010ffff"


def find_separator(
    lines: list[str], by_extension: str | None, settings: ReadSettings
) -> tuple[str, tuple[Doubt, ...]]:
    """The separator that cuts the most rows into the same number of cells as the header."""
    fits = {separator: _fit(lines, separator, settings) for separator in SEPARATORS}
    best = max(fits.values())
    if not best:
        return _NO_SEPARATOR, one_column(lines, settings)
    leaders = [separator for separator, fit in fits.items() if fit == best]
    if by_extension and fits[by_extension]:
        leaders = [by_extension]
    return leaders[0], two_separators(lines, leaders) or uncut_rows(lines, leaders[0], settings)


def separator_note(separator: str) -> str:
    name = SEPARATORS.get(separator, repr(separator))
    return "one column" if separator == _NO_SEPARATOR else f"separator {name}"


@doubt("Two separators cut the rows equally well.")
def two_separators(lines: list[str], leaders: list[str]) -> Doubt | None:
    if len(leaders) < 2:
        return None
    names = " or ".join(SEPARATORS[each] for each in leaders)
    return asking(
        f"Its separator could be {names}.", map(_cutting, leaders), shown_lines(lines[:4])
    )


@doubt("Many rows lack the separator, so each line may be one case.")
def uncut_rows(lines: list[str], separator: str, settings: ReadSettings) -> Doubt | None:
    rows = _sample(lines, separator, settings)
    header = next((at for at, row in enumerate(rows) if len(row) > 1), 0)
    uncut = sum(len(row) == 1 and not row[0].startswith("#") for row in rows[header:])
    if uncut < 2 or uncut * 3 < len(rows) or count_names(rows[header]):
        return None
    return asking(
        f"{uncut} of the first {len(rows)} rows lack a {SEPARATORS[separator]}, "
        "so it may be part of the text.",
        [_cutting(separator), _not_cutting(lines)],
        shown_lines(lines[:4]),
    )


@doubt("The first line has no separator, but most others have one.")
def one_column(lines: list[str], settings: ReadSettings) -> Doubt | None:
    for separator, name in SEPARATORS.items():
        rows = _sample(lines, separator, settings)
        wide = [row for row in rows if len(row) > 1]
        if not wide or (count_names(rows[0]) and is_padded(wide)):
            continue
        is_even = len(wide) >= max(2, len(rows) - 3) and len(set(map(len, wide))) == 1
        if count_names(wide[0]) > 1 or (is_even and len(wide) * 2 > len(rows)):
            return asking(
                f"It may be one column of text, or a title above columns that a {name} separates.",
                [_not_cutting(lines), _cutting(separator)],
                shown_lines(lines[:4]),
            )
    return None


def _cutting(separator: str) -> Option:
    name = SEPARATORS[separator]
    return option(f"cut the rows at each {name}", separator=name)


def _not_cutting(lines: list[str]) -> Option:
    unused = (each for each in "\t|;¦" if not any(each in line for line in lines))
    separator = next(unused, _NO_SEPARATOR)
    return option("read each line as one cell", separator=SEPARATORS.get(separator, separator))


def is_padded(rows: list[list[str]]) -> bool:
    """Whether a space follows the separator, as in `a, b`."""
    seconds = [cell for row in rows for cell in row[1:2] if cell]
    return bool(seconds) and all(cell.startswith(" ") for cell in seconds)


def _sample(lines: list[str], separator: str, settings: ReadSettings) -> list[list[str]]:
    return dialect_of(lambda: lines, separator, settings).sample(lines)


def _fit(lines: list[str], separator: str, settings: ReadSettings) -> float:
    rows = _sample(lines, separator, settings)
    wide = [row for row in rows if len(row) > 1]
    if not wide:
        # Nothing but separators is an empty table, not one column of them.
        return float(not rows and any(separator in line for line in lines))
    width, rows_of_width = Counter(map(len, wide)).most_common(1)[0]
    start = next(at for at, row in enumerate(rows) if len(row) == width)
    # A comma with a space after it is more often prose than a separator.
    is_prose = is_padded(wide)
    if len(rows[0]) == 1:
        # Either a title stands above the header, or this is one column of text.
        agreeing = sum(len(row) > 1 for row in rows[start:]) / len(rows[start:])
        if is_prose or agreeing <= 0.5 or rows_of_width < 2 or start > 20:
            return 0
    score = rows_of_width / len(rows) + (len(rows[0]) == width) / 2
    # The wrong separator leaves the quotes of the right one inside its cells.
    others = re.escape("".join(SEPARATORS).replace(separator, ""))
    leaves_quotes = any(re.search(f'"[{others}]|[{others}]"', cell) for cell in rows[start])
    return score / (2 if leaves_quotes else 1) - is_prose / 1000
