"""Stores that earlier releases wrote. If one of these fails, mend the code and not the fixture."""

import base64
import json
import shutil

import pytest

from skynet_pipeline import load
from skynet_pipeline.store.manifest import FORMAT_VERSION
from tests.store.make_fixture import FIXTURES, read_all


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def expected(request, project):
    folder = FIXTURES / f"format-{request.param}"
    shutil.copytree(folder / "store", project.store)
    return json.loads((folder / "expected.json").read_text())


def test_every_version_opens_whole(project, expected):
    assert list(expected["cases"]) == ["Фігура@1", "tickets@2", "tickets@3"]
    assert read_all(project, project.store) == expected["cases"]
    project.cli("library", "verify")
    for name in expected["cases"]:
        project.cli("library", "show", name)
        project.cli("library", "show", name, "--leakage")
    assert "was pruned" in project.refusal("library", "show", "tickets@1")


def test_its_history_is_continued(project, expected):
    project.write("tickets.json", expected["tickets"][::-1])
    roles = ("--input", "text", "--input", "context", "--output", "label", "--id-column", "id")
    assert project.run("tickets.json", "--name", "tickets", *roles)["version"] == 4
    for split, cases in expected["cases"]["tickets@3"].items():
        back = {expected["departed"]} if split == "test" else set()
        assert {each["id"] for each in load("tickets").cases(split)} == back | {
            each["id"] for each in cases
        }


@pytest.mark.parametrize("ids", [{"id_column": "id"}, {}], ids=["by id", "by input"])
def test_its_first_run_writes_a_lock_that_a_clone_can_follow(project, expected, ids):
    rows, before = expected["tickets"], load("tickets").cases("test")
    (departed,) = (row for row in rows if row["id"] == expected["departed"])
    columns = {"text": "input", "context": "input", "label": "output", "weight": "metadata"}
    project.write("tickets.json", [row for row in rows if row != departed])
    project.spec("tickets", source="../tickets.json", columns=columns, id_column="id")
    report = project.run()
    assert (report["status"], report["history"]) == ("unchanged", "continued")

    shutil.rmtree(project.store)
    renamed = {"message" if name == "text" else name: role for name, role in columns.items()}
    project.write("tickets.json", [{"message": row.pop("text")} | row for row in map(dict, rows)])
    project.spec("tickets", source="../tickets.json", columns=renamed, **ids)
    assert project.run()["seed"] == report["seed"]
    assert {case["input"]["message"] for case in load("tickets").cases("test")} == {
        departed["text"],
        *(case["input"]["text"] for case in before),
    }


def test_its_tables_and_images_are_sources(project, expected):
    roles = ("--input", "id", "--output", "context")
    assert [case["expected"]["context"] for case in project.cases("library:tickets", *roles)] == [
        row["context"] for row in expected["tickets"] if row["id"] != expected["departed"]
    ]
    (case,) = project.cases(project.spec("again", source="library:Фігура"))
    assert base64.b64decode(case["input"]["photo"].partition(",")[2]).startswith(b"\x89PNG")
