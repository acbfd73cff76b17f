"""Intervals and paired tests. `units` labels the cases, and those with one label count once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from skynet_pipeline.arrays import Floats, Ints
from skynet_pipeline.scoring.measures import SHARE, Measure
from skynet_pipeline.scoring.scores import LEVEL, Comparison, Estimate
from skynet_pipeline.splits.precision import effective_size, wilson_interval

_POWER = 0.8
#: With more units that differ, the t-test stands in for trying every way to flip their signs.
_MOST_FLIPPED = 13
#: Sums of floats that are nearer than this share of the largest score are equal.
_ROUNDING = 1e-9

Interval = tuple[float, float] | tuple[None, None]


def is_right_or_wrong(scores: Floats) -> bool:
    return bool(((scores == 0) | (scores == 1)).all())


@dataclass(frozen=True)
class Sample:
    """A variant's value for each case, which is the mean of so many `attempts`."""

    variant: str
    file: str
    values: Floats
    attempts: int = 1
    #: Where the values are mostly small and now and then huge, how huge one that was not seen could
    #: be. That is so of a person's corrections, and of the cases' pulls on a ratio.
    surprise: float = 0


def estimate(
    scores: Floats, units: Ints, measure: Measure, among: Floats | None = None
) -> Estimate:
    """`among` is the whole, if these scores are a part of it. It shows what a score can be."""
    whole, mean = scores if among is None else among, float(scores.mean())
    if measure.unit == SHARE and is_right_or_wrong(whole):
        return Estimate(len(scores), mean, *wilson_interval(mean, effective_size(units)))
    ends = _ends(scores) or _ends(whole) or measure.bounds
    return Estimate(len(scores), mean, *_padded_interval(scores, units, ends, measure.bounds))


def estimate_of(sample: Sample, units: Ints, measure: Measure) -> Estimate:
    values, (least, most) = sample.values, measure.bounds
    if not sample.surprise:
        return estimate(values, units, measure)
    # The correction can overshoot what a score can be.
    mean = float(values.mean())
    shown = min(max(mean, least), most)
    ends = (shown - sample.surprise, shown + sample.surprise)
    interval = _padded_interval(values + (shown - mean), units, ends, measure.bounds)
    return Estimate(len(values), shown, *interval)


def uncorrected(samples: Sequence[Sample], units: Ints, measure: Measure) -> list[Comparison]:
    """Each later variant against the first. `Comparison.judged` then gives each its verdict."""
    first, *later = samples
    rounding = _ROUNDING * max(np.abs(sample.values).max() for sample in samples)
    return [_compared(first, sample, units, measure, rounding, len(later)) for sample in later]


def _compared(
    first: Sample, later: Sample, units: Ints, measure: Measure, rounding: float, comparisons: int
) -> Comparison:
    by_case = _without_noise(later.values - first.values, rounding)
    totals = _without_noise(_totals(by_case, units), rounding)
    both = np.concatenate([first.values, later.values])
    span = measure.bounds[1] - measure.bounds[0]
    widest = float(np.ptp(both)) or span
    p_value = _sign_flip_p_value(totals[totals != 0])
    if first.surprise or later.surprise:
        reach = max(first.surprise, later.surprise, float(np.abs(by_case).max()))
        ends = (-reach, reach)
        p_value = max(p_value, _padded_p_value(by_case, units, ends))
    elif measure.unit == SHARE and is_right_or_wrong(both):
        ends = (-span, span)
    elif _are_alike_in_spread(first, later):
        ends = _ends(by_case, rounding) or (-widest, widest)
    else:
        # One run less the mean of many is often a little above 0, and seldom far below. Flipping
        # signs takes that for a gain, so the rare case has to be allowed for, though it may lie
        # beyond any score that was seen.
        reach = span if np.isfinite(span) else 2 * widest
        ends = (-reach, reach)
        p_value = max(p_value, _padded_p_value(by_case, units, ends))
    low, high = _padded_interval(by_case, units, ends, (-span, span))
    difference = float(_without_noise(by_case.mean(keepdims=True), rounding)[0])
    return Comparison(
        variant=later.variant,
        file=later.file,
        against=first.variant,
        cases=len(by_case),
        difference=difference,
        low=low,
        high=high,
        p_value=p_value,
        wins=int((measure.sign * by_case > 0).sum()),
        losses=int((measure.sign * by_case < 0).sum()),
        verdict="unclear",
        cases_needed=_cases_needed(totals, len(by_case), comparisons) if difference else None,
        unclear_because="chance",
    )


def _are_alike_in_spread(one: Sample, other: Sample) -> bool:
    """Scores that were averaged before they came here show it by not being whole numbers."""
    is_whole = [(sample.values % 1 == 0).all() for sample in (one, other)]
    return one.attempts == other.attempts and bool(is_whole[0] == is_whole[1])


def _totals(values: Floats, units: Ints) -> Floats:
    return np.bincount(units, values)[np.bincount(units) > 0].astype(np.float64)


def _without_noise(values: Floats, rounding: float) -> Floats:
    return np.where(np.abs(values) <= rounding, 0, values)


def _ends(values: Floats, rounding: float = 0) -> tuple[float, float] | None:
    return (float(values.min()), float(values.max())) if np.ptp(values) > rounding else None


def _padded_interval(
    values: Floats, units: Ints, ends: tuple[float, float], scale: tuple[float, float]
) -> Interval:
    """Student's interval, widened to hold the one that a further unit at each end would give.

    Student's alone is too narrow for a few skewed values, and has no width for equal ones. For
    differences of right-or-wrong scores, this padding is Bonett and Price's.
    """
    if effective_size(units) < 2 or np.isinf(ends).any():
        return scale if np.isfinite(scale).all() else (None, None)
    lows, highs = [], []
    for mean, error, freedom in _plain_and_padded(values, units, ends):
        half = special.stdtrit(freedom, 1 - LEVEL / 2) * error
        lows.append(mean - half)
        highs.append(mean + half)
    return max(scale[0], float(min(lows))), min(scale[1], float(max(highs)))


def _padded_p_value(values: Floats, units: Ints, ends: tuple[float, float]) -> float:
    """The level at which the padded interval would just leave 0 out."""
    if effective_size(units) < 2 or np.isinf(ends).any():
        return 1.0
    mean, error, freedom = _plain_and_padded(values, units, ends)[1]
    return float(2 * special.stdtr(freedom, -abs(mean) / error))


def _plain_and_padded(
    values: Floats, units: Ints, ends: tuple[float, float]
) -> list[tuple[float, float, float]]:
    size = effective_size(units)
    totals, sizes = _totals(values, units), _totals(np.ones(len(values)), units)
    usual = len(values) / size
    padded = np.append(totals, np.multiply(ends, usual)), np.append(sizes, [usual, usual])
    return [_student(totals, sizes, size), _student(*padded, size + 2)]


def _student(totals: Floats, sizes: Floats, effective: float) -> tuple[float, float, float]:
    """The mean, its error and its degrees of freedom.

    The error is Bell and McCaffrey's for clusters, which is the usual one for lone cases.
    """
    count = sizes.sum()
    mean = totals.sum() / count
    error = np.sqrt(((totals - mean * sizes) ** 2 / (1 - sizes / count)).sum()) / count
    return float(mean), float(error), effective - 1


def _sign_flip_p_value(totals: Floats) -> float:
    """How often units that favoured either system by chance would sum to as much as these do."""
    if not len(totals):
        return 1.0
    if np.allclose(np.abs(totals), abs(totals[0]), atol=0):
        # This is the exact McNemar test, where each unit is one right-or-wrong case.
        fewer = min((totals > 0).sum(), (totals < 0).sum())
        return float(min(1, 2 * special.bdtr(fewer, len(totals), 0.5)))
    if len(totals) > _MOST_FLIPPED:
        t = totals.mean() / totals.std(ddof=1) * np.sqrt(len(totals))
        return float(2 * special.stdtr(len(totals) - 1, -abs(t)))
    sums = np.zeros(1)
    for total in totals:
        sums = np.concatenate([sums + total, sums - total])
    return float((np.abs(sums) >= abs(totals.sum()) - _ROUNDING * np.abs(totals).max()).mean())


def holm(p_values: list[float]) -> list[float]:
    if not p_values:
        return []
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return list(map(float, raised.clip(max=1)[np.argsort(order)]))


def _cases_needed(totals: Floats, cases: int, comparisons: int) -> int:
    """For a test to show this difference four times in five. It is given to two digits."""
    z = special.ndtri(1 - LEVEL / 2 / comparisons) + special.ndtri(_POWER)
    needed = max(cases * 1.1, cases * z**2 * (totals**2).sum() / totals.sum() ** 2)
    return int(np.ceil(float(f"{needed:.2g}")))
