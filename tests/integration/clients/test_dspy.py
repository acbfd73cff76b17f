import pytest

from tests.exports.examples import export


def test_dspy_builds_examples_and_scores_them(project, client, quiz):
    export(project, "quiz", "jsonl")
    [code] = client.documented("DSPy")
    score, seen = client.python(
        code,
        then="result.score, [[*e.inputs().values(), *e.labels().values()] for e in examples]",
    )
    assert seen == quiz.pairs
    assert score == pytest.approx(100 * quiz.share_of_fives, abs=0.01)
