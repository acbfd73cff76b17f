"""Filling the splits' quotas with the units that are free to go anywhere.

With no groups, classes or fixed cases, this is the plain cut of the shuffled cases into three.
"""

from collections import Counter, defaultdict

import numpy as np

from skynet_pipeline.arrays import Ints
from skynet_pipeline.cases.splits import UNPLACED
from skynet_pipeline.splits.counts import largest_remainder
from skynet_pipeline.splits.groups import place_groups
from skynet_pipeline.splits.strata import class_counts


def fill(fixed: Ints, units: Ints, classes: Ints, targets: list[int]) -> Ints:
    """A split for each case. The arrays give the cases in shuffled order."""
    split = fixed.copy()
    if not (split == UNPLACED).any():
        return split
    sizes = np.bincount(classes)
    is_lone = np.bincount(units)[units] == 1
    singles = np.flatnonzero((split == UNPLACED) & is_lone)
    grouped = np.flatnonzero((split == UNPLACED) & ~is_lone)

    def placed() -> Ints:
        cells = (classes * 3 + split)[split != UNPLACED]
        return np.bincount(cells, minlength=3 * len(sizes)).reshape(-1, 3)

    if len(grouped):
        makeup: dict[int, Counter[int]] = defaultdict(Counter)
        for unit, class_ in zip(units[grouped].tolist(), classes[grouped].tolist(), strict=True):
            makeup[unit][class_] += 1
        split_of_unit = np.full(units.max() + 1, UNPLACED)
        split_of_unit[list(makeup)] = place_groups(
            list(makeup.values()), placed(), sizes, targets, len(singles)
        )
        split[grouped] = split_of_unit[units[grouped]]

    if len(singles):
        before = placed()
        totals = before.sum(0) + _shares_of_shortfall(len(singles), targets - before.sum(0))
        added = class_counts(sizes, before, totals) - before
        by_class = singles[np.argsort(classes[singles], kind="stable")]
        split[by_class] = np.repeat(np.tile(np.arange(3), len(sizes)), added.ravel())
    return split


def _shares_of_shortfall(count: int, shortfall: Ints) -> Ints:
    """Where one split is already too full, the others share what there is in proportion."""
    shortfall = shortfall.clip(0)
    if shortfall.sum() == count:
        return shortfall
    return np.array(largest_remainder(count, (shortfall / shortfall.sum()).tolist()))
