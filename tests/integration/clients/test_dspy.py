import json

import pytest

from tests.exports.examples import export


def test_dspy_builds_examples_and_scores_them(project, client, quiz):
    export(project, "quiz", "jsonl")
    [code] = client.documented("DSPy")
    score, seen = client.python(
        code,
        then="result.score, [[*e.inputs().values(), e[output]] for e in examples]",
    )
    assert seen == quiz.pairs
    assert score == pytest.approx(100 * quiz.share_of_fives, abs=0.01)
    saved = json.loads((project.folder / "results.json").read_text())
    assert [each["id"] for each in saved] == [case["id"] for case in quiz.cases]
    assert client.means_in("results.json") == [pytest.approx(score / 100, abs=1e-4)]


def test_score_reads_dspys_csv_whatever_the_metric_is_called(project, client, quiz):
    export(project, "quiz", "jsonl")
    code = client.documented("DSPy")[0].replace("def score", "def agrees")
    code = code.replace('score, save_as_json="results.json"', 'agrees, save_as_csv="results.csv"')
    score = client.python(code, then="result.score")
    assert client.means_in("results.csv") == [pytest.approx(score / 100, abs=1e-4)]


def test_the_recipe_takes_any_header(project, client):
    rows = [{"Customer message": f"m{n}", "id": n, "class": "5"} for n in range(40)]
    project.run(project.write("quiz.csv", rows))
    export(project, "quiz", "jsonl")
    assert client.python(client.documented("DSPy")[0], then="result.score") == 100
