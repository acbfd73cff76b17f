"""A measure's estimate for each variant, and each later variant's comparison with the first."""

from dataclasses import replace

import numpy as np

from skynet_pipeline.arrays import Ints
from skynet_pipeline.scoring.checking.correction import Correction
from skynet_pipeline.scoring.graded import GradedSplit
from skynet_pipeline.scoring.measures import Measure
from skynet_pipeline.scoring.metrics import Tally
from skynet_pipeline.scoring.scores import Measured
from skynet_pipeline.scoring.statistics import Sample, estimate_of
from skynet_pipeline.scoring.verdicts import compare_both_ways


def measured(split: GradedSplit, tallies: list[Tally]) -> Measured:
    """A case counts if every variant has a value for it."""
    counts = ~np.isnan([tally.values for tally in tallies]).any(axis=0)
    at_worst, at_best = [], []
    for variant, tally in zip(split.variants, tallies, strict=True):
        at_worst.append(variant.sample(tally.values[counts]))
        best = tally.values if tally.at_best is None else tally.at_best
        at_best.append(variant.sample(best[counts]))
    return _of_samples(at_worst, at_best, split.units[counts], tallies[0].measure)


def measured_by_person(correction: Correction) -> Measured:
    """Corrected values say nothing of single cases, so wins and losses go by the marks."""
    split = correction.split
    found = _of_samples(correction.at_worst, correction.at_best, split.units, split.measure)
    first, *later = (split.measure.sign * scores for scores in split.scores)
    comparisons = [
        replace(comparison, wins=int((scores > first).sum()), losses=int((scores < first).sum()))
        for comparison, scores in zip(found.comparisons, later, strict=True)
    ]
    if correction.at_worst[0].surprise:
        # More marks narrow such an interval, where more cases hardly would.
        comparisons = [
            replace(comparison, cases_needed=None, unclear_because="marks")
            if comparison.verdict == "unclear"
            else comparison
            for comparison in comparisons
        ]
    return replace(found, comparisons=comparisons)


def _of_samples(
    at_worst: list[Sample], at_best: list[Sample], units: Ints, measure: Measure
) -> Measured:
    return Measured(
        measure=measure,
        estimates=[estimate_of(sample, units, measure) for sample in at_worst],
        at_best=[float(np.clip(sample.values.mean(), *measure.bounds)) for sample in at_best],
        comparisons=compare_both_ways(at_worst, at_best, units, measure),
    )
