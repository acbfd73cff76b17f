import dagster as dg
import pandas as pd
import polars as pl
import pytest

from skynet_pipeline import Dataset, load
from tests.orchestration.host import QUIET, Host, failure, key
from tests.orchestration.resumable import job, reading_job
from tests.project import pairs


def reader(name, path, annotation=pl.DataFrame, then=lambda: None, **options):
    @dg.asset(name=name, ins={"cases": dg.AssetIn(key(path))}, **options)
    def read(cases: annotation):
        then()
        return cases

    return read


@pytest.mark.parametrize("split", ["train", "val", "test", "contract_samples"])
def test_a_downstream_asset_receives_the_split_that_it_names(host, split):
    host.dataset()
    result = host.run("*", reader("read", f"d/{split}"))
    assert result.output_for_node("read").equals(getattr(load("d"), split))


@pytest.mark.parametrize("annotation", [pl.LazyFrame, pl.LazyFrame | None])
def test_the_frame_is_lazy_if_the_annotation_says_so(host, annotation):
    host.dataset()
    frame = host.run("*", reader("read", "d/val", annotation)).output_for_node("read")
    assert frame.collect().equals(load("d").val)


def test_a_split_can_be_loaded_outside_any_run(host):
    host.dataset()
    host.run()
    frame = host.definitions().load_asset_value(key("d/test"), instance=host.instance)
    assert frame.equals(load("d").test)


def test_a_downstream_asset_alone_needs_a_version(host):
    host.dataset()
    assert "Run it first" in failure(host.run("read", reader("read", "d/train"), succeeds=False))


def test_an_asset_that_is_no_split_says_that_it_gives_no_frame(host):
    host.dataset()
    result = host.run("*", reader("read", "d/cases"), succeeds=False)
    assert "d/cases gives no frame" in failure(result)


def test_a_blocked_dataset_stops_what_is_downstream(host):
    host.dataset()
    host.run()
    host.write(pairs(1))
    result = host.run("*", reader("read", "d/train"), succeeds=False)
    assert not result.is_node_success("read")


def test_one_run_sees_one_version_though_another_is_published_meanwhile(host):
    def publish_another():
        host.write(pairs(60))
        Host(host.project, host.instance).run()

    host.dataset()
    host.run()
    fit = reader("fit", "d/train", then=publish_another)
    score = reader("score", "d/test", deps=["fit"])
    result = host.run(["fit", "score"], fit, score)

    assert host.versions == 2
    assert result.output_for_node("score").equals(load("d", 1).test)


def test_a_re_execution_sees_the_version_of_the_run_that_it_repeats(project, dagster_home):
    host = Host(project, dagster_home)
    host.dataset()
    with dg.execute_job(dg.reconstructable(job), dagster_home, run_config=QUIET) as first:
        assert not first.success
    assert host.leftovers == []
    host.write(pairs(60))
    host.run()

    project.write("mended", "")
    again = dg.ReexecutionOptions.from_failure(first.run_id, dagster_home)
    with dg.execute_job(dg.reconstructable(job), dagster_home, reexecution_options=again) as second:
        assert second.success
    for name in ("scored.parquet", "loaded.parquet"):
        assert pl.read_parquet(name).equals(load("d", 1).test)
    assert not host.is_in_sync("score", "d/test")
    assert host.versions == 2


@pytest.mark.parametrize("succeeded", [True, False])
def test_re_executing_all_reads_the_latest_version_and_says_which(project, dagster_home, succeeded):
    host = Host(project, dagster_home)
    host.dataset()
    host.run()
    project.write("mended" if succeeded else "broken", "")
    with dg.execute_job(dg.reconstructable(reading_job), dagster_home, run_config=QUIET) as first:
        assert first.success == succeeded
    project.write("mended", "")
    host.write(pairs(60))
    host.run()

    again = dg.ReexecutionOptions(first.run_id)
    with dg.execute_job(
        dg.reconstructable(reading_job), dagster_home, reexecution_options=again
    ) as second:
        logs = [each.user_message for each in dagster_home.all_logs(second.run_id)]
    assert pl.read_parquet("scored.parquet").equals(load("d", 2).test)
    assert "Reading d/test from version 2." in logs


def test_a_change_in_one_split_triggers_only_what_reads_it(host):
    condition = dg.AutomationCondition.any_deps_match(dg.AutomationCondition.data_version_changed())
    readers = [
        reader(split, f"d/{split}", automation_condition=condition) for split in ("train", "test")
    ]
    cursor = None

    def triggered_by_a_run():
        nonlocal cursor
        host.run(dg.AssetSelection.groups("d"))
        result = dg.evaluate_automation_conditions(
            host.definitions(*readers), host.instance, dg.AssetSelection.all(), cursor=cursor
        )
        cursor = result.cursor
        return {each for each in ("train", "test") if result.get_num_requested(key(each))}

    cases = pairs(40)
    host.dataset(cases)
    triggered_by_a_run()
    assert triggered_by_a_run() == set()

    cases[load("d").train["row"][0] - 1]["label"] = "corrected"
    host.write(cases)
    assert triggered_by_a_run() == {"train"}

    del cases[load("d").test["row"].min() - 1]
    host.write(cases)
    assert triggered_by_a_run() == {"test"}


def test_an_annotation_chooses_pandas_or_the_runs_dataset_under_a_key_prefix(host):
    @dg.asset(ins={name: dg.AssetIn(["ml", "d", name]) for name in ("train", "test")})
    def score(train: pd.DataFrame, test: Dataset):
        answers = [
            {"id": e["id"], "prediction": e["expected"]["label"]} for e in test.cases("test")
        ]
        return list(train["id"]), test.version, test.score(answers).results[0].mean

    for version, count in [(1, 40), (2, 60)]:
        host.dataset(pairs(count), dagster={"key_prefix": "ml"})
        # The reader of train has to wait for a run that selects only another split.
        result = host.run(["ml/d/val", "score"], score)
        assert result.output_for_node("score") == (load("d").train["id"].to_list(), version, 1)
        assert host.is_in_sync("score", "ml/d/train")
