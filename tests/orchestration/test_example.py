import runpy
from pathlib import Path

import dagster as dg
import pytest

from skynet_pipeline import load
from tests.orchestration.host import QUIET, checks, key, materialized
from tests.project import REPOSITORY


@pytest.fixture
def example():
    return runpy.run_path(str(REPOSITORY / "examples/baseline/definitions.py"))


def test_the_example_fits_on_train_selects_on_val_and_scores_on_test(host, example):
    everything = dg.Definitions(jobs=[dg.define_asset_job("everything")])
    job = dg.Definitions.merge(example["defs"], everything).resolve_job_def("everything")
    result = job.execute_in_process(QUIET, host.instance)
    shown, data = materialized(result), load("routing")

    def accuracy(variant):
        predicted = dict(result.output_for_node(variant).rows())
        cases = data.test["id", "expected"].rows()
        return sum(predicted[id_] == team["team"] for id_, team in cases) / len(cases)

    scores = {name: each.value for name, each in shown["routing/score"].metadata.items()}
    assert scores["score_baseline"] == round(accuracy("baseline"), 4)
    assert scores["score_tuned"] == round(accuracy("tuned"), 4)
    assert scores["score_low_tuned"] < scores["score_high_tuned"]
    assert f"{accuracy('tuned'):.1%}" in Path(scores["page"]).read_text(encoding="utf-8")
    assert scores["verdict_tuned"] == "unclear"
    assert checks(result)["gate"].passed
    fitted_on_train = example["predict"](example["fit"](data.train, 1), data.test)
    assert set(fitted_on_train.rows()) <= set(result.output_for_node("baseline").rows())


def test_the_lineage_shows_the_score_after_both_variants(example):
    specs = {spec.key: spec for spec in example["defs"].resolve_all_asset_specs()}
    parents = {dep.asset_key.to_user_string() for dep in specs[key("routing/score")].deps}
    assert parents == {"baseline", "tuned", "routing/train", "routing/val", "routing/test"}


@pytest.mark.filterwarnings("ignore::dagster.BetaWarning")
def test_the_traces_example_tests_on_each_new_day_of_its_week(host):
    example = runpy.run_path(str(REPOSITORY / "examples/traces/definitions.py"))
    definitions = example["defs"]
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
            definitions.resolve_job_def("traces__job").execute_in_process(QUIET, host.instance)
        )
        assert days_of("test") == {day}
        assert days_of("val") == set(days[:number][-1:])
        assert days_of("train") == set(days[:number][:-1])
        assert shown["evals/traces/test"].metadata["period"].value == f"{day} 00:00 to {day} 23:36"

    scores = {name: each.value for name, each in shown["evals/traces/score"].metadata.items()}
    assert (scores["version"], scores["verdict_new"], scores["score_new"]) == (4, "better", 1)
    assert scores["score_current"] < 0.7
