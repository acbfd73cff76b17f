"""Test cases that have a near-duplicate in train or val."""

from dataclasses import dataclass

import polars as pl

from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.model import Splits, joined, names_of
from skynet_pipeline.splits.similarity.inputs import Inputs

MOST_PAIRS_A_CASE = 10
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


@dataclass(frozen=True)
class Leaks:
    #: Both cases of each pair side by side, with the closest pair first.
    pairs: pl.DataFrame
    #: How many test cases have no pair, but were not compared with all of their candidates.
    unsure: int = 0


def find_leaks(splits: Splits, spec: DatasetSpec) -> Leaks:
    if spec.leakage == "off":
        return Leaks(_PAIRS.to_frame())
    cases, split_of = joined(list(splits.values())), names_of(splits)
    is_test = (split_of == "test").to_numpy()
    matches = Inputs.of_cases(cases, spec).matches(is_test, ~is_test, MOST_PAIRS_A_CASE)
    found = matches.pairs.sort("similarity", descending=True, maintain_order=True)
    if found.is_empty():
        return Leaks(_PAIRS.to_frame(), matches.unsure)
    # The inputs are gathered after they are cut, so a long input in many pairs is held once.
    sides = cases.frame.select("id", "row", input=cases.labels().str.head(2_000))
    test, other = sides[found["seeker"]], sides[found["sought"]]
    columns = [found["similarity"], *test, split_of[found["sought"]], *other]
    return Leaks(pl.DataFrame(columns, _PAIRS), matches.unsure)
