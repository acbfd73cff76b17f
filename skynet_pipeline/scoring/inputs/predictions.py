"""Predictions as a model's `predict` gives them, which have yet to be matched with ids."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from skynet_pipeline.cases.splits import SplitName
from skynet_pipeline.errors import DataError
from skynet_pipeline.readers.frames import as_polars, is_instance
from skynet_pipeline.store.version import Version
from skynet_pipeline.wording import counted

#: One prediction for each case in the order of the split, or a mapping from ids to predictions.
Predictions = Iterable[Any]
_PREDICTION = (str, int, float, list, np.generic, np.ndarray, type(None))
_WITH_IDS = "give a frame with the columns `id` and `prediction`"


def with_ids(given: Any, version: Version, split: SplitName, others: Sequence[SplitName]) -> Any:
    """Results that `read_replies` takes. `others` are splits that `split` could be mistaken for."""
    if isinstance(given, str | os.PathLike):
        return given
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
        if not predictions or not all(isinstance(each, _PREDICTION) for each in predictions):
            return predictions
    else:
        return given if (frame := as_polars(given)) is None else frame
    return _rows(_ids_in_order(len(predictions), version, split, others), predictions)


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
