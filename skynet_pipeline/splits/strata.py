"""How many cases of each class each split gets.

Rounding each class on its own would miss the totals. So each starts at its own best rounding, and
cases then move from a split with too many to one with too few, always at the least cost. That is
a minimum-cost flow by shortest paths, over only three nodes.
"""

import heapq
from itertools import permutations

import numpy as np

from skynet_pipeline.arrays import Floats, Ints

#: Outweighs any rounding, so a class leaves the two counts beside its share only if it must.
_OUT_OF_BOUNDS = 1e6


def class_counts(sizes: Ints, placed: Ints, totals: Ints) -> Ints:
    """Counts by class and split that sum to `sizes` and `totals`, and are no less than `placed`."""
    if len(sizes) == 1:
        return totals[np.newaxis]
    rounding = _Rounding(sizes, placed, totals)
    while (excess := rounding.counts.sum(1) - sizes).any():
        over, under = np.flatnonzero(excess > 0), np.flatnonzero(excess < 0)
        rounding.counts[over, rounding.step_costs(over, -1).argmin(1)] -= 1
        rounding.counts[under, rounding.step_costs(under, +1).argmin(1)] += 1

    surplus = rounding.counts.sum(0) - totals
    rounding.offer(np.arange(len(sizes)))
    while surplus.any():
        giver, taker = int(surplus.argmax()), int(surplus.argmin())
        other = 3 - giver - taker
        direct, detour = [(giver, taker)], [(giver, other), (other, taker)]
        saving = rounding.cheapest(giver, taker)[0] - 1e-6
        path = detour if sum(rounding.cheapest(*leg)[0] for leg in detour) < saving else direct
        rounding.move([(rounding.cheapest(*leg)[1], *leg) for leg in path])
        surplus[[giver, taker]] += (-1, 1)
    return rounding.counts


class _Rounding:
    def __init__(self, sizes: Ints, placed: Ints, totals: Ints) -> None:
        products, total = np.outer(sizes, totals), int(totals.sum())
        self._shares, self._placed = products / total, placed
        self._floors, self._ceilings = products // total, -(-products // total)
        self.counts = np.maximum(placed, self._floors)
        self._edits = [0] * len(sizes)
        self._offers: dict[tuple[int, ...], list[tuple[float, int, int]]] = {
            leg: [] for leg in permutations(range(3), 2)
        }

    def step_costs(self, classes: Ints, step: int) -> Floats:
        """What one case more, or one less, costs these classes in each split."""
        now = self.counts[classes]

        def cost(counts: Ints) -> Floats:
            beyond = np.maximum(counts - self._ceilings[classes], self._floors[classes] - counts)
            squared = (counts - self._shares[classes]) ** 2
            return np.asarray(squared + _OUT_OF_BOUNDS * beyond.clip(0))

        return np.where(now + step < self._placed[classes], np.inf, cost(now + step) - cost(now))

    def offer(self, classes: Ints) -> None:
        less, more = self.step_costs(classes, -1), self.step_costs(classes, +1)
        for (giver, taker), offers in self._offers.items():
            costs = (less[:, giver] + more[:, taker]).tolist()
            for cost, class_ in zip(costs, classes.tolist(), strict=True):
                heapq.heappush(offers, (cost, class_, self._edits[class_]))

    def cheapest(self, giver: int, taker: int) -> tuple[float, int]:
        offers = self._offers[giver, taker]
        while offers[0][2] != self._edits[offers[0][1]]:
            heapq.heappop(offers)
        return offers[0][:2]

    def move(self, moves: list[tuple[int, int, int]]) -> None:
        for class_, giver, taker in moves:
            self.counts[class_, [giver, taker]] += (-1, 1)
            self._edits[class_] += 1
        self.offer(np.array([class_ for class_, _, _ in moves]))
