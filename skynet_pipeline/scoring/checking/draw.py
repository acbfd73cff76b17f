"""Which replies a person is asked to mark. It follows from the replies, so nothing is stored."""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Floats
from skynet_pipeline.scoring.metrics import GradedCases

#: About how far a person's mark lies from the grader's. A reply is drawn in proportion to this.
_SURPRISE = {"unsure": 0.5, "wrong": 0.3, "right": 0.2, "unanswered": 0.15}
_SURPRISE_OF_JUDGE = 0.3
#: Variants that give one case the same reply share its mark.
REPLY = ["id", "prediction"]


def replies_of(variant: GradedCases) -> pl.DataFrame:
    """The variant's grades, each with the `prediction` that a person would be shown."""
    return variant.grades.with_columns(prediction=variant.replies.shown[variant.grades["at"]])


def drawn(variants: Sequence[GradedCases], count: int) -> pl.DataFrame:
    """Up to `count` distinct replies, shuffled, each with its `chance` and its `ref`.

    The order of the variants plays no part.
    """
    by_rule = pl.col("status").cast(pl.String).replace_strict(_SURPRISE, default=_SURPRISE_OF_JUDGE)
    surprise = pl.when(pl.col("marked_by") == "judge").then(_SURPRISE_OF_JUDGE).otherwise(by_rule)
    every = (
        pl.concat(map(replies_of, variants))
        .group_by(REPLY)
        .agg(surprise=surprise.max())
        .sort(REPLY, nulls_last=True)
    )
    digest = sha256(every.write_json().encode()).digest()
    # numpy promises that this older generator gives the same numbers in every release.
    dice = np.random.RandomState(np.frombuffer(digest, "<u4"))
    # The replies to one case share their luck, so that they tend to be drawn side by side.
    luck = dice.random_sample(every.height)[every["id"].rle_id().to_numpy()]
    count = min(count, every.height)
    chances = chances_of(every["surprise"].to_numpy(), count)
    # This is Ohlsson's sequential Poisson sampling, which keeps the chances and fixes the count.
    chosen = np.argsort(np.where(chances >= 1, 0, luck / chances), kind="stable")[:count]
    refs = [f"r{at}of{count}-{digest.hex()[:8]}" for at in range(1, count + 1)]
    return every.with_columns(chance=chances)[dice.permutation(chosen)].select(
        *REPLY, "chance", ref=pl.Series(refs), least_chance=chances.min()
    )


def chances_of(weights: Floats, count: int) -> Floats:
    """They add up to `count`, and are in proportion to the weights as far as none passes 1."""
    is_certain = np.zeros(len(weights), np.bool_)
    while not is_certain.all():
        rate = (count - is_certain.sum()) / weights[~is_certain].sum()
        chances = np.where(is_certain, 1.0, rate * weights)
        if not (chances[~is_certain] >= 1 - 1e-9).any():
            return chances
        is_certain = chances >= 1 - 1e-9
    return np.ones(len(weights))
