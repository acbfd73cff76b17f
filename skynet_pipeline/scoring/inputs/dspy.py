"""The tables that DSPy's `Evaluate` saves as JSON or CSV.

A row has the example's fields, then the prediction's, then the metric under its function's name.
A field that both have is saved as `example_NAME` and `pred_NAME`. An example that failed has no
prediction, so that field is plain `NAME`, and its metric is 0.0. The table's columns come in the
order in which they first appear, so the metric need not be the last of them.
"""

from dataclasses import dataclass

import polars as pl

from skynet_pipeline.names import fold
from skynet_pipeline.table.column import Column, find
from skynet_pipeline.table.model import Table

_FAILURE_SCORE = "0.0"


@dataclass(frozen=True)
class Layout:
    metric: Column | None
    prediction: Column | None
    #: What went wrong, by the row's position.
    failures: dict[int, str]


def layout_of(table: Table) -> Layout | None:
    """None for a table that shows no sign of DSPy."""
    columns = {each.name: each for each in table.columns}
    shared = [e[5:] for e in columns if e.startswith("pred_") and f"example_{e[5:]}" in columns]
    if not shared:
        return _layout_by_failures(table)
    paired = [prefix + name for name in shared for prefix in ("example_", "pred_")]
    has_failed = pl.select(pl.all_horizontal(columns[name].blank for name in paired)).to_series()
    # Where no example has a plain `NAME`, a row without the pair only has empty values.
    has_failed &= any(name in columns for name in shared)
    # The metric follows the prediction, unless the first row has none.
    start = 0 if has_failed.head(1).any() else table.names.index(f"pred_{shared[-1]}")
    candidates = [
        each
        for at, each in enumerate(table.columns)
        if (at > start or fold(each.name) == "score")
        and each.name not in paired
        and not each.blank.head(1).any()
        and not (each.blank & has_failed).any()
        and not (each.name in shared and (each.blank | has_failed).all())
    ]
    return Layout(_metric(candidates), columns[f"pred_{shared[-1]}"], _failures(has_failed))


def _metric(candidates: list[Column]) -> Column | None:
    """A metric that is named like a field takes that field's place, and so is not the last."""
    last, score = candidates[-1] if candidates else None, find(candidates, "score")
    if last is None or score is None or _is_verdict(last).any():
        return last
    is_number = last.text.cast(pl.Float64, strict=False).is_not_null().all()
    return last if is_number and not _is_verdict(score).any() else score


def _layout_by_failures(table: Table) -> Layout | None:
    """With no shared field, the sign is 0.0 among true and false, in rows that lack a field."""
    for metric in reversed(table.columns):
        if metric.values.dtype != pl.String or not (metric.values == _FAILURE_SCORE).any():
            continue
        has_failed = metric.text == _FAILURE_SCORE
        is_mixed = (_is_verdict(metric) != has_failed).all() and not has_failed.all()
        if is_mixed and any((each.blank == has_failed).all() for each in table.columns):
            return Layout(metric, None, _failures(has_failed))
    return None


def _is_verdict(column: Column) -> pl.Series:
    return column.text.str.to_lowercase().is_in(["true", "false"])


def _failures(has_failed: pl.Series) -> dict[int, str]:
    return dict.fromkeys(has_failed.arg_true(), "its program or its metric raised an error")
