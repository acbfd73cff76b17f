"""Reading a system's results: for each row an id, and a score or a prediction."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from pydantic_core import to_json

from skynet_pipeline.cases.shaping.paths import reach, require
from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.readers import limits
from skynet_pipeline.readers.column import Column, find
from skynet_pipeline.readers.formats import read_table
from skynet_pipeline.readers.table import Source, Table
from skynet_pipeline.scoring.clients import client_rows
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.store import files
from skynet_pipeline.wording import quoted

ResultsLike = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | Iterable[Mapping[str, Any]]

# `1,500` could be a thousand and a half, so it is not taken for a decimal comma.
_DECIMAL_COMMA = re.compile(r"-?(0,[0-9]+|[0-9]+,(?![0-9]{3}$)[0-9]+)")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?")
_LARGEST_SCORE = 1e100


@dataclass(frozen=True)
class ColumnNames:
    """The columns or paths that the user has named."""

    id: str | None = None
    score: str | None = None
    prediction: str | None = None


@dataclass(frozen=True)
class Results:
    """One variant's rows. It has at least one of `scores`, `predictions` and `calls`."""

    name: str
    file: str
    table: Table
    ids: pl.Series
    scores: Column | None
    predictions: Column | None
    calls: Column | None

    def place(self, at: int) -> str:
        """Where a person finds the row at this position."""
        row = self.table.places.row(at, named=True)
        return f"row {row['line']}" if row["line"] else f"record {row['case']}"


def read_results(
    given: ResultsLike, name: str | None, number: int, names: ColumnNames
) -> list[Results]:
    """`number` names results that are in no file. One file may hold several variants."""
    is_path = isinstance(given, str | os.PathLike)
    file = str(given) if is_path else f"results {number}"
    with files.errors_prefixed_with(file if is_path else name or file):
        if not is_path:
            return [_results(name or file, file, _table_of_rows(given), names)]
        path = files.locate(file)
        limits.check_bytes(path.stat().st_size)
        data = path.read_bytes()
        return [
            _results(
                (name or file) + f" ({each.label})" * bool(each.label),
                file + f" ({each.label})" * bool(each.label),
                _table_of_rows(each.rows),
                names,
                each.metrics,
            )
            for each in client_rows(data)
        ] or [_results(name or file, file, _table(data, path.name, names.id or "id"), names)]


def as_number(value: Any) -> float | None:
    """None for a cell that holds no score. Raises ValueError for one that holds something else."""
    if isinstance(value, str):
        text = value.strip().lower()
        value = {"true": 1, "false": 0, "": None, "nan": None}.get(text, text)
        if _DECIMAL_COMMA.fullmatch(text) or _NUMBER.fullmatch(text):
            value = float(text.replace(",", "."))
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if not isinstance(value, int | float) or abs(value) > _LARGEST_SCORE:
        raise ValueError
    return float(value)


def _table(data: bytes, name: str, id_column: str) -> Table:
    # Naming the id's column helps the reader to find the header. Epochs repeat every case.
    spec = DatasetSpec.model_validate(
        {"source": "results", "columns": {id_column: "input"}, "max_cases": limits.MAX_CELLS}
        | {"units_row": False}
    )
    table = read_table(data, Source(name=name), spec)
    for doubt in table.info.doubts:
        # These leave a row unread, or its cells in the wrong columns.
        if doubt.name in ("two_separators", "row_names"):
            raise DataError(f"{doubt.message} Save it with commas, and a name over each column.")
    if misfit := next((e for e in table.info.skipped if "repeats the" not in e.reason), None):
        raise DataError(f"{misfit.reason}; quote a cell that holds the separator.")
    return table


def _table_of_rows(rows: Any) -> Table:
    if isinstance(rows, pl.DataFrame | pl.LazyFrame):
        rows = rows.lazy().collect().to_dicts()
    elif hasattr(rows, "to_dict"):
        rows = rows.to_dict("records")
    if isinstance(rows, Mapping) or not isinstance(rows, Iterable):
        raise DataError("give a path, a frame, or a list with a dict for each result.")
    if not (rows := list(rows)):
        raise DataError("it holds no results. Run the evaluation again.")
    return _table(to_json(rows, inf_nan_mode="null", fallback=_plain), "rows.json", "id")


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def _results(
    name: str, file: str, table: Table, names: ColumnNames, metrics: list[str] | None = None
) -> Results:
    """`metrics` are those of a tool that has scored the cases itself."""
    columns = quoted(table.names)
    ids = require(table, names.id, "--id-column") if names.id else find(table.columns, "id")
    if ids is None:
        raise DataError(
            f"it has no column `id`. Its columns are {columns}. Name the one that holds each "
            "case's id with --id-column."
        )
    predictions = find(table.columns, "prediction") or _dspy_prediction(table)
    if names.prediction:
        predictions = require(table, names.prediction, "--prediction-column")
    scores = None
    if names.score:
        scores = require(table, names.score, "--score-column")
    elif not names.prediction:
        scores = _usual_scores(table, metrics)
    elif fold(names.prediction) != "score":
        scores = find(table.columns, "score")
    calls = find(table.columns, "tool_calls")
    if scores is None and predictions is None and calls is None:
        raise DataError(
            f"it has no column `score` or `prediction`. Its columns are {columns}. Name one with "
            "--score-column or --prediction-column."
        )
    return Results(name, file, table, ids.text.str.strip_chars(), scores, predictions, calls)


def _usual_scores(table: Table, metrics: list[str] | None) -> Column | None:
    if metrics is None:
        # DSPy names its last column after the metric.
        is_dspy = _dspy_prediction(table) and not table.names[-1].startswith("pred_")
        return find(table.columns, "score") or (table.columns[-1] if is_dspy else None)
    if len(metrics) > 1:
        raise DataError(f"it has the metrics {quoted(metrics)}. Choose one with --score-column.")
    if not metrics:
        raise DataError("its tool has scored no case. Run the tool again with a scorer.")
    return reach(table.columns, metrics[0])


def _dspy_prediction(table: Table) -> Column | None:
    """DSPy saves an output that the example has too as `example_NAME` and `pred_NAME`."""
    for column in reversed(table.columns):
        if column.name.startswith("pred_") and f"example_{column.name[5:]}" in table.names:
            return column
    return None
