"""From the text cells of a sheet or a CSV file to a table: blank rows, titles, header, trimming."""

from bisect import bisect
from collections.abc import Iterable, Sequence

import polars as pl

from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.readers.column import Column
from skynet_pipeline.readers.header import Row, find_header
from skynet_pipeline.readers.row_names import has_row_names, row_names_note, with_row_names
from skynet_pipeline.readers.table import Note, Skipped, Source, Table, name_columns
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.wording import counted, listed

_SAMPLE_ROWS = 230
_MOST_FOOTER_ROWS = 10
_CELLS = pl.exclude("line", "case")


def table_of_grid(
    grid: pl.DataFrame,
    source: Source,
    spec: DatasetSpec,
    notes: Iterable[Note],
    comment_rows: Sequence[int] = (),
) -> Table:
    """`grid` has the file's rows from its first. A cell past the end of a short row is null.

    `comment_rows` numbers, in order, the rows that are empty because they were comments.
    """
    grid = grid.with_row_index("line", offset=1).filter(pl.any_horizontal(_is_filled(_CELLS)))
    if grid.is_empty():
        raise DataError("it is empty. Add a header and at least one row.")
    header, body, header_notes = _cut_header(grid, spec, comment_rows)
    has_title = (header if header is not None else body)["line"][0] > grid["line"][0]
    body, footer_notes = _cut_footer(body, spec, has_title)
    row_name_notes = []
    if header is not None and has_row_names(header.drop("line"), body.drop("line")):
        row_name_notes = [row_names_note(header.drop("line"), body.drop("line"))]
        header = header.with_columns(with_row_names(header.drop("line")))
    source = source.model_copy(update={"records": body.height})
    body, skipped = _skip_misfits(body.with_row_index("case", offset=1), header, source)

    headers = _headers(header, body)
    first = min(map(int, headers), default=0)
    names, name_notes = name_columns((int(at) - first + 1, text) for at, text in headers.items())
    cells = body.select(pl.col(list(headers)).fill_null(""))
    trimmed = cells.select(pl.all().str.strip_chars()) if spec.trim else cells
    columns = [Column(name, values) for name, values in zip(names, trimmed, strict=True)]

    notes = [*notes, *header_notes, *row_name_notes, *footer_notes]
    notes += name_notes if header is not None else []
    if changed := sum(int((cells[at] != trimmed[at]).sum()) for at in headers):
        text = f"white space trimmed from {counted(changed, 'cell')} (`trim: false` keeps it)"
        notes.append(Note(text=text, warns=False))
    incidental = [
        column.name
        for at, (column, text) in enumerate(zip(columns, headers.values(), strict=True))
        if (header is not None and _is_incidental(column, text, is_first=at == 0))
        or (row_name_notes and at == 0)
    ]
    return Table.of(
        source,
        columns,
        body["case"],
        body["line"],
        notes=notes,
        skipped=skipped,
        incidental=incidental,
    )


def _is_filled(cells: pl.Expr) -> pl.Expr:
    return (cells.str.strip_chars_start().str.len_bytes() > 0).fill_null(False)


def _rows(grid: pl.DataFrame, comment_rows: Sequence[int] = ()) -> list[Row]:
    stripped = grid.select("line", _CELLS.str.strip_chars().str.head(500).fill_null(""))
    return [
        Row(line, tuple(cells), line - bisect(comment_rows, line))
        for line, *cells in stripped.iter_rows()
    ]


def _cut_header(
    grid: pl.DataFrame, spec: DatasetSpec, comment_rows: Sequence[int]
) -> tuple[pl.DataFrame | None, pl.DataFrame, list[Note]]:
    notes: list[Note] = []
    if spec.header_row is None:
        top = _rows(grid.head(_SAMPLE_ROWS), comment_rows)
        start, has_header, notes = find_header(top, spec.header_names)
    elif spec.header_row == 0:
        start, has_header = 0, False
    elif (at := grid["line"].index_of(spec.header_row)) is not None:
        start, has_header = at, True
    else:
        raise DataError(
            f"`header_row` is {spec.header_row}, but that row is empty. "
            f"The first filled rows are {listed(grid['line'].head(5))}."
        )
    decision = f"header in row {grid['line'][start]}" if has_header else "no header"
    header = grid.slice(start, 1) if has_header else None
    return header, grid.slice(start + has_header), [Note(text=decision, warns=False), *notes]


def _cut_footer(
    body: pl.DataFrame, spec: DatasetSpec, has_title: bool
) -> tuple[pl.DataFrame, list[Note]]:
    count = spec.footer_rows
    if count is None:
        count = _count_footer_rows(body) if has_title else 0
    if count and count >= body.height:
        raise DataError(f"`footer_rows` is {count}, which leaves no rows. Lower it.")
    if count:
        text = f"notes under the table, from row {body['line'][-count]}, ignored"
        found = spec.footer_rows is None
        hint = " (`footer_rows: 0` reads them as cases)" if found else ""
        return body.head(-count), [Note(text=text + hint, warns=found)]
    last = _rows(body.tail(1))
    if last and spec.footer_rows is None and fold(last[0].cells[0]).rstrip(":") in _TOTALS:
        text = f"row {last[0].number} looks like a total (`footer_rows: 1` leaves it out)"
        return body, [Note(text=text)]
    return body, []


_TOTALS = ("total", "totals", "grand total", "итого", "всего", "разом", "усього")


def _count_footer_rows(body: pl.DataFrame) -> int:
    """Only the plainest case: scattered cells under a table in which every row is full."""
    filled = body.select(pl.sum_horizontal(_is_filled(_CELLS))).to_series()
    if filled.is_empty():
        return 0
    is_full = filled == filled[0]
    count = int((~is_full).sum())
    if not 2 <= count <= _MOST_FOOTER_ROWS or count * 2 > body.height:
        return 0
    is_sparse = (filled.tail(count) * 2 < filled[0]).all()
    is_scattered = len({min(row.filled) for row in _rows(body.tail(count))}) > 1
    return count if is_sparse and is_scattered else 0


def _skip_misfits(
    body: pl.DataFrame, header: pl.DataFrame | None, source: Source
) -> tuple[pl.DataFrame, list[Skipped]]:
    """Leave out rows with cells past the header's end, and repeats of the header."""
    cells = body.select(_CELLS).columns
    if header is None:
        lengths = body.select(pl.sum_horizontal(_CELLS.is_not_null())).to_series()
        width, repeats = int(lengths.mode().sort()[-1]), pl.lit(False)
    else:
        names = {at: name for at in cells if (name := header[at].item()) is not None}
        width = len(names)
        # In one column, a value that equals the header is more likely a value.
        repeats = pl.all_horizontal(
            pl.lit(sum(map(bool, names.values())) > 1),
            *(pl.col(at).fill_null("") == pl.lit(name) for at, name in names.items()),
        )
    extra = pl.any_horizontal(pl.lit(False), *(_is_filled(pl.col(at)) for at in cells[width:]))
    too_long = f"has more cells than the {width} columns; quote a cell that holds the separator"
    reason = pl.when(extra).then(pl.lit(too_long)).when(repeats).then(pl.lit("repeats the header"))
    judged = body.with_columns(reason=reason)
    misfits = judged.drop_nulls("reason").select("case", "line", "reason")
    skipped = [
        Skipped(source=source.name, case=case, reason=f"row {line} {why}", line=line)
        for case, line, why in misfits.iter_rows()
    ]
    return judged.filter(pl.col("reason").is_null()).drop("reason"), skipped


def _headers(header: pl.DataFrame | None, body: pl.DataFrame) -> dict[str, str]:
    """The header of each grid column that has a name or a value."""
    used = body.select(_is_filled(_CELLS).any()).row(0, named=True)
    texts = {at: (header[at].item() or "" if header is not None else "").strip() for at in used}
    return {at: text for at, text in texts.items() if text or used[at]}


def _is_incidental(column: Column, header: str, is_first: bool) -> bool:
    """An unnamed index, as pandas saves one, or a few stray notes beside the table."""
    if header not in ("", "Unnamed: 0"):
        return False
    is_index = is_first and column.values.str.contains(r"^\s*\d+\s*$").all()
    return is_index or int(column.blank.sum()) * 2 > len(column.values)
