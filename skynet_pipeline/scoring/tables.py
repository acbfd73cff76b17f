"""The two tables of scoring: what a variant replied, and how each reply was graded."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

import polars as pl

from skynet_pipeline.cases.ids import occurrences
from skynet_pipeline.cases.shaping.paths import paths_in, reach
from skynet_pipeline.scoring.inputs.numbers import as_number
from skynet_pipeline.scoring.measures import spending_in
from skynet_pipeline.store.version import Version
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.model import Table

#: Seconds since 1970 have been past this since 2001.
_MOMENTS = 1e9
MARKERS = pl.Enum(["rule", "judge", "person"])
STATUSES = pl.Enum(["right", "wrong", "unsure", "unanswered"])
#: A row for each measure of each reply.
GRADES = pl.Schema(
    {
        "variant": pl.String(),
        "id": pl.String(),
        # Counts the replies to one case, from 1.
        "attempt": pl.Int64(),
        # The reply's position in `Replies`.
        "at": pl.Int64(),
        "measure": pl.String(),
        # The part of an answer that was graded, or null for the whole.
        "field": pl.String(),
        # A score that came with the results counts as a judge's.
        "marked_by": MARKERS,
        "value": pl.Float64(),
        # The answer that a rule found in the reply.
        "found": pl.String(),
        # Null where the value is a number on a scale, and neither right nor wrong.
        "status": STATUSES,
        "reason": pl.String(),
    }
)


@dataclass(frozen=True)
class Replies:
    """One variant's results. They have at least one of `scores`, `predictions` and `calls`."""

    variant: str
    file: str
    #: All of the user's columns.
    table: Table
    ids: pl.Series
    scores: Column | None
    predictions: Column | None
    calls: Column | None
    #: Why a run gave no result, by the row's position. Such a row has no score and no reply.
    errors: dict[int, str] = field(default_factory=dict)
    #: What a reader of the score should know about how it was taken from a tool's file.
    notes: list[str] = field(default_factory=list)
    #: Whether an evaluation tool wrote the scores, which are then known to be scores.
    is_from_tool: bool = False
    #: The columns that hold that tool's metrics.
    metrics: Sequence[str] = ()
    #: When the file was last written, if they are in one.
    written_at: datetime | None = None
    #: The version that results in Python seem to have been made for.
    made_for: Version | None = None
    #: Whether they came without ids, and were matched with the cases by their order.
    is_in_order: bool = False

    @cached_property
    def frame(self) -> pl.DataFrame:
        """`at`, `variant`, `id`, `attempt`, `prediction`, `calls` and `error`, as text."""
        ids = self.ids.to_frame("id")
        errors = pl.Series([None] * len(ids), dtype=pl.String)
        if self.errors:
            errors.scatter(list(self.errors), list(self.errors.values()))
        return ids.select(
            at=pl.int_range(pl.len()),
            variant=pl.lit(self.variant),
            id="id",
            attempt=occurrences(ids).cast(pl.Int64) + 1,
            prediction=_texts_of(self.predictions),
            calls=_texts_of(self.calls),
            error=errors,
        )

    @cached_property
    def shown(self) -> pl.Series:
        """Each reply with its calls, as a person is shown it. Null if the results have none."""
        if not self.has_answers:
            return self.frame["prediction"]
        parts = pl.col("prediction", "calls").replace("", None)
        return self.frame.select(
            pl.concat_str(parts, separator="\n", ignore_nulls=True)
        ).to_series()

    @cached_property
    def numbers(self) -> list[Column]:
        """The tool's metrics, and the columns of money, time and tokens, as numbers."""
        others = [column for column in self.table.columns if column is not self.predictions]
        nested = (path for column in others if column.is_json for path in paths_in(column))
        names = [*self.metrics, *filter(spending_in, [*self.table.names, *nested])]
        found = (reach(self.table.columns, name) for name in dict.fromkeys(names))
        return [numbers for column in found if column and (numbers := _as_numbers(column))]

    @property
    def has_answers(self) -> bool:
        return self.predictions is not None or self.calls is not None

    def place(self, at: int) -> str:
        """Where a person finds the row at this position."""
        row = self.table.places.row(at, named=True)
        return f"row {row['line']}" if row["line"] else f"record {row['case']}"


def values_at(column: Column | None, positions: pl.Series) -> list[Any]:
    """The values of some replies, as the user gave them."""
    if column is None:
        return [None] * len(positions)
    return Column("", column.values[positions], column.is_json).decoded()


def _as_numbers(column: Column) -> Column | None:
    """None for a column that holds anything else, or holds moments in time and no durations."""
    values = column.text.str.strip_chars(" $€£").replace("", None)
    numbers = values.cast(pl.Float64, strict=False).fill_nan(None)
    if numbers.count() < values.count():
        try:
            numbers = pl.Series([as_number(value) for value in values], dtype=pl.Float64)
        except ValueError:
            return None
    return None if (numbers.abs() >= _MOMENTS).any() else Column(column.name, numbers)


def _texts_of(column: Column | None) -> pl.Expr:
    return pl.lit(None, pl.String) if column is None else pl.lit(column.text)
