"""Which rows are cases: `where`, `leave_out`, `keep`, and the rows that a reader marked as odd."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from skynet_pipeline.cases.shaping.paths import reach, require
from skynet_pipeline.doubts import Doubt, Option, asking, doubt, option
from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.table.column import Column, as_text
from skynet_pipeline.table.column_names import may_be_label
from skynet_pipeline.table.model import ODDITY, Oddity, Table
from skynet_pipeline.wording import counted, quoted

Cells = Mapping[str, tuple[str, ...]]
#: With the space, a later case such as `#4417 is my number` is not lost.
_COMMENT_STARTS: dict[Oddity, str] = {"hash_comment": "# ", "slash_comment": "// "}
_COMMENTS: tuple[Oddity, ...] = ("comment", *_COMMENT_STARTS)


def with_matching_rows(table: Table, settings: ReadSettings) -> Table:
    if not settings.where:
        return table
    before, filters = table.height, []
    for name, wanted in settings.where.items():
        column = require(table, name, "`where`")
        if not (keep := _matches(column, wanted)).any():
            others = " that the other conditions keep" * (table.height < before)
            raise DataError(
                f"`where` keeps no row: no row{others} has {quoted(wanted)} in {name!r}. "
                f"Its values are {quoted(column.text.unique(maintain_order=True))}."
            )
        table = table.where(keep)
        filters.append(column.name)
    # A column that selects rows describes them, unless it is the label or too few would be left.
    free = set(table.names) - {*table.info.incidental, *filters}
    incidental = [name for name in filters if len(free) > 1 and not may_be_label(name)]
    text = f"`where` keeps {table.height:,} of {counted(before, 'row')}"
    return table.with_incidental(incidental).with_notes(text)


def without_left_out(table: Table, settings: ReadSettings) -> Table:
    """A row that `keep` matches too stays."""
    if not settings.leave_out:
        return table
    gone = _matching(table, settings.leave_out) & ~_matching(table, settings.keep)
    if not gone.any():
        return table
    text = f"`leave_out` leaves out {counted(int(gone.sum()), 'row')}"
    return table.where(~gone).with_notes(text)


def with_odd_rows_judged(table: Table, settings: ReadSettings) -> Table:
    """Asks about each marked row that `keep` does not match, and takes the marks away."""
    if ODDITY not in table.places.columns:
        return table
    marks = table.places[ODDITY].fill_null("").set(_matching(table, settings.keep), "")
    table = replace(table, places=table.places.with_columns(marks))
    doubts = (
        *comment_rows(table, settings),
        *total_rows(table, settings),
        *note_rows(table, settings),
        *case_in_footer(table, settings),
        *case_as_units(table, settings),
    )
    if count := int((marks == "footer").sum()):
        table = table.with_notes(f"{counted(count, 'row')} under the table left out")
    table = table.where(marks.is_in(["", "case_in_footer", "case_as_units"]))
    return replace(table, places=table.places.drop(ODDITY)).with_doubts(*doubts)


@doubt("Some rows start as comments do.")
def comment_rows(table: Table, settings: ReadSettings) -> Doubt | None:
    if not (rows := _marked(table, *_COMMENTS)).any():
        return None
    options = list(_leave_out_or_keep(table, rows, settings))
    mark, *others = table.places[ODDITY].filter(rows).unique()
    if not others and settings.comment is None and (start := _COMMENT_STARTS.get(mark)):
        options.insert(0, option(f"leave out every line that starts with {start!r}", comment=start))
    return asking(f"{_look(rows)} like a comment, not a case.", options, _shown(table, rows))


@doubt("Some rows look like totals of the others.")
def total_rows(table: Table, settings: ReadSettings) -> Doubt | None:
    if not (rows := _marked(table, "total")).any():
        return None
    options = _leave_out_or_keep(table, rows, settings)
    return asking(f"{_look(rows)} like a total, not a case.", options, _shown(table, rows))


@doubt("The last rows look like notes under the table.")
def note_rows(table: Table, settings: ReadSettings) -> Doubt | None:
    if not (rows := _marked(table, "note")).any():
        return None
    return asking(
        f"{_look(rows)} like a note under the table, not a case.",
        _leave_out_or_keep(table, rows, settings),
        _shown(table, rows),
        (column.name for column in table.columns if not column.blank.filter(rows).all()),
    )


@doubt("A row that is counted as the footer looks like a case.")
def case_in_footer(table: Table, settings: ReadSettings) -> Doubt | None:
    if not (rows := _marked(table, "case_in_footer")).any():
        return None
    footer = _marked(table, "footer")
    others = _keys("leave_out", table, footer, settings) or {}
    options = [option("read them as cases, and count no footer", footer_rows=0, **others)]
    if keys := _keys("leave_out", table, rows | footer, settings):
        options.append(option("leave out rows with these values instead", footer_rows=0, **keys))
    return asking(
        f"{_look(rows)} like a case, but would be left out as the footer.",
        options,
        _shown(table, rows),
    )


@doubt("The row that is said to hold units looks like a case.")
def case_as_units(table: Table, settings: ReadSettings) -> Doubt | None:
    if not (rows := _marked(table, "case_as_units")).any():
        return None
    return asking(
        f"{_look(rows)} like a case, but would be left out as the row of units.",
        reversed(list(_leave_out_or_keep(table, rows, settings))),
        _shown(table, rows),
    )


def _matches(column: Column, wanted: tuple[str, ...]) -> pl.Series:
    """Letter case and spacing do not count, and a list matches if one of its items does."""
    folded = set(map(fold, wanted))
    if not column.is_json:
        matching = [text for text in column.text.unique() if fold(text) in folded]
        return column.text.is_in(pl.Series(matching, dtype=pl.String).implode())
    lists = (value if isinstance(value, list) else [value] for value in column.decoded())
    return pl.Series([any(fold(as_text(each)) in folded for each in items) for items in lists])


def _matching(table: Table, cells: Cells) -> pl.Series:
    found = pl.repeat(False, table.height, eager=True)
    for name, values in cells.items():
        if table.height and (column := reach(table.columns, name)):
            found |= _matches(column, values)
    return found


def _marked(table: Table, *marks: Oddity) -> pl.Series:
    return table.places[ODDITY].is_in(marks)


def _look(rows: pl.Series) -> str:
    return counted(int(rows.sum()), "row looks", "rows each look")


def _leave_out_or_keep(table: Table, rows: pl.Series, settings: ReadSettings) -> Iterator[Option]:
    if keys := _keys("leave_out", table, rows, settings):
        yield option("leave out rows with these values", **keys)
    else:
        yield option("delete them from the file")
    if keys := _keys("keep", table, rows, settings):
        yield option("read them as cases", **keys)


def _keys(key: str, table: Table, rows: pl.Series, settings: ReadSettings) -> dict[str, Any] | None:
    """The key with a cell of each of these rows, if to leave those out would cost no case."""
    given: Cells = getattr(settings, key)
    spellings = {fold(name): name for name in given}
    cases = table.places[ODDITY] == ""
    taken: dict[str, set[str]] = {}

    def is_telling(column: Column, at: int) -> bool:
        if column.blank[at] or "=" in column.name:
            return False
        if key == "leave_out" and column.name not in taken:
            taken[column.name] = set(map(fold, column.text.filter(cases).unique()))
        return fold(column.text[at]) not in taken.get(column.name, ())

    cells: dict[str, dict[str, None]] = {}
    for at in rows.arg_true():
        # A word lasts, where the amount beside it changes as rows are added.
        columns = sorted(table.columns, key=lambda c: not any(map(str.isalpha, c.text[at])))
        if (column := next((c for c in columns if is_telling(c, at)), None)) is None:
            return None
        name = spellings.get(fold(column.name), column.name)
        cells.setdefault(name, dict.fromkeys(given.get(name, ())))[column.text[at]] = None
    return {key: {name: list(values) for name, values in cells.items()}} if cells else None


def _shown(table: Table, rows: pl.Series) -> Iterator[dict[str, str]]:
    for at in rows.arg_true():
        filled = [(n, c.text[at]) for n, c in enumerate(table.columns, 1) if not c.blank[at]]
        yield {"place": table.place_at(at), **{f"cell {n}": text for n, text in filled[:8]}}
