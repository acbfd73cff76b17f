"""Each measure's estimate for each variant, and each later variant's comparison with the first."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Self

import numpy as np

from skynet_pipeline.arrays import Floats, Ints
from skynet_pipeline.scoring.checking.correction import Correction
from skynet_pipeline.scoring.graded import GradedSplit
from skynet_pipeline.scoring.measures import Measure
from skynet_pipeline.scoring.metrics import tallies_of
from skynet_pipeline.scoring.scores import Comparison, Measured
from skynet_pipeline.scoring.statistics import Sample, estimate_of, holm, uncorrected
from skynet_pipeline.scoring.verdicts import both_ways

# Importing a module registers its metrics.
import_module("skynet_pipeline.scoring.class_metrics")
#: A measure whose name begins so is a part of the answer, and one that got worse is in the verdict.
PARTS = ("recall:", "field:")


@dataclass(frozen=True)
class Evidence:
    """What one measure has to go on: each variant's values, with the unsure replies both ways."""

    measure: Measure
    units: Ints
    at_worst: list[Sample]
    at_best: list[Sample]
    #: Each variant's own value for each case, where those of the samples say nothing of one case.
    by_case: list[Floats] | None = None

    @classmethod
    def of_correction(cls, correction: Correction) -> Self:
        split = correction.split
        return cls(
            split.measure, split.units, correction.at_worst, correction.at_best, split.scores
        )

    @property
    def middles(self) -> list[float]:
        """Each variant's mean with an unsure reply as half right, turned so that more is better.

        That favours neither terse nor chatty variants.
        """
        pairs = zip(self.at_worst, self.at_best, strict=True)
        return [self.measure.sign * float(a.values.mean() + b.values.mean()) / 2 for a, b in pairs]

    def among(self, variants: Sequence[int]) -> Self:
        return replace(
            self,
            at_worst=[self.at_worst[at] for at in variants],
            at_best=[self.at_best[at] for at in variants],
            by_case=self.by_case and [self.by_case[at] for at in variants],
        )


def evidence_of(split: GradedSplit, only_score: bool = False) -> list[Evidence]:
    """That for the score is first. A case counts if every variant has a value for it."""
    at_worst = tallies_of(split.variants, only_score)
    lenient = split.with_unsure_right()
    at_best = at_worst if lenient is split else tallies_of(lenient.variants, only_score)
    found = []
    for name, tallies in at_worst.items():
        counts = ~np.isnan([tally.values for tally in tallies]).any(axis=0)
        if not counts.any():
            continue
        worst, best = (
            [
                variant.sample(tally.values[counts], tally.surprise)
                for variant, tally in zip(split.variants, of_count, strict=True)
            ]
            for of_count in (tallies, at_best.get(name, tallies))
        )
        by_case = split.scores if tallies[0].surprise else None
        found.append(Evidence(tallies[0].measure, split.units[counts], worst, best, by_case))
    return found


def measured(evidence: Sequence[Evidence], deciding: str, pairs: int = 1) -> list[Measured]:
    """Many classes would give some p-value under 0.05 by chance, so each kind is corrected as one.

    `pairs` corrects further, for a pair of variants that was picked among so many.
    """
    families = defaultdict[str, list[Evidence]](list)
    for own in evidence:
        families[_family_of(own.measure.name, deciding)].append(own)
    comparisons: dict[str, list[Comparison]] = {}
    for family in families.values():
        strict = _corrected(family, [own.at_worst for own in family], pairs)
        lenient = strict
        if any(_has_unsure(own) for own in family):
            lenient = _corrected(family, [own.at_best for own in family], pairs)
        for own, *counts in zip(family, strict, lenient, strict=True):
            comparisons[own.measure.name] = _comparisons_of(own, *counts)

    parts = [name for name in comparisons if name.startswith(PARTS) and name != deciding]
    comparisons[deciding] = [
        _with_parts(comparison, {name: comparisons[name][at] for name in parts})
        for at, comparison in enumerate(comparisons[deciding])
    ]
    return [
        Measured(
            measure=own.measure,
            estimates=[estimate_of(sample, own.units, own.measure) for sample in own.at_worst],
            at_best=[
                float(np.clip(best.values.mean(), *own.measure.bounds)) for best in own.at_best
            ],
            comparisons=comparisons[own.measure.name],
        )
        for own in evidence
    ]


def _family_of(name: str, deciding: str) -> str:
    if name == deciding:
        return ""
    if name.startswith(PARTS):
        return "parts:"
    kinds = ("precision:", "f1:", "pass@", "pass^")
    return next((kind for kind in kinds if name.startswith(kind)), name)


def _has_unsure(own: Evidence) -> bool:
    pairs = zip(own.at_worst, own.at_best, strict=True)
    return any((worst.values != best.values).any() for worst, best in pairs)


def _corrected(
    family: list[Evidence], samples: list[list[Sample]], pairs: int
) -> list[list[Comparison]]:
    alone = [
        uncorrected(of_measure, own.units, own.measure)
        for own, of_measure in zip(family, samples, strict=True)
    ]
    p_values = iter(holm([one.p_value * pairs for of_measure in alone for one in of_measure]))
    return [
        [one.judged(next(p_values), own.measure) for one in of_measure]
        for own, of_measure in zip(family, alone, strict=True)
    ]


def _comparisons_of(
    own: Evidence, strict: list[Comparison], lenient: list[Comparison]
) -> list[Comparison]:
    comparisons = strict
    if _has_unsure(own):
        comparisons = both_ways(strict, lenient, own.at_worst, own.at_best, own.measure)
    if own.by_case is None:
        return comparisons
    first, *later = (own.measure.sign * scores for scores in own.by_case)
    return [
        replace(comparison, wins=int((scores > first).sum()), losses=int((scores < first).sum()))
        for comparison, scores in zip(comparisons, later, strict=True)
    ]


def _with_parts(comparison: Comparison, parts: dict[str, Comparison]) -> Comparison:
    """A gain on the whole does not make up for a class or a field that got worse."""
    worse = [name for name, part in parts.items() if part.verdict == "worse"]
    if not worse:
        return comparison
    return replace(
        comparison,
        worse_in=sorted(worse, key=lambda name: parts[name].difference),
        verdict="mixed" if comparison.verdict == "better" else "worse",
        unclear_because=None,
        cases_needed=None,
    )
