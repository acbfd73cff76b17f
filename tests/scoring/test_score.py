"""`score` and `Dataset.score`, as a user meets them."""

import json
import subprocess
import sys
import zipfile

import numpy as np
import polars as pl
import pytest
from scipy import stats

from skynet_pipeline import load
from tests.project import csv_text, pairs, sentence


@pytest.fixture
def test_cases(project):
    rows = [row | {"team": "xy"[at % 2]} for at, row in enumerate(pairs(200))]
    project.run(project.write("a.csv", rows), "--skip=team", "--fractions=0.4/0.1/0.5")
    return project.cases("library:a", "--split=test")


def scored(cases, wrong=0):
    return [{"id": case["id"], "score": int(at >= wrong)} for at, case in enumerate(cases)]


def score(project, *args, code=0):
    [report] = project.lines("score", "a", *args, "--json", code=code)
    return report


def test_one_file_gives_its_mean_interval_classes_and_confusions(project, test_cases):
    labels = [case["expected"]["label"] for case in test_cases]
    said = [label.replace("b", "c") for label in labels]
    project.write(
        "r.csv", [{"ID": c["id"], "Prediction": p} for c, p in zip(test_cases, said, strict=True)]
    )
    [result] = score(project, "r.csv")["results"]
    wanted = stats.binomtest(100 - labels.count("b"), 100)
    assert (result["file"], result["cases"], result["mean"]) == ("r.csv", 100, wanted.statistic)
    assert (result["low"], result["high"]) == pytest.approx(wanted.proportion_ci(method="wilson"))
    assert (result["by"][0]["value"], result["by"][0]["mean"]) == ("b", 0)
    assert result["confusions"] == [{"expected": "b", "predicted": "c", "count": labels.count("b")}]
    by_team = score(project, "r.csv", "--by=team")["results"][0]["by"]
    assert {each["value"] for each in by_team} == {"x", "y"}
    assert all(e["small"] for e in score(project, "r.csv", "--by=text")["results"][0]["by"])
    assert "━●━" in project.cli("score", "a", "r.csv").stdout


def test_later_files_are_compared_with_the_first_and_gate_a_build(project, test_cases):
    for name, wrong in (("old", 10), ("near", 12), ("bad", 30)):
        project.write(f"{name}.json", scored(test_cases, wrong)[::-1])
    [found] = score(project, "old.json", "bad.json", "--fail-if-worse", code=1)["comparisons"]
    keys = ("file", "against", "cases", "difference", "wins", "losses", "p_value")
    assert [found[key] for key in keys] == [
        "bad.json",
        "old.json",
        100,
        -0.2,
        0,
        20,
        pytest.approx(2**-19),
    ]
    assert (
        "cannot tell"
        in project.cli("score", "a", "old.json", "near.json", "--fail-if-worse").stdout
    )
    assert "is better than" in project.cli("score", "a", "bad.json", "old.json").stdout
    assert "the same on every case" in project.cli("score", "a", "old.json", "old.json").stdout
    score(project, "old.json", "--fail-under=0.9")
    assert "write 0.9." in project.refusal("score", "a", "old.json", "--fail-under=90")
    assert "two files" in project.refusal("score", "a", "old.json", "--fail-if-worse", code=2)


def test_results_as_people_save_them_give_one_score(project, test_cases):
    rows = scored(test_cases, 25)
    spelled = [row | {"score": ["FALSE", " True"][row["score"]]} for row in rows]
    commas = [row | {"score": ["0,0", "1,0"][row["score"]]} for row in rows]
    nested = [{"case": {"key": row["id"]}, "grades": [{"ok": bool(row["score"])}]} for row in rows]
    epochs = [row | {"score": row["score"] + change} for change in (-0.5, 0.5) for row in rows]
    pl.DataFrame(rows).write_parquet("r.parquet")
    pl.DataFrame(rows).write_excel("r.xlsx")
    for args in (
        [project.write("title.csv", "Run of Monday\n\n" + csv_text(spelled))],
        [project.write("commas.csv", csv_text(commas, delimiter=";"))],
        [project.write("epochs.jsonl", "\n".join(map(json.dumps, epochs)))],
        [project.write("n.json", nested), "--id-column=case.key", "--score-column=grades[0].ok"],
        ["r.parquet"],
        ["r.xlsx"],
    ):
        [result] = score(project, *args)["results"]
        assert (result["cases"], result["mean"]) == (100, 0.75), args


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"id": "7"}, ["'7' in row 4", "--partial"]),
        ({"score": "good"}, ["row 4", "'good'", "--score-column"]),
        ({"score": "1,500"}, ["row 4", "'1,500'"]),
        ({"score": "inf"}, ["row 4", "'inf'"]),
        ({"score": ""}, ["row 4 has no score", "--partial"]),
    ],
)
def test_a_bad_row_is_named_with_its_fix(project, test_cases, change, words):
    rows = scored(test_cases)
    rows[2] |= change
    said = project.refusal("score", "a", project.write("r.csv", rows), "--show-test")
    assert all(each in said for each in words), said
    if "--partial" in words:
        assert score(project, "r.csv", "--partial")["results"][0]["cases"] == 99


def test_a_file_without_the_columns_is_told_the_flags(project, test_cases):
    project.write("r.csv", [{"key": row["id"], "grade": 1} for row in scored(test_cases)])
    assert "--id-column" in project.refusal("score", "a", "r.csv")
    assert "--score-column" in project.refusal("score", "a", "r.csv", "--id-column=key")
    score(project, "r.csv", "--id-column=key", "--score-column=grade")
    assert "not found" in project.refusal("score", "a", "nowhere.csv")


def test_dropping_failures_or_adding_train_cannot_flatter(project, test_cases):
    rows, train = scored(test_cases, 20), scored(project.cases("library:a", "--split=train"))
    project.write("all.csv", rows + train)
    assert "20 of the 100 test cases" in project.refusal(
        "score", "a", project.write("few.csv", rows[20:])
    )
    report = score(project, "all.csv")
    assert report["results"][0]["mean"] == 0.8
    assert "80 for train" in report["warnings"][0]
    report = score(project, "all.csv", "few.csv", "--partial")
    assert [each["cases"] for each in report["results"] + report["comparisons"]] == [80] * 3
    assert "Only 80 of the 100" in report["warnings"][0]
    assert "--split train" in project.refusal("score", "a", project.write("train.csv", train))
    report = score(project, "train.csv", "--split=train")
    assert not report["held_out"]
    assert "not held out" in report["warnings"][0]


def test_leaking_cases_are_named_and_left_out_of_a_second_score(project):
    project.write("test.csv", pairs(10) + pairs(30, start=100))
    project.run(project.write("a.csv", pairs(50)), "--test-source=test.csv", "--leakage=warn")
    seen = {sentence(n) for n in range(10)}
    cases = project.cases("library:a", "--split=test")
    project.write("r.csv", [{"id": c["id"], "score": c["input"]["text"] in seen} for c in cases])
    report = score(project, "r.csv")
    clean = report["results"][0]["without_leaks"]
    assert (report["results"][0]["mean"], clean["mean"], clean["cases"]) == (0.25, 0, 30)
    assert "10 of these test cases" in report["warnings"][0]


@pytest.mark.parametrize("tie", ["group", "input"])
def test_cases_that_belong_together_widen_the_interval_and_the_margin(project, tie):
    rows = [
        {"user": n // 10, "text": sentence(n if tie == "group" else n // 10), "label": n // 10 % 2}
        for n in range(400)
    ]
    project.write("test.csv", rows[:300])
    flags = ["--test-source=test.csv", "--group-by=user" if tie == "group" else "--skip=user"]
    report = project.run(project.write("a.csv", rows[300:]), *flags)
    wanted = stats.binomtest(15, 30).proportion_ci(method="wilson")
    [shown] = project.lines("library", "show", "a", "--json")
    assert report["margin_of_error"] == shown["margin_of_error"] == pytest.approx(wanted.high - 0.5)
    cases = project.cases("library:a", "--split=test")
    found = score(
        project, project.write("r.csv", [{"id": c["id"], "prediction": 1} for c in cases])
    )
    assert (found["units"], found["results"][0]["low"]) == (30, pytest.approx(wanted.low))


def test_exact_takes_any_accepted_answer_as_it_is_spelt(project):
    rows = [{"id": n, "q": sentence(n), "a": ["Paris", f"city {n}"]} for n in range(4)]
    project.run(project.write("a.json", rows), "--id-column=id")
    said = ["Paris", "city 1", "paris", None]
    project.write("r.json", [{"id": n, "prediction": each} for n, each in enumerate(said)])
    ids = [case["id"] for case in project.cases("library:a", "--split=train")]
    report = score(project, "r.json", "--split=train", "--grader=exact")
    assert report["results"][0]["mean"] == len({"0", "1"} & set(ids)) / len(ids)


def test_predictions_are_refused_where_a_judge_has_to_score(project):
    project.run(project.write("a.csv", pairs(20)), "--unlabelled", "--input=text")
    rows = [{"id": c["id"], "prediction": ""} for c in project.cases("library:a", "--split=test")]
    assert "no answer to compare" in project.refusal("score", "a", project.write("r.json", rows))


def test_a_log_with_two_scorers_asks_which(project, test_cases):
    with zipfile.ZipFile("log.eval", "w") as log:
        for case in test_cases:
            scores = {"exact": {"value": "I"}, "judge": {"value": {"tone": "P"}}}
            log.writestr(
                f"samples/{case['id']}_epoch_1.json",
                json.dumps({"id": case["id"], "scores": scores}),
            )
    assert "'exact', 'judge.tone'" in project.refusal("score", "a", "log.eval")
    assert score(project, "log.eval", "--score-column=judge.tone")["results"][0]["mean"] == 0.5
    cut = project.write("cut.eval", (project.folder / "log.eval").read_bytes()[:900])
    assert "not a whole archive" in project.refusal("score", "a", cut)


def test_a_comment_keeps_users_text_in_code_spans(project):
    rows = [{"text": sentence(n), "label": ["@all | <b>", "`x`"][n % 2]} for n in range(40)]
    project.run(project.write("a.csv", rows), "--stratify-by=label")
    cases = project.cases("library:a", "--split=test")
    project.write("r.csv", [{"id": c["id"], "prediction": c["input"]["text"]} for c in cases])
    comment = project.cli("score", "a", "r.csv", "r.csv", "--markdown").stdout
    assert "- ` @all | <b> ` (small): **0.0%**" in comment
    assert "`` `x` ``" in comment
    assert not any(case["input"]["text"][:10] in comment for case in cases)


def test_python_takes_frames_paths_and_dicts_and_imports_no_dagster(project, test_cases):
    rows = scored(test_cases, 40)
    odd = [row | {"score": np.bool_(row["score"]), "trace": object()} for row in rows]
    path = project.write("r.csv", scored(test_cases, 10))
    scores = load("a").score(pl.DataFrame(rows), pl.LazyFrame(rows), odd, path)
    assert [each.mean for each in scores.results] == [0.6, 0.6, 0.6, 0.9]
    assert scores.metadata["difference_4"] == pytest.approx(0.3)
    assert scores.metadata["score_low"] == scores.results[0].low
    script = (
        "import sys, skynet_pipeline.cli.main; data = skynet_pipeline.load('a')\n"
        "assert 'scipy' not in sys.modules\n"
        "data.score('r.csv'); assert 'dagster' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_json_keys(project, test_cases):
    report = score(project, *[project.write("r.csv", scored(test_cases))] * 2)
    assert set(report["results"][0]) >= {"file", "cases", "mean", "low", "high", "by"}
    keys = "variant file against cases difference low high p_value wins losses verdict cases_needed"
    assert list(report["comparisons"][0]) == [
        *keys.split(),
        "unclear_because",
        "if_unsure_wrong",
        "if_unsure_right",
        "could_reverse",
        "overall",
        "worse_in",
    ]
    keys = "dataset version split held_out units are_shares results comparisons warnings"
    keys += " grader selected baseline mismatches digest"
    keys += " measure measures marked_by suspects ranking dataset_cases by gate variants_tried"
    assert list(report) == keys.split()
