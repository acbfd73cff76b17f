"""Whether the scores that came with the results are scores at all, and are on one scale."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Floats
from skynet_pipeline.errors import DataError
from skynet_pipeline.messages import Message
from skynet_pipeline.scoring.grading import Grading
from skynet_pipeline.scoring.measures import SCORE, Measure, measure_of, spending_in
from skynet_pipeline.scoring.tables import Replies
from skynet_pipeline.wording import argument

_USUAL_TOPS = (1, 5, 10, 100)
#: Two variants may be on different scales if the best score of one is so many times the other's.
_FAR_APART = 1.9
_FEWEST_WRONG = 3
#: A score is about as high on wrong replies as on right ones from this share of it on. A rule is
#: sure of labels, so less is enough for them. Of open answers, a judge may rightly accept more.
_AS_HIGH_FOR_LABELS, _AS_HIGH = 0.5, 0.8


def refuse_confidence(grading: Grading, replies: Replies, grades: pl.DataFrame) -> None:
    """Classifiers call their confidence `score`. A judge's would be low on wrong replies."""
    options = grading.options
    if replies.is_from_tool or options.score_column or options.grades_first:
        return
    if replies.scores is None or replies.predictions is None or "rule" in grades["marked_by"]:
        return
    scores = grades["value"].to_numpy()
    if len(np.unique(scores)) < 3 or (
        (scores % 1 == 0).all() and 0 <= scores.min() <= scores.max() <= 10
    ):
        return
    marks = grading.by_rule(replies, replies.frame[grades["at"]])
    # The logarithm of a probability is a confidence too.
    heights = np.exp(scores) if scores.max() <= 0 else scores - min(0, scores.min())
    right, wrong = (
        heights[[mark.status == status for mark in marks]] for status in ("right", "wrong")
    )
    is_sure = grading.expectations.has_labels or grading.expectations.has_choices
    if not len(right) or (len(wrong) < _FEWEST_WRONG and not is_sure):
        return
    if len(wrong) and wrong.mean() < right.mean() * (_AS_HIGH_FOR_LABELS if is_sure else _AS_HIGH):
        return
    why = "is about as high on wrong replies as on right ones"
    if not len(wrong):
        why = "varies among replies that are all right"
    raise DataError(
        f"{replies.scores.name!r} {why}, so it may be the model's confidence and no judge's score. "
        "To grade the predictions, pass "
        + argument("prediction_column", replies.predictions.name)
        + ". To take it as the score, pass "
        + argument("score_column", replies.scores.name)
        + "."
    )


def on_one_scale(
    variants: Sequence[Replies], grades: Sequence[pl.DataFrame], out_of: Sequence[float]
) -> tuple[list[pl.DataFrame], Measure]:
    """Each variant's grades, as shares of its `out_of` if that is given, and their measure."""
    if out_of:
        grades = _divided(grades, out_of)
    values = [of_variant["value"].to_numpy() for of_variant in grades]
    judged = [
        replies
        for replies, of_variant in zip(variants, grades, strict=True)
        if replies.scores is not None and "rule" not in of_variant["marked_by"]
    ]
    name = SCORE
    if len(judged) == len(variants) and judged[0].scores is not None:
        name = judged[0].scores.name
    if judged and not out_of and not spending_in(name):
        _refuse_different_scales(variants, values)
    is_from_tool = any(replies.is_from_tool for replies in judged)
    return list(grades), measure_of(name, np.concatenate(values), is_from_tool)


def _divided(grades: Sequence[pl.DataFrame], out_of: Sequence[float]) -> list[pl.DataFrame]:
    if len(out_of) not in (1, len(grades)) or not all(0 < top < np.inf for top in out_of):
        raise DataError(
            argument("out_of") + f" needs one number above 0, or one for each of the {len(grades)} "
            "variants."
        )
    tops = list(out_of) * len(grades) if len(out_of) == 1 else out_of
    is_given = pl.col("marked_by") == "judge"
    return [
        of_variant.with_columns(
            value=pl.when(is_given).then(pl.col("value") / top).otherwise("value")
        )
        for of_variant, top in zip(grades, tops, strict=True)
    ]


def _refuse_different_scales(variants: Sequence[Replies], values: list[Floats]) -> None:
    bests = [max(1.0, float(scores.max())) for scores in values]
    tops = [next((top for top in _USUAL_TOPS if best <= top), None) for best in bests]
    if len(set(tops)) == 1 or max(bests) < _FAR_APART * min(bests):
        return
    ranges = ", and ".join(
        f"those of {variants[at].variant} from {values[at].min():g} to {values[at].max():g}"
        for at in sorted({int(np.argmax(bests)), int(np.argmin(bests))})
    )
    own = [float(top or np.ceil(best)) for top, best in zip(tops, bests, strict=True)]
    raise DataError(
        f"the scores may be on different scales: {ranges}. To read each on its own, pass "
        + _out_of(own)
        + ". If they are on one scale, pass "
        + _out_of([max(own)])
        + "."
    )


def _out_of(tops: list[float]) -> Message:
    return argument("out_of", ",".join(f"{top:g}" for top in tops))
