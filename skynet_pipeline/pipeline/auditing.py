"""The audit for leaks, and the retirement of the test cases that it names."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.errors import DataError
from skynet_pipeline.paraphrases.search import find_paraphrases
from skynet_pipeline.pipeline.options import RunOptions
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.assign import SplitResult, split_cases
from skynet_pipeline.splits.history.model import History
from skynet_pipeline.splits.leaks import Leaks, find_leaks
from skynet_pipeline.splits.model import Splits, joined, names_of
from skynet_pipeline.store.library import SavedDataset


def audited_split(
    cases: SourceCases,
    spec: DatasetSpec,
    artifact: bytes,
    history: History | None,
    options: RunOptions,
) -> tuple[SplitResult, Leaks]:
    """With `retire`, it splits again until no test case leaks, since those that refill test may."""
    leaking = np.zeros(len(cases), np.bool_)
    while True:
        split = split_cases(
            cases, spec, artifact, history, options.resplit, options.retire, leaking
        )
        leaks = find_leaks(split.splits, spec, artifact)
        named = cases.frame["row"].is_in(leaks.pairs["test_row"].implode()).to_numpy()
        if not (options.retire and spec.stable and (named & ~leaking).any()):
            return split, leaks
        leaking = leaking | named


def with_paraphrases(
    leaks: Leaks,
    splits: Splits,
    spec: DatasetSpec,
    dataset: SavedDataset,
    may_write: bool,
    progress: Callable[[str], None],
) -> Leaks:
    """A pair that is listed as another kind already is not listed again."""
    if not spec.paraphrases:
        return leaks
    cases, is_test = joined(list(splits.values())), (names_of(splits) == "test").to_numpy()
    try:
        found = find_paraphrases(cases, is_test, spec, dataset, may_write, progress)
    except DataError as error:
        return replace(leaks, paraphrase_error=str(error))
    pairs = leaks.with_found(found.with_columns(kind=pl.lit("paraphrase")), splits).pairs
    is_new = pl.struct("test_row", "other_row").is_first_distinct()
    return replace(leaks, pairs=pairs.filter(is_new | (pl.col("kind") != "paraphrase")))
