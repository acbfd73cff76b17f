"""Reducers turn the attempts at a case into one value. Each is one function with `@reducer`.

A reducer is given the number of attempts, and gives an aggregation of the column `value` under the
name of each measure that it makes.
"""

from collections.abc import Callable

import polars as pl

from skynet_pipeline.scoring.measures import SCORE

Reducer = Callable[[int], dict[str, pl.Expr]]
REDUCERS: list[Reducer] = []


def reducer(reduce: Reducer) -> Reducer:
    REDUCERS.append(reduce)
    return reduce


@reducer
def average(attempts: int) -> dict[str, pl.Expr]:
    return {SCORE: pl.col("value").mean()}


def reduced(grades: pl.DataFrame) -> pl.DataFrame:
    """A row for each `id`, with a column for each reducer's measure.

    It also has the count of `attempts`, the score `at_best` if each unsure reply were right, and
    the other columns of the attempt that scored least.
    """
    attempts = max(grades["attempt"], default=1)
    measures = {name: value for reduce in REDUCERS for name, value in reduce(attempts).items()}
    at_best = pl.when(status="unsure").then(1.0).otherwise("value")
    return (
        grades.sort("value", maintain_order=True)
        .group_by("id", maintain_order=True)
        .agg(
            pl.col("at", "marked_by", "found", "status", "reason").first(),
            attempts=pl.len(),
            at_best=at_best.mean(),
            **measures,
        )
    )
