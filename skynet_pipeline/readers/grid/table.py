"""From the text cells of a sheet or a CSV file to a table: blank rows, titles, header, trimming."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl

from skynet_pipeline.errors import DataError
from skynet_pipeline.readers.grid.cells import CELLS, SAMPLE_ROWS, is_filled, rows_of
from skynet_pipeline.readers.grid.header import Start, find_header, is_like_a_case, units_row
from skynet_pipeline.readers.grid.odd_rows import LinesStarting, comment_marks, odd_rows
from skynet_pipeline.readers.grid.repeated_names import with_repeats_judged
from skynet_pipeline.readers.grid.row_names import (
    ROW_NAMES,
    has_row_names,
    row_names,
    with_row_names,
)
from skynet_pipeline.readers.grid.uneven import uneven_lines, uneven_rows, width_of
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.model import ODDITY, Oddity, Skipped, Source, Table, name_columns
from skynet_pipeline.wording import counted, listed


def table_of_grid(
    grid: pl.DataFrame,
    source: Source,
    settings: ReadSettings,
    notes: Iterable[str] = (),
    comment_rows: Sequence[int] = (),
    lines_starting: LinesStarting | None = None,
    has_header: bool = True,
    added: str = "",
) -> tuple[Table, dict[int, str]]:
    """The table, and the name of each of its columns by its position in the grid.

    `grid` has the file's rows from its first. A cell past the end of a short row is null.
    `comment_rows` numbers, in order, the rows that are empty because they were comments.
    `added` is a column that the caller adds, so no header has it even if the spec names it.
    """
    grid = grid.with_row_index("line", offset=1).filter(pl.any_horizontal(is_filled(CELLS)))
    if grid.is_empty():
        raise DataError("it is empty. Add a header and at least one row.")
    start = _start(grid, settings, comment_rows, added) if has_header else Start(0, is_header=False)
    header = grid.slice(start.at, 1) if start.is_header else None
    body, doubts = grid.slice(start.at + start.is_header), list(start.doubts)
    decided = [f"header in row {grid['line'][start.at]}" if start.is_header else "no header"]
    decided += [f"{counted(start.at, 'title row')} ignored"] if start.at else []

    marks = comment_marks(body, lines_starting)
    if header is not None and not doubts and body.height > 1:
        top = rows_of(grid.slice(start.at, SAMPLE_ROWS))
        if settings.units_row is None and top[1].number not in marks:
            doubts += units_row(top)
        if settings.units_row and is_like_a_case(top):
            marks[top[1].number] = "case_as_units"
        elif settings.units_row or doubts:
            body = body.slice(1)
            decided.append(f"units in row {top[1].number} left out")
    body, marks, footer_notes = odd_rows(body, settings, start.at > 0, marks, comment_rows)
    records = body.height
    body = body.with_row_index("case", offset=1)
    odd_lines = [line for line, mark in marks.items() if not mark.startswith("case")]
    is_plain = ~pl.col("line").is_in(odd_lines)

    incidental = []
    if header is not None and has_row_names(header, plain := body.filter(is_plain), settings):
        doubts += row_names(header, plain, settings)
        header, incidental = with_row_names(header), [ROW_NAMES]
        decided.append(
            f"the header is one cell short, as R writes it, so column 1 is {ROW_NAMES!r}"
        )
    body, skipped = _skipping(body, _repeats(header), "it repeats the header", source)
    width = width_of(header, body)
    if settings.uneven_rows != "keep":
        lines = uneven_lines(body.filter(is_plain), header, width)
        is_uneven = pl.col("line").is_in(lines.implode())
        doubts += () if settings.uneven_rows else uneven_rows(body.filter(is_uneven))
        body, uneven = _skipping(body, is_uneven, "it has more cells than the others", source)
        skipped += uneven

    headers = _headers(header, body)
    first = min(map(int, headers), default=0)
    names, name_notes = name_columns((int(at) - first + 1, text) for at, text in headers.items())
    cells = body.select(pl.col(list(headers)).fill_null(""))
    trimmed = cells.select(pl.all().str.strip_chars()) if settings.trim else cells
    columns = [Column(name, values) for name, values in zip(names, trimmed, strict=True)]

    notes = [*notes, *decided, *footer_notes]
    notes += name_notes if header is not None else []
    if changed := sum(int((cells[at] != trimmed[at]).sum()) for at in headers):
        text = f"white space trimmed from {counted(changed, 'cell')} (`trim: false` keeps it)"
        notes.append(text)
    extra = body.select(CELLS).columns[width:]
    incidental += [
        column.name
        for column, (at, text) in zip(columns, headers.items(), strict=True)
        if at in extra
        or (header is not None and _is_incidental(column, text, column is columns[0]))
    ]
    table = Table.of(
        source,
        columns,
        records,
        body["case"],
        body["line"],
        notes=notes,
        skipped=sorted(skipped, key=lambda each: each.case),
        incidental=incidental,
        doubts=doubts,
        is_header_assumed=start.is_assumed,
    )
    table = with_repeats_judged(_marked(table, marks), list(headers.values()), settings)
    return table, dict(zip(map(int, headers), names, strict=True))


def _start(
    grid: pl.DataFrame, settings: ReadSettings, comment_rows: Sequence[int], added: str
) -> Start:
    if settings.header_row is None:
        return find_header(rows_of(grid.head(SAMPLE_ROWS), comment_rows), settings, added)
    if settings.header_row == 0:
        return Start(0, is_header=False)
    if (at := grid["line"].index_of(settings.header_row)) is None:
        raise DataError(
            f"`header_row` is {settings.header_row}, but that row is empty. "
            f"The first filled rows are {listed(grid['line'].head(5))}."
        )
    return Start(at)


def _marked(table: Table, marks: dict[int, Oddity]) -> Table:
    if not marks:
        return table
    oddity = pl.col("line").replace_strict(marks, default=None, return_dtype=pl.String)
    return replace(table, places=table.places.with_columns(oddity.alias(ODDITY)))


def _repeats(header: pl.DataFrame | None) -> pl.Expr:
    """Whether a row repeats the header. In one column, such a value is more likely a value."""
    names = {} if header is None else header.select(CELLS).row(0, named=True)
    if sum(map(bool, names.values())) < 2:
        return pl.lit(False)
    # Files that were joined end to end each bring their byte-order mark.
    return pl.all_horizontal(
        pl.col(at)
        .fill_null("")
        .str.contains(rf'(?i)^(\x{{feff}}"?)?\s*{pl.escape_regex((name or "").strip())}"?\s*$')
        for at, name in names.items()
    )


def _skipping(
    body: pl.DataFrame, is_skipped: pl.Expr, why: str, source: Source
) -> tuple[pl.DataFrame, list[Skipped]]:
    skipped = [
        Skipped(source=source.name, case=case, reason=why, line=line, is_meant=True)
        for case, line in body.filter(is_skipped).select("case", "line").iter_rows()
    ]
    return body.filter(~is_skipped) if skipped else body, skipped


def _headers(header: pl.DataFrame | None, body: pl.DataFrame) -> dict[str, str]:
    """The header of each grid column that has a name or a value."""
    used = body.select(is_filled(CELLS).any()).row(0, named=True)
    texts = {at: (header[at].item() or "" if header is not None else "").strip() for at in used}
    return {at: text for at, text in texts.items() if text or used[at]}


def _is_incidental(column: Column, header: str, is_first: bool) -> bool:
    """An unnamed index, as pandas saves one, or a few stray notes beside the table."""
    if header not in ("", "Unnamed: 0"):
        return False
    is_index = is_first and column.values.str.contains(r"^\s*\d+\s*$").all()
    return is_index or int(column.blank.sum()) * 2 > len(column.values)
