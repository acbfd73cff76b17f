import json

import pytest

from tests.exports.examples import export


def test_dspy_builds_examples_and_scores_them(project, client, quiz):
    export(project, "quiz", "jsonl")
    [code] = client.documented("DSPy")
    score, seen = client.python(
        code.replace("save_as_json=", 'save_as_csv="results.csv", save_as_json='),
        then="result.score, [[*e.inputs().values(), e[output]] for e in examples]",
    )
    assert seen == quiz.pairs
    assert score == pytest.approx(100 * quiz.share_of_fives, abs=0.01)
    saved = json.loads((project.folder / "results.json").read_text())
    assert [each["id"] for each in saved] == [case["id"] for case in quiz.cases]
    for file in ("results.json", "results.csv"):
        assert client.means_in(file) == [pytest.approx(score / 100, abs=1e-4)]


def test_the_recipe_takes_any_header(project, client):
    rows = [{"Customer message": f"m{n}", "id": n, "class": "5"} for n in range(40)]
    project.run(project.write("quiz.csv", rows))
    export(project, "quiz", "jsonl")
    assert client.python(client.documented("DSPy")[0], then="result.score") == 100
