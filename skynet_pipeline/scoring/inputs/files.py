"""Reading a system's results: for each row an id, and a score or a prediction."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import polars as pl
from pydantic_core import from_json
from upath import UPath

from skynet_pipeline.cases.shaping.paths import reach, require
from skynet_pipeline.doubts import DoubtError
from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.readers import limits
from skynet_pipeline.readers.formats import read_table
from skynet_pipeline.readers.text import EncodingError
from skynet_pipeline.scoring.inputs import batches, deepeval, dspy, inspect_ai, promptfoo
from skynet_pipeline.scoring.inputs.predictions import InMemory, as_json
from skynet_pipeline.scoring.inputs.tool_rows import ToolRows
from skynet_pipeline.scoring.options import ScoreOptions
from skynet_pipeline.scoring.tables import Replies
from skynet_pipeline.spec import ColumnSpec, ReadSettings
from skynet_pipeline.store import files
from skynet_pipeline.table.column import Column, find
from skynet_pipeline.table.model import Source, Table
from skynet_pipeline.wording import argument, counted, quotations, quoted

ResultsLike = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | Iterable[Mapping[str, Any]]
_NO_ERROR = ["", "0", "false", "no", "none", "null", "nan", "{}", "[]"]


def read_replies(
    given: ResultsLike | InMemory, name: str | None, number: int, options: ScoreOptions
) -> list[Replies]:
    """`number` names results that are in no file. One file may hold several variants."""
    is_path = isinstance(given, str | os.PathLike)
    file = str(given) if is_path else f"results {number}"
    with files.errors_prefixed_with(file if is_path else name or file):
        if not is_path:
            held = given if isinstance(given, InMemory) else InMemory(as_json(given))
            replies = _results(name or file, file, _table(held.rows, "rows.json", "id"), options)
            return [replace(replies, made_for=held.made_for, is_in_order=held.is_in_order)]
        path = files.locate(file)
        limits.check_bytes(path.stat().st_size)
        data = path.read_bytes()
        variants = []
        for each in _tool_rows(data):
            label, table = f" ({each.label})" if each.label else "", _table_of_rows(each.rows)
            variants.append(_results((name or file) + label, file + label, table, options, each))
        if not variants:
            table = _table(data, path.name, options.id_column or "id")
            variants.append(_results(name or file, file, table, options))
        written_at = _written_at(path)
        return [replace(replies, written_at=written_at) for replies in variants]


def _written_at(path: UPath) -> datetime | None:
    """Not every file system says."""
    try:
        written: datetime = path.fs.modified(path.path)
    except NotImplementedError:
        return None
    return written.astimezone(UTC)


def table_in(given: ResultsLike, key: str) -> Table:
    """A file or a frame that has the column `key`, as a plain table."""
    if not isinstance(given, str | os.PathLike):
        return _table_of_rows(given)
    path = files.locate(given)
    limits.check_bytes(path.stat().st_size)
    return _table(path.read_bytes(), path.name, key)


def _table(data: bytes, name: str, id_column: str) -> Table:
    # Naming the id's column helps the reader to find the header. Epochs repeat every case.
    columns = {id_column: ColumnSpec()}
    settings = ReadSettings(columns=columns, max_cases=limits.MAX_CELLS, units_row=False)
    try:
        table = read_table(data, Source(name=name), settings)
    # These would advise keys of a spec, and results have none.
    except EncodingError:
        raise DataError("its text cannot be decoded. Save it as UTF-8.") from None
    except DoubtError as error:
        fix = " Save it as a CSV file in UTF-8, with one header row."
        raise DataError(error.doubt.message + fix) from None
    for doubt in table.info.doubts:
        # These leave a row unread, or its cells in the wrong columns.
        if doubt.name in ("two_separators", "row_names"):
            raise DataError(f"{doubt.message} Save it with commas, and a name over each column.")
        if doubt.name == "uneven_rows":
            raise DataError(
                f"{doubt.rows[0]['place']} has more cells than the others; quote a cell that holds "
                "the separator."
            )
    return table


def _table_of_rows(rows: Any) -> Table:
    return _table(as_json(rows), "rows.json", "id")


def _results(
    name: str, file: str, table: Table, options: ScoreOptions, tool: ToolRows | None = None
) -> Replies:
    """`tool` is what the table was made from, if a tool has scored the cases itself."""
    batch = batches.batch_in(table)
    columns, ids = quotations(table.names), batch.ids if batch else find(table.columns, "id")
    score_column, prediction_column = options.score_column, options.prediction_column
    if options.id_column:
        ids = require(table, options.id_column, argument("id_column"))
    if ids is None:
        raise DataError(
            "it has no column `id`. Its columns are "
            + columns
            + ". Name the one that holds each case's id with "
            + argument("id_column")
            + "."
        )
    layout = None if tool else dspy.layout_of(table)
    predictions = find(table.columns, "prediction") or (layout.prediction if layout else None)
    if batch and predictions is None:
        predictions = batch.replies
    if prediction_column:
        predictions = require(table, prediction_column, argument("prediction_column"))
    if score_column:
        scores: Column | None = require(table, score_column, argument("score_column"))
    elif tool:
        scores = _only_metric(table, tool, options.gate.metric, is_needed=not prediction_column)
    else:
        scores = layout.metric if layout else find(table.columns, "score")
        if scores and prediction_column and fold(prediction_column) == fold(scores.name):
            scores = None
    calls = find(table.columns, "tool_calls")
    if scores is None and predictions is None and calls is None:
        raise DataError(
            "it has no column `score` or `prediction`. Its columns are "
            + columns
            + ". Name one with "
            + argument("score_column")
            + " or "
            + argument("prediction_column")
            + "."
        )
    results = Replies(name, file, table, ids.text.str.strip_chars(), scores, predictions, calls)
    results = replace(
        results, is_from_tool=bool(tool or layout), metrics=tool.metrics if tool else ()
    )
    if layout:
        notes = []
        if scores and not score_column and fold(scores.name) != "score":
            notes = [f"it is read as DSPy's, with {scores.name!r} as the metric"]
        return _without_failures(results, layout.failures, notes)
    if not tool:
        failures = batch.failures if batch else _failures_in(results)
        notes = [f"it has no reply in {counted(len(failures), 'result')}"] if failures else []
        return replace(results, errors=failures, notes=notes)
    # A reply that the tool could not score is not graded by another rule, unless the user asks.
    needed = predictions if prediction_column and not score_column else scores
    assert needed is not None
    lacking = needed.values.is_null().arg_true()
    failures = {at: tool.failures.get(at, "its tool did not score it") for at in lacking}
    return _without_failures(results, failures, tool.notes)


def _failures_in(results: Replies) -> dict[int, str]:
    """The rows that have an `error`, and neither a reply nor a score."""
    if (errors := find(results.table.columns, "error")) is None:
        return {}
    has_failed = ~errors.text.str.strip_chars().str.to_lowercase().is_in(_NO_ERROR)
    for column in (results.scores, results.predictions, results.calls):
        if column:
            has_failed &= column.blank
    return dict.fromkeys(has_failed.arg_true(), "its run ended in an error")


def _only_metric(
    table: Table, tool: ToolRows, chosen: str | None, is_needed: bool
) -> Column | None:
    if chosen in tool.metrics:
        return reach(table.columns, chosen)
    if len(tool.metrics) == 1:
        return reach(table.columns, tool.metrics[0])
    if not is_needed:
        return None
    if tool.metrics:
        fix = "Choose the one that decides with " + argument("metric")
        raise DataError(f"it has the metrics {quoted(tool.metrics)}. " + fix + ".")
    if why := next(iter(tool.failures.values()), None):
        raise DataError(f"its tool has scored no case, and for the first {why}. Run it again.")
    raise DataError("its tool has scored no case. Run the tool again with a scorer.")


def _without_failures(results: Replies, failures: dict[int, str], notes: list[str]) -> Replies:
    """A result with a null score and no reply is one that is missing, and is never graded."""

    def emptied(column: Column | None) -> Column | None:
        return column and replace(column, values=column.values.clone().scatter(failed, None))

    failed = pl.Series(list(failures), dtype=pl.UInt32)
    if not failures:
        return replace(results, notes=notes)
    return replace(
        results,
        scores=emptied(results.scores) or Column.of("score", [None] * len(results.ids)),
        predictions=emptied(results.predictions),
        calls=emptied(results.calls),
        errors=failures,
        notes=[*notes, f"its tool gave no score for {counted(len(failed), 'result')}"],
    )


def _tool_rows(data: bytes) -> list[ToolRows]:
    """Nothing, unless Inspect AI, DeepEval or promptfoo wrote the file. DSPy's is a plain table."""
    try:
        document = inspect_ai.log_in(data) if data.startswith(b"PK") else _object_in(data)
        document = document.get("testRunData", document)
        if isinstance(document.get("eval"), dict):
            return [inspect_ai.read(document)]
        if "testCases" in document:
            return [deepeval.read(document)]
        if isinstance(inner := document.get("results"), dict) and "results" in inner:
            return promptfoo.read(inner["results"])
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise DataError(
            f"it is not laid out as its tool writes results ({error!r}). Run the tool again, or "
            "write a table with the columns `id` and `score`."
        ) from None
    return []


def _object_in(data: bytes) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(document := from_json(data.removeprefix(b"\xef\xbb\xbf")), dict):
            return document
    return {}
