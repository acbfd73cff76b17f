"""Metrics turn the graded cases into measures. Each is one function with `@metric`.

A metric yields a `Tally` for each measure that suits the data. It is called for each variant, and
each measure then gets its interval and its comparisons with no more code.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import polars as pl

from skynet_pipeline.arrays import Floats
from skynet_pipeline.scoring.graders.model import Expected
from skynet_pipeline.scoring.measures import SCORE, Measure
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

    def sample(self, values: Floats) -> Sample:
        return Sample(self.replies.variant, self.replies.file, values, max(self.frame["attempts"]))


@dataclass(frozen=True)
class Tally:
    """A value for each case, whose mean is the measure. NaN leaves a case out."""

    measure: Measure
    values: Floats
    #: The values if every unsure reply were right, where that would change them.
    at_best: Floats | None = None


Metric = Callable[[GradedCases], Iterator[Tally]]
METRICS: list[Metric] = []


def metric(tally: Metric) -> Metric:
    METRICS.append(tally)
    return tally


@metric
def mean_score(cases: GradedCases) -> Iterator[Tally]:
    yield Tally(cases.measure, cases.frame[SCORE].to_numpy(), cases.frame["at_best"].to_numpy())


def tallies_of(variants: list[GradedCases]) -> list[list[Tally]]:
    """For each measure that every variant has, the tally of each. The score is first."""
    by_name = [
        {tally.measure.name: tally for find in METRICS for tally in find(cases)}
        for cases in variants
    ]
    shared = (name for name in by_name[0] if all(name in tallies for tallies in by_name))
    return [[tallies[name] for tallies in by_name] for name in shared]
