"""Each check fails on data that deserves it. Those not here are tested with their rule."""

from dataclasses import replace

import pytest

from skynet_pipeline.cases.splits import joined
from skynet_pipeline.checks import splits as checks
from tests.project import check, pairs, sentence
from tests.splits.histories import Versions


def test_clean_data_passes_every_check(project):
    report = project.run(project.write("a.csv", pairs(60)), "--stratify-by=label")
    assert [each["name"] for each in report["checks"] if not each["passed"]] == []
    assert len(report["checks"]) == 20


@pytest.mark.parametrize(
    ("size", "flags", "name", "words"),
    [
        (1, (), "minimum_pairs", "a.csv gives 1 pair, and pairs mode needs at least 2"),
        (9, ("--min-pairs=10",), "minimum_pairs", "lower `min_pairs`"),
        (9, ("--max-cases=8",), "case_limit", "9 cases, past the limit of 8"),
        (9, ("--output=absent",), "mode_rules", "'absent'"),
        (9, ("--compare=label",), "mode_rules", "not an input"),
        (4, ("--fail-on=held_out",), "held_out", "at least 5 pairs"),
    ],
)
def test_a_blocking_check_leaves_the_latest_version_as_it_was(project, size, flags, name, words):
    project.run(project.write("a.csv", pairs(20)))
    before = project.cases("library:a")
    report = project.run(project.write("a.csv", pairs(size, start=50)), *flags, code=1)
    result = check(report, name)
    assert (report["status"], result["passed"], result["blocking"]) == ("refused", False, True)
    assert words in result["message"]
    assert project.cases("library:a") == before


def test_200_001_cases_are_refused_unless_the_limit_is_raised(project):
    path = project.write("a.csv", "q,a\n" + "".join(f"q{n},x\n" for n in range(200_001)))
    assert "past the limit of 200,000" in project.refusal("run", path)
    result = check(project.preview(path, "--max-cases=300000", "--leakage=off"), "case_limit")
    assert (result["passed"], result["blocking"]) == (False, False)
    assert "Skynet would refuse" in result["message"]


def test_blank_outputs_name_their_rows_and_can_be_skipped(project):
    rows = pairs(9)
    rows[2]["label"] = rows[5]["label"] = " "
    path = project.write("a.csv", rows)
    assert "row 4\n    row 7\n" in project.refusal("run", path)
    result = check(project.preview(path, "--no-skip-blank-outputs"), "blank_outputs")
    assert (result["passed"], result["count"]) == (True, 2)
    report = project.preview(path, "--skip-blank-outputs")
    assert check(report, "blank_outputs")["passed"]
    assert "Row 4: its output is blank; Row 7" in check(report, "skipped_cases")["message"]


def test_conflicting_outputs_name_their_rows(project):
    rows = [*pairs(6), pairs(1)[0] | {"label": "other"}, pairs(2)[1]]
    result = check(project.preview(project.write("a.csv", rows)), "conflicting_outputs")
    assert (result["passed"], result["count"]) == (False, 2)
    assert "row 2, row 8" in result["message"]


def test_class_coverage_names_a_class_that_a_split_lacks(project):
    rows = [*pairs(60), {"text": sentence(99), "label": "rare"}]
    report = project.preview(project.write("a.csv", rows), "--stratify-by=label")
    result = check(report, "class_coverage")
    assert (result["passed"], result["count"]) == (False, 1)
    assert "'rare' from val and test" in result["message"]


def test_free_text_outputs_are_not_classes(project):
    rows = [row | {"label": sentence(n + 100)} for n, row in enumerate(pairs(30))]
    assert check(project.preview(project.write("a.csv", rows)), "class_coverage")["passed"]


def test_leakage_warns_blocks_or_is_off(project):
    project.write(
        "test.csv", [row | {"text": row["text"].upper() + "?"} for row in pairs(3, start=18)]
    )
    args = (project.write("a.csv", pairs(20)), "--test-source=test.csv")
    assert "no split suits 2 sets" in project.preview(*args, code=1)["error"]
    args += ("--leakage=warn",)
    result = check(project.preview(*args), "leakage")
    assert (result["passed"], result["blocking"], result["count"]) == (False, False, 2)
    assert project.run(*args, "--fail-on=leakage", code=1)["status"] == "refused"
    project.write("test.csv", [row | {"text": row["text"] + "s"} for row in pairs(3, start=18)])
    assert check(project.preview(*args), "leakage")["count"] == 2
    assert check(project.preview(*args, "--similarity=1"), "leakage")["passed"]
    assert check(project.preview(*args, "--leakage=off"), "leakage")["count"] == 0


def test_compare_chooses_the_inputs_that_count(project):
    rows = [{"note": sentence(-n)} | row for n, row in enumerate(pairs(10) * 4, 1)]
    flags = (project.write("a.csv", rows), "--input=note", "--input=text", "--output=label")
    flags += ("--leakage=warn",)
    assert check(project.preview(*flags), "leakage")["count"] == 0
    assert check(project.preview(*flags, "--compare=text"), "leakage")["count"] == 6


def test_the_margin_of_error_follows_the_test_size(project):
    report = project.preview(project.write("a.csv", pairs(200)), "--fractions=0.5/0/0.5")
    # The Wilson interval for 50 of 100 is 0.4038 to 0.5962.
    assert report["margin_of_error"] == pytest.approx(0.0962, abs=1e-4)


@pytest.fixture
def versions():
    versions = Versions(group_by="group")
    versions.add([row | {"group": n} for n, row in enumerate(pairs(20))])
    return versions


def facts_with(versions, **splits):
    split = replace(versions.last, splits=versions.last.splits | splits)
    return checks.SplitFacts(versions.spec, None, split.splits, None, versions.cases, split, None)


def test_split_counts_fails_on_a_lost_case_and_on_wrong_counts(versions):
    train, val, test = versions.last.splits.values()
    assert checks.split_counts(facts_with(versions)).passed
    for wrong in (
        {"test": test.head(2)},
        {"test": joined([test.head(2), test.head(1)])},
        {"train": joined([train, val]), "val": val.head(0)},
    ):
        assert checks.split_counts(facts_with(versions, **wrong)).blocks


def test_test_isolation_fails_on_a_shared_case_or_group(versions):
    splits = versions.last.splits
    assert checks.test_isolation(facts_with(versions)).passed
    leaked = splits["test"].head(1)
    renamed = replace(leaked, frame=leaked.frame.with_columns(id=leaked.frame["id"] + "x"))
    for extra in (leaked, renamed):
        finding = checks.test_isolation(facts_with(versions, val=joined([splits["val"], extra])))
        assert (finding.blocks, finding.count) == (True, 1)


def test_an_empty_train_warns(project):
    report = project.run(project.write("a.csv", pairs(20)), "--fractions=0/0/1")
    result = check(report, "split_counts")
    assert (result["passed"], result["blocking"]) == (False, False)
    assert "train is empty" in result["message"]


def test_a_missing_artifact_is_blamed_on_the_sources(project):
    report = project.run(project.write("a.csv", pairs(20)), "--artifact=prompt.txt", code=1)
    (failed,) = (each for each in report["checks"] if not each["passed"])
    assert (failed["name"], "prompt.txt" in failed["message"]) == ("source_limits", True)


@pytest.mark.parametrize("test_file", ["text,label\n", "txet,label\nhello,a\n"])
def test_a_test_source_that_gives_no_case_blocks(project, test_file):
    flags = ("--input=text", "--output=label", "--test-source", project.write("t.csv", test_file))
    report = project.run(project.write("a.csv", pairs(20)), *flags, code=1)
    assert "t.csv gives no case" in check(report, "minimum_pairs")["message"]


def test_a_test_source_is_held_out_even_below_five_pairs(project):
    flags = ("--test-source", project.write("t.csv", pairs(1, start=9)))
    report = project.run(project.write("a.csv", pairs(2)), *flags)
    assert report["counts"] == {"train": 1, "val": 1, "test": 1}


@pytest.mark.parametrize("name", ["id", "Task ID", "caseId", "uuid"])
def test_an_id_that_is_an_input_does_not_hide_duplicates(project, name):
    rows = [{name: sentence(100 + at)} | row for at, row in enumerate(pairs(10) * 8)]
    project.write("cases.csv", rows)
    flags = ("cases.csv", f"--input={name}", "--input=text", "--output=label", "--leakage=warn")
    found = check(project.preview(*flags), "leakage")
    assert (found["passed"], found["count"]) == (False, 12)
    assert check(project.preview(*flags, f"--compare={name}"), "leakage")["passed"]

    project.write("cases.csv", [row | {"text": sentence(at)} for at, row in enumerate(rows)])
    assert check(project.preview(*flags), "leakage")["passed"]
