"""Predictions as a model's `predict` gives them, which have yet to be matched with ids."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from pydantic_core import to_json

from skynet_pipeline.cases.shaping.replies import reply_in
from skynet_pipeline.cases.splits import SplitName
from skynet_pipeline.errors import DataError
from skynet_pipeline.readers.frames import as_polars, is_instance, plain_value
from skynet_pipeline.scoring.inputs import batches, memory
from skynet_pipeline.scoring.options import ScoreOptions
from skynet_pipeline.store.version import Version
from skynet_pipeline.table.column import parsed
from skynet_pipeline.wording import counted

#: One prediction for each case in the order of the split, or a mapping from ids to predictions.
Predictions = Iterable[Any]
_SAMPLE = 20
_WITH_IDS = "give a frame with the columns `id` and `prediction`"


@dataclass(frozen=True)
class InMemory:
    """Results that are in no file. The last two fields are as in `Replies`."""

    #: JSON, with an object for each result.
    rows: bytes
    made_for: Version | None = None
    is_in_order: bool = False


class _InOrder(list[Any]):
    """Predictions that came without ids."""


def with_ids(
    given: Any, version: Version, options: ScoreOptions, others: Sequence[SplitName]
) -> Any:
    """Results that `read_replies` takes. `others` are splits that they could be meant for."""
    if isinstance(given, str | os.PathLike):
        return given
    split = version.sizes.split_for(options.split)
    found = _rows_or_predictions(given, version, options)
    if isinstance(found, _InOrder):
        rows = as_json(_rows(_ids_in_order(len(found), version, split, others), found))
        made_for = memory.made_for(given, as_json(found), version, split)
        return InMemory(rows, made_for, is_in_order=True)
    rows = as_json(found)
    return InMemory(rows, memory.made_for(given, rows, version, split))


def as_json(rows: Any) -> bytes:
    if isinstance(rows, pl.DataFrame | pl.LazyFrame):
        rows = rows.lazy().collect().to_dicts()
    elif hasattr(rows, "to_dict"):
        rows = rows.to_dict("records")
    if isinstance(rows, Mapping) or not isinstance(rows, Iterable):
        raise DataError("give a path, a frame, or a list with a dict for each result.")
    if not (rows := list(rows)):
        raise DataError("it holds no results. Run the evaluation again.")
    rows = list(map(_with_dates_as_text, rows))
    return to_json(rows, inf_nan_mode="null", bytes_mode="base64", fallback=_plain)


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    # DSPy's `Prediction` has `toDict`.
    return value.toDict() if hasattr(value, "toDict") else str(value)


def _with_dates_as_text(value: Any) -> Any:
    """A date is spelled as it is in a dataset that was made from a frame."""
    if isinstance(value, list | tuple):
        return list(map(_with_dates_as_text, value))
    if isinstance(value, dict):
        return {key: _with_dates_as_text(part) for key, part in value.items()}
    return plain_value(value) if isinstance(value, date | np.datetime64) else value


def _rows_or_predictions(given: Any, version: Version, options: ScoreOptions) -> Any:
    if is_instance(given, "pandas", "DataFrame"):
        is_named = given.index.name is not None and given.index.name not in given.columns
        return given.reset_index() if is_named else given
    if isinstance(given, Mapping) and not isinstance(given.get("id"), list | np.ndarray):
        return _rows(given.keys(), given.values())
    if is_instance(given, "pandas", "Series"):
        predictions = given.astype(object).where(given.notna(), None).tolist()
        if given.index.name is not None or given.index.dtype.kind not in "iu":
            return _rows(given.index, predictions)
        if list(given.index) != list(range(len(given))):
            raise DataError(
                "the series' index is neither ids nor the rows' numbers in order, so its "
                f"predictions cannot be matched with cases. Sort it by its index, or {_WITH_IDS}."
            )
    elif isinstance(given, np.ndarray) and given.ndim != 1:
        raise DataError(
            f"the array has the shape {given.shape}. Give one prediction for each case, as "
            "`predict` does and `predict_proba` does not."
        )
    elif isinstance(given, pa.Array | pa.ChunkedArray):
        predictions = given.to_pylist()
    elif isinstance(given, pl.Series):
        predictions = given.to_list()
    elif isinstance(given, list | tuple | np.ndarray):
        predictions = list(given)
        if not predictions or _are_results(predictions, version, options):
            return predictions
        if _are_ids_and_predictions(predictions, version, options):
            return _rows(*zip(*predictions, strict=True))
    else:
        return given if (frame := as_polars(given)) is None else frame
    return _InOrder(predictions)


def _are_results(items: list[Any], version: Version, options: ScoreOptions) -> bool:
    """Whether a list holds rows of results. A prediction may be a dict too, even with an `id`."""
    rows = [item for item in items if isinstance(item, Mapping)]
    if not rows:
        return False
    keys = {str(key).lower() for row in rows for key in row}
    if options.id_column or keys & {"prediction", batches.ID}:
        return True
    if any(reply_in(row) for row in rows[:_SAMPLE]) and not keys & {"score"}:
        return False
    output = version.split(version.sizes.split_for(options.split)).output
    answers = map(parsed, output.decoded()) if output else ()
    own = {key.lower() for answer in answers if isinstance(answer, dict) for key in answer}
    return bool((keys - own) & {"id", "score"})


def _are_ids_and_predictions(items: list[Any], version: Version, options: ScoreOptions) -> bool:
    """As `zip(ids, predictions)` gives them."""
    if not all(isinstance(item, tuple) and len(item) == 2 for item in items):
        return False
    ids = version.split(version.sizes.split_for(options.split)).frame["id"]
    return set(ids) <= {str(first) for first, _ in items}


def _ids_in_order(
    count: int, version: Version, split: SplitName, others: Sequence[SplitName]
) -> pl.Series:
    counts = version.manifest.counts
    if count != counts[split]:
        fits = "".join(f"pass split={name!r}, or " for name in counts if counts[name] == count)
        raise DataError(
            f"{counted(count, 'prediction')} came without ids, and {split} has "
            f"{counted(counts[split], 'case')}. Predict each row of flat({split!r}) in its order, "
            f"or {fits}{_WITH_IDS}."
        )
    if others:
        raise DataError(
            f"the predictions came without ids, and {others[0]} has as many cases as {split}. "
            f"Say which they are for, with split={split!r} or split={others[0]!r}."
        )
    return version.split(split).frame["id"]


def _rows(ids: Iterable[object], predictions: Iterable[object]) -> list[dict[str, object]]:
    return [{"id": id_, "prediction": each} for id_, each in zip(ids, predictions, strict=True)]
