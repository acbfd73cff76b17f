"""What holds for every format: `export`, the store's copy, and `format_limits`."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from typing import get_args

import pytest

from skynet_pipeline.exports import ap
from skynet_pipeline.spec import ExportFormat
from tests.exports.examples import ALL_TRAIN, RICH, ap_document, export, limits_of, objects_in
from tests.project import check, pairs

FORMATS = get_args(ExportFormat)
EVERY_FORMAT = [f"--export={name}" for name in FORMATS]


def contents(paths):
    return {Path(path).name: Path(path).read_bytes() for path in paths}


def visible(folder="exports"):
    return sorted(path.name for path in Path(folder).glob("[!.]*"))


def test_a_version_has_the_same_bytes_in_any_store_and_without_its_source(project):
    source = project.write("a.json", ap_document(RICH.values()))
    first = {
        n: contents(paths) for n, paths in project.run(source, *EVERY_FORMAT)["exports"].items()
    }
    shutil.rmtree(project.store)
    project.run(source)
    project.write("a.json", ap_document(list(RICH.values())[1:]))
    assert project.run(source)["version"] == 2
    source.unlink()
    assert {name: contents(export(project, "a@1", name)[0]) for name in FORMATS} == first
    assert visible() == sorted(file for files in first.values() for file in files)
    assert {len(files) for name, files in first.items() if name not in ("xlsx", "chat")} == {3}


def test_a_single_case_is_exported_in_every_format(project):
    project.write("a.csv", [{"brief": "Write a slogan"}])
    report = project.run("a.csv", *EVERY_FORMAT)
    findings = [each for each in report["checks"] if each["name"] == "format_limits"]
    messages = dict(each["message"].split(": ", 1) for each in findings)
    # There is nothing to fine-tune on without an answer.
    assert messages.pop("chat").startswith("0 cases in 0 files and 1 left out.")
    assert messages == {name: "1 case in 1 file." for name in FORMATS if name != "chat"}


def test_columns_may_have_any_name(project):
    names = ["*", "^a$", "id", "case", 'a "b"', "judgeInstruction", "input"]
    project.write("a.csv", [{name: f"{n}{at}" for at, name in enumerate(names)} for n in "xy"])
    roles = (*(f"--input={name}" for name in names[:-1]), "--output=input")
    report = project.run("a.csv", *roles, *EVERY_FORMAT, *ALL_TRAIN)
    assert all(each["passed"] for each in report["checks"] if each["name"] == "format_limits")
    assert sorted(objects_in(*report["exports"]["skynet"]), key=str) == [
        {name: f"{n}{at}" for at, name in enumerate(names)} for n in "xy"
    ]


def test_a_smaller_version_leaves_no_stale_part_and_other_files_stay(project):
    project.write("exports/a-train-notes.json", "mine")
    for count in (800, 3):
        project.write("a.csv", pairs(count))
        project.run("a.csv", "--accept")
    export(project, "a@1", "ap")
    assert {"a-train-002.json", "a-val.json"} < set(visible())
    export(project, "a", "ap")
    assert visible() == ["a-test.json", "a-train-notes.json", "a-train.json"]


@pytest.mark.parametrize("format_", FORMATS)
def test_a_whole_export_a_part_and_a_sample_leave_one_another_alone(project, format_):
    project.run(project.write("a.csv", pairs(40)))
    kinds, written = ([], ["--sample", 3], ["--split", "train"]), {}
    for flags in (*kinds, *kinds):
        paths = project.cli("export", "a", "--format", format_, "--to", "exports", *flags).stdout
        written.setdefault(tuple(flags), contents(paths.splitlines()))
        every = [file for files in written.values() for file in files.items()]
        assert sorted(contents(Path("exports").glob("[!.]*")).items()) == sorted(every)
    assert all(written.values())
    assert contents(Path("exports").glob("a-*")) == written[()]


def test_a_file_that_no_export_wrote_is_not_replaced(project):
    before = project.write("a-train.json", pairs(9)).read_bytes()
    project.run("a-train.json", "--name", "a")
    message = project.refusal("export", "a", "--format", "ap", "--to", ".")
    assert "a-train.json would be lost" in message
    assert contents(Path().glob("*.json")) == {"a-train.json": before}


def test_an_export_that_was_edited_is_not_replaced(project):
    project.run(project.write("a.csv", pairs(9)))
    [path], _ = export(project, "a", "xlsx")
    path.write_bytes(b"a reviewer's notes")
    assert "edited" in project.refusal("export", "a", "--format", "xlsx", "--to", "exports")
    assert path.read_bytes() == b"a reviewer's notes"


@pytest.mark.parametrize(
    ("args", "code", "words"),
    [
        (("b", "--format", "ap", "--to", "out"), 1, "'b'"),
        (("a@2", "--format", "ap", "--to", "out"), 1, "version 2"),
        (("a", "--format", "csv", "--to", "out"), 2, "promptfoo"),
        (("a", "--format", "ap", "--to", "a.csv/out"), 1, "a.csv/out"),
    ],
)
def test_a_wrong_argument_is_named(project, args, code, words):
    project.run(project.write("a.csv", pairs(5)))
    assert words in project.refusal("export", *args, code=code)


def test_format_limits_withholds_an_export_that_lost_a_case(project, monkeypatch):
    render = ap.render

    def faulty(dataset):
        return render(replace(dataset, splits={n: c.head(3) for n, c in dataset.splits.items()}))

    monkeypatch.setattr(ap, "render", faulty)
    report = project.run(project.write("a.csv", pairs(6)), code=1)
    finding = check(report, "format_limits")
    assert (finding["passed"], finding["blocking"], finding["count"]) == (False, True, 1)
    assert "should be 6" in project.refusal("export", "a", "--format", "ap", "--to", "exports")
    assert not list(project.folder.rglob("a-*.json"))
    assert len(project.cases("library:a")) == 6


def test_fail_on_makes_an_omission_withhold_the_export(project):
    project.write("a.json", ap_document(RICH.values()))
    report = project.run("a.json", "--export", "inspect", "--fail-on", "format_limits", code=1)
    assert check(report, "format_limits")["blocking"]
    assert "cannot hold" in project.refusal("export", "a", "--format", "inspect", "--to", "out")
    assert not list(project.folder.rglob("*.jsonl"))


def test_format_limits_blocks_a_file_that_is_cut_short(project, subtests):
    report = project.run(project.write("a.csv", pairs(5)), *EVERY_FORMAT, *ALL_TRAIN)
    for name in FORMATS:
        with subtests.test(name):
            [(file, data)] = contents(report["exports"][name]).items()
            assert limits_of(name, file, data, 5).passed
            assert limits_of(name, file, data[:-9], 5).blocks


@pytest.mark.parametrize(
    ("name", "file", "document", "words"),
    [
        ("ap", "a.json", ap_document([{"question": "q"}] * 501), "past the limit of 500"),
        ("ap", "a.json", ap_document([{}]), "Case 1: question is missing"),
        ("ap", "a.json", ap_document([], version=2), "`version` is 2"),
        ("inspect", "a.jsonl", {"input": {"text": "q"}}, "invalid case"),
        ("deepeval", "a.json", [{"input": "q", "expected_output": 5}], "invalid case"),
        ("promptfoo", "a.jsonl", {"vars": {"text": "q"}}, "not valid"),
        ("skynet", "a.json", {"text": "q"}, "not an array"),
    ],
)
def test_format_limits_blocks_a_file_that_its_client_would_refuse(name, file, document, words):
    finding = limits_of(name, file, json.dumps(document).encode(), 1)
    assert finding.blocks
    assert words in finding.message


def test_options_that_made_no_new_version_still_reach_its_exports(project):
    project.write("datasets/d.csv", pairs(10))
    for mode, version in (("ANSWER_TEXT", 1), ("INSTRUCTION", 1), ("ANSWER_TEXT", 1)):
        spec = project.spec("d", source="d.csv", ap={"expected_mode": mode})
        assert project.run(spec)["version"] == version
        project.cli("export", "d", "--format=ap", "--to=out")
        project.cli("ap", "download", "d", "--to", folder := Path(mode))
        for path in (Path("out/d-train.json"), folder / "d.json"):
            assert {each["expectedMode"] for each in json.loads(path.read_text())["cases"]} == {
                mode
            }
