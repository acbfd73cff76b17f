"""Whether the intervals of the other measures hold the truth, and many classes raise no alarm."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.random import Generator
from sklearn.metrics import f1_score

from benchmarks.measuring import judge
from benchmarks.suites import Bench
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.scoring.graded import GradedSplit
from skynet_pipeline.scoring.graders.model import Expected
from skynet_pipeline.scoring.measures import Measure
from skynet_pipeline.scoring.measuring import evidence_of, measured
from skynet_pipeline.scoring.metrics import GradedCases
from skynet_pipeline.scoring.scores import Measured
from skynet_pipeline.scoring.tables import GRADES, Replies
from skynet_pipeline.table.column import Column

TRIALS, ATTEMPTS = 1_000, 3
#: The share of each class. The first is rare.
FEW, MANY = np.array([0.05, 0.15, 0.3, 0.5]), np.full(77, 1 / 77)
_CHECKED = ("macro_f1", "recall:0", f"pass^{ATTEMPTS}")


def measures(bench: Bench) -> list[bool]:
    """Seeded trials of macro-F1, a rare class's recall and pass^3, and of 77 classes' verdict."""
    print(f"  {'':<34}" + "".join(f"{name + ' missed, difference':>30}" for name in _CHECKED))
    worst = 0.0
    for cases, size in ((100, 1), (400, 1), (400, 4)):
        dice, truths = np.random.default_rng(cases + size), _truths()
        faults = [
            _misses(_trial(dice, FEW, cases, size, (0.8, 0.7), ATTEMPTS), truths)
            for _ in range(TRIALS)
        ]
        shares = 100 * np.nanmean(faults, axis=0)
        print(
            f"  {f'{cases} cases, in groups of {size}':<34}"
            + "".join(f"{e:14.1f}%" for e in shares)
        )
        worst = max(worst, *shares)
    dice = np.random.default_rng(0)
    trials = (_trial(dice, MANY, 1_500, 1, (0.8, 0.8), 1)["score"] for _ in range(TRIALS // 2))
    alarms = np.mean([found.comparisons[0].verdict in ("worse", "mixed") for found in trials])
    return [
        judge("an interval misses the truth, at worst", worst, 7, "%"),
        judge("equal variants with 77 classes fail --fail-if-worse", 100 * alarms, 6, "%"),
    ]


def _answers(dice: Generator, labels: np.ndarray, ease: np.ndarray, skill: float, attempts: int):
    """A row for each attempt. A miss names a class at random."""
    is_known = dice.random((attempts, len(labels))) < skill ** (2 * (1 - ease))
    return np.where(is_known, labels, dice.integers(labels.max() + 1, size=is_known.shape))


def _truths() -> np.ndarray:
    """Of each of `_CHECKED` for the first variant, and of the second's difference from it."""
    dice = np.random.default_rng(1)
    labels, ease = dice.choice(len(FEW), 10**6, p=FEW), dice.random(10**6)
    values = []
    for skill in (0.8, 0.7):
        said = _answers(dice, labels, ease, skill, ATTEMPTS)
        is_right, f1 = said == labels, f1_score(labels, said[0], average="macro")
        values.append(np.array([f1, is_right[:, labels == 0].mean(), is_right.all(0).mean()]))
    return np.column_stack([values[0], values[1] - values[0]])


def _trial(
    dice: Generator, shares: np.ndarray, count: int, size: int, skills: tuple, attempts: int
) -> dict[str, Measured]:
    """The cases of a group have one class, and are equally easy."""
    units = np.arange(count) // size
    labels, ease = dice.choice(len(shares), count, p=shares)[units], dice.random(count)[units]
    ids = pl.Series("id", np.arange(count)).cast(pl.String)
    of_class = [Expected(name, [str(name)]) for name in range(len(shares))]
    expected, variants, grades = [of_class[label] for label in labels], [], []
    for skill in skills:
        said = _answers(dice, labels, ease, skill, attempts)
        texts = Column("", pl.Series(said.ravel()).cast(pl.String))
        replies = Replies(str(skill), "", None, pl.concat([ids] * attempts), None, texts, None)
        variants.append(
            GradedCases(
                _without_columns(replies), None, None, expected, None, GRADES.to_frame(), True
            )
        )
        grades.append(as_grades(replies, (said == labels).ravel(), "rule"))
    split = GradedSplit("test", None, Cases(ids.to_frame(), None), units, variants, [])
    found = measured(evidence_of(split.with_grades(grades, Measure("score"))), "score")
    return {own.measure.name: own for own in found}


def _without_columns(replies: Replies) -> Replies:
    """These replies come from no table."""
    bare = replace(replies)
    vars(bare)["numbers"] = []
    return bare


def as_grades(replies: Replies, scores: np.ndarray, marked_by: str) -> pl.DataFrame:
    given = replies.frame.with_columns(value=scores, marked_by=pl.lit(marked_by))
    return given.select(
        pl.col(name).cast(kind) if name in given else pl.lit(None, kind).alias(name)
        for name, kind in GRADES.items()
    )


def _misses(found: dict[str, Measured], truths: np.ndarray) -> list[float]:
    """NaN where a trial has no case of the rare class."""
    misses = []
    for name, truth in zip(_CHECKED, truths, strict=True):
        if name not in found:
            misses += [np.nan, np.nan]
            continue
        spans = (found[name].estimates[0], found[name].comparisons[0])
        misses += [not span.low <= e <= span.high for span, e in zip(spans, truth, strict=True)]
    return misses
