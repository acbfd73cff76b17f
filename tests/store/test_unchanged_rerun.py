"""A run that skips its work says what it would have said after doing it."""

import json
import shutil
from dataclasses import replace

import pytest

from skynet_pipeline.pipeline.build import build
from skynet_pipeline.sources.targets import resolve
from skynet_pipeline.store.library import Store
from tests.project import pairs, sentence, without_random_suffixes
from tests.store.releases import run_other_release

PNG = b"\x89PNG\r\n\x1a\n" + bytes(8)
SPEC = {
    "source": "../in/part-*.csv",
    "columns": {"text": "input", "photo": {"role": "input", "type": "image"}, "label": "output"},
    "artifact": "../prompt.txt",
    "exports": ["jsonl"],
}
DATASET, LOCK = "datasets/d.yaml", "datasets/d.lock"


def rows(count, start=0):
    return [row | {"photo": "one.png"} for row in pairs(count, start)]


@pytest.fixture
def project(project):
    project.write("in/part-1.csv", [*rows(60), {"text": "lost", "label": "a", "photo": "two.png"}])
    project.write("in/one.png", PNG)
    project.write("prompt.txt", "Answer with a letter.")
    project.spec("d", **SPEC)
    project.run(DATASET)
    return project


def only(project, pattern):
    (path,) = project.store.glob(pattern)
    return path


def edit(path, old, new):
    data = path.read_bytes()
    assert old in data
    path.write_bytes(data.replace(old, new, 1))


def teammate_adds_rows(project):
    project.write("in/part-2.csv", rows(5, 100))
    project.run(DATASET, "--store=theirs")


def teammate_resplits(project):
    project.run(DATASET, "--store=theirs", "--resplit")


def run_in_between(*flags, **keys):
    def change(project):
        project.spec("d", **SPEC | keys)
        project.cli("run", DATASET, *flags)
        project.spec("d", **SPEC)

    return change


def accepted_removal(project):
    project.write("in/part-1.csv", rows(20))
    project.run(DATASET, "--accept")


CHANGES = {
    "nothing": lambda project: None,
    "a cell": lambda project: edit(project.folder / "in/part-1.csv", b",a,", b",b,"),
    "line ends": lambda project: edit(project.folder / "in/part-1.csv", b"\r\n", b"\n"),
    "another file": lambda project: project.write("in/part-2.csv", rows(5, 100)),
    "a file's name": lambda project: (project.folder / "in/part-1.csv").rename("in/part-3.csv"),
    "no file": lambda project: (project.folder / "in/part-1.csv").unlink(),
    "an image": lambda project: project.write("in/one.png", PNG + b"more"),
    "a missing image comes": lambda project: project.write("in/two.png", PNG),
    "the artifact": lambda project: project.write("prompt.txt", " ".join(map(sentence, range(60)))),
    "no artifact": lambda project: (project.folder / "prompt.txt").unlink(),
    "a setting": lambda project: project.spec("d", **SPEC, fail_on=["skipped_cases"]),
    "no lock": lambda project: (project.folder / LOCK).unlink(),
    "a damaged lock": lambda project: edit(project.folder / LOCK, b"\nend", b"x\nend"),
    "a damaged split": lambda project: only(project, "d/data/*/splits/*=test/*").write_text("x"),
    "a lost manifest": lambda project: only(project, "d/versions/*").unlink(),
    "a lost export": lambda project: only(project, "d/exports/*/*/*train*").unlink(),
    "a teammate's rows": teammate_adds_rows,
    "a teammate's resplit": teammate_resplits,
    "an accepted removal": accepted_removal,
    "a resplit": run_in_between("--resplit"),
    "a run without the audit": run_in_between(leakage="off"),
}


def seen(project, flags):
    """All that a run shows, and what it leaves for the next one to show."""
    commands = (("run", DATASET, "--json", *flags), ("library", "show", "d", "--leakage", "--json"))
    results = [project.cli(*each, code=None) for each in commands]
    shown = project.cli("library", "show", "d", "--json", code=None).stdout
    lock = project.folder / LOCK
    return {
        "exit codes": [each.exit_code for each in results],
        "output": [without_random_suffixes(each.stdout) for each in results],
        "messages": [without_random_suffixes(each.stderr) for each in results],
        "checks": shown and json.loads(without_random_suffixes(shown))["checks"],
        "lock": lock.exists() and lock.read_text(),
    }


def forget_reruns(project):
    for path in project.store.glob("d/exports/*/last-run.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"rerun": None}))


def with_and_without_the_shortcut(project, copy, flags=()):
    shutil.copytree(project.folder, copy)
    forget_reruns(project)
    full = seen(project, flags)
    for each in project.folder.iterdir():
        shutil.rmtree(each) if each.is_dir() else each.unlink()
    shutil.copytree(copy, project.folder, dirs_exist_ok=True)
    return seen(project, flags), full


@pytest.mark.parametrize("change", CHANGES)
def test_after_any_change_two_runs_show_what_full_runs_would(project, tmp_path_factory, change):
    CHANGES[change](project)
    for _ in range(2):
        quick, full = with_and_without_the_shortcut(project, tmp_path_factory.mktemp("c") / "copy")
        assert quick == full


@pytest.mark.parametrize("change", ["nothing", "no lock", "a cell"])
def test_a_frozen_run_shows_what_a_full_one_would(project, tmp_path_factory, change):
    CHANGES[change](project)
    copy = tmp_path_factory.mktemp("c") / "copy"
    quick, full = with_and_without_the_shortcut(project, copy, ["--frozen"])
    assert quick == full


def steps_of_a_run(**options):
    """What a person who watches the run sees it do."""
    steps, store = [], Store.at()
    target = resolve(DATASET, {}, store, steps.append)
    result = build(target.spec, store, replace(target.options, **options), progress=steps.append)
    assert result.status == "unchanged"
    return steps


def test_an_unchanged_rerun_parses_no_file_even_if_it_was_saved_again(project):
    path = project.folder / "in/part-1.csv"
    path.write_bytes(path.read_bytes())
    assert steps_of_a_run() == steps_of_a_run(frozen=True) == []


def test_another_release_does_the_work_once(project, tmp_path_factory):
    run_other_release(tmp_path_factory.mktemp("old"), "release.py", "Which", "What", DATASET)
    assert steps_of_a_run().count("reading") == 1
    assert steps_of_a_run() == []
