import json
import subprocess
import sys

import polars as pl
import pytest

import skynet_pipeline
from tests.project import REPOSITORY, check, pairs


def test_a_file_becomes_parquet_that_plain_polars_reads(project):
    report = project.run(project.write("a.csv", pairs(100)), "--seed=42")
    assert (report["status"], report["version"], report["seed"]) == ("published", 1, 42)
    assert report["counts"] == {"train": 70, "val": 15, "test": 15}
    frame = pl.read_parquet(report["splits_path"], hive_partitioning=True).sort("row")
    assert frame.columns == ["id", "row", "input", "expected", "split"]
    assert frame.select("input", "expected").unnest("input", "expected").to_dicts() == pairs(100)


def test_the_same_input_makes_no_new_version_and_a_new_store_gets_the_same_split(project):
    first = project.run(path := project.write("a.csv", pairs(30)))
    second = project.run(path)
    for name in ("test_history", "large_change"):
        check(second, name)["message"] = check(first, name)["message"]
    none = dict.fromkeys(("added", "removed", "edited", "relabelled", "moved"), 0)
    changes = none | dict.fromkeys(("train", "val", "test"), none)
    assert second == first | {"status": "unchanged", "history": "continued", "changes": changes}
    assert project.run(path, "--store=other")["status"] == "published"
    for split in ("train", "val", "test"):
        stored = project.cases("library:a", "--split", split)
        assert stored == project.cases("library:a", "--split", split, "--store=other")
        assert stored == project.cases(path, "--split", split)


def test_a_change_to_a_skipped_column_is_a_new_version(project):
    project.run(project.write("a.csv", [row | {"n": "x"} for row in pairs(9)]), "--skip=n")
    path = project.write("a.csv", [row | {"n": "y"} for row in pairs(9)])
    assert project.run(path, "--skip=n")["version"] == 2


def test_the_summary_names_the_store_and_says_when_a_history_begins(project):
    result = project.cli("run", project.write("a.csv", pairs(20)), "--stratify-by=label")
    assert result.stderr == ""
    for words in (
        "a: published version 1",
        "train 14 · val 3 · test 3",
        "±37.5 points",
        "skynet_store (a new",
    ):
        assert words in result.stdout
    assert "a new history" not in project.cli("run", project.write("a.csv", pairs(21))).stdout


def test_the_store_is_the_flag_else_the_variable_else_beside_the_datasets(project, monkeypatch):
    path = project.write("a.csv", pairs(6))
    monkeypatch.setenv("SKYNET_PIPELINE_DATASETS", "team/specs")
    assert "/team/skynet_store/a/" in project.run(path)["splits_path"]
    monkeypatch.setenv("SKYNET_PIPELINE_STORE", "from_variable")
    assert "/from_variable/a/" in project.run(path)["splits_path"]
    assert "/from_flag/a/" in project.run(path, "--store=from_flag")["splits_path"]


def test_a_file_without_a_name_never_publishes_over_another_files_dataset(project):
    project.run(project.write("one/a.csv", pairs(9)))
    other = project.write("two/a.csv", pairs(9, start=20))
    report = project.run(other, code=1)
    assert (report["status"], "--name" in report["error"]) == ("refused", True)
    assert project.run(other, "--name=a", "--accept")["version"] == 2


def test_two_names_with_one_key_do_not_share_a_history(project):
    project.run(path := project.write("a.csv", pairs(9)), "--name=Тест")
    assert "has the key 'test'" in project.refusal("run", path, "--name=test")


def test_flags_override_the_spec(project):
    project.write("datasets/a.csv", [row | {"team": "x"} for row in pairs(20)])
    columns = {"text": "input", "label": "output"}
    spec = project.spec("a", source="a.csv", columns=columns, seed=1, stable=True)
    report = project.preview(spec, "--seed=2", "--output=team", "--fractions=0.5/0.5/0")
    assert (report["seed"], report["counts"]["test"]) == (2, 0)
    assert [each["role"] for each in report["columns"]] == ["input", "skip", "output"]


def test_with_no_target_every_spec_runs_and_a_bad_one_stops_no_other(project):
    project.write("a.csv", pairs(9))
    project.spec("broken", source="../a.csv", sed=1)
    project.spec("lost", source="absent.csv")
    project.spec("one", source="../a.csv", key="same")
    project.spec("two", source="../a.csv", key="same")
    project.spec("whole", source="../a.csv")
    reports = {each["dataset"]: each for each in project.lines("run", "--json", code=2)}
    assert [each["status"] for each in reports.values()] == ["refused"] * 4 + ["published"]
    assert "absent.csv: the file is not found" in check(reports["lost"], "source_limits")["message"]
    assert "share the key" in reports["two"]["error"]


@pytest.mark.parametrize(
    ("args", "code", "words"),
    [
        (("run",), 2, "has no spec"),
        (("run", "absent.csv"), 1, "absent.csv: the file is not found"),
        (("run", "absent.yaml"), 2, "absent.yaml: No such file"),
        (("run", "."), 1, "it is a folder"),
        (("run", "in"), 1, "it is a folder"),
        (("run", "in/a.csv", "--fractions=0.8/0.1/0.2"), 2, "The split fractions must sum to 1."),
        (("run", "in/a.csv", "--seed=soon"), 2, "seed"),
        (("run", "in/a.csv", "--input=text", "--output=text"), 2, "as input and as output"),
        (("run", "in/a.csv", "--artifact=absent.txt"), 1, "absent.txt: the file is not found"),
        (("run", "in/a.csv", "--store=in/a.csv"), 1, "a.csv"),
        (("preview", "absent.csv"), 1, "not found"),
        (("cases", "library:absent"), 1, "no dataset 'absent'"),
    ],
)
def test_bad_input_gets_an_exit_code_and_a_cause(project, args, code, words):
    project.write("in/a.csv", pairs(9))
    assert words in project.refusal(*args, code=code)


def test_a_cell_cannot_drive_the_terminal(project):
    path = project.write("a.csv", "q\x1b[2J,a\n\x1b]0;title\x07[red]x,1\ny,2\n")
    shown = project.cli("preview", path, "--encoding=utf-8").output
    assert "\\x1b]0;title\\x07[red]x" in shown
    assert "q\\x1b[2J" in shown


def test_a_real_process_prints_results_alone_and_needs_no_dagster(project):
    project.write("a.csv", pairs(60))
    script = (
        "import sys, skynet_pipeline; from skynet_pipeline.cli.main import cli\n"
        "try: cli(sys.argv[1:])\n"
        "finally: skynet_pipeline.load('a').train; print('dagster' in sys.modules)"
    )
    for command in ("run", "preview"):
        args = [sys.executable, "-c", script, command, "a.csv", "--json", "--stratify-by=label"]
        done = subprocess.run(args, capture_output=True, text=True, check=True)
        report, imported = done.stdout.splitlines()
        assert (json.loads(report)["dataset"], imported) == ("a", "False")
        assert all(line.startswith("a: ") for line in done.stderr.splitlines())


def test_the_example_datasets_run(project, monkeypatch):
    monkeypatch.setenv("SKYNET_PIPELINE_DATASETS", str(REPOSITORY / "datasets"))
    monkeypatch.setenv("SKYNET_PIPELINE_STORE", str(project.store))
    modes = {each["dataset"]: each["mode"] for each in project.lines("run", "--json")}
    assert modes == {"shapes": "pairs", "slogan": "single", "support": "pairs"}
    photo = skynet_pipeline.load("shapes").cases("train")[0]["input"]["photo"]
    assert photo.startswith("data:image/png;base64,")


def test_a_saved_dataset_can_be_run_and_previewed_without_its_file(project):
    first = project.run(path := project.write("a.csv", pairs(40)), "--objective=Route it")
    path.unlink()
    again, shown = project.run("library:a", "--export=jsonl"), project.preview("library:a")
    assert (again["status"], list(again["exports"])) == ("unchanged", ["jsonl"])
    assert again["seed"] == shown["seed"] == first["seed"]
    project.run("library:a", "--name=b")
    assert project.cases("library:b", "--split=test") == project.cases("library:a", "--split=test")
