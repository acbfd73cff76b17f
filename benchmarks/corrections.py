"""Whether the intervals that a person's marks correct hold the truth, however the judge errs."""

import json
from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.random import Generator

from benchmarks.inputs import BANKING77
from benchmarks.measures import as_grades
from benchmarks.measuring import judge
from benchmarks.suites import Bench
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.scoring.checking.correction import corrected
from skynet_pipeline.scoring.checking.draw import drawn
from skynet_pipeline.scoring.checking.sheet import Marks
from skynet_pipeline.scoring.graded import GradedSplit
from skynet_pipeline.scoring.measures import Measure
from skynet_pipeline.scoring.measuring import Evidence, measured
from skynet_pipeline.scoring.metrics import GradedCases
from skynet_pipeline.scoring.tables import Replies
from skynet_pipeline.table.column import Column

TRIALS, CASES = 1_000, 600
NQ301 = BANKING77.parents[1] / "judged" / "nq301.jsonl"
#: Draws the person's and the judge's marks, each with a row for each of two variants.
World = Callable[[Generator], tuple[np.ndarray, np.ndarray]]


def flattering(dice: Generator) -> tuple[np.ndarray, np.ndarray]:
    """The variants are right 80% and 61% of the time. The judge passes most of the latter."""
    luck = np.where(dice.random((2, CASES)) < 0.5, dice.random(CASES), dice.random((2, CASES)))
    people = luck < [[0.8], [0.61]]
    errs = dice.random((2, CASES)) < np.where(people, 0.03, [[0.05], [0.7]])
    return people, people ^ errs


def nq301() -> tuple[World, np.ndarray]:
    """Its questions are drawn with replacement, so their mean is the truth."""
    rows = map(json.loads, NQ301.read_text(encoding="utf-8").splitlines())
    pairs = [
        [row["replies"].get(name, {}) for name in ("fid_kd", "davinci_zero_shot")] for row in rows
    ]
    whole = [pair for pair in pairs if all(reply.get("judge") is not None for reply in pair)]
    people, judged = (
        np.array([[r[key] for r in pair] for pair in whole]).T for key in ("people", "judge")
    )

    def world(dice: Generator) -> tuple[np.ndarray, np.ndarray]:
        questions = dice.integers(len(whole), size=CASES)
        return people[:, questions], judged[:, questions]

    return world, people.mean(1)


def corrections(bench: Bench) -> list[bool]:
    """Seeded trials of `--marks`, with 50 and with 200 marks on two variants' 600 cases."""
    worlds = {"a judge that flatters one variant": (flattering, np.array([0.8, 0.61]))}
    worlds["nq301's real judge"] = nq301()
    print(f"  {'':<50} first missed  second missed  difference missed  its half width")
    worst = 0.0
    for name, (world, truth) in worlds.items():
        for count in (50, 200):
            dice = np.random.default_rng(count)
            trials = [_trial(*world(dice), truth, count) for _ in range(TRIALS)]
            shares = 100 * np.mean(trials, axis=0)
            print(f"  {f'{name}, {count} marks':<47}" + "".join(f"{e:15.1f}%" for e in shares))
            worst = max(worst, *shares[:3])
    return [judge("a corrected interval misses the truth, at worst", worst, 7, "%")]


def _trial(people: np.ndarray, judged: np.ndarray, truth: np.ndarray, count: int) -> list[float]:
    ids = pl.Series("id", np.arange(CASES)).cast(pl.String)
    # The draw follows from the replies, so each trial has replies of its own.
    salt = np.flatnonzero(judged).sum()
    texts = [pl.Series(own).cast(pl.String) + f" {at} {salt}" for at, own in enumerate(people)]
    replies = [
        Replies(str(at), "", None, ids, None, Column("", e), None) for at, e in enumerate(texts)
    ]
    grades = [as_grades(own, scores, "judge") for own, scores in zip(replies, judged, strict=True)]
    empty = [GradedCases(own, None, None, [], None, None, False) for own in replies]
    split = GradedSplit("test", None, Cases(ids.to_frame(), None), np.arange(CASES), empty, [])
    split = split.with_grades(grades, Measure("score"))
    mark = pl.col("prediction").str.starts_with("true").cast(pl.Float64)
    marks = Marks(drawn(split.variants, count).with_columns(mark=mark), are_verdicts=True)
    (found,) = measured([Evidence.of_correction(corrected(split, marks))], "score")
    spans = zip([*found.estimates, *found.comparisons], [*truth, truth[1] - truth[0]], strict=True)
    half_width = (found.comparisons[0].high - found.comparisons[0].low) / 2
    return [*(not span.low <= value <= span.high for span, value in spans), half_width]
