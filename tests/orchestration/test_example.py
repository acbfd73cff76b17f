import runpy

import dagster as dg
import polars as pl
import pytest

from skynet_pipeline import load
from tests.orchestration.host import QUIET, key, materialized
from tests.project import REPOSITORY


@pytest.fixture
def example():
    return runpy.run_path(str(REPOSITORY / "examples/baseline/definitions.py"))


def test_the_example_fits_on_train_selects_on_val_and_scores_on_test(host, example):
    everything = dg.Definitions(jobs=[dg.define_asset_job("everything")])
    job = dg.Definitions.merge(example["defs"], everything).resolve_job_def("everything")
    result = job.execute_in_process(QUIET, host.instance)
    shown, model, data = materialized(result), result.output_for_node("baseline"), load("support")

    def accuracy(votes, cases):
        predicted = dict(example["predict"](votes, cases).rows())
        return sum(
            predicted[id_] == team["team"] for id_, team in cases["id", "expected"].rows()
        ) / len(cases)

    scores = {name: each.value for name, each in shown["test_score"].metadata.items()}
    assert scores["score"] == pytest.approx(accuracy(model, data.test))
    assert scores["score_2"] == pytest.approx(accuracy(result.output_for_node("tuned"), data.test))
    assert scores["score_low"] < scores["score_high"]
    assert scores["verdict_2"] == "unclear"
    assert accuracy(model, data.train) > 0.9
    assert set(model["word"]) <= set(pl.concat(data.train.select(example["words"](1))["word"]))


def test_the_lineage_shows_that_only_the_score_sees_test(example):
    readers = {
        spec.key.to_user_string()
        for spec in example["defs"].resolve_all_asset_specs()
        if key("support/test") in {dep.asset_key for dep in spec.deps}
    }
    assert readers == {"test_score", "support/export/ap", "support/export/jsonl"}
