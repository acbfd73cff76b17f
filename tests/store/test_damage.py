import json

import pytest

from skynet_pipeline import load
from skynet_pipeline.errors import DamageError, StoreError
from skynet_pipeline.store import files
from tests.project import pairs
from tests.store.saved import contents, publish

HARMS = {
    "flipped": lambda path, data: files.write(path, data[:99] + bytes([data[99] ^ 1]) + data[100:]),
    "cut": lambda path, data: files.write(path, data[:-9]),
    "emptied": lambda path, data: files.write(path, b""),
    "lost": lambda path, data: files.remove(path),
}


def harm(path, how):
    data = path.read_bytes()
    HARMS[how](path, data)
    return data


def stable_run(project):
    return "run", project.write("more.csv", pairs(40)), "--name", "qa"


@pytest.mark.parametrize("how", HARMS)
def test_verify_names_each_damaged_file(project, store, how):
    version = publish(project, 20)
    paths = [version.folder / name for name in version.manifest.files]
    assert len(paths) == 6
    for path in [*paths, store / "qa/versions/000001.json"]:
        data = harm(path, how)
        for target in ([], ["qa@1"]):
            (report,) = project.lines("library", "verify", "--json", *target, code=1)
            (fault,) = report["damaged"]
            assert fault.startswith(f"{path} is ")
        files.write(path, data)
    assert project.cli("library", "verify").stdout == "qa: 1 version, whole\n"


def test_verify_names_a_stray_file_among_the_splits(project, store):
    stray = publish(project, 20).splits_path / "split=train" / "copy.parquet"
    files.write(stray, b"")
    assert f"{stray} is not in its manifest" in project.refusal("library", "verify")


def test_verify_names_a_gap_in_the_versions(project, store):
    publish(project, 10, 12)
    files.remove(store / "qa/versions/000001.json")
    files.remove(store / "qa/data/000001.published")
    assert "000001.json is missing" in project.refusal("library", "verify")


def test_verify_does_not_pass_an_empty_store(project, store):
    assert "has no datasets" in project.refusal("library", "verify")


def test_a_damaged_split_is_never_loaded(project, store):
    harm(publish(project, 20).splits_path / "split=test/test-00000.parquet", "flipped")
    assert load("qa").train.height == 14
    with pytest.raises(DamageError, match=r"test-00000\.parquet is damaged"):
        load("qa").cases("test")


@pytest.mark.parametrize("how", ["flipped", "lost"])
@pytest.mark.parametrize("part", ["history", "manifest"])
def test_a_damaged_history_blocks_a_stable_run_until_it_is_resplit(project, store, part, how):
    latest = publish(project, 20, 30)
    path = {
        "history": latest.folder / "history.parquet",
        "manifest": store / "qa/versions/000002.json",
    }[part]
    harm(path, how)
    before = contents(store)
    message = project.refusal(*stable_run(project))
    assert str(path) in message
    assert "--resplit" in message
    project.cli("library", "prune", "--older-than", 0)
    assert contents(store) == before
    assert project.run(*stable_run(project)[1:], "--resplit")["version"] == 3


def test_a_dataset_that_lost_every_manifest_is_not_taken_for_a_new_one(project, store):
    publish(project, 20)
    files.remove(store / "qa/versions")
    assert "000001.json is missing" in project.refusal(*stable_run(project))


def test_old_versions_are_kept_while_the_latest_is_damaged(project, store):
    harm(publish(project, 10, 12).folder / "table.parquet", "cut")
    assert "Older versions are kept" in project.refusal("library", "prune", "--keep", 1, "--yes")
    assert load("qa", 1).train.height == 7


def test_running_again_replaces_a_version_with_a_damaged_table(project, store):
    harm(publish(project, 20).folder / "table.parquet", "cut")
    assert publish(project, 20).number == 2
    project.cli("library", "verify", "qa@2")


@pytest.mark.parametrize("how", ["cut", "lost"])
def test_running_again_mends_a_damaged_export(project, store, how):
    path = project.run(*stable_run(project)[1:])["exports"]["ap"][0]
    data = harm(files.locate(path), how)
    assert project.run(*stable_run(project)[1:])["status"] == "unchanged"
    assert files.locate(path).read_bytes() == data


def test_one_damaged_dataset_leaves_the_others_listed(project, store):
    publish(project, 10)
    publish(project, 10, name="other")
    harm(store / "qa/versions/000001.json", "cut")
    assert [row["key"] for row in project.lines("library", "list", "--json", code=1)] == ["other"]
    project.cli("library", "delete", "qa", "--yes")
    assert files.files_under(store / "qa") == []


def test_a_newer_format_is_refused_and_left_as_it_is(project, store):
    publish(project, 20)
    files.write(store / "qa/versions/000002.json", json.dumps({"format_version": 99}).encode())
    before = contents(store)
    commands = [["list"], ["show", "qa"], ["verify"], ["rename", "qa", "x"], ["delete", "qa", "-y"]]
    for command in [*commands, ["prune", "--older-than", 0]]:
        assert "Upgrade skynet-pipeline" in project.refusal("library", *command)
    assert "Upgrade skynet-pipeline" in project.refusal(*stable_run(project), "--resplit")
    with pytest.raises(StoreError, match="has store format 99, which is newer"):
        load("qa")
    assert contents(store) == before
