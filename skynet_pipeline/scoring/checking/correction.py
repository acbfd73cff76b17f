"""The scores as the person would have marked them all: prediction-powered inference.

Each reply keeps the grader's mark. One that was drawn also gets the person's correction of that
mark, divided by its chance of being drawn, and so stands for the replies that were not. The mean of
these values is unbiased however wrong the grader is, and their spread includes the luck of the draw
(Angelopoulos and others, 2023; Zrnic and Candès, 2024).
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from skynet_pipeline.errors import DataError
from skynet_pipeline.scoring.checking.draw import REPLY, replies_of
from skynet_pipeline.scoring.checking.sheet import Marks
from skynet_pipeline.scoring.graded import GradedSplit
from skynet_pipeline.scoring.measures import SCORE, SHARE, Measure
from skynet_pipeline.scoring.metrics import GradedCases
from skynet_pipeline.scoring.scores import Agreement
from skynet_pipeline.scoring.statistics import Sample
from skynet_pipeline.scoring.tables import GRADES, MARKERS, STATUSES

_BY_PERSON, _SKIPPED = "a person marked it", "the person left it unmarked"


@dataclass(frozen=True)
class Correction:
    #: Its grades have the person's marks in place of the grader's.
    split: GradedSplit
    #: Each variant's corrected values, with the skipped rows at their worst and at their best.
    at_worst: list[Sample]
    at_best: list[Sample]
    agreements: list[Agreement]
    skipped: list[int]


def corrected(split: GradedSplit, marks: Marks) -> Correction:
    measure, (low, high), as_marks = _scale_of(split, marks)
    worst, best = (high, low) if measure.is_lower_better else (low, high)
    is_unsure = pl.col("status").eq_missing("unsure")
    guess = pl.when(is_unsure).then((low + high) / 2).otherwise(as_marks)
    tables = [
        replies_of(variant)
        .join(marks.frame, REPLY, "left", nulls_equal=True, maintain_order="left")
        .with_columns(value=as_marks, guess=guess)
        for variant in split.variants
    ]
    least_chance = marks.frame["least_chance"][0]
    # The largest correction that a reply could have had, had it been drawn.
    surprise = (high - low) * (1 / least_chance - 1) if least_chance < 1 - 1e-9 else 0.0

    def sample(variant: GradedCases, table: pl.DataFrame, if_skipped: float) -> Sample:
        correction = (pl.col("mark").fill_null(if_skipped) - pl.col("guess")) / pl.col("chance")
        by_case = table.group_by("id").agg(value=(pl.col("guess") + correction.fill_null(0)).mean())
        values = variant.frame.select("id").join(by_case, "id", maintain_order="left")["value"]
        return replace(variant.sample(values.to_numpy()), surprise=surprise)

    pairs = list(zip(split.variants, tables, strict=True))
    is_skipped = pl.col("chance").is_not_null() & pl.col("mark").is_null()
    return Correction(
        split=split.with_grades(
            [_with_marks(table, is_skipped, worst) for table in tables], measure
        ),
        at_worst=[sample(variant, table, worst) for variant, table in pairs],
        at_best=[sample(variant, table, best) for variant, table in pairs],
        agreements=[_agreement(table, high - low, marks.are_verdicts) for table in tables],
        skipped=[table.filter(is_skipped).height for table in tables],
    )


def _scale_of(split: GradedSplit, marks: Marks) -> tuple[Measure, tuple[float, float], pl.Expr]:
    """The measure of the person's marks, their bounds, and the grader's marks on that scale."""
    values = np.concatenate([variant.grades["value"] for variant in split.variants])
    given, value = marks.frame["mark"].drop_nulls().to_numpy(), pl.col("value")
    if split.measure.unit == SHARE:
        if given.min() < 0 or given.max() > 1:
            raise DataError("the scores lie from 0 to 1. Mark with yes or no, or such a number.")
        if marks.are_verdicts and split.measure.is_lower_better:
            return Measure(SCORE), (0, 1), 1 - value
        return split.measure, (0, 1), value
    if marks.are_verdicts:
        # The judge's scale only has to go with the person's yes and no, for it to help.
        share = (value - values.min()) / (np.ptp(values) or 1)
        return Measure(SCORE), (0, 1), 1 - share if split.measure.is_lower_better else share
    both = np.concatenate([values, given])
    return split.measure, (float(both.min()), float(both.max())), value


def _with_marks(table: pl.DataFrame, is_skipped: pl.Expr, worst: float) -> pl.DataFrame:
    mark, is_marked = pl.col("mark"), pl.col("mark").is_not_null()
    status = pl.when(mark == 1).then(pl.lit("right")).when(mark == 0).then(pl.lit("wrong"))

    def either(marked: pl.Expr, skipped: object, name: str) -> pl.Expr:
        rest = pl.when(is_skipped).then(pl.lit(skipped, GRADES[name])).otherwise(name)
        return pl.when(is_marked).then(marked).otherwise(rest).alias(name)

    return table.with_columns(
        either(mark, worst, "value"),
        either(status.cast(STATUSES), "unsure", "status"),
        either(pl.lit(_BY_PERSON), _SKIPPED, "reason"),
        either(pl.lit("person", MARKERS), "person", "marked_by"),
    ).select(*GRADES)


def _agreement(table: pl.DataFrame, span: float, are_verdicts: bool) -> Agreement:
    """A judge agrees with a yes if its score is nearer to yes, and with a number if it is close."""
    marked = table.drop_nulls("mark")
    settled = marked.filter(~pl.col("status").eq_missing("unsure"))
    is_binary = are_verdicts or (span == 1 and marked["mark"].is_in([0.0, 1.0]).all())
    agreed = settled.filter(
        (pl.col("mark") - pl.col("value")).abs() < span * (0.5 if is_binary else 0.1)
    )
    return Agreement(marked=marked.height, settled=settled.height, agreed=agreed.height)
