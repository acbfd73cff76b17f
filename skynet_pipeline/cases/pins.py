"""Where the sources themselves say that a case must go."""

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Flags, Ints
from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.cases.split_sets import (
    ANY,
    IN_TEST,
    IN_TRAIN_OR_VAL,
    SplitSets,
    holds,
    only,
    sole_split,
)
from skynet_pipeline.cases.split_words import split_words
from skynet_pipeline.cases.splits import TRAIN, UNPLACED, with_train_filled
from skynet_pipeline.table.usual_names import PINS


def named_splits(cells: pl.Series) -> Ints:
    """The split that each cell of a `split_column` names, or UNPLACED."""
    names = split_words(cells).str.strip_chars().str.to_lowercase()
    return names.replace_strict(PINS, default=UNPLACED, return_dtype=pl.Int64).to_numpy()


def from_test_source(cases: SourceCases) -> Flags:
    is_test = np.array([source.is_test for source in cases.info.table.sources])
    return np.asarray(is_test[cases.frame["source"].to_numpy()])


def pinned(cases: SourceCases) -> SplitSets:
    """What the mode, a review workbook, the pins and a `library:` source leave open to each."""
    if cases.mode == "single":
        return only(np.full(len(cases), TRAIN))
    allowed = np.full(len(cases), ANY)
    if (is_test := from_test_source(cases)).any():
        allowed = np.where(is_test, IN_TEST, IN_TRAIN_OR_VAL)
    # In a review workbook, the sheet that a row is on goes before its `split_column`.
    if pins := [name for name in ("reviewed_split", "split_column") if name in cases.frame]:
        allowed &= only(named_splits(cases.frame.select(pl.coalesce(pins)).to_series()))
    if "saved_split" in cases.frame:
        saved = named_splits(cases.frame["saved_split"])
        allowed = np.where(saved == UNPLACED, allowed, only(saved))
    if holds(allowed, TRAIN).any():
        return allowed
    return np.where(allowed == 0, 0, only(with_train_filled(sole_split(allowed))))
