"""Files that DSPy, Inspect AI, DeepEval and promptfoo wrote. tool_files/README.md says how."""

import json
from hashlib import sha256
from pathlib import Path

import pytest

from skynet_pipeline import load
from tests.exports.examples import ALL_TRAIN, export

FILES = Path(__file__).parent / "tool_files"
SHORT_IDS = [f"q{n}" for n in range(8)]
LONG_IDS = [sha256(str(n).encode()).hexdigest() for n in range(8)]
TWO_WRONG = [0, 0, 1, 1, 1, 1, 1, 1]


def publish(project, ids=SHORT_IDS):
    rows = [{"id": id_, "question": f"Say {n}.", "answer": str(n)} for n, id_ in enumerate(ids)]
    project.run(project.write("quiz.json", rows), "--id-column=id", *ALL_TRAIN)


def marks(file, ids=SHORT_IDS, **options):
    """Each case's score, or None for one that is left out."""
    cases = load("quiz").score(FILES / file, **options).cases
    return list(map(dict(cases["id", "score"].rows()).get, ids))


def without(scores, failed):
    return [None if at == failed else each for at, each in enumerate(scores)]


@pytest.mark.parametrize(
    ("file", "scores"),
    [
        ("dspy-3.5.1-score-field.json", TWO_WRONG),
        ("dspy-3.5.1-score-field.csv", TWO_WRONG),
        ("dspy-3.5.1-score-field-and-metric.json", TWO_WRONG),
        ("dspy-3.5.1-score-field-and-metric.csv", TWO_WRONG),
        ("deepeval-4.3.1-expectations.json", TWO_WRONG),
        ("deepeval-4.3.1-toxicity.json", TWO_WRONG),
        ("deepeval-4.0.10-toxicity.json", TWO_WRONG),
        ("deepeval-4.3.1-strict.json", [1] * 8),
        ("deepeval-4.0.10-strict.json", [1] * 8),
        ("inspect-0.3.298-values.json", [1, 0.5, 0, 0, 1, 0, 1, 0.25]),
        ("inspect-0.3.298-max.eval", [0, 1, 1, 1] * 2),
    ],
)
def test_a_tools_file_needs_no_flag(project, file, scores):
    publish(project)
    assert marks(file) == scores


@pytest.mark.parametrize(
    ("file", "failed", "scores"),
    [
        ("dspy-3.5.1-first-failed.json", 0, TWO_WRONG),
        ("dspy-3.5.1-first-failed.csv", 0, TWO_WRONG),
        ("dspy-3.5.1-later-failed.json", 5, TWO_WRONG),
        ("dspy-3.5.1-later-failed.csv", 5, TWO_WRONG),
        ("dspy-3.5.1-failed-no-shared-field.json", 5, TWO_WRONG),
        ("dspy-3.5.1-failed-no-shared-field.csv", 5, TWO_WRONG),
        ("deepeval-4.3.1-failed.json", 5, TWO_WRONG),
        ("inspect-0.3.298-failed.eval", 5, [0, 1, 1, 1] * 2),
        ("inspect-0.3.298-failed-epoch.eval", 5, [0, 1, 1, 1] * 2),
        ("promptfoo-0.126.0-earlier-export-failed.json", 5, TWO_WRONG),
        ("promptfoo-0.126.0-failed-grader.json", 5, [0.5, 0.5, 1, 1, 1, 1, 1, 1]),
    ],
)
def test_a_failed_result_is_named_and_is_never_a_wrong_answer(project, file, failed, scores):
    publish(project)
    refusal = project.refusal("score", "quiz", FILES / file)
    assert f"'q{failed}'" in refusal
    assert "error" in refusal
    assert "--partial" in refusal
    assert "Only 7 of the 8" in project.cli("score", "quiz", FILES / file, "--partial").stderr
    assert marks(file, partial=True) == without(scores, failed)


@pytest.mark.parametrize(
    ("file", "flag"),
    [
        ("dspy-3.5.1-later-failed.csv", "--score-column=agrees"),
        ("dspy-3.5.1-later-failed.csv", "--prediction-column=pred_answer"),
        ("deepeval-4.3.1-failed.json", "--score-column=success"),
        ("inspect-0.3.298-failed.eval", "--prediction-column=prediction"),
        ("promptfoo-0.126.0-earlier-export-failed.json", "--score-column=success"),
        ("promptfoo-0.126.0-earlier-export-failed.json", "--prediction-column=prediction"),
        ("promptfoo-0.126.0-earlier-export-failed.json", "--grader=text"),
    ],
)
def test_no_flag_makes_a_failed_result_a_wrong_answer(project, file, flag):
    publish(project)
    assert "'q5'" in project.refusal("score", "quiz", FILES / file, flag)


def test_a_table_with_dspys_names_and_no_metric_is_graded(project):
    publish(project)
    rows = [
        {"id": f"q{n}", "n": n, "example_answer": n, "pred_answer": max(n, 2)} for n in range(8)
    ]
    assert marks(project.write("r.csv", rows)) == TWO_WRONG


def test_a_reply_whose_judge_failed_is_graded_on_request(project):
    publish(project)
    file = "promptfoo-0.126.0-failed-grader.json"
    assert marks(file, prediction_column="prediction") == TWO_WRONG


def test_deepevals_metric_and_expectations_can_be_had_apart(project):
    publish(project)
    file = "deepeval-4.3.1-expectations.json"
    assert marks(file, score_column="Exact Match") == [1] * 8
    assert marks(file, score_column="Expectations", partial=True) == [0, 0, 1, 1] + [None] * 4


def test_a_metric_that_is_turned_round_has_a_note(project):
    publish(project)

    def warnings(version):
        return project.cli("score", "quiz", FILES / f"deepeval-{version}-toxicity.json").stderr

    note = "'Toxicity' is better when lower, so its score is 1 minus its value"
    assert note in warnings("4.0.10")
    assert "toxicity" not in warnings("4.3.1").lower()


def test_each_of_inspects_reducers_is_a_metric(project):
    publish(project)
    file = "inspect-0.3.298-reducers.eval"
    assert "'same/at_least_3'" in project.refusal("score", "quiz", FILES / file)
    for reducer, scores in {
        "mean": [0, 1 / 3, 2 / 3, 1],
        "at_least_3": [0, 0, 0, 1],
        "pass_at_2": [0, 2 / 3, 1, 1],
    }.items():
        assert marks(file, score_column=f"same/{reducer}") == pytest.approx(scores * 2)


def test_an_inspect_run_that_was_cut_short_does_not_pass_for_whole(project):
    publish(project)
    log = json.loads((FILES / "inspect-0.3.298-values.json").read_text())
    log |= {"status": "cancelled", "reductions": None}
    log["eval"]["config"]["epochs"] = 2
    assert "before its last epoch" in project.refusal("score", "quiz", project.write("r.json", log))
    log["eval"]["config"]["epochs_reducer"] = ["max"]
    assert "eval-retry" in project.refusal("score", "quiz", project.write("r.json", log))


def test_ids_that_promptfoo_takes_for_secrets_survive(project):
    publish(project, LONG_IDS)
    earlier = FILES / "promptfoo-0.126.0-earlier-export-long-ids.json"
    assert "Export the cases again" in project.refusal("score", "quiz", earlier)
    file = "promptfoo-0.126.0-long-ids.json"
    assert marks(file, LONG_IDS) == TWO_WRONG

    def encoded_ids(tests):
        return {json.loads(each["vars"]["case"]["json"])["encoded_id"] for each in tests}

    [path], _ = export(project, "quiz", "promptfoo")
    kept = json.loads((FILES / file).read_text())["results"]["results"]
    assert encoded_ids(map(json.loads, path.read_text().splitlines())) == encoded_ids(kept)
