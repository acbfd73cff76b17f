"""`where`: keeping the rows that match."""

import polars as pl

from skynet_pipeline.cases.shaping.paths import require
from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.spec import CaseSettings
from skynet_pipeline.table.column import Column, as_text
from skynet_pipeline.table.column_names import may_be_label
from skynet_pipeline.table.model import Note, Table
from skynet_pipeline.wording import counted, quoted


def with_matching_rows(table: Table, settings: CaseSettings) -> Table:
    if not settings.where:
        return table
    before, filters = table.height, []
    for name, wanted in settings.where.items():
        column = require(table, name, "`where`")
        if not (keep := matches(column, wanted)).any():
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
    return table.with_incidental(incidental).with_notes(Note(text=text))


def matches(column: Column, wanted: tuple[str, ...]) -> pl.Series:
    """Letter case and spacing do not count, and a list matches if one of its items does."""
    folded = set(map(fold, wanted))
    if not column.is_json:
        matching = [text for text in column.text.unique() if fold(text) in folded]
        return column.text.is_in(pl.Series(matching, dtype=pl.String).implode())
    lists = (value if isinstance(value, list) else [value] for value in column.decoded())
    return pl.Series([any(fold(as_text(each)) in folded for each in items) for items in lists])
