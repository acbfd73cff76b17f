"""A second actor steps in at a chosen point of a publish."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from skynet_pipeline import load
from skynet_pipeline.errors import StoreError
from skynet_pipeline.pipeline import whole_run
from skynet_pipeline.store import files, leases
from tests.project import pairs
from tests.store.saved import assert_whole, build_and_export, leftovers, publish, spec_for, texts_of


@pytest.fixture
def meanwhile(monkeypatch):
    """Acts once, when a run's files are `written`, or just before its `commit`."""

    def arrange(moment, action):
        module, name = {"written": (leases, "claim"), "commit": (files, "create")}[moment]
        original = getattr(module, name)

        def interrupted(path, *args):
            if moment == "written" or path.parent.name == "versions":
                monkeypatch.setattr(module, name, original)
                action()
            return original(path, *args)

        monkeypatch.setattr(module, name, interrupted)

    return arrange


def test_one_of_many_writers_creates_a_file(store):
    start = Barrier(8)

    def create(path, writer):
        start.wait()
        return files.create(path, bytes([writer]) * 2000)

    with ThreadPoolExecutor(8) as pool:
        for path in (store / f"{turn}.json" for turn in range(20)):
            won = list(pool.map(create, [path] * 8, range(8)))
            assert won.count(True) == 1
            assert path.read_bytes() == bytes([won.index(True)]) * 2000


@pytest.mark.parametrize("moment", ["written", "commit"])
def test_the_loser_of_a_race_splits_again_after_the_winner(project, store, meanwhile, moment):
    meanwhile(moment, lambda: publish(project, 40))
    assert publish(project, 60).number == 2
    assert assert_whole() == {1: texts_of(pairs(40)), 2: texts_of(pairs(60))}
    assert leftovers() == []


def test_racing_runs_with_one_input_make_one_version(project, store, meanwhile):
    meanwhile("commit", lambda: publish(project, 40))
    result = build_and_export(spec_for(project, pairs(40)))
    assert (result.version.number, result.status) == (1, "unchanged")
    assert (list(assert_whole()), leftovers()) == ([1], [])


def test_prune_leaves_the_files_of_a_live_run(project, store, meanwhile):
    meanwhile("written", lambda: project.cli("library", "prune"))
    assert publish(project, 20).number == 1
    assert list(assert_whole()) == [1]


def test_no_age_lets_prune_tear_a_run_that_is_committing(project, store, meanwhile):
    meanwhile("commit", lambda: project.cli("library", "prune", "--older-than", 0))
    assert publish(project, 20).number == 1
    assert list(assert_whole()) == [1]


def test_a_run_whose_files_were_removed_publishes_nothing(project, store, meanwhile):
    def remove_a_file():
        data = store / "qa" / "data"
        files.remove(data / next(each for each in files.files_under(data) if "val-" in each))

    meanwhile("written", remove_a_file)
    with pytest.raises(StoreError, match="was removed while it was being written"):
        publish(project, 20)
    assert (assert_whole(), leftovers()) == ({}, [])


def test_a_run_does_not_continue_a_history_that_was_removed_meanwhile(project, store, meanwhile):
    publish(project, 10)
    records = [store / "qa/data/000001.published", store / "qa/versions"]
    meanwhile("written", lambda: list(map(files.remove, records)))
    assert publish(project, 20).number == 1


def test_an_open_version_stays_that_version(project, store):
    publish(project, 20)
    opened = load("qa")
    train = opened.train
    publish(project, 60)
    assert (opened.version, train.height + opened.val.height + opened.test.height) == (1, 20)

    project.cli("library", "delete", "qa", "--yes")
    publish(project, 40)
    with pytest.raises(StoreError, match="is missing"):
        opened.cases("test")


@pytest.mark.parametrize("step", ["build", "export_to_store"])
def test_rename_and_delete_refuse_from_the_start_of_a_run_to_its_end(project, store, step):
    work = getattr(whole_run, step)

    def refuse_then_work(*args):
        for command in (["delete", "qa", "--yes"], ["rename", "qa", "new"]):
            refusals.append(project.refusal("library", *command))
        return work(*args)

    refusals = []
    publish(project, 10)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(whole_run, step, refuse_then_work)
        assert project.run(project.write("a.csv", pairs(20)), "--name=qa")["version"] == 2
    assert {"a run is writing" in each for each in refusals} == {True}
    assert leftovers() == []
    project.cli("library", "rename", "qa", "new")
