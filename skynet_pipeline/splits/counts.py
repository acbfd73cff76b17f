"""How many cases each split gets: the recommended fractions and the largest-remainder method."""

import math
from collections.abc import Sequence

import numpy as np

from skynet_pipeline.cases.splits import with_train_filled
from skynet_pipeline.spec import Fractions

MIN_PAIRS_FOR_TEST = 5
_RECOMMENDED = (0.70, 0.15, 0.15)
_RECOMMENDED_FOR_FEW = (0.85, 0.15, 0.0)


def target_counts(pairs: int, manual: Fractions | None, given_test: int = 0) -> list[int]:
    """The counts of train, val and test. `given_test` of the pairs come from a `test_source`."""
    few = pairs < MIN_PAIRS_FOR_TEST
    if manual is None:
        fractions = _RECOMMENDED_FOR_FEW if few else _RECOMMENDED
    else:
        fractions = (manual.train, manual.val, manual.test)
    if few or given_test:
        fractions = _without_test(*fractions[:2])
    splits = np.repeat(range(3), largest_remainder(pairs - given_test, fractions))
    train, val, test = np.bincount(with_train_filled(splits), minlength=3).tolist()
    return [train, val, test + given_test]


def largest_remainder(total: int, fractions: Sequence[float]) -> list[int]:
    """Whole counts that sum to `total`. `max` takes the first of equals, so ties go to train."""
    quotas = [total * fraction for fraction in fractions]
    wanted = [at for at, fraction in enumerate(fractions) if fraction > 0]
    counts = [max(1, math.floor(quota)) if at in wanted else 0 for at, quota in enumerate(quotas)]
    while sum(counts) < total:
        counts[max(wanted, key=lambda at: quotas[at] - counts[at])] += 1
    while sum(counts) > total:
        counts[max(wanted, key=lambda at: counts[at])] -= 1
    return counts


def _without_test(train: float, val: float) -> tuple[float, float, float]:
    both = train + val
    return (train / both, val / both, 0.0) if both else (1.0, 0.0, 0.0)
