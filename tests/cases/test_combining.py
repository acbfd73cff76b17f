"""`combine`, and the doubt about several outputs."""

import json

import pytest
import yaml

from skynet_pipeline import load, split
from skynet_pipeline.errors import PipelineError
from tests.project import sentence

pytestmark = pytest.mark.filterwarnings("ignore::skynet_pipeline.errors.PipelineWarning")
FIELDS = ("company", "date", "total")
THREE = ("--output", "company", "--output", "date", "--output", "total")


def receipts(count=40):
    return [
        {"text": sentence(n), "company": f"Firm {n}", "date": f"2024-01-{n % 28 + 1:02}"}
        | {"total": f"{n}.50"}
        for n in range(count)
    ]


def options(project, *args):
    return [option["flags"] for option in project.doubts(*args)["several_outputs"]["options"]]


def test_three_outputs_stop_the_run_and_combined_a_wrong_company_scores_nothing(project):
    path = project.write("a.csv", receipts())
    assert "--combine answer=company,date,total" in project.refusal("run", path, *THREE)
    alone, combined = options(project, path, *THREE)
    case = project.cases(path, *THREE, *alone)[0]
    assert (case["input"], case["expected"]) == ({"text": sentence(0)}, {"total": "0.50"})

    project.run(path, *THREE, *combined)
    data = load("a")
    assert {key for case in data.cases("test") for key in case["input"]} == {"text"}
    by_text = {row.pop("text"): row for row in receipts()}
    right = [by_text[case["input"]["text"]] for case in data.cases("test")]
    assert data.score([json.dumps(row) for row in right]).results[0].mean == 1
    scores = data.score([json.dumps(row | {"company": "Other"}) for row in right])
    assert scores.results[0].mean == 0
    means = {own.measure.name: own.estimates[0].mean for own in scores.measures}
    assert [means[f"field:{name}"] for name in FIELDS] == [0, 1, 1]


def test_a_spec_with_several_outputs_is_in_doubt_and_a_flag_demotes_them(project):
    project.write("a.csv", receipts())
    spec = project.spec("a", source="../a.csv", columns=dict.fromkeys(FIELDS, "output"))
    found = [list(project.cases(spec, *flags)[0]["expected"]) for flags in options(project, spec)]
    assert found == [["total"], ["answer"]]
    case = project.cases(spec, "--output=company")[0]
    assert (list(case["input"]), case["expected"]) == (["text"], {"company": "Firm 0"})


def test_the_key_the_flag_and_the_argument_give_the_same_cases(project):
    path = project.write("a.csv", receipts())
    project.cli("init", path, "--combine", "receipt=company,date,total")
    spec = project.folder / "datasets" / "a.yaml"
    assert yaml.safe_load(spec.read_text())["combine"] == {"receipt": list(FIELDS)}
    project.run()
    data = split(receipts(), name="b", combine={"receipt": FIELDS})
    assert list(data.cases("test")) == list(load("a").cases("test"))
    assert project.cases("library:a", "--name=c")[0]["expected"]["receipt"]["total"].endswith(".50")
    with pytest.raises(PipelineError, match=r"output='answer', combine=\{'answer': \['company'"):
        split(receipts(), name="d", output=FIELDS)


def test_the_advice_works_for_a_name_with_a_comma_and_beside_a_column_called_answer(project):
    rows = [{"text": sentence(n), "sum, net": n, "answer": f"x{n}"} for n in range(9)]
    args = (project.write("a.json", rows), "--output=sum, net", "--output=answer")
    case = project.cases(*args, *options(project, *args)[1])[0]
    assert case["expected"] == {"answer_2": {"sum, net": 0, "answer": "x0"}}


def test_broken_blank_and_misspelt_parts_are_noticed(project):
    rows = receipts(12)
    rows[2]["total"], rows[3]["date"] = "#REF!", ""
    rows[4] |= dict.fromkeys(FIELDS, "")
    args = (project.write("a.csv", rows), "--combine=receipt=company,date,total")
    assert set(project.doubts(*args)) == {"error_values", "blank_answers"}
    rows[5]["company"] = "TBD"
    project.write("a.csv", rows)
    assert len(project.cases(*args, "--skip-blank-outputs", "--error-cells=skip")) == 9
    kept = project.cases(*args, "--skip-blank-outputs", "--error-cells=keep")
    assert "#REF!" in [case["expected"]["receipt"]["total"] for case in kept]
    assert "'total'" in project.refusal("run", args[0], "--combine=receipt=company,totl")
    assert "repeated" in project.refusal("run", args[0], "--combine=receipt=date,date", code=2)
