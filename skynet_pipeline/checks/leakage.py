"""The leakage audit: test cases with a near-duplicate in train or val."""

import re

import numpy as np
import polars as pl

from skynet_pipeline.cases.ids import combined
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.checks.finding import MOST_ROWS, Finding, failed, passed, places_of, rows_of
from skynet_pipeline.names import fold
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.model import SPLITS, Splits, joined
from skynet_pipeline.splits.similarity.inputs import Inputs
from skynet_pipeline.wording import counted, quoted

MOST_PAIRS_A_CASE = 10
_ID_NAME = re.compile(r"(?i:(^|[\W_])(uu|gu)?id$)|[a-z]I[dD]$")
_PAIRS = pl.Schema(
    {
        "similarity": pl.Float64,
        "test_id": pl.String,
        "test_row": pl.Int64,
        "test_input": pl.String,
        "other_split": pl.String,
        "other_id": pl.String,
        "other_row": pl.Int64,
        "other_input": pl.String,
    }
)


def leakage(splits: Splits, spec: DatasetSpec) -> tuple[Finding, pl.DataFrame]:
    """The finding, and its pairs side by side with the closest first."""
    if spec.leakage == "off":
        return passed("leakage", "Not audited: `leakage` is off."), _PAIRS.to_frame()
    cases = joined([splits[name] for name in SPLITS])
    split_of = np.repeat(SPLITS, [len(splits[name]) for name in SPLITS])
    is_test = split_of == "test"
    matches = Inputs.of_cases(cases, spec).matches(is_test, ~is_test, MOST_PAIRS_A_CASE)
    found = matches.pairs.sort("similarity", descending=True, maintain_order=True)
    count = found["seeker"].n_unique()
    if not count and not matches.unsure:
        clean = passed("leakage", "No test case has a near-duplicate in train or val.")
        return _hidden_by_ids(cases, pl.Series(is_test), spec) or clean, _PAIRS.to_frame()

    # Labelled once and then gathered, so that a long input in many pairs is held once.
    sides = cases.frame.select("id", "row", input=cases.labels().str.head(2_000))
    test, other = sides[found["seeker"]], sides[found["sought"]]
    other_split = pl.Series(split_of[found["sought"].to_numpy()], dtype=pl.String)
    pairs = pl.DataFrame([found["similarity"], *test, other_split, *other], _PAIRS)
    places = [cases.take(found[side].head(MOST_ROWS)).places() for side in ("seeker", "sought")]
    rows = [
        {
            "similarity": f"{pair['similarity']:.2f}",
            "test case": here,
            "its input": pair["test_input"],
            "near-duplicate": f"{there} ({pair['other_split']})",
            "that input": pair["other_input"],
        }
        for pair, here, there in zip(pairs.head(MOST_ROWS).to_dicts(), *places, strict=True)
    ]
    example = f", such as {places[0][0]} and {places[1][0]}" if count else ""
    unsure = (
        f" {matches.unsure:,} more resemble too many cases to be compared with them all."
        if matches.unsure
        else ""
    )
    # An official test set cannot move, and the source's cases cannot join it.
    fix = (
        "Set `leakage: prevent` (--leakage prevent)"
        + " and run once with --retire" * spec.is_stable
    )
    fix = "Take those out of the source" if spec.test_source else fix
    message = (
        f"{count:,} of {counted(len(splits['test']), 'test case')} "
        f"{'has' if count == 1 else 'have'} a near-duplicate in train or val{example}.{unsure} "
        f"{fix}, or `compare` only the inputs that tell cases apart."
    )
    return failed("leakage", message, count, rows), pairs


def _hidden_by_ids(cases: Cases, is_test: pl.Series, spec: DatasetSpec) -> Finding | None:
    """An id column that was taken for an input makes equal cases look unlike."""
    ids = [name for name in cases.roles.having("input") if _ID_NAME.search(name)]
    others = [each for name, each in cases.digests.items() if name not in map(fold, ids)]
    if spec.compare or not (ids and others):
        return None
    digests = combined(others)
    repeats = cases.where(is_test & digests.is_in(digests.filter(~is_test).implode()))
    if not len(repeats):
        return None
    message = (
        f"But for {quoted(ids)}, train or val holds the input of "
        f"{counted(len(repeats), 'test case')}: {places_of(repeats)}. Give a column that only "
        "numbers the rows the role `skip` (--skip), or name the inputs to `compare`."
    )
    return failed("leakage", message, len(repeats), rows_of(repeats))
