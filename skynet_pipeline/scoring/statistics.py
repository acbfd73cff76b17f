"""Intervals and paired tests. `units` labels the cases, and those with one label count once."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy import special, stats

from skynet_pipeline.arrays import Floats, Ints
from skynet_pipeline.scoring.model import Comparison, Estimate
from skynet_pipeline.splits.precision import CONFIDENCE, effective_size, wilson_interval

LEVEL = 1 - CONFIDENCE
_POWER = 0.8
#: With more units that differ, the t-test stands in for trying every way to flip their signs.
_MOST_FLIPPED = 13
#: Sums of floats that are nearer than this share of the largest score are equal.
_ROUNDING = 1e-9

Interval = tuple[float, float] | tuple[None, None]


def is_right_or_wrong(scores: Floats) -> bool:
    return bool(((scores == 0) | (scores == 1)).all())


def are_shares(scores: Floats) -> bool:
    return bool(scores.min() >= 0 and scores.max() <= 1)


def estimate(scores: Floats, units: Ints, among: Floats | None = None) -> Estimate:
    """`among` is the whole, if these scores are a part of it. It shows what a score can be."""
    whole, mean = scores if among is None else among, float(scores.mean())
    if is_right_or_wrong(whole):
        return Estimate(len(scores), mean, *wilson_interval(mean, effective_size(units)))
    scale = (0.0, 1.0) if are_shares(whole) else (-np.inf, np.inf)
    ends = _ends(scores) or _ends(whole) or scale
    return Estimate(len(scores), mean, *_padded_interval(scores, units, ends, scale))


def compare(
    names: Sequence[tuple[str, str]], scores: Sequence[Floats], units: Ints
) -> list[Comparison]:
    """Each later variant against the first. `names` has the name and the file of each."""
    first, rounding = scores[0], _ROUNDING * np.abs(scores).max()
    differences = [_without_noise(each - first, rounding) for each in scores[1:]]
    totals = [_without_noise(_totals(each, units), rounding) for each in differences]
    p_values = _holm([_sign_flip_p_value(each[each != 0]) for each in totals])
    comparisons = []
    for at, (by_case, p_value) in enumerate(zip(differences, p_values, strict=True)):
        both = np.concatenate([first, scores[at + 1]])
        scale = (-1.0, 1.0) if are_shares(both) else (-np.inf, np.inf)
        widest = float(np.ptp(both)) or scale[1]
        ends = scale if is_right_or_wrong(both) else _ends(by_case, rounding) or (-widest, widest)
        low, high = _padded_interval(by_case, units, ends, scale)
        difference = float(_without_noise(by_case.mean(keepdims=True), rounding)[0])
        direction: Literal["better", "worse"] = "better" if difference > 0 else "worse"
        is_clear = p_value < LEVEL
        needed = _cases_needed(totals[at], len(first), len(totals)) if difference else None
        comparisons.append(
            Comparison(
                variant=names[at + 1][0],
                file=names[at + 1][1],
                against=names[0][0],
                cases=len(first),
                difference=difference,
                low=low,
                high=high,
                p_value=p_value,
                wins=int((by_case > 0).sum()),
                losses=int((by_case < 0).sum()),
                verdict=direction if is_clear else "unclear",
                cases_needed=None if is_clear else needed,
            )
        )
    return comparisons


def _totals(values: Floats, units: Ints) -> Floats:
    return np.bincount(np.unique(units, return_inverse=True)[1], values).astype(np.float64)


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
    if (size := effective_size(units)) < 2 or np.isinf(ends).any():
        return scale if np.isfinite(scale).all() else (None, None)
    totals, sizes = _totals(values, units), _totals(np.ones(len(values)), units)
    usual = len(values) / size
    plain = _student(totals, sizes, size)
    padded_sizes = np.append(sizes, [usual, usual])
    padded = _student(np.append(totals, np.multiply(ends, usual)), padded_sizes, size + 2)
    return max(scale[0], min(plain[0], padded[0])), min(scale[1], max(plain[1], padded[1]))


def _student(totals: Floats, sizes: Floats, effective: float) -> tuple[float, float]:
    """With Bell and McCaffrey's error for clusters, which is the usual one for lone cases."""
    count = sizes.sum()
    mean = totals.sum() / count
    error = np.sqrt(((totals - mean * sizes) ** 2 / (1 - sizes / count)).sum()) / count
    half = special.stdtrit(effective - 1, 1 - LEVEL / 2) * error
    return float(mean - half), float(mean + half)


def _sign_flip_p_value(totals: Floats) -> float:
    """How often units that favoured either system by chance would sum to as much as these do."""
    if not len(totals):
        return 1.0
    if np.allclose(np.abs(totals), abs(totals[0]), atol=0):
        # This is the exact McNemar test, where each unit is one right-or-wrong case.
        return float(stats.binomtest(int((totals > 0).sum()), len(totals)).pvalue)
    if len(totals) > _MOST_FLIPPED:
        return float(stats.ttest_1samp(totals, 0).pvalue)
    return float(stats.permutation_test((totals,), np.sum, permutation_type="samples").pvalue)


def _holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return list(map(float, raised.clip(max=1)[np.argsort(order)]))


def _cases_needed(totals: Floats, cases: int, comparisons: int) -> int:
    """For a test to show this difference four times in five. It is given to two digits."""
    z = stats.norm.isf(LEVEL / 2 / comparisons) + stats.norm.ppf(_POWER)
    needed = max(cases * 1.1, cases * z**2 * (totals**2).sum() / totals.sum() ** 2)
    return int(np.ceil(float(f"{needed:.2g}")))
