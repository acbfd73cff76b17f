"""A verdict is given only if it holds however the unsure replies are counted."""

from collections.abc import Sequence
from dataclasses import replace

from skynet_pipeline.scoring.measures import Measure
from skynet_pipeline.scoring.scores import Comparison
from skynet_pipeline.scoring.statistics import Sample


def both_ways(
    strict: Sequence[Comparison],
    lenient: Sequence[Comparison],
    at_worst: Sequence[Sample],
    at_best: Sequence[Sample],
    measure: Measure,
) -> list[Comparison]:
    """The two count every unsure reply as wrong, and as right. The figures are the first's."""
    first, *later = zip(at_worst, at_best, strict=True)
    return [
        _joined(one, other, _could_reverse(first, own, one, measure))
        for one, other, own in zip(strict, lenient, later, strict=True)
    ]


def _joined(strict: Comparison, lenient: Comparison, could_reverse: bool) -> Comparison:
    both = replace(strict, if_unsure_wrong=strict.figures, if_unsure_right=lenient.figures)
    if strict.verdict == lenient.verdict:
        return replace(both, could_reverse=could_reverse and strict.verdict != "unclear")
    both = replace(both, verdict="unclear", overall="unclear")
    return replace(both, unclear_because="marks", cases_needed=None)


def _could_reverse(
    first: tuple[Sample, Sample], later: tuple[Sample, Sample], found: Comparison, measure: Measure
) -> bool:
    """Whether the loser would lead if its unsure replies were right, and the winner's wrong."""
    winner, loser = (later, first) if found.verdict == "better" else (first, later)
    return bool(measure.sign * (loser[1].values.mean() - winner[0].values.mean()) >= 0)
