from itertools import combinations

import dagster as dg
import pytest
import yaml
from dagster._core.snap.snap_to_yaml import default_values_yaml_from_type_snap

from skynet_pipeline import load
from tests.orchestration.host import checks, failure, key, materialized
from tests.project import pairs

RELAY = ["d/source", "d/table", "d/cases", "d/train"]
SUBSETS = [list(each) for size in range(1, 5) for each in combinations(RELAY, size)]
SPLITS = {"d/train", "d/val", "d/test"}


def only_checks(*paths):
    return dg.AssetSelection.checks_for_assets(*map(key, paths))


@pytest.mark.parametrize("selection", SUBSETS, ids="+".join)
def test_any_selection_runs_and_leaves_nothing_behind(host, selection):
    host.dataset()
    assert set(materialized(host.run(selection))) >= set(selection)
    assert host.versions == ("d/train" in selection)
    assert host.leftovers == []


@pytest.mark.parametrize(
    "selection",
    [
        *(each for each in SUBSETS if "d/train" in each),
        dg.AssetSelection.all().without_checks(),
    ],
    ids=str,
)
def test_no_selection_gets_past_a_blocking_check_on_the_cases(host, selection):
    host.dataset(min_pairs=50)
    result = host.run(selection, succeeds=False)
    assert all(
        "needs at least 50" in each.step_failure_data.error.message
        for each in result.get_step_failure_events()
    )
    assert set(materialized(result)) <= {"d/source", "d/table"}
    assert (host.versions, host.leftovers) == (0, [])


@pytest.mark.parametrize("selection", ["*", "d/train", "d/test"])
def test_a_blocking_check_on_the_splits_is_shown_whatever_was_selected(host, selection):
    host.dataset(pairs(4), fail_on="held_out")
    result = host.run(selection, succeeds=False)
    found = checks(result)["held_out"]
    assert (found.passed, found.severity.name, found.asset_key) == (False, "ERROR", key("d/test"))
    assert not SPLITS & set(materialized(result))
    assert host.versions == 0


def test_a_warning_does_not_stop_the_run(host):
    host.dataset(pairs(4))
    found = checks(host.run())["held_out"]
    assert (found.passed, found.severity.name, host.versions) == (False, "WARN", 1)


def test_one_split_alone_reports_all_that_it_published(host):
    host.dataset()
    whole = materialized(host.run())
    result = host.run("d/val")
    alone = materialized(result)

    assert set(alone) == SPLITS
    for name, each in alone.items():
        assert each.tags["dagster/data_version"] == whole[name].tags["dagster/data_version"]
        assert each.metadata["dagster/row_count"] == whole[name].metadata["dagster/row_count"]
    assert checks(result)["test_isolation"].passed


@pytest.mark.parametrize("earlier", [[], ["*"]], ids=["first run", "later run"])
def test_the_splits_beside_a_selected_one_can_go_out_of_date_as_it_can(host, earlier):
    host.dataset()
    for selection in earlier:
        host.run(selection)
    shown = materialized(host.run("d/test"))
    tags = [shown[name].tags | {"dagster/data_version": ""} for name in sorted(SPLITS)]
    assert tags[0]["dagster/code_version"]
    assert tags[0] == tags[1] == tags[2]


def test_a_split_alone_is_made_from_the_source_as_it_is_now(host):
    host.dataset()
    host.run()
    host.write([*pairs(59), pairs(1)[0] | {"label": pairs(2)[1]["label"]}])
    result = host.run("d/train")

    assert len(load("d").train) == 42
    logs = [each.user_message for each in host.instance.all_logs(result.run_id)]
    assert any(each.startswith("conflicting_outputs: ") for each in logs)


@pytest.mark.parametrize("path", ["d/contract_samples", "d/export/ap"])
def test_what_follows_the_splits_needs_a_published_version(host, path):
    host.dataset()
    assert "has no version" in failure(host.run(path, succeeds=False))
    host.run("d/train")
    host.write(pairs(60))
    assert materialized(host.run(path))[path].metadata["version"].value == 1


@pytest.mark.parametrize(
    "paths", [["d/table"], ["d/cases"], ["d/test"], ["d/table", "d/cases", "d/test"]], ids=str
)
def test_checks_alone_publish_nothing(host, paths):
    host.dataset()
    result = host.run(only_checks(*paths))
    assert {each.asset_key.to_user_string() for each in checks(result).values()} == set(paths)
    assert (materialized(result), host.versions, host.leftovers) == ({}, 0, [])


def test_an_asset_with_the_checks_of_the_next_leaves_nothing_behind(host):
    host.dataset()
    result = host.run(dg.AssetSelection.assets(key("d/cases")) | only_checks("d/test"))
    assert checks(result)["split_counts"].passed
    assert (host.versions, host.leftovers) == (0, [])


def test_a_check_alone_judges_the_version_that_it_is_shown_on(host):
    host.dataset(
        [*pairs(20) * 2, pairs(1)[0] | {"label": pairs(2)[1]["label"]}],
        leakage="warn",
        stable=False,
        max_change=1,
    )
    first = checks(host.run())
    host.write(pairs(40))
    host.project.run()

    alone = checks(host.run(only_checks("d/table", "d/cases", "d/test")))
    for name in ("leakage", "conflicting_outputs"):
        assert not alone[name].passed
        assert alone[name].metadata["message"] == first[name].metadata["message"]
    host.run()
    assert checks(host.run(only_checks("d/test")))["leakage"].passed


def test_leakage_alone_audits_a_version_that_was_published_without_the_audit(host):
    host.dataset(pairs(20) * 2, leakage="off")
    host.run()
    host.dataset(pairs(40))
    assert not checks(host.run(only_checks("d/test"), succeeds=False))["leakage"].passed


def test_a_check_alone_does_not_vouch_for_cases_that_are_gone(host):
    host.dataset(pairs(20))
    host.run("d/cases")
    host.write(pairs(21))
    assert "Materialise it again" in failure(host.run(only_checks("d/cases"), succeeds=False))


@pytest.mark.parametrize(
    ("asset", "name", "keys", "left"),
    [
        ("d/test", "large_change", {}, pairs(20)),
        ("d/test", "held_out", {"fail_on": "held_out", "stable": False}, pairs(4)),
        ("d/cases", "minimum_pairs", {"min_pairs": 40}, pairs(39)),
        (
            "d/cases",
            "blank_outputs",
            {"fail_on": "blank_outputs"},
            [*pairs(40), {"text": "no label", "label": ""}],
        ),
    ],
)
def test_a_check_that_would_block_a_run_does_not_pass_alone(host, asset, name, keys, left):
    host.dataset(**keys)
    host.run()
    host.write(left)
    in_run = checks(host.run(succeeds=False))[name]
    alone = checks(host.run(only_checks(asset), succeeds=False))[name]
    assert (alone.passed, alone.severity.name) == (False, "ERROR")
    assert alone.metadata["message"] == in_run.metadata["message"]

    host.write(pairs(40))
    assert checks(host.run(only_checks(asset)))[name].passed
    assert host.versions == 1


def test_a_blocking_check_that_a_run_would_not_reach_does_not_pass_alone(host):
    host.dataset()
    host.run()
    host.write(pairs(1))
    found = checks(host.run(only_checks("d/test"), succeeds=False))
    assert not found["large_change"].passed
    assert "a run stops before it" in found["large_change"].metadata["message"].value
    assert found["class_coverage"].passed


def test_an_export_that_refused_the_latest_version_does_not_pass_alone(host):
    host.dataset(exports="xlsx", fail_on="format_limits")
    host.run()
    host.write([*pairs(40), {"text": "long " * 8000, "label": "a"}])
    assert not checks(host.run(succeeds=False))["format_limits"].passed
    alone = host.run(only_checks("d/export/xlsx"), succeeds=False)
    assert not checks(alone)["format_limits"].passed


def test_an_exports_check_alone_reads_the_published_version(host):
    host.dataset()
    host.run()
    result = host.run(only_checks("d/export/ap"))
    assert checks(result)["format_limits"].passed
    assert materialized(result) == {}


def test_run_config_replaces_the_seed_and_the_fractions(host):
    host.dataset(seed=5)
    config = {"seed": 0, "fractions": {"train": 0.5, "val": 0.25, "test": 0.25}}
    shown = materialized(host.run(config=config))["d/test"].metadata
    assert (shown["seed"].value, shown["dagster/row_count"].value) == ("0", 10)


def test_the_launchpads_form_shows_every_setting_and_runs_as_it_stands(host):
    host.dataset(seed=5)
    job = host.definitions().resolve_job_def("d__job")
    schema = job.get_job_snapshot().config_schema_snapshot
    root = schema.get_config_snap(job.run_config_schema.config_type.key)
    form = yaml.safe_load(default_values_yaml_from_type_snap(schema, root))
    config = form["ops"]["d__splits"]["config"]
    assert set(config) == {"seed", "fractions", "resplit", "retire", "accept"}
    assert materialized(host.run(config=config))["d/test"].metadata["seed"].value == "5"


def test_only_resplit_lets_a_new_seed_move_stable_cases(host):
    host.dataset()
    host.run()
    first = set(load("d").test["id"])
    host.run(config={"seed": 1})
    assert set(load("d").test["id"]) == first
    result = host.run(config={"seed": 1, "resplit": True})
    assert set(load("d").test["id"]) != first
    assert not checks(result)["test_history"].passed


def test_wrong_run_config_is_refused_with_its_cause(host):
    host.dataset()
    result = host.run(config={"fractions": {"train": 0.5, "val": 0.1, "test": 0.1}}, succeeds=False)
    assert "The split fractions must sum to 1." in failure(result)
    assert (host.versions, host.leftovers) == (0, [])
