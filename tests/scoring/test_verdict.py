"""Named variants, the choice on val, the baseline and the details."""

import polars as pl
import pytest

from skynet_pipeline import load
from tests.project import sentence

LABELS = ["billing", "billing", "delivery", "returns"]


@pytest.fixture
def data(project):
    rows = [{"text": sentence(n), "label": LABELS[n % 4]} for n in range(200)]
    project.spec("a", source="../a.csv", fractions="0.4/0.3/0.3")
    project.write("a.csv", rows)
    project.run()
    return load("a")


def replies(data, **wrong):
    return [
        {"id": case["id"], "prediction": "" if at < count else case["expected"]["label"].title()}
        | {"model": "xy"[at % 2]}
        for split, count in wrong.items()
        for at, case in enumerate(data.cases(split))
    ]


def test_val_chooses_and_test_reports(project, data):
    variants = {"current": replies(data, val=20, test=3), "new": replies(data, val=6, test=15)}
    named = [f"{name}={project.write(f'{name}.csv', rows).name}" for name, rows in variants.items()]
    (report,) = project.lines("score", "a", *named, "--json")
    assert (report["selected"], report["warnings"]) == ("new", [])
    assert [(e["variant"], e["file"], e["unanswered"]) for e in report["results"]] == [
        ("current", "current.csv", 3),
        ("new", "new.csv", 15),
    ]
    scores = data.score(variants)
    assert f"{scores}\n" == project.cli("score", "a", *named).stdout
    assert scores.metadata["verdict"] == "new is worse than current. Keep current."
    assert "new is ahead on val, where it scores 90.0%, and it scores 75.0% on test" in str(scores)
    assert (scores.metadata["score_current"], scores.metadata["difference_new"]) == (0.95, -0.2)
    assert data.score({"a": replies(data, test=0), "b": variants["new"]}).selected is None


def test_the_commonest_answer_of_train_stands_beside_the_scores(data):
    scores = data.score(replies(data, test=0))
    share = [case["expected"]["label"] for case in data.cases("test")].count("billing") / 60
    assert (scores.baseline.answer, scores.baseline.mean) == ("billing", pytest.approx(share))
    assert "always billing" in str(scores)


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_the_details_have_a_row_for_each_case_and_variant(project, data, suffix):
    rows = replies(data, test=1)
    rows[1]["prediction"] = "=1+1"
    project.write("r.csv", rows)
    project.cli("score", "a", "x=r.csv", "y=r.csv", f"--details=out.{suffix}")
    read = {"csv": pl.read_csv, "jsonl": pl.read_ndjson, "parquet": pl.read_parquet}[suffix]
    found, case = read(f"out.{suffix}"), data.cases("test")[1]
    assert found.height == 120
    assert found.row(1, named=True) == {
        "id": case["id"],
        "variant": "x",
        "input": case["input"]["text"],
        "expected": case["expected"]["label"],
        "prediction": "'=1+1" if suffix == "csv" else "=1+1",
        "score": 0,
        "reason": "it does not give the expected answer",
        "status": "wrong",
    }
    assert "would be lost" in project.refusal("score", "a", "r.csv", "--details=r.csv", code=2)


def test_by_may_name_a_column_of_the_results(data):
    parts = data.score(replies(data, test=1), by="model").results[0].by
    assert [(each.value, each.cases, each.mean < 1) for each in parts] == [
        ("x", 30, True),
        ("y", 30, False),
    ]


def test_where_almost_nothing_matches_there_is_an_example_and_no_verdict(project, data):
    project.write("old.csv", rows := replies(data, test=0))
    project.write("new.csv", [row | {"prediction": "LABEL_1"} for row in rows])
    said = project.cli("score", "a", "old.csv", "new.csv", "--fail-if-worse", code=1).stdout
    assert "is worse" not in said
    assert f"{data.cases('test')[0]['expected']['label']} LABEL_1" in " ".join(said.split())


def test_the_spec_and_the_flag_choose_the_grader(project, data):
    project.write("r.csv", [row | {"score": 0.5} for row in replies(data, test=0)])
    project.write("p.csv", replies(data, test=0))

    def mean(*args):
        return project.lines("score", "a", *args, "--json")[0]["results"][0]["mean"]

    assert (mean("r.csv"), mean("r.csv", "--grader=text"), mean("p.csv")) == (0.5, 1, 1)
    project.spec("a", source="../a.csv", grader="exact")
    assert (mean("p.csv"), mean("p.csv", "--grader=text")) == (0, 1)
    assert "Choose from text" in project.refusal("score", "a", "p.csv", "--grader=txt", code=2)
