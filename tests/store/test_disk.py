"""What only a disk does, and faults while sources are read."""

import errno
import os

import pytest
from upath import UPath

from skynet_pipeline.store import files, leases
from tests.project import REPOSITORY, pairs
from tests.store.saved import assert_whole, contents, leftovers, publish


def test_a_version_is_synced_before_its_manifest_appears(project, store, monkeypatch):
    synced, at_commit, fsync, link = set(), set(), os.fsync, os.link
    monkeypatch.setattr(os, "fsync", lambda fd: (synced.add(os.fstat(fd).st_ino), fsync(fd)))
    monkeypatch.setattr(os, "link", lambda *paths: (at_commit.update(synced), link(*paths)))
    version = publish(project, 20)
    needed = [version.folder, *version.folder.rglob("*"), *version.folder.parents[:3]]
    needed.append(store / "qa/versions/000001.json")
    assert [path for path in needed if path.stat().st_ino not in at_commit] == []


def test_a_disk_without_hard_links_still_never_overwrites(project, store, monkeypatch):
    def link(*paths):
        raise OSError(errno.EPERM, os.strerror(errno.EPERM))

    monkeypatch.setattr(os, "link", link)
    publish(project, 10, 20)
    assert not files.create(store / "qa/versions/000002.json", b"other")
    assert list(assert_whole()) == [1, 2]


def test_a_lock_tells_a_live_run_from_a_dead_one_at_once(project, store):
    publish(project, 10)
    folder = store / "qa/data/000002-0123abcd"
    with leases.leased(folder):
        files.write(folder / "table.parquet", b"half")
        before = contents(store)
        project.cli("library", "prune", "--older-than", 0)
        for command in (["delete", "qa", "--yes"], ["rename", "qa", "new"]):
            assert "a run is writing" in project.refusal("library", *command)
        assert contents(store) == before
    project.cli("library", "prune")
    assert leftovers() == []


def test_rename_does_not_take_a_folder_that_holds_other_files(project, store):
    publish(project, 10)
    notes = project.write("skynet_store/docs/notes.txt", "mine")
    assert "holds other files" in project.refusal("library", "rename", "qa", "docs")
    assert (notes.read_text(), list(assert_whole())) == ("mine", [1])


def test_a_store_that_is_a_file_is_refused(project):
    project.write("qa.csv", pairs(10))
    assert "then run again" in project.refusal("run", "qa.csv", "--store", "qa.csv")


def test_a_store_url_with_a_secret_is_refused_without_repeating_it(project):
    message = project.refusal("library", "list", "--store", "memory://key:hunter2@bucket", code=2)
    assert "keep credentials out of the URL" in message
    assert "hunter2" not in message


def on_reading(monkeypatch, suffix, action):
    kind = type(UPath("."))
    read = kind.read_bytes

    def read_bytes(path):
        data = read(path)
        if path.suffix == suffix:
            action()
        return data

    monkeypatch.setattr(kind, "read_bytes", read_bytes)


def test_a_source_that_changes_while_it_is_read_is_refused(project, store):
    project.run(project.write("qa.csv", pairs(10)))
    project.write("qa.csv", pairs(15))  # An unchanged file would only be hashed.
    with pytest.MonkeyPatch.context() as patch:
        on_reading(patch, ".csv", lambda: project.write("qa.csv", pairs(20)))
        assert "changed while it was being read" in project.refusal("run", "qa.csv")
    assert list(assert_whole()) == [1]
    assert project.run("qa.csv")["version"] == 2


def test_a_failing_disk_is_not_taken_for_a_bad_image(project, store, monkeypatch):
    def fail():
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    project.write("a.png", (REPOSITORY / "datasets/photos/01.png").read_bytes())
    photos = ["a.png"] + ["https://example.com/a.png"] * 9
    project.write(
        "qa.csv", [{"photo": each} | row for each, row in zip(photos, pairs(10), strict=True)]
    )
    on_reading(monkeypatch, ".png", fail)
    assert "Input/output error" in project.refusal(
        "run", "qa.csv", "--image", "photo", "--output", "label"
    )
    assert assert_whole() == {}


def test_a_glob_takes_files_and_links_to_files(project):
    project.write("parts/a.csv", pairs(5))
    (project.folder / "parts/b.csv").symlink_to(project.write("elsewhere.csv", pairs(5, start=5)))
    (project.folder / "parts/c.csv").mkdir()
    assert len(project.cases("parts/*.csv")) == 10


def test_the_s3_library_can_put_a_file_only_if_there_is_none():
    session = pytest.importorskip("botocore.session", reason="the extra s3 is not installed")
    put = session.get_session().get_service_model("s3").operation_model("PutObject")
    assert "IfNoneMatch" in put.input_shape.members
