from contextlib import suppress

import pytest

from skynet_pipeline import load
from skynet_pipeline.errors import StoreError
from skynet_pipeline.store import files
from skynet_pipeline.store.library import Store
from tests.project import pairs
from tests.store.faults import Fault, around_writes, each_write
from tests.store.saved import (
    assert_whole,
    build_and_export,
    contents,
    leftovers,
    publish,
    spec_for,
    texts_of,
)


def restore(store, saved):
    files.remove(store)
    for name, data in saved.items():
        files.write(store / name, data, durable=False)


def cut_short(project, store, fault, *command):
    """The command may fail, but only with a message."""
    with around_writes(store, fault.write), suppress(AssertionError):
        project.cli("library", *command)


@pytest.mark.parametrize(
    ("kind", "earlier"), [("refused", 1), ("unconfirmed", 1), ("lasting", 1), ("lasting", 0)]
)
def test_the_store_is_whole_after_a_failure_at_any_write(project, store, kind, earlier):
    if earlier:
        publish(project, 20)
    saved, before = contents(store), assert_whole()
    after, outcomes = before | {earlier + 1: texts_of(pairs(30))}, set()
    for fault in each_write(kind):
        restore(store, saved)
        spec, error = spec_for(project, pairs(30)), None
        try:
            with around_writes(store, fault.write):
                build_and_export(spec)
        except StoreError as raised:
            error = str(raised)
            assert "No space left on device" in error
        found = assert_whole()
        assert found == after or (error and found == before), fault
        outcomes.add((bool(error), found == after))

        build_and_export(spec_for(project, pairs(30)))
        project.cli("library", "prune", "--older-than", 0)
        assert assert_whole() == after, fault
        assert leftovers() == [], fault
    assert outcomes == {(True, False), (True, True), (False, True)}


def test_a_run_on_a_full_disk_says_so_and_the_next_one_succeeds(project, store):
    project.spec("qa", source="../qa.csv")
    project.write("qa.csv", pairs(20))
    project.run()
    project.write("qa.csv", pairs(30))
    fault = Fault(0, "lasting")

    def write(path, data, durable=True):
        with fault.write():
            pass

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "write", write)
        assert "No space left on device" in project.refusal("run")
    assert load("qa").version == 1
    assert project.run()["version"] == 2
    assert_whole()


def test_a_rename_that_is_cut_short_can_be_run_again(project, store):
    publish(project, 10, 12)
    files.remove(store / "qa" / "exports")
    saved, whole = contents(store), assert_whole()
    for fault in each_write("lasting"):
        restore(store, saved)
        cut_short(project, store, fault, "rename", "qa", "New")
        assert whole in (assert_whole("qa"), assert_whole("new")), fault
        if Store.at().dataset("new").name() != "New":
            project.cli("library", "rename", "qa", "New")
        assert assert_whole("new") == whole, fault
        assert [each.name() for each in Store.at().datasets()] == ["New"], fault


def test_a_delete_that_is_cut_short_never_sets_the_history_back(project, store):
    publish(project, 10, 12)
    files.remove(store / "qa" / "exports")
    saved = contents(store)
    for fault in each_write("lasting"):
        restore(store, saved)
        cut_short(project, store, fault, "delete", "qa", "--yes")
        assert list(assert_whole()) in ([1, 2], [2], []), fault
        if Store.at().datasets():
            project.cli("library", "delete", "qa", "--yes")
        project.cli("library", "prune", "--older-than", 0)
        assert contents(store).keys() <= {".gitignore"}, fault


def test_a_prune_that_is_cut_short_is_finished_by_the_next(project, store):
    publish(project, 10, 12)
    saved = contents(store)
    for fault in each_write("lasting"):
        restore(store, saved)
        cut_short(project, store, fault, "prune", "--keep", 1, "--yes")
        assert list(assert_whole()) in ([1, 2], [2]), fault
        project.cli("library", "prune", "--keep", 1, "--yes", "--older-than", 0)
        assert (list(assert_whole()), leftovers()) == ([2], []), fault
