"""The cells of `time_column` that leave the order of the cases in doubt."""

from collections.abc import Iterator

import polars as pl

from skynet_pipeline.cases.roles import Roles
from skynet_pipeline.cases.times import times_of
from skynet_pipeline.doubts import Doubt, asking, doubt, option
from skynet_pipeline.spec import CaseSettings
from skynet_pipeline.table.column import Column, find
from skynet_pipeline.table.model import Table
from skynet_pipeline.wording import counted


def doubts_on_times(table: Table, settings: CaseSettings, roles: Roles | None) -> tuple[Doubt, ...]:
    if not settings.time_column or (column := find(table.columns, settings.time_column)) is None:
        return ()
    times = times_of(column.text, settings.timezone)
    is_lacking = times.read(settings.day_first).is_null() & needs_time(table)
    inputs = [find(table.columns, name) for name in (roles.having("input") if roles else ())]
    if blanks := [each.blank for each in inputs if each]:
        is_lacking &= ~pl.select(pl.all_horizontal(blanks)).to_series()
    return (
        *(day_or_month(table, column, times.is_unsettled) if settings.day_first is None else ()),
        *(() if settings.error_cells else missing_times(table, column, is_lacking)),
    )


def needs_time(table: Table) -> pl.Series:
    """The rows of a `test_source` are in test whatever their times."""
    return pl.Series([not each.is_test for each in table.info.sources])[table.places["source"]]


@doubt("A date such as 03/04/2026 may begin with its day or with its month.")
def day_or_month(table: Table, column: Column, is_unsettled: pl.Series) -> Doubt | None:
    if not is_unsettled.any():
        return None
    return asking(
        f"{column.name!r} may give the day or the month first in "
        f"{counted(int(is_unsettled.sum()), 'row')}, and its other cells do not settle which.",
        [
            option("read 03/04 as 3 April", day_first=True),
            option("read 03/04 as March 4", day_first=False),
        ],
        _rows(table, column, is_unsettled),
    )


@doubt("A cell of `time_column` is blank, or is no time.")
def missing_times(table: Table, column: Column, is_lacking: pl.Series) -> Doubt | None:
    if not is_lacking.any():
        return None
    message = f"{column.name!r} is blank or is no time in {counted(int(is_lacking.sum()), 'row')}."
    if column.text.filter(is_lacking).str.contains(r"^\s*\d\d?[-/.]\d\d?[-/.]\d\d\b").any():
        message += " A year of two digits may stand first or last, so write it with four."
    return asking(
        message,
        [
            option("give those rows a time, such as 2026-04-03 or 2026-04-03T14:30:00Z"),
            option("leave those rows out", error_cells="skip"),
            option("put those rows in train for good", error_cells="keep"),
        ],
        _rows(table, column, is_lacking),
    )


def _rows(table: Table, column: Column, is_shown: pl.Series) -> Iterator[dict[str, str]]:
    return ({"place": table.place_at(at), "cell": column.text[at]} for at in is_shown.arg_true())
