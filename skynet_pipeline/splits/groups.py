"""Placing the units of several cases, so that the totals come as near as those units allow."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np

from skynet_pipeline.arrays import Ints

_MOST_MOVABLE = 120
_MOST_STATES = 20_000

Totals = tuple[int, ...]


def place_groups(
    units: Sequence[Counter[int]], placed: Ints, sizes: Ints, targets: list[int], singles: int
) -> list[int]:
    """A split for each unit, which is given as its cases' count in each class.

    `placed` counts the cases that are fixed already, by class and split, and `sizes` all the cases
    of each class. `singles` lone cases will fill whatever room is left.
    """
    wanted = [split for split, target in enumerate(targets) if target]
    shares = np.outer(sizes, targets) / sum(targets)
    share, counts, totals = shares.tolist(), placed.tolist(), placed.sum(0).tolist()

    def preference(unit: Counter[int], split: int) -> tuple[bool, float]:
        filled = sum(
            count * (counts[class_][split] + count / 2) / share[class_][split]
            for class_, count in unit.items()
        )
        return totals[split] + unit.total() <= targets[split], -filled

    splits = []
    for unit in units:
        split = max(wanted, key=partial(preference, unit))
        splits.append(split)
        totals[split] += unit.total()
        for class_, count in unit.items():
            counts[class_][split] += count
    _improve(splits, [unit.total() for unit in units], tuple(totals), targets, singles)
    return splits


def _improve(
    splits: list[int], sizes: list[int], totals: Totals, targets: list[int], singles: int
) -> None:
    """Move a few units to where the totals miss least, by subset sums over the totals.

    The search is exhaustive for up to nine units, and keeps the most promising totals beyond that.
    """
    wanted = [split for split, target in enumerate(targets) if target]

    def miss(state: Totals) -> tuple[int, int, int]:
        gaps = [state[split] - targets[split] for split in wanted]
        empty = sum(not state[split] for split in wanted)
        return max(0, empty - singles), sum(max(0, gap) for gap in gaps), max(0, *gaps)

    moves: dict[Totals, tuple[tuple[int, int], ...]] = {totals: ()}
    best = totals
    for unit in _movable(splits, sizes):
        if not any(miss(best)):
            break
        for state, path in list(moves.items()):
            for split in wanted:
                moved = list(state)
                moved[splits[unit]] -= sizes[unit]
                moved[split] += sizes[unit]
                reached = tuple(moved)
                if reached not in moves:
                    moves[reached] = (*path, (unit, split))
                    best = min(best, reached, key=miss)
        if len(moves) > _MOST_STATES:
            moves = {state: moves[state] for state in sorted(moves, key=miss)[: _MOST_STATES // 4]}
    for unit, split in moves[best]:
        splits[unit] = split


def _movable(splits: list[int], sizes: list[int]) -> list[int]:
    """Units of as many different sizes and splits as there are, the smallest first."""
    seen = Counter[tuple[int, int]]()
    ranked = []
    for unit, kind in enumerate(zip(sizes, splits, strict=True)):
        seen[kind] += 1
        ranked.append((seen[kind], sizes[unit], unit))
    return [unit for _, _, unit in sorted(ranked)[:_MOST_MOVABLE]]
