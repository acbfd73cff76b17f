"""The default split is Skynet's, case for case."""

import csv
import json

import pytest

from skynet_pipeline.cases.splits import SPLITS, SplitSizes
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.counts import target_counts
from skynet_pipeline.splits.seed import shuffled
from tests.project import check, pairs


def counts(size, fractions="recommended"):
    return target_counts(size, DatasetSpec(source="a.csv", fractions=fractions).fractions)


def test_every_published_count_holds(shared):
    rows = list(csv.DictReader((shared / "splits" / "counts.csv").read_text().splitlines()))
    assert len(rows) == 701
    for row in rows:
        found = dict(zip(SPLITS, counts(int(row["pairs"]), row["fractions"]), strict=True))
        sizes = SplitSizes(found)
        assert found == {name: int(row[name]) for name in SPLITS}, row
        assert (sizes.selects_on, sizes.reports_on) == (row["selects_on"], row["reports_on"])


def test_every_published_split_holds_row_for_row(project, shared):
    for line in (shared / "splits" / "rows.jsonl").read_text().splitlines():
        known = json.loads(line)
        path = project.write("a.csv", [{"row": n + 1, "y": "a"} for n in range(known["pairs"])])
        flags = ("--header-row=1", "--fractions", known["fractions"], "--seed", known["seed"])
        for split in (*SPLITS, "contract"):
            cases = project.cases(path, *flags, "--split", split)
            assert [int(case["input"]["row"]) for case in cases] == known[split], known


@pytest.mark.parametrize(
    ("size", "fractions", "expected"),
    [
        pytest.param(100, "recommended", [70, 15, 15], id="five or more: 70/15/15"),
        pytest.param(5, "recommended", [3, 1, 1], id="five is enough for a test split"),
        pytest.param(4, "recommended", [3, 1, 0], id="fewer than five: 85/15/0"),
        pytest.param(10_003, "recommended", [7002, 1501, 1500], id="ties go to val before test"),
        pytest.param(7, "0.6/0.2/0.2", [4, 2, 1], id="largest remainder"),
        pytest.param(5, "0.9/0.05/0.05", [3, 1, 1], id="a positive fraction gets a case"),
        pytest.param(10, "0.8/0/0.2", [8, 0, 2], id="a zero fraction gets none"),
        pytest.param(4, "0.25/0.25/0.5", [2, 2, 0], id="below five, test is dropped"),
        pytest.param(4, "0/0/1", [4, 0, 0], id="below five with only test, all train"),
        pytest.param(10, "0/0.5/0.5", [5, 0, 5], id="an empty train takes over val"),
    ],
)
def test_counts(size, fractions, expected):
    assert counts(size, fractions) == expected


@pytest.mark.parametrize(
    ("fractions", "selection", "report"),
    [
        ("0.6/0.2/0.2", "val", "test"),
        ("0.8/0/0.2", "train", "test"),
        ("0.8/0.2/0", "val", "val"),
        ("1/0/0", "train", "train"),
    ],
)
def test_selection_and_report_fall_back(project, fractions, selection, report):
    args = (project.write("a.csv", pairs(10)), "--fractions", fractions)
    for view, split in (("selection", selection), ("report", report)):
        assert project.cases(*args, "--split", view) == project.cases(*args, "--split", split)
    preview = project.preview(*args)
    assert preview["held_out"] is check(preview, "held_out")["passed"] is (report == "test")


def test_contract_samples_never_come_from_test(project):
    args = (project.write("a.csv", pairs(5)), "--fractions=0.05/0.05/0.9", "--split")
    seen = project.cases(*args, "train") + project.cases(*args, "val")
    assert project.cases(*args, "contract") == seen
    assert len(seen) == 2


def test_the_shuffle_is_pinned():
    assert shuffled(10, 42).tolist() == [7, 3, 2, 8, 5, 6, 9, 4, 0, 1]
    assert shuffled(5, 0).tolist() == [2, 1, 0, 4, 3]


def test_ids_and_the_derived_seed_are_pinned(project):
    path = project.write("a.csv", "message,label\nI was charged twice,billing\nПривет,other\n")
    assert [case["id"] for case in project.cases(path)] == [
        "0c26084b716fd6f8-1",
        "8edf76b2734322e0-1",
    ]
    assert project.preview(path)["seed"] == 371517390


def test_the_derived_seed_follows_the_cases_the_objective_and_the_artifact(project):
    path, rows = project.write("a.csv", pairs(9)), pairs(9)
    rows[3]["label"] = "corrected"
    project.write("prompt.txt", "Be brief.\n")
    project.write("other.txt", "Be kind.\n")
    runs = [
        (path,),
        (project.write("b.csv", rows),),
        (path, "--objective=Route"),
        (path, "--artifact=prompt.txt"),
        (path, "--artifact=other.txt"),
    ]
    seeds = [project.preview(*args)["seed"] for args in runs]
    assert len(set(seeds)) == len(runs)
    assert all(0 <= seed < 2**31 for seed in seeds)

    project.write("elsewhere/windows.txt", "Be brief.\r\n")
    moved = project.write("elsewhere/c.json", pairs(9))
    assert project.preview(moved, "--artifact=elsewhere/windows.txt")["seed"] == seeds[3]


def test_zero_is_a_seed(project):
    assert project.preview(project.write("a.csv", pairs(9)), "--seed=0")["seed"] == 0
