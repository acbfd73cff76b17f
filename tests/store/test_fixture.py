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
    assert project.run("tickets.json", "--name", "tickets", "--stable", *roles)["version"] == 4
    for split, cases in expected["cases"]["tickets@3"].items():
        back = {expected["departed"]} if split == "test" else set()
        assert {each["id"] for each in load("tickets").cases(split)} == back | {
            each["id"] for each in cases
        }


def test_its_tables_and_images_are_sources(project, expected):
    roles = ("--input", "id", "--output", "context")
    assert [case["expected"]["context"] for case in project.cases("library:tickets", *roles)] == [
        row["context"] for row in expected["tickets"] if row["id"] != expected["departed"]
    ]
    (case,) = project.cases(project.spec("again", source="library:Фігура"))
    assert base64.b64decode(case["input"]["photo"].partition(",")[2]).startswith(b"\x89PNG")
