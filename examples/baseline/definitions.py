"""A Dagster project with one dataset and two ways of routing tickets by their words.

Start it with `make example-baseline`, and choose Materialize all under Lineage. The two
assets here give replies, and routing.yaml names them as the variants that `routing/score` compares.
"""

from pathlib import Path

import dagster as dg
import polars as pl

from skynet_pipeline import Dataset, build_definitions

SPLITS = {name: dg.AssetIn(["routing", name]) for name in ("train", "val", "test")}
MESSAGE = pl.col("input").struct.field("message")
TEAM = pl.col("expected").struct.field("team")


def words(shortest: int) -> pl.Expr:
    return MESSAGE.str.to_lowercase().str.extract_all(rf"\w{{{shortest},}}").alias("word")


def fit(cases: pl.DataFrame, shortest: int) -> pl.DataFrame:
    """Each word's vote, shared among the teams whose tickets use it."""
    uses = (
        cases.select(words(shortest), TEAM)
        .explode("word", empty_as_null=False)
        .group_by("word", "team")
        .len()
    )
    return uses.select("word", "team", vote=pl.col("len") / pl.col("len").sum().over("word"))


def predict(votes: pl.DataFrame, cases: pl.DataFrame) -> pl.DataFrame:
    """A ticket with no known word gets no team, which counts as wrong."""
    ballots = cases.select("id", words(1)).explode("word", empty_as_null=False).join(votes, "word")
    totals = ballots.group_by("id", "team").agg(pl.col("vote").sum().round(6))
    winners = totals.sort("vote", "team", descending=True).unique("id", keep="first")
    return cases.join(winners, "id", "left").select("id", prediction="team")


@dg.asset(ins=SPLITS)
def baseline(train: pl.DataFrame, val: pl.DataFrame, test: pl.DataFrame) -> pl.DataFrame:
    """Every word of train votes."""
    return predict(fit(train, shortest=1), pl.concat([val, test]))


@dg.asset(ins=SPLITS)
def tuned(train: pl.DataFrame, val: Dataset, test: pl.DataFrame) -> pl.DataFrame:
    """Only longer words vote, and val chooses how long. Test is only answered."""
    cases = val.selection
    candidates = [fit(train, shortest) for shortest in (3, 4, 5)]
    scores = val.score(*(predict(votes, cases) for votes in candidates), split="val")
    means = [result.mean for result in scores.results]
    return predict(candidates[means.index(max(means))], pl.concat([cases, test]))


defs = dg.Definitions.merge(
    build_definitions(Path(__file__).with_name("routing.yaml")),
    dg.Definitions([baseline, tuned], executor=dg.in_process_executor),
)
