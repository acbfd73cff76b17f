"""CSV and TSV."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, zip_longest

import polars as pl

from skynet_pipeline.doubts import Doubt
from skynet_pipeline.readers import limits
from skynet_pipeline.readers.delimited.dialect import SAMPLE_ROWS, csv
from skynet_pipeline.readers.delimited.quoting import dialect_of, other_quoting, quoting_error
from skynet_pipeline.readers.delimited.separators import find_separator, is_padded, separator_note
from skynet_pipeline.readers.delimited.well_formed import well_formed_grid
from skynet_pipeline.readers.grid.table import table_of_grid
from skynet_pipeline.readers.text import choose_encoding, open_text
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.table.model import Source, Table
from skynet_pipeline.wording import counted

_BATCH_ROWS = 500


def read(
    data: bytes, source: Source, settings: ReadSettings, line_break: str | None = None
) -> Table:
    """Each line break inside a cell becomes `line_break`, if one is given."""
    encoding, encoding_note = choose_encoding(data, settings.encoding)
    declared = re.match(r'(?i)"?sep=(.)"?[,;\t| ]*[\r\n]', open_text(data, encoding).readline(99))

    def lines() -> Iterator[str]:
        # Excel does not show its `sep=` line, so that line has no row number.
        return islice(open_text(data, encoding), 1 if declared else 0, None)

    separator = settings.separator or (declared[1] if declared else None)
    doubts: tuple[Doubt, ...] = ()
    if not separator:
        by_extension = "\t" if re.search(r"(?i)\.(tsv|tab)(\.gz)?$", source.name) else None
        sample = list(islice(lines(), 50 * SAMPLE_ROWS))
        separator, doubts = find_separator(sample, by_extension, settings)
        # Where the lines are long, the sample is the whole file.
        del sample
    dialect = dialect_of(lines, separator, settings)
    dialect = replace(dialect, is_padded=settings.trim and is_padded(dialect.sample(lines())))
    comment_rows: list[int] = []
    grid = None if declared else well_formed_grid(data, encoding, dialect, settings)
    notes = [encoding_note, separator_note(dialect.separator)]
    while grid is None:
        try:
            grid = _grid(dialect.rows(lines(), comment_rows=comment_rows), settings)
        except csv.Error:
            text = open_text(data, encoding).read()
            if (tidied := dialect.without_spaces_after_quotes(text)) == text:
                raise quoting_error(lines, dialect, lines_before=1 if declared else 0) from None
            data, encoding, comment_rows = tidied.encode(), "utf-8", []
            notes.append("spaces after closing quotes left out")
    if line_break and (line_break != "\n" or b"\r" in data):
        grid = grid.select(pl.all().str.replace_all(r"\r?\n", line_break))
    if settings.quoting is None:
        doubts += other_quoting(lines, dialect, grid)
        if dialect.quoting == "none":
            notes.append("quotes read as text (`quoting: none`)")
    if comment_rows:
        notes.append(f"{counted(len(comment_rows), 'comment line')} left out")

    def lines_starting(text: str) -> set[int]:
        found: list[int] = []
        for _ in replace(dialect, comment=text).rows(lines(), False, found):
            pass
        return set(found)

    table, _ = table_of_grid(grid, source, settings, notes, comment_rows, lines_starting)
    # Until it is known how the lines are cut, what the rows look like means little.
    return table.with_info(doubts=doubts) if doubts else table


def _grid(rows: Iterator[list[str]], settings: ReadSettings) -> pl.DataFrame:
    batches, height, width, filled = [pl.DataFrame({"0": []}, {"0": pl.String})], 0, 1, 0
    while batch := list(islice(rows, _BATCH_ROWS)):
        height += len(batch)
        width = max(width, *map(len, batch))
        filled += sum(map(any, batch))
        limits.check_shape(height, width)
        limits.check_records(filled, settings)
        columns = list(zip_longest(*batch)) or [(None,) * len(batch)]
        batches.append(
            pl.DataFrame(
                [pl.Series(str(at), cells, dtype=pl.String) for at, cells in enumerate(columns)]
            )
        )
    return pl.concat(batches, how="diagonal", rechunk=True)
