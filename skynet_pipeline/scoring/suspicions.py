"""Signs that the marks or the labels may mislead, which the scores themselves do not show."""

import numpy as np
import polars as pl

from skynet_pipeline.scoring.graded import GradedSplit
from skynet_pipeline.scoring.graders.texts import loose
from skynet_pipeline.scoring.measures import SCORE, spending_in
from skynet_pipeline.scoring.scores import LEVEL

#: Variants differ in length if the usual reply of one is so many times as long as another's.
_LONGER = 1.25
#: Variants that agree against more of the labels than this share have a fault in common.
_MOST_MISLABELLED = 0.2


def longer_and_favoured(split: GradedSplit) -> str | None:
    """The variant with by far the longest replies, if the judge's scores go with length.

    The scores are ranked within each variant, since a better variant may well be the longer.
    """
    frames = [variant.frame.drop_nulls("prediction") for variant in split.variants]
    is_judged = all(frame.height and (frame["marked_by"] == "judge").all() for frame in frames)
    if not is_judged or len(frames) < 2 or spending_in(split.measure.name):
        return None
    # It takes most of a second to import, and only a judge's scores need it.
    from scipy import stats

    lengths = [frame["prediction"].str.len_chars().to_numpy() for frame in frames]
    usual = [float(np.median(of_variant)) for of_variant in lengths]
    scores = [split.measure.sign * frame[SCORE].to_numpy() for frame in frames]
    ranks = [
        np.concatenate([(stats.rankdata(values) - 0.5) / len(values) - 0.5 for values in side])
        for side in (lengths, scores)
    ]
    if max(usual) <= _LONGER * min(usual) or not all(np.ptp(side) for side in ranks):
        return None
    if stats.pearsonr(*ranks, alternative="greater").pvalue >= LEVEL:
        return None
    return split.variants[int(np.argmax(usual))].replies.variant


def against_the_label(split: GradedSplit) -> pl.DataFrame:
    """The `id`, `row` and `answer` of each case that every variant gives one wrong answer to."""
    frames = [variant.frame for variant in split.variants]
    cases = split.cases.frame.select("id", "row", answer=_answers(frames[0]))
    # Variants that agree on every case are one system, and no second opinion.
    if not any((_answers(frame) != cases["answer"]).any() for frame in frames[1:]):
        return cases.clear()
    is_wrong = [frame["status"].eq_missing("wrong") & (frame[SCORE] == 0) for frame in frames]
    positions = pl.select(pl.all_horizontal(is_wrong)).to_series().arg_true()
    answers = [_answers(frame[positions]).to_list() for frame in frames]
    agree = [all(said) and len(set(map(loose, said))) == 1 for said in zip(*answers, strict=True)]
    if sum(agree) > _MOST_MISLABELLED * cases.height:
        return cases.clear()
    return cases[positions.filter(pl.Series(agree, dtype=pl.Boolean))]


def _answers(frame: pl.DataFrame) -> pl.Series:
    return frame.select(pl.coalesce("found", "prediction").fill_null("")).to_series()
