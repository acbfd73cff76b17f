"""Finding the separator of a CSV file."""

import re
from collections import Counter
from dataclasses import replace

import polars as pl

from skynet_pipeline.errors import DataError
from skynet_pipeline.readers.dialect import SAMPLE_ROWS, Dialect
from skynet_pipeline.readers.quoting import quotes_are_text
from skynet_pipeline.readers.table import Note
from skynet_pipeline.spec import DatasetSpec

_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe"}
#: Stands in for the separator of a file with one column, where a comma is just text.
_NO_SEPARATOR = "\U0010ffff"


def find_separator(lines: list[str], by_extension: str | None, spec: DatasetSpec) -> str:
    """The separator that cuts the most rows into the same number of cells as the header."""
    fits = {separator: _fit(lines, separator, spec) for separator in _SEPARATORS}
    best = max(fits.values())
    if not best:
        return _NO_SEPARATOR
    leaders = [separator for separator, fit in fits.items() if fit == best]
    if by_extension and fits[by_extension]:
        return by_extension
    if len(leaders) > 1:
        raise DataError(
            f"its separator could be {' or '.join(_SEPARATORS[each] for each in leaders)}. "
            "Set `separator` (--separator)."
        )
    return leaders[0]


def separator_note(separator: str, grid: pl.DataFrame, is_given: bool) -> Note:
    if separator != _NO_SEPARATOR:
        text = f"separator {_SEPARATORS.get(separator, repr(separator))}"
        sample = [row for row in grid.head(SAMPLE_ROWS).rows() if any(row)]
        uncut = sum(row[1:2] in ((), (None,)) for row in sample)
        if is_given or uncut < 2 or uncut * 3 < len(sample):
            return Note(text=text, warns=False)
        other = "pipe" if separator == "\t" else "tab"
        hint = f"if each line is one case, set `separator: {other}`"
        return Note(text=f"{text}, which {uncut} of the first {len(sample)} rows lack ({hint})")
    in_doubt = bool(grid[:, 0].head(SAMPLE_ROWS).str.contains_any(list(_SEPARATORS)).any())
    hint = " (set `separator` if there are more)" if in_doubt else ""
    return Note(text=f"one column{hint}", warns=in_doubt)


def is_padded(rows: list[list[str]]) -> bool:
    """Whether a space follows the separator, as in `a, b`."""
    seconds = [cell for row in rows for cell in row[1:2] if cell]
    return bool(seconds) and all(cell.startswith(" ") for cell in seconds)


def _fit(lines: list[str], separator: str, spec: DatasetSpec) -> float:
    dialect = Dialect(separator, spec.quoting or "double", spec.comment)
    if spec.quoting is None and quotes_are_text(lambda: lines, dialect):
        dialect = replace(dialect, quoting="none")
    rows = dialect.sample(lines)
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
    others = re.escape("".join(_SEPARATORS).replace(separator, ""))
    leaves_quotes = any(re.search(f'"[{others}]|[{others}]"', cell) for cell in rows[start])
    return score / (2 if leaves_quotes else 1) - is_prose / 1000
