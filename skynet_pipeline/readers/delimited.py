"""CSV and TSV.

The parser is the standard library's, in strict mode. polars cannot read a stray quote, a row with
an extra cell or CR line ends, and pyarrow lets an unclosed quote swallow the rest of the file.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec, module_from_spec
from itertools import islice, zip_longest
from typing import TYPE_CHECKING, Any

import polars as pl

from skynet_pipeline.errors import DataError
from skynet_pipeline.readers import limits
from skynet_pipeline.readers.grid import table_of_grid
from skynet_pipeline.readers.table import Note, Source, Table
from skynet_pipeline.readers.text import choose_encoding, open_text
from skynet_pipeline.spec import DatasetSpec

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe"}
#: Stands in for the separator of a file with one column, where a comma is just text.
_NO_SEPARATOR = "\U0010ffff"
_SAMPLE_ROWS = 200
_BATCH_ROWS = 500


def _own_csv_module() -> Any:
    """The limit on a cell's size belongs to the module, and the host's must stay as it is."""
    spec: Any = find_spec("_csv")
    spec.loader.exec_module(module := module_from_spec(spec))
    module.field_size_limit(limits.MAX_BYTES - 1)
    return module


csv = _own_csv_module()


def read(data: bytes, source: Source, spec: DatasetSpec) -> Table:
    encoding, encoding_note = choose_encoding(data, spec.encoding)
    declared = re.match(r'(?i)"?sep=(.)"?[,;\t| ]*[\r\n]', open_text(data, encoding).readline(99))

    def lines() -> Iterator[str]:
        # Excel does not show its `sep=` line, so that line has no row number.
        return islice(open_text(data, encoding), 1 if declared else 0, None)

    separator = spec.separator or (declared and declared[1])
    if not separator:
        by_extension = "\t" if re.search(r"(?i)\.(tsv|tab)(\.gz)?$", source.name) else None
        separator = _find_separator(list(islice(lines(), 50 * _SAMPLE_ROWS)), by_extension)
    padded = spec.trim and _is_padded(_sample(lines(), separator))

    def rows() -> Any:
        return csv.reader(lines(), delimiter=separator, strict=True, skipinitialspace=padded)

    try:
        grid = _grid(rows(), spec)
    except csv.Error:
        raise _quoting_error(rows(), lines_before=1 if declared else 0) from None
    notes = [encoding_note, _separator_note(separator, grid, bool(spec.separator or declared))]
    return table_of_grid(grid, source, spec, notes)


def _separator_note(separator: str, grid: pl.DataFrame, is_given: bool) -> Note:
    if separator != _NO_SEPARATOR:
        text = f"separator {_SEPARATORS.get(separator, repr(separator))}"
        sample = [row for row in grid.head(_SAMPLE_ROWS).rows() if any(row)]
        uncut = sum(row[1:2] in ((), (None,)) for row in sample)
        if is_given or uncut < 2 or uncut * 3 < len(sample):
            return Note(text=text, warns=False)
        other = "pipe" if separator == "\t" else "tab"
        hint = f"if each line is one case, set `separator: {other}`"
        return Note(text=f"{text}, which {uncut} of the first {len(sample)} rows lack ({hint})")
    in_doubt = bool(grid[:, 0].head(_SAMPLE_ROWS).str.contains_any(list(_SEPARATORS)).any())
    hint = " (set `separator` if there are more)" if in_doubt else ""
    return Note(text=f"one column{hint}", warns=in_doubt)


def _grid(rows: Iterator[list[str]], spec: DatasetSpec) -> pl.DataFrame:
    batches, height, width, filled = [pl.DataFrame({"0": []}, {"0": pl.String})], 0, 1, 0
    while batch := list(islice(rows, _BATCH_ROWS)):
        height += len(batch)
        width = max(width, *map(len, batch))
        filled += sum(map(any, batch))
        limits.check_shape(height, width)
        limits.check_records(filled, spec)
        columns = list(zip_longest(*batch)) or [(None,) * len(batch)]
        batches.append(
            pl.DataFrame(
                [pl.Series(str(at), cells, dtype=pl.String) for at, cells in enumerate(columns)]
            )
        )
    return pl.concat(batches, how="diagonal", rechunk=True)


def _quoting_error(rows: "Reader", lines_before: int) -> DataError:
    """Read again, this time counting lines, to name the one where the faulty record starts."""
    last_good = 0
    with suppress(csv.Error):
        for _ in rows:
            last_good = rows.line_num
    return DataError(
        f"line {lines_before + last_good + 1} opens a quote that is not closed at the end of its "
        'cell. Close it, and double each quote inside a quoted cell (""); or check `separator`.'
    )


def _sample(lines: Iterable[str], separator: str) -> list[list[str]]:
    rows = csv.reader(lines, delimiter=separator)
    return list(islice((row for row in rows if "".join(row).strip()), _SAMPLE_ROWS))


def _is_padded(rows: list[list[str]]) -> bool:
    """Whether the file is typed `a, b`, where a quote after the space still opens a cell."""
    seconds = [cell for row in rows for cell in row[1:2] if cell]
    return bool(seconds) and all(cell.startswith(" ") for cell in seconds)


def _find_separator(lines: list[str], by_extension: str | None) -> str:
    """The separator that cuts the most rows into the same number of cells as the header."""
    fits = {separator: _fit(lines, separator) for separator in _SEPARATORS}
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


def _fit(lines: list[str], separator: str) -> float:
    rows = _sample(lines, separator)
    wide = [row for row in rows if len(row) > 1]
    if not wide:
        # Nothing but separators is an empty table, not one column of them.
        return float(not rows and any(separator in line for line in lines))
    width, rows_of_width = Counter(map(len, wide)).most_common(1)[0]
    start = next(at for at, row in enumerate(rows) if len(row) == width)
    # A comma with a space after it is more often prose than a separator.
    is_prose = _is_padded(wide)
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
