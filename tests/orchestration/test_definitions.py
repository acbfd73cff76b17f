import json
import shutil
import subprocess
import sys

import dagster as dg
import pytest

from skynet_pipeline import DatasetSpec, build_definitions, load
from skynet_pipeline.errors import SpecError
from skynet_pipeline.orchestration.factory import standalone_definitions
from skynet_pipeline.spec.project import datasets_folder
from tests.orchestration.host import failure, key, materialized
from tests.project import REPOSITORY, pairs


def specs_of(definitions):
    dg.Definitions.validate_loadable(definitions)
    return {each.key.to_user_string(): each for each in definitions.resolve_all_asset_specs()}


def test_the_graph_is_pinned(host):
    host.dataset(exports=["ap", "jsonl"], fail_on="leakage", schedule="0 3 * * *", watch=True)
    definitions = host.definitions()
    specs = specs_of(definitions)

    splits = {"d/train", "d/val", "d/test"}
    assert {
        name: {dep.asset_key.to_user_string() for dep in spec.deps} for name, spec in specs.items()
    } == {
        "d/source": set(),
        "d/table": {"d/source"},
        "d/cases": {"d/table"},
        "d/train": {"d/cases"},
        "d/val": {"d/cases"},
        "d/test": {"d/cases"},
        "d/contract_samples": {"d/train", "d/val"},
        "d/export/ap": splits,
        "d/export/jsonl": splits,
    }
    assert {spec.group_name for spec in specs.values()} == {"d"}
    assert {
        f"{check.asset_key.to_user_string()} {check.name}": check.blocking
        for asset in definitions.assets
        for check in asset.check_specs
    } == {
        "d/table source_limits": True,
        "d/table reading_notes": True,
        "d/cases mode_rules": True,
        "d/cases minimum_pairs": True,
        "d/cases case_limit": True,
        "d/cases skipped_cases": False,
        "d/cases blank_outputs": True,
        "d/cases conflicting_outputs": False,
        "d/cases suspect_labels": False,
        "d/test split_counts": True,
        "d/test test_isolation": True,
        "d/test held_out": False,
        "d/test class_coverage": False,
        "d/test leakage": True,
        "d/test partial_overlap": False,
        "d/test artifact_leakage": False,
        "d/test paraphrases": False,
        "d/test test_history": True,
        "d/test large_change": True,
        "d/export/ap format_limits": True,
        "d/export/jsonl format_limits": True,
    }
    named = [*definitions.jobs, *definitions.schedules, *definitions.sensors]
    assert [each.name for each in named] == ["d__job", "d__schedule", "d__watch"]


def test_loading_reads_no_data_and_reaches_no_store(project):
    spec = DatasetSpec(source="absent.csv", watch=True)
    assert "absent/train" in specs_of(build_definitions(spec, store="unknown://store"))
    assert list(project.folder.iterdir()) == []


def test_the_workspace_loads_without_a_warning():
    code = "from skynet_pipeline.definitions import defs; defs.validate_loadable(defs)"
    subprocess.run([sys.executable, "-W", "error", "-c", code], cwd=REPOSITORY, check=True)


def test_datasets_merge_with_each_other_and_with_a_hosts_own_names(host):
    @dg.asset
    def train():
        return 1

    host.dataset()
    other = build_definitions(DatasetSpec(source="datasets/d.csv", name="other"))
    host.run(
        "*",
        train,
        *other.assets,
        resources={"io_manager": dg.InMemoryIOManager(), **other.resources},
    )
    assert load("other").train.equals(load("d").train)
    own = dg.Definitions([train], jobs=[dg.define_asset_job("d", [train])])
    assert len(specs_of(dg.Definitions.merge(host.definitions(), other, own))) == 17


@pytest.mark.parametrize("name", ["2024 survey", "class", "input", "Відгуки", "default"])
def test_any_name_makes_a_dataset_that_runs(host, name):
    host.dataset(name=name)
    host.run()
    assert len(load(name).train) == 28


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("source: d.csv\nsead: 1", "Did you mean 'seed'?"),
        ("source: [", "not valid YAML"),
        ("source: d.csv\nschedule: nightly", "'nightly' is not a cron expression"),
        ("source: d.csv\nschedule: '0 0 30 2 *'", "is not a cron expression"),
        ("source: d.csv\nschedule: '@daily'\ntimezone: Mars", "is no time zone"),
        ("source: asset:bad/train", "own assets"),
        ('source: d.csv\nobjective: "\\ud83d"', "bad.yaml: 'objective' has half of a character"),
        ("source: d.csv\ndagster: {owners: ann}", "bad.yaml: dagster.owners: "),
    ],
)
def test_a_broken_spec_shows_its_error_and_leaves_the_others_working(host, text, error):
    host.dataset()
    host.project.write("datasets/bad.yaml", text)
    specs = specs_of(host.definitions())

    own = {name.removeprefix("bad/") for name in specs if name.startswith("bad/")}
    assert own == {"spec", *(name.removeprefix("d/") for name in specs if name.startswith("d/"))}
    assert all(error in specs[f"bad/{path}"].description for path in own)
    for path in ("bad/spec", "bad/train", "bad/export/ap"):
        assert error in failure(host.run(path, succeeds=False))
    host.run(succeeds=False)
    assert host.versions == 1


@pytest.mark.parametrize("fault", ["columns: [", "sead: 1", "x: 'open\n\tseed: 1"])
def test_a_project_that_reads_a_broken_dataset_still_loads_and_runs_the_others(host, fault):
    @dg.asset(ins={"cases": dg.AssetIn(["my_data", "train"])})
    def fit(cases):
        return len(cases)

    host.dataset()
    text = f"name: My data\nexports: [jsonl]\nsource: d.csv\n{fault}"
    host.project.write("datasets/bad.yaml", text)
    jobs = [dg.define_asset_job("mine", ["my_data/export/jsonl", "fit"])]
    specs = specs_of(host.definitions(fit, jobs=jobs))
    assert "bad.yaml" in specs["my_data/train"].description
    host.run(dg.AssetSelection.groups("d"), fit)
    assert host.versions == 1


@pytest.mark.parametrize(
    ("line", "slip"),
    [
        ("name: My data", 'name: "My data'),
        ("name: My data", "name: My: data # a comment"),
        ("name: My data", "name My data"),
        ("name: My data", "name: [My data]"),
        ("name: My data", " name: My data"),
        ("name: My data", "nmae: My data"),
        ("[jsonl, chat]", "[jsonl, chat"),
        ("[jsonl, chat]", "jsonl, chat"),
        ("[jsonl, chat]", "[jsnl, chat]"),
        ("[jsonl, chat]", "\n  - jsonl\n - chat"),
        ("exports:", "export:"),
        ("[ml, evals]", "[ml, evals"),
        ("  group_name", "group_name"),
        ("team:ml", "nobody"),
        ("tier: gold", "tier: [gold"),
        ("tier: gold", "a tier!: gold"),
    ],
)
def test_a_slip_in_the_lines_that_name_the_assets_leaves_them_in_place(host, line, slip):
    def graph(text):
        host.project.write("datasets/bad.yaml", text)
        return {name: each.group_name for name, each in specs_of(host.definitions()).items()}

    text = (
        "source: d.csv\nname: My data\nexports: [jsonl, chat]\ndagster:\n"
        "  key_prefix: [ml, evals]\n  group_name: golden\n  owners: team:ml\n  tags: {tier: gold}"
    )
    whole, broken = graph(text), graph(text.replace(line, slip))
    (added,) = set(broken) - set(whole)
    assert broken == whole | {added: "golden"}
    assert added.endswith("/spec")


def test_an_emoji_as_json_escapes_it_is_read_as_the_emoji(host):
    host.write(pairs(40))
    keys = {"source": "d.csv", "key": "d", "name": "Smile 😀", "objective": "Be kind 😀"}
    host.project.write("datasets/d.yaml", json.dumps(keys))
    host.run()
    assert load("d").name == "Smile 😀"


def test_datasets_that_are_each_others_source_spare_the_rest(host):
    host.dataset()
    host.project.spec("a", source="asset:b/train")
    host.project.spec("b", source="asset:a/train")
    assert {e for e in specs_of(host.definitions()) if e.endswith("/spec")} == {"a/spec", "b/spec"}


def test_the_dagster_key_names_the_assets_and_changes_no_data(host):
    host.dataset()
    plain, before = specs_of(host.definitions()), materialized(host.run())
    labels = {"group_name": "golden", "owners": ["team:ml", "a@b.org"], "tags": {"tier": "1"}}
    host.dataset(dagster={"key_prefix": "ml/evals"} | labels)
    specs, after = specs_of(host.definitions()), materialized(host.run())

    assert set(specs) == {f"ml/evals/{name}" for name in plain}
    for name, old in plain.items():
        new = specs[f"ml/evals/{name}"]
        assert (new.group_name, list(new.owners)) == ("golden", labels["owners"])
        assert (new.tags["tier"], new.code_version) == ("1", old.code_version)
        versions = (
            each.tags["dagster/data_version"] for each in (before[name], after[f"ml/evals/{name}"])
        )
        assert len(set(versions)) == 1
    assert after["ml/evals/d/test"].metadata["seed"] == before["d/test"].metadata["seed"]
    assert host.versions == 1


def test_a_lost_history_is_noticed_after_a_change_of_key_prefix(host):
    host.dataset(lock=False)
    host.run()
    shutil.rmtree(host.project.store)
    host.dataset(pairs(60), lock=False, dagster={"key_prefix": "ml"})
    assert "Dagster recorded version 1" in failure(host.run(succeeds=False))


def test_an_edited_spec_changes_the_code_versions_of_what_it_affects(host):
    def code_versions(**keys):
        host.dataset(**keys)
        return {name: each.code_version for name, each in specs_of(host.definitions()).items()}

    def changed(**keys):
        return {name for name, version in code_versions(**keys).items() if version != first[name]}

    first = code_versions()
    assert changed(timezone="Europe/Kyiv") == set()
    assert changed(ap={"expected_mode": "INSTRUCTION"}) == {"d/export/ap"}
    assert changed(seed=1) == set(first)
    moved = shutil.copytree(host.project.folder / "datasets", host.project.folder / "elsewhere")
    assert (
        specs_of(build_definitions(moved))["d/test"].code_version == code_versions(seed=1)["d/test"]
    )


def test_without_a_host_project_an_asset_source_is_a_broken_spec(host):
    host.dataset()
    host.project.spec("orphan", source="asset:nowhere")
    specs = specs_of(standalone_definitions(datasets_folder(), dg.in_process_executor))
    assert "d/train" in specs
    assert "project that defines it" in specs["orphan/spec"].description


def test_a_broken_spec_may_have_the_key_of_a_working_one(host):
    host.project.write("datasets/d.csv", pairs(40))
    host.project.spec("good", source="d.csv", key="d")
    host.project.write("datasets/d.yaml", "source: [")
    host.project.write("datasets/d.yml", "sauce: d.csv")

    description = specs_of(host.definitions())["d/spec"].description
    assert "d.yaml" in description
    assert "d.yml" in description
    host.run(dg.AssetSelection.all() - dg.AssetSelection.assets(key("d/spec")))
    assert host.versions == 1


def test_spec_files_that_share_a_key_are_both_refused(host):
    host.dataset()
    host.project.spec("one", source="d.csv", key="same")
    host.project.spec("two", source="d.csv", key="Same")
    specs = specs_of(host.definitions())
    assert {name for name in specs if name.endswith("/spec")} == {"one/spec", "two/spec"}
    assert "share the key 'same'" in specs["same/train"].description
    assert "share the key 'same'" in specs["two/spec"].description


def test_specs_in_code_that_share_a_key_raise():
    with pytest.raises(SpecError, match="share the key 'a_b'"):
        build_definitions([DatasetSpec(source="a b.csv"), DatasetSpec(source="a-b.csv")])


def test_an_empty_folder_gives_no_assets(project):
    assert specs_of(build_definitions(project.folder)) == {}
