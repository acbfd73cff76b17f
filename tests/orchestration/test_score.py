import os
from pathlib import Path

import dagster as dg
import pytest

from skynet_pipeline import load
from skynet_pipeline.errors import SpecError
from tests.orchestration.host import QUIET, checks, failure, key, materialized
from tests.orchestration.test_automation import Watcher
from tests.project import pairs

FILES = {"old": "results/old.csv", "new": "results/new.csv"}


def replies(wrong=0):
    return [
        {"id": case["id"], "prediction": "none" if at < wrong else case["expected"]["label"]}
        for at, case in enumerate(load("d").cases("test"))
    ]


def answer(host, name, rows):
    return host.project.write(f"datasets/results/{name}.csv", rows)


def run_job(host, *assets, succeeds=True):
    job = host.definitions(*assets).resolve_job_def("d__job")
    result = job.execute_in_process(QUIET, host.instance, raise_on_error=False)
    assert result.success == succeeds, failure(result)
    return result


def shown(result):
    return {name: entry.value for name, entry in materialized(result)["d/score"].metadata.items()}


def skipped(result):
    assert "d/score" not in materialized(result)
    assert "gate" not in checks(result)
    (event,) = result.get_asset_observation_events()
    return event.event_specific_data.asset_observation.metadata["skipped"].value


@dg.asset(deps=[key("d/score")])
def deploy():
    pass


@pytest.fixture
def answered(host):
    host.dataset(pairs(90), variants=FILES, require="score >= 0.8", watch=True)
    host.project.run("datasets/d.yaml")
    answer(host, "old", replies(wrong=4))
    answer(host, "new", replies())
    return host


def test_the_job_scores_the_files_and_a_changed_file_again(answered):
    result, count = run_job(answered), len(replies())
    scores = shown(result)
    assert (scores["score_old"], scores["score_new"]) == (round(1 - 4 / count, 4), 1)
    assert scores["macro_f1_new"] == 1
    assert checks(result)["gate"].passed
    assert scores["verdict"] in answered.project.cli("score", "d").stdout

    answer(answered, "new", replies(wrong=1))
    again = shown(run_job(answered))
    assert again["score_new"] == round(1 - 1 / count, 4)
    assert f"{1 - 1 / count:.1%}" in Path(again["page"]).read_text(encoding="utf-8")
    assert again["page"] != scores["page"]
    assert shown(run_job(answered))["page"] == again["page"]
    assert answered.versions == 1


@pytest.mark.parametrize(
    "selection", [dg.AssetSelection.all(), dg.AssetSelection.all().without_checks()]
)
def test_a_failed_gate_shows_the_scores_and_stops_what_follows(answered, selection):
    answer(answered, "new", replies(wrong=6))
    result = answered.run(selection, deploy, succeeds=False)
    assert shown(result)["score_new"] < 0.8
    assert not checks(result)["gate"].passed
    assert ">= 0.8 is required" in checks(result)["gate"].metadata["message"].value
    assert "deploy" not in materialized(result)
    assert ">= 0.8 is required" in answered.project.refusal("score", "d")


def test_the_gate_can_be_run_alone(answered):
    result = answered.run(dg.AssetSelection.checks_for_assets(key("d/score")))
    assert checks(result)["gate"].passed
    assert not materialized(result)


def test_missing_files_skip_the_score_and_what_follows(host):
    host.dataset(variants=FILES)
    result = host.run("*", deploy)
    assert "old have not been made yet" in skipped(result)
    assert "d/test" in materialized(result)
    assert "deploy" not in materialized(result)


@pytest.mark.parametrize("is_pruned", [False, True])
def test_new_cases_skip_the_score_until_they_are_answered(answered, is_pruned):
    answered.write(pairs(120))
    answered.project.run("datasets/d.yaml")
    if is_pruned:
        answered.project.cli("library", "prune", "--keep", 1, "--yes")
    made_for = "an earlier version" if is_pruned else "version 1"
    assert f"new are for {made_for}, and version 2" in skipped(run_job(answered))
    for name in FILES:
        answer(answered, name, replies())
    assert shown(run_job(answered))["version"] == 2


def test_a_case_that_is_rewritten_under_its_id_skips_the_score(host):
    cases = [{"id": f"c{number}"} | case for number, case in enumerate(pairs(60))]
    host.dataset(cases, id_column="id", variants={"new": FILES["new"]})
    host.project.run("datasets/d.yaml")
    rows = replies()
    answer(host, "new", rows)
    next(case for case in cases if case["id"] == rows[0]["id"])["text"] = "Another question"
    host.write(cases)
    assert "are for version 1" in skipped(run_job(host))


@pytest.mark.parametrize("other", ["whole", "missing", "out of date"])
@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda rows: rows[1:], "no result for"),
        (lambda rows: [*rows, {"id": "x", "prediction": "a"}], "not in version"),
        (lambda rows: [{"id": row["id"], "note": "a"} for row in rows], "no column `score`"),
    ],
)
def test_a_fault_in_a_file_fails_whatever_the_other_file_is(answered, other, spoil, said):
    if other == "missing":
        (answered.project.folder / "datasets/results/old.csv").unlink()
    if other == "out of date":
        answered.write(pairs(120))
        answered.project.run("datasets/d.yaml")
    answer(answered, "new", spoil(replies()))
    assert said in failure(run_job(answered, succeeds=False))


@pytest.mark.parametrize("has_ids", [True, False])
def test_the_job_runs_a_variant_that_reads_the_splits_before_the_score(host, has_ids):
    @dg.asset(key=["replies", "new"], ins={"test": dg.AssetIn(key("d/test"))})
    def new(test):
        labels = test["expected"].struct.field("label")
        return test.select("id", prediction=labels) if has_ids else labels.to_list()

    host.dataset(variants={"new": "asset:replies/new"})
    assert "not been made yet" in skipped(host.run(["d/source", "d/test", "d/score"], new))
    assert shown(run_job(host, new))["score_new"] == 1
    host.write(pairs(60))
    assert "are for version 1" in skipped(host.run(["d/test", "d/score"], new))
    assert shown(run_job(host, new))["version"] == 2


def test_the_job_leaves_out_variants_that_have_partitions_or_read_no_split(host):
    @dg.asset(deps=[key("d/test")], partitions_def=dg.StaticPartitionsDefinition(["a"]))
    def daily():
        return replies()

    @dg.asset
    def apart():
        return replies()

    host.dataset(variants={"daily": "asset:daily", "apart": "asset:apart"})
    assert "daily have not been made yet" in skipped(run_job(host, daily, apart))
    dg.materialize([daily], instance=host.instance, partition_key="a", run_config=QUIET)
    dg.materialize([apart], instance=host.instance, run_config=QUIET)
    assert shown(run_job(host, daily, apart))["score_daily"] == 1


@pytest.mark.parametrize(
    ("variants", "said"),
    [
        ({"new": "asset:nowhere"}, "not defined in this code location"),
        ({"new": "asset:d/score"}, "a dataset's own asset"),
        (["a.csv"], "give each variant a name"),
    ],
)
def test_variants_that_cannot_be_used_fail_and_keep_the_asset(host, variants, said):
    host.dataset(variants=variants)
    assert key("d/score") in host.definitions().resolve_all_asset_keys()
    assert said in failure(run_job(host, succeeds=False))


def test_the_sensor_wakes_for_a_result_file_and_does_not_wait_for_one(answered):
    (answered.project.folder / "datasets/results/new.csv").unlink()
    watcher = Watcher(answered)
    assert watcher.runs() == 1
    answer(answered, "new", replies())
    assert watcher.runs() == 1
    path = answer(answered, "new", replies(wrong=1))
    assert watcher.runs() == 1
    os.utime(path, (1, 1))
    assert watcher.runs() == 0


def test_the_page_follows_the_upkeep_of_the_store(answered):
    project = answered.project
    first = Path(shown(run_job(answered))["page"])
    answered.write(pairs(120))
    project.run("datasets/d.yaml")
    for name in FILES:
        answer(answered, name, replies())
    second = Path(shown(run_job(answered))["page"])
    project.cli("library", "verify")
    project.cli("library", "prune", "--keep", 1, "--yes")
    assert (first.exists(), second.exists()) == (False, True)
    (project.folder / "datasets/d.yaml").unlink()
    project.cli("library", "rename", "d", "e")
    assert [page.name for page in project.store.glob("e/**/*.html")] == [second.name]
    project.cli("library", "delete", "e", "--yes")
    assert not list(project.store.rglob("*.html"))


def test_the_commands_and_python_need_no_files(answered):
    project = answered.project
    (scores,) = project.lines("score", "d", "--json")
    assert [result["variant"] for result in scores["results"]] == ["old", "new"]
    assert load("d").score().verdict in project.cli("report", "d", "--to", "a.html").stdout
    assert "would be lost" in project.refusal(
        "score", "d", "--details", "datasets/results/new.csv", code=2
    )
    answered.dataset(pairs(90), variants=FILES, require="score is high")
    assert "is no requirement" in project.refusal("score", "d", code=2)


def test_outside_dagster_an_asset_variant_says_where_it_is_scored(answered):
    project = answered.project
    answered.dataset(pairs(90), variants=FILES | {"new": "asset:replies/new"})
    assert "Materialise d/score there" in project.refusal("score", "d", code=2)
    assert "the page has no scores" in project.cli("report", "d", "--to", "a.html").stderr
    with pytest.raises(SpecError, match="only Dagster can load"):
        load("d").score()
    project.cli("score", "d", "old=datasets/results/old.csv", "new=datasets/results/new.csv")


def test_a_recorded_run_of_the_command_does_not_score(answered, dagster_home):
    answer(answered, "new", replies(wrong=9))
    answered.project.run("datasets/d.yaml")
    assert dagster_home.get_runs_count() == 1
    assert key("d/score") not in dagster_home.get_asset_keys()
