"""Metrics turn the graded cases into measures. Each is one function with `@metric`.

A metric yields a `Tally` for each measure that suits the data. It is called for each variant, and
each measure then gets its interval and its comparisons with no more code.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Floats
from skynet_pipeline.scoring.graders.model import Expected
from skynet_pipeline.scoring.measures import SCORE, SHARE, Measure, measure_of
from skynet_pipeline.scoring.reducers import measures_of
from skynet_pipeline.scoring.statistics import Sample
from skynet_pipeline.scoring.tables import Replies


@dataclass(frozen=True)
class GradedCases:
    """One variant's cases, in the same order for every variant."""

    replies: Replies
    grades: pl.DataFrame
    #: A row for each case, as `reducers.reduced` gives it, with the `prediction` that it rests on.
    frame: pl.DataFrame
    expected: list[Expected]
    #: What the column `score` of the frame measures.
    measure: Measure
    #: The grades of single fields, and of the further scores that a grader function named.
    other_grades: pl.DataFrame
    #: Whether the answers are labels, or sets of them.
    has_classes: bool

    @property
    def are_right_or_wrong(self) -> bool:
        return self.grades["value"].is_in([0.0, 1.0]).all()

    def by_case(self, ids: pl.Series, values: pl.Series) -> Floats:
        """The mean of each case's values, or NaN if it has none."""
        means = pl.DataFrame({"id": ids, "value": values}).group_by("id").mean()
        return (
            self.frame.select("id")
            .join(means, "id", "left", maintain_order="left")["value"]
            .to_numpy()
        )

    def sample(self, values: Floats, surprise: float = 0) -> Sample:
        attempts = int(self.frame["attempts"].to_numpy().max())
        return Sample(self.replies.variant, self.replies.file, values, attempts, surprise)


@dataclass(frozen=True)
class Tally:
    """A value for each case, whose mean is the measure. NaN leaves a case out."""

    measure: Measure
    values: Floats
    #: See `Sample.surprise`.
    surprise: float = 0


Metric = Callable[[GradedCases], Iterator[Tally]]
METRICS: list[Metric] = []


def metric(tally: Metric) -> Metric:
    METRICS.append(tally)
    return tally


@metric
def mean_score(cases: GradedCases) -> Iterator[Tally]:
    yield Tally(cases.measure, cases.frame[SCORE].to_numpy())


@metric
def reduced_attempts(cases: GradedCases) -> Iterator[Tally]:
    """The measures of the other reducers, such as `pass@3`."""
    if cases.are_right_or_wrong and not cases.measure.is_lower_better:
        for name in measures_of(int(cases.frame["attempts"].to_numpy().max())):
            if name != SCORE:
                values = cases.frame[name].cast(pl.Float64).to_numpy()
                yield Tally(measure_of(name, values), values)


@metric
def other_grades(cases: GradedCases) -> Iterator[Tally]:
    for (name, field), grades in cases.other_grades.group_by(
        "measure", "field", maintain_order=True
    ):
        values = cases.by_case(grades["id"], grades["value"])
        yield Tally(
            measure_of(name, values) if field is None else Measure(f"field:{field}"), values
        )


@metric
def own_columns(cases: GradedCases) -> Iterator[Tally]:
    """What each reply cost in money, time or tokens, and a tool's other metrics."""
    replies = cases.replies
    for column in replies.numbers:
        if column.name != cases.measure.name:
            values = cases.by_case(cases.grades["id"], column.values[cases.grades["at"]])
            if not np.isnan(values).all():
                yield Tally(measure_of(column.name, values, replies.is_from_tool), values)


def tallies_of(variants: list[GradedCases], only_score: bool = False) -> dict[str, list[Tally]]:
    """By the name of each measure that every variant has, the tally of each. The score is first."""
    by_name: list[dict[str, Tally]] = [{} for _ in variants]
    for cases, tallies in zip(variants, by_name, strict=True):
        for find in [mean_score] if only_score else METRICS:
            for tally in find(cases):
                tallies.setdefault(tally.measure.name, tally)
    shared = (name for name in by_name[0] if all(name in tallies for tallies in by_name))
    return {name: _of_one_measure([tallies[name] for tallies in by_name]) for name in shared}


def _of_one_measure(tallies: list[Tally]) -> list[Tally]:
    """Values are shares only if those of every variant are."""
    widest = next((tally for tally in tallies if tally.measure.unit != SHARE), tallies[0])
    return [replace(tally, measure=widest.measure) for tally in tallies]
