"""Whether the intervals of `score` hold the truth, and its test keeps to its level."""

from collections.abc import Callable
from itertools import product

import numpy as np
from numpy.random import Generator

from benchmarks.comparing import compare
from benchmarks.measuring import judge
from benchmarks.suites import Bench
from skynet_pipeline.scoring.measures import measure_of
from skynet_pipeline.scoring.statistics import Sample, estimate

TRIALS = 4_000
SIZES = (20, 50, 200, 2_000)

#: Each turns numbers that are even between 0 and 1 into scores.
SCORES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "right half the time": lambda luck: (luck < 0.5) * 1.0,
    "right 85% of the time": lambda luck: (luck < 0.85) * 1.0,
    "a judge's 1 to 5": lambda luck: 1.0 + np.digitize(luck, [0.05, 0.1, 0.25, 0.55]),
    "a share, mostly high": lambda luck: luck**0.25,
    "a cost with a long tail": lambda luck: -np.log(luck),
}

#: In the last column, one run of a system is set beside the mean of so many of its own.
ATTEMPTS = 10


def intervals(bench: Bench) -> list[bool]:
    """Seeded trials, with lone cases and with uneven groups whose cases mostly score alike."""
    even, worst = (np.arange(10**6) + 0.5) / 10**6, np.zeros(4)
    print(f"  {'':<46} mean missed  difference missed  called different  with more attempts")
    for (name, scored), cases, has_groups in product(SCORES.items(), SIZES, (False, True)):
        dice, faults = np.random.default_rng(cases), np.zeros(4)
        truth, gain = scored(even).mean(), scored(even**1.3).mean() - scored(even).mean()
        measure = measure_of("score", scored(even))
        for _ in range(TRIALS):
            units = _units(dice, cases, has_groups)
            shared = _luck(dice, units)
            first, equal, other, *more = (_run(dice, units, shared) for _ in range(3 + ATTEMPTS))
            own = Sample("a", "a.csv", scored(first))
            same, apart, averaged = (
                compare([own, Sample("b", "b.csv", values, attempts)], units, measure)[0]
                for values, attempts in (
                    (scored(equal), 1),
                    (scored(other**1.3), 1),
                    (scored(np.array(more)).mean(0), ATTEMPTS),
                )
            )
            faults += [
                _misses(estimate(own.values, units, measure), truth),
                _misses(apart, gain),
                same.verdict != "unclear",
                averaged.verdict != "unclear",
            ]
        worst = np.maximum(worst, shares := 100 * faults / TRIALS)
        title = f"{name}, {cases:,} cases{' in groups' * has_groups}"
        print(f"  {title:<43}" + "".join(f"{share:17.1f}%" for share in shares), flush=True)
    return [
        judge("a mean's interval misses the truth, at worst", worst[0], 7, "%"),
        judge("a difference's interval misses it, at worst", worst[1], 7, "%"),
        judge("equal systems are called different, at worst", worst[2], 6, "%"),
        judge("the same with unequal attempts, at worst", worst[3], 6, "%"),
    ]


def _units(dice: Generator, cases: int, has_groups: bool) -> np.ndarray:
    sizes = dice.geometric(1 / 4, cases) if has_groups else 1
    return np.repeat(np.arange(cases), sizes)[:cases]


def _run(dice: Generator, units: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """A run has the luck that all share on half of the units, and its own on the rest."""
    return np.where(dice.random(len(units))[units] < 0.5, shared, _luck(dice, units))


def _luck(dice: Generator, units: np.ndarray) -> np.ndarray:
    """Four in five cases have their unit's luck."""
    count = len(units)
    return np.where(dice.random(count) < 0.8, dice.random(count)[units], dice.random(count))


def _misses(interval, truth: float) -> bool:
    return interval.low is not None and not interval.low <= truth <= interval.high
