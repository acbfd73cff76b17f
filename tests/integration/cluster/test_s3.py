import os
import subprocess
import sys

import pytest

from skynet_pipeline.errors import StoreError
from skynet_pipeline.sources.finding import find_sources
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.store import files, leases
from skynet_pipeline.store.library import Store
from tests.project import REPOSITORY, csv_text, pairs
from tests.store.saved import assert_whole, leftovers, publish


def put(path, rows):
    files.write(path, csv_text(rows).encode())
    return str(path)


def test_sources_on_s3_give_the_cases_that_the_same_files_give_on_disk(project, s3):
    folder, image = s3.parent / "in [1]", (REPOSITORY / "datasets/photos/01.png").read_bytes()
    photos = ["img/a.png"] * 8 + ["img/none.png", "../a.png", "img", "x" * 2000]
    rows = [{"photo": photo} | row for photo, row in zip(photos, pairs(12), strict=True)]
    content = {"a.csv": csv_text(rows[:5]), "b.csv": csv_text(rows[5:]), "~$a.csv": "lock"}
    for name, data in ({k: v.encode() for k, v in content.items()} | {"img/a.png": image}).items():
        files.write(folder / name, data)
        project.write(f"in/{name}", data)
    roles = ("--image", "photo", "--input", "text", "--output", "label")
    report = project.run(f"{folder}/*.csv", "--name", "qa", *roles)
    assert len(report["skipped"]) == 4
    assert project.cases("library:qa") == project.cases("in/*.csv", *roles)
    assert "not found" in project.refusal("run", f"{s3.parent}/none.csv")


def test_a_source_on_s3_has_a_new_stamp_only_when_it_is_written(project, s3):
    path = s3.parent / "qa.csv"
    (source,) = find_sources(DatasetSpec(source=put(path, pairs(10))), Store.at(), None)
    stamp = source.stamp()
    assert source.stamp() == stamp
    put(path, pairs(10)[::-1])
    assert source.stamp() != stamp


def test_a_missing_bucket_is_refused_when_it_is_read(project, s3):
    assert "no-such-bucket" in project.refusal("run", "s3://no-such-bucket/qa.csv")


def test_wrong_credentials_are_not_taken_for_an_empty_store(project, s3):
    publish(project, 10)
    command = [sys.executable, "-m", "skynet_pipeline.cli", "library", "list"]
    env = os.environ | {"AWS_SECRET_ACCESS_KEY": "wrong-secret"}
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert "the right permissions" in result.stderr
    assert "wrong-secret" not in result.stderr
    assert "Traceback" not in result.stderr


def test_a_server_that_ignores_conditional_puts_is_refused(project, s3, monkeypatch):
    request = type(s3.fs)._call_s3

    async def unconditional(self, *args, IfNoneMatch=None, **options):  # noqa: N803
        return await request(self, *args, **options)

    monkeypatch.setattr(type(s3.fs), "_call_s3", unconditional)
    with pytest.raises(StoreError, match="ignores conditional puts"):
        publish(project, 10)
    assert (assert_whole(), leftovers()) == ({}, [])


def test_a_file_that_another_run_keeps_replacing_is_read_whole(s3, monkeypatch):
    path, request = s3 / "last-run.json", type(s3.fs)._call_s3
    bucket, _, key = path.path.partition("/")
    files.write(path, (texts := [b"first"])[0])

    async def after_a_replacement(self, method, *args, **options):
        if method == "get_object":
            texts.append(b"longer than " + texts[-1])
            await request(self, "put_object", Bucket=bucket, Key=key, Body=texts[-1])
        return await request(self, method, *args, **options)

    monkeypatch.setattr(type(s3.fs), "_call_s3", after_a_replacement)
    assert files.read_if_there(path) == texts[-1] != b"first"


def test_a_file_is_read_in_one_request_whether_or_not_it_is_there(s3, monkeypatch):
    request, methods = type(s3.fs)._call_s3, []

    async def noted(self, method, *args, **options):
        methods.append(method)
        return await request(self, method, *args, **options)

    files.write(s3 / "here", b"data")
    monkeypatch.setattr(type(s3.fs), "_call_s3", noted)
    assert [files.read_if_there(s3 / name) for name in ("here", "absent")] == [b"data", None]
    assert methods == ["get_object"] * 2


def test_a_run_cannot_commit_a_folder_that_pruning_has_seized(s3):
    folder = s3 / "qa/data/000001-0123abcd"
    with leases.seized(folder) as is_ours:
        assert is_ours
        assert not leases.claim(folder)


def test_folder_markers_are_not_taken_for_files(project, s3):
    def mark_folders_of(*paths):
        bucket = s3.path.partition("/")[0]
        for folder in {parent for path in paths for parent in files.locate(path).parents[:3]}:
            key = folder.path.removeprefix(f"{bucket}/")
            s3.fs.call_s3("put_object", Bucket=bucket, Key=f"{key}/", Body=b"")

    source = put(s3.parent / "in" / "data" / "qa.csv", pairs(20))
    arguments = (source.replace("qa.csv", "*"), "--name=qa")
    exported = project.run(*arguments)["exports"]["ap"]
    mark_folders_of(source, *exported)
    files.remove(files.locate(exported[0]))
    assert project.run(*arguments)["exports"]["ap"] == exported
    assert all(files.read_if_there(files.locate(path)) for path in exported)
    project.cli("library", "verify")


def test_files_under_leaves_out_the_markers_that_a_listing_gives(s3, monkeypatch):
    """SeaweedFS keeps a marker as a folder. Amazon's S3 lists it as an empty file."""
    names = [f"{s3.path}/", f"{s3.path}/a/", f"{s3.path}/a/b.json"]
    monkeypatch.setattr(s3.fs, "find", lambda *_, **__: {n: {"type": "file"} for n in names})
    assert files.files_under(s3) == ["a/b.json"]
