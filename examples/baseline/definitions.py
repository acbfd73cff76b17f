"""A Dagster project with one dataset and two ways of routing tickets by their words.

Start it with `make example-baseline`, and choose Materialize all under Lineage.
"""

from pathlib import Path

import dagster as dg
import polars as pl

from skynet_pipeline import Dataset, build_definitions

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


def predict(votes: pl.DataFrame, cases: pl.DataFrame) -> pl.DataFrame:
    """A ticket with no known word gets no team, which counts as wrong."""
    ballots = cases.select("id", words(1)).explode("word", empty_as_null=False).join(votes, "word")
    totals = ballots.group_by("id", "team").agg(pl.col("vote").sum().round(6))
    winners = totals.sort("vote", "team", descending=True).unique("id", keep="first")
    return cases.join(winners, "id", "left").select("id", prediction="team")


@dg.asset(ins={"train": dg.AssetIn(["support", "train"])})
def baseline(train: pl.DataFrame) -> pl.DataFrame:
    """Every word of train votes."""
    return fit(train, shortest=1)


@dg.asset(ins={"train": dg.AssetIn(["support", "train"]), "data": dg.AssetIn(["support", "val"])})
def tuned(train: pl.DataFrame, data: Dataset) -> pl.DataFrame:
    """Only longer words vote, and val chooses how long. It never sees test."""
    candidates = [fit(train, shortest) for shortest in (3, 4, 5)]
    scores = data.score(*(predict(each, data.val) for each in candidates), split="val")
    means = [each.mean for each in scores.results]
    return candidates[means.index(max(means))]


@dg.asset(ins={"data": dg.AssetIn(["support", "test"])})
def test_score(
    context: dg.AssetExecutionContext, baseline: pl.DataFrame, tuned: pl.DataFrame, data: Dataset
) -> dg.MaterializeResult:
    """Both variants, compared on test, with a page that lists the val cases that they fail."""
    cases = pl.concat([data.val, data.test])
    variants = {"baseline": predict(baseline, cases), "tuned": predict(tuned, cases)}
    path = Path(context.instance.storage_directory(), "reports", f"{context.run.run_id}.html")
    data.page(variants).save(path)
    link = dg.MetadataValue.url(path.absolute().as_uri())
    return dg.MaterializeResult(metadata=data.score(variants).metadata | {"report": link})


defs = dg.Definitions.merge(
    build_definitions(SUPPORT),
    dg.Definitions([baseline, tuned, test_score], executor=dg.in_process_executor),
)
