"""Every doubt stops a run, and some option that it offers leads to the right cases."""

import json
import os
import pkgutil
import re
import subprocess
import sys
from importlib import import_module

import pytest
import yaml

from skynet_pipeline import load, readers
from skynet_pipeline.doubts import DOUBTS
from tests.history.team import SPLITS
from tests.project import REPOSITORY, check, pairs


def published(name):
    data = load(name)
    rows = [
        (row, split, {key: case[key] for key in ("input", "expected")})
        for split in SPLITS
        for row, case in zip(getattr(data, split)["row"], data.cases(split), strict=True)
    ]
    return [(split, case) for _, split, case in sorted(rows, key=lambda each: each[0])]


def outcomes(project, args, names, depth=3):
    """What is published at the end of each way through the options."""
    name = f"try{next(names)}"
    result = project.cli("run", "--json", *args, "--name", name, code=None)
    report = json.loads(result.stdout)
    if not result.exit_code:
        yield published(name)
        return
    assert (result.exit_code, report["version"], bool(report["doubts"])) == (1, None, True), report
    for option in report["doubts"][0]["options"] if depth else ():
        if option["flags"]:
            yield from outcomes(project, [*args, *option["flags"]], names, depth - 1)


@pytest.mark.parametrize("folder", ["doubts", "tools"])
def test_every_file_is_published_right_or_stopped(project, shared, subtests, folder):
    names = iter(range(10**6))
    for entry in json.loads((shared / folder / "manifest.json").read_text(encoding="utf-8")):
        with subtests.test(entry["file"]):
            args = [shared / folder / entry["file"], *entry["args"]]
            stops = bool(project.cli("cases", *args, code=None).exit_code)
            assert ("stop" if stops else "publish") in entry["may"]

            def is_right(found, entry=entry):
                test = (
                    {value for at, e in found if at == "test" for value in e["input"].values()}
                    if "test" in entry
                    else set()
                )
                return [case for _, case in found] == entry["cases"] and test >= {
                    *entry.get("test", ())
                }

            if entry.get("cases"):
                assert any(map(is_right, outcomes(project, args, names)))
            else:
                assert project.run(*args, code=1)["doubts"]


@pytest.mark.parametrize("classes", ["ab", "abcd", "abcdefghij"])
@pytest.mark.parametrize("seed", range(3))
def test_a_clean_file_of_20_rows_draws_no_warning(project, classes, seed):
    rows = [row | {"label": classes[n % len(classes)]} for n, row in enumerate(pairs(20))]
    assert project.cli("run", project.write("a.csv", rows), "--seed", seed).stderr == ""


@pytest.fixture
def unanswered(project):
    rows = pairs(12)
    rows[2]["label"], rows[5]["label"] = "", "#Н/Д"
    return project.write("a.csv", rows)


def test_run_and_cases_stop_and_preview_shows_the_likeliest_reading(project, unanswered):
    for command in ("run", "cases"):
        result = project.cli(command, unanswered, code=1)
        assert "row 7: #Н/Д" in result.stderr
        assert "To leave out the rows that have no answer: --skip-blank-outputs" in result.stderr
    assert not project.store.exists()
    report = project.preview(unanswered, code=1)
    assert sum(report["counts"].values()) == 12
    assert [list(each) for each in report["doubts"]] == [["name", "message", "options"]] * 2
    assert report["doubts"][0]["options"][:2] == [
        {"says": "mend those cells", "flags": []},
        {"says": "leave those rows out", "flags": ["--error-cells", "skip"]},
    ]
    assert sorted(map(len, project.readings(unanswered))) == [10, 11, 11, 12]


def test_an_answered_doubt_draws_no_warning(project, unanswered):
    flags = ("--error-cells=skip", "--skip-blank-outputs")
    assert project.cli("run", unanswered, *flags).stderr == ""


def test_the_failed_check_gives_keys_that_work(project, unanswered):
    message = check(project.preview(unanswered, code=1), "blank_outputs")["message"]
    keys = re.findall("set `(.*?)` in the spec", message)
    assert keys[1:3] == ["error_cells: keep", "skip_blank_outputs: true"]
    project.write("datasets/a.yaml", "\n".join(["source: ../a.csv", *keys[1:3]]))
    assert sum(project.run()["counts"].values()) == 11


def test_an_error_in_a_column_that_is_not_used_is_no_doubt(project):
    path = project.write("a.csv", [row | {"lookup": "#REF!"} for row in pairs(9)])
    assert len(project.cases(path, "--input=text", "--output=label")) == 9


def test_away_from_a_terminal_init_prints_the_choices_and_writes_nothing(project, unanswered):
    assert "--no-skip-blank-outputs" in project.refusal("init", unanswered)
    assert not (project.folder / "datasets").exists()


@pytest.mark.skipif(os.name != "posix", reason="it needs a pseudo-terminal")
def test_at_a_terminal_init_asks_and_writes_the_answers_into_the_spec(project, unanswered):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"2\n9\n1\n")
    command = [sys.executable, "-m", "skynet_pipeline.cli", "init", "a.csv"]
    subprocess.run(command, stdin=terminal, stderr=terminal, check=True, timeout=120)
    os.close(terminal)
    assert "row 7: #Н/Д" in os.read(keyboard, 4096).decode()
    os.close(keyboard)
    spec = yaml.safe_load((project.folder / "datasets" / "a.yaml").read_text(encoding="utf-8"))
    assert (spec["error_cells"], spec["skip_blank_outputs"]) == ("skip", True)
    assert sum(project.run()["counts"].values()) == 10


@pytest.mark.skipif(os.name != "posix", reason="it needs a pseudo-terminal")
@pytest.mark.parametrize("target", ["a.csv", "datasets/b.yaml"])
def test_at_a_terminal_run_asks_and_says_how_to_keep_the_answers(project, unanswered, target):
    spec = project.spec("b", source="../a.csv")
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"2\n1\n")
    command = [sys.executable, "-m", "skynet_pipeline.cli", "run", target]
    said = subprocess.check_output(command, stdin=terminal, stderr=terminal, text=True, timeout=120)
    os.close(terminal)
    os.close(keyboard)
    assert "published version 1" in said
    flags = "".join(re.findall("To keep these answers, pass: (.*)", said)).split()
    keys = re.findall(r"(?m)^  (\w+: .*)", said)
    spec.write_text("\n".join([spec.read_text(), *keys]))
    assert bool(flags) != bool(keys)
    assert project.run(target, *flags)["status"] == "unchanged"


def test_the_manual_names_every_doubt():
    # A reader declares its doubts when it is first used.
    for module in pkgutil.walk_packages(readers.__path__, f"{readers.__name__}."):
        import_module(module.name)
    manual = (REPOSITORY / "docs" / "reading.md").read_text(encoding="utf-8")
    assert [name for name in DOUBTS if f"`{name}`" not in manual] == []
