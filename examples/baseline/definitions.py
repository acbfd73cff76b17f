"""A Dagster project with one dataset and a baseline that routes tickets by their words.

From the root of the repository: dagster dev --python-file examples/baseline/definitions.py
"""

from pathlib import Path

import dagster as dg
import polars as pl

from skynet_pipeline import build_definitions

SUPPORT = Path(__file__).parents[2] / "datasets" / "support.yaml"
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


def accuracy(votes: pl.DataFrame, cases: pl.DataFrame) -> float:
    """A ticket with no known word counts as wrong."""
    ballots = (
        cases.select("id", words(1), right=TEAM)
        .explode("word", empty_as_null=False)
        .join(votes, on="word")
    )
    totals = ballots.group_by("id", "right", "team").agg(pl.col("vote").sum().round(6))
    winners = totals.sort("vote", "team", descending=True).unique("id", keep="first")
    return len(winners.filter(pl.col("team") == pl.col("right"))) / len(cases)


@dg.asset(ins={"train": dg.AssetIn(["support", "train"]), "val": dg.AssetIn(["support", "val"])})
def baseline(
    context: dg.AssetExecutionContext, train: pl.DataFrame, val: pl.DataFrame
) -> pl.DataFrame:
    """Fitted on train, with the shortest word that counts chosen on val. It never sees test."""
    scores = {shortest: accuracy(fit(train, shortest), val) for shortest in (1, 3, 5)}
    best = max(scores, key=scores.get)
    context.add_output_metadata({"shortest_word": best, "val_accuracy": scores[best]})
    return fit(train, best)


@dg.asset(ins={"test": dg.AssetIn(["support", "test"])})
def test_score(baseline: pl.DataFrame, test: pl.DataFrame) -> dg.MaterializeResult:
    """The baseline's accuracy on cases that played no part in making it."""
    return dg.MaterializeResult(metadata={"accuracy": accuracy(baseline, test)})


defs = dg.Definitions.merge(
    build_definitions(SUPPORT),
    dg.Definitions([baseline, test_score], executor=dg.in_process_executor),
)
