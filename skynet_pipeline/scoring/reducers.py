"""Reducers turn the attempts at a case into one value. Each is one function with `@reducer`.

A reducer is given the number of attempts, and gives an aggregation of the column `value` under the
name of each measure that it makes.
"""

import math
from collections.abc import Callable

import polars as pl

from skynet_pipeline.scoring.measures import SCORE

Reducer = Callable[[int], dict[str, pl.Expr]]
REDUCERS: list[Reducer] = []
_MOST_LISTED = 10


def reducer(reduce: Reducer) -> Reducer:
    REDUCERS.append(reduce)
    return reduce


@reducer
def average(attempts: int) -> dict[str, pl.Expr]:
    return {SCORE: pl.col("value").mean()}


@reducer
def passes(attempts: int) -> dict[str, pl.Expr]:
    """The chance that of K attempts at least one is right, `pass@K`, and that all are, `pass^K`."""
    right, every = pl.col("value").sum(), pl.len()
    sizes = [size for size in range(1, attempts + 1) if size <= _MOST_LISTED or size == attempts]
    measures = {}
    for size in sizes if attempts > 1 else ():
        measures[f"pass@{size}"] = 1 - _all_drawn_from(every - right, every, size)
        measures[f"pass^{size}"] = _all_drawn_from(right, every, size)
    return measures


def _all_drawn_from(some: pl.Expr, every: pl.Expr, size: int) -> pl.Expr:
    """The chance that so many attempts, drawn from `every`, are all among `some`."""
    total = every.cast(pl.Float64)
    steps = ((some - step).clip(0) / (total - step) for step in range(size))
    return pl.when(every >= size).then(math.prod(steps, start=pl.lit(1.0)))


def measures_of(attempts: int) -> dict[str, pl.Expr]:
    return {name: value for reduce in REDUCERS for name, value in reduce(attempts).items()}


def reduced(grades: pl.DataFrame) -> pl.DataFrame:
    """A row for each `id`, with a column for each reducer's measure.

    It also has the count of `attempts`, the score `at_best` if each unsure reply were right, and
    the other columns of the attempt that scored least.
    """
    measures = measures_of(int(grades["attempt"].to_numpy().max(initial=1)))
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
