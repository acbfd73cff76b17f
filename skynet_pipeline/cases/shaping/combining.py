"""`combine`, which makes one column of objects from several columns."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from skynet_pipeline.cases.outputs import wanted_outputs
from skynet_pipeline.cases.shaping.paths import parent_of, require
from skynet_pipeline.cases.unanswered import has_error
from skynet_pipeline.names import fold
from skynet_pipeline.spec import CaseSettings
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.model import Table


def with_combined(table: Table, settings: CaseSettings) -> Table:
    """No role is guessed for a part, which as an input would give the answer away."""
    for name, part_names in settings.combine.items():
        parts = [require(table, part, "`combine`").named(part) for part in part_names]
        holders = [found.name for part in part_names if (found := parent_of(table.columns, part))]
        # Trouble in a part is trouble in the whole.
        doubts = tuple(
            doubt.model_copy(update={"columns": (*doubt.columns, name)})
            if set(doubt.columns) & set(holders)
            else doubt
            for doubt in table.info.doubts
        )
        table = table.with_incidental(holders).with_columns([_objects(name, parts, settings)])
        table = table.with_info(doubts=doubts)
    return table


def _objects(name: str, parts: Sequence[Column], settings: CaseSettings) -> Column:
    """A cell is blank if all its parts are. An answer is a broken cell if one of its parts is."""
    keys, cells = [part.name for part in parts], [part.decoded() for part in parts]
    values: list[Any] = [dict(zip(keys, row, strict=True)) for row in zip(*cells, strict=True)]
    are_blank = pl.select(pl.all_horizontal(pl.lit(part.blank) for part in parts)).to_series()
    for at in are_blank.arg_true():
        values[at] = None
    if settings.error_cells != "keep" and fold(name) in map(fold, wanted_outputs(settings)):
        for part in parts:
            for at in pl.select(has_error([part], part.name)).to_series().arg_true():
                values[at] = part.text[at]
    return Column.of(name, values)
