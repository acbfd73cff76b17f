import runpy
from pathlib import Path
from urllib.request import url2pathname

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
    assert scores["score_baseline"] == pytest.approx(accuracy(model, data.test))
    assert scores["score_tuned"] == pytest.approx(
        accuracy(result.output_for_node("tuned"), data.test)
    )
    assert scores["score_low_tuned"] < scores["score_high_tuned"]
    page = Path(url2pathname(scores["report"].removeprefix("file://"))).read_text(encoding="utf-8")
    assert f"{scores['score_tuned']:.1%}" in page
    assert scores["verdict_tuned"] == "unclear"
    assert accuracy(model, data.train) > 0.9
    assert set(model["word"]) <= set(pl.concat(data.train.select(example["words"](1))["word"]))


def test_the_lineage_shows_that_only_the_score_sees_test(example):
    readers = {
        spec.key.to_user_string()
        for spec in example["defs"].resolve_all_asset_specs()
        if key("support/test") in {dep.asset_key for dep in spec.deps}
    }
    assert readers == {"test_score", "support/export/ap", "support/export/jsonl"}


@pytest.mark.filterwarnings("ignore::dagster.BetaWarning")
def test_the_traces_example_tests_on_each_new_day_of_its_week(host):
    example = runpy.run_path(str(REPOSITORY / "examples/traces/definitions.py"))
    evals = dg.define_asset_job(
        "evals", ["evals/traces/source", "evals/traces/test", "evals/routing_score"]
    )
    definitions = dg.Definitions.merge(example["defs"], dg.Definitions(jobs=[evals]))
    days = [f"2025-03-{day:02}" for day in range(3, 10)]

    def days_of(split):
        return {case["metadata"]["partition"] for case in load("traces").cases(split)}

    for number, day in enumerate(days):
        definitions.resolve_job_def("one_day").execute_in_process(
            QUIET, host.instance, partition_key=day
        )
        # The dataset misses three days, as it would while Dagster was down.
        if number in (3, 4, 5):
            continue
        shown = materialized(
            definitions.resolve_job_def("evals").execute_in_process(QUIET, host.instance)
        )
        assert days_of("test") == {day}
        assert days_of("val") == set(days[:number][-1:])
        assert days_of("train") == set(days[:number][:-1])
        assert shown["evals/traces/test"].metadata["period"].value == f"{day} 00:00 to {day} 23:36"

    scores = {name: each.value for name, each in shown["evals/routing_score"].metadata.items()}
    assert (scores["version"], scores["verdict_new"], scores["score_new"]) == (4, "better", 1)
    assert scores["score_current"] < 0.7
