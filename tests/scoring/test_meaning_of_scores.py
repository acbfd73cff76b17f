"""A number in a result file is used only as what it is."""

import random
import re
import shlex

import numpy as np
import pytest

from benchmarks.comparing import compare
from skynet_pipeline import load
from skynet_pipeline.errors import PipelineError
from skynet_pipeline.scoring import metrics
from skynet_pipeline.scoring.measures import Measure, measure_of
from skynet_pipeline.scoring.statistics import Sample
from tests.project import pairs, sentence


@pytest.fixture
def cases(project):
    project.run(project.write("a.csv", pairs(120)), "--fractions=0.5/0/0.5", "--export=jsonl")
    return [(case["id"], case["expected"]["label"]) for case in load("a").cases("test")]


def scores_in(project, name, cases, scores, column="score", wrong=None):
    rows = [{"id": id_, column: score} for (id_, _), score in zip(cases, scores, strict=True)]
    if wrong is not None:
        for at, (row, (_, label)) in enumerate(zip(rows, cases, strict=True)):
            row["prediction"] = "abc"["abc".index(label) - 1] if at < wrong else label
    return project.write(name, rows).name


def report_on(project, *args):
    return project.lines("score", "a", *args, "--json")[0]


def advised(said):
    return [shlex.split(flag) for flag in re.findall(r"pass (--[\w-]+ [\w,]*\w)", said)]


def test_a_rule_fills_no_gap_in_a_judges_scores(project, cases):
    marks = [4, 5] * 30
    files = [
        scores_in(project, "one.csv", cases, marks, wrong=0),
        scores_in(project, "two.csv", cases, [""] * 12 + marks[12:], wrong=0),
    ]
    assert "row 2 has no score, nor have 11 more" in project.refusal("score", "a", *files)
    (comparison,) = report_on(project, *files, "--partial")["comparisons"]
    assert (comparison["cases"], comparison["difference"]) == (48, 0)


def test_a_judge_passes_or_fails_only_the_cases_that_no_rule_can_judge(project):
    long = " ".join(map(sentence, range(4)))
    rows = [{"q": sentence(n), "a": f"{long} {n}" if n % 2 else f"city{n}"} for n in range(40)]
    project.run(project.write("a.csv", rows), "--input=q", "--output=a", "--fractions=0.5/0/0.5")

    def results(score):
        answers = {case["id"]: case["expected"]["a"] for case in load("a").cases("test")}
        return [
            {"id": id_, "prediction": "other words", "score": score}
            if answer.startswith(long)
            else {"id": id_, "prediction": answer, "score": None}
            for id_, answer in answers.items()
        ]

    assert load("a").score(results(1)).results[0].mean == 1
    with pytest.raises(PipelineError, match="cannot be averaged"):
        load("a").score(results(4))


@pytest.mark.parametrize("form", [float, np.log, lambda share: 100 * share])
def test_a_confidence_is_not_taken_for_a_score(project, cases, form):
    dice = random.Random(0)
    files = [
        scores_in(project, name, cases, [form(dice.uniform(*span)) for _ in cases], wrong=wrong)
        for name, span, wrong in (("weak.csv", (0.9, 1), 38), ("perfect.csv", (0.5, 0.8), 0))
    ]
    for file in files:
        assert "may be the model's confidence" in project.refusal("score", "a", file)
    as_predictions, as_scores = advised(project.refusal("score", "a", *files))
    assert report_on(project, *files, *as_predictions)["comparisons"][0]["verdict"] == "better"
    assert report_on(project, *files, *as_scores)["comparisons"][0]["verdict"] == "worse"


def test_a_judge_that_disagrees_with_the_rule_somewhere_stops_nothing(project, cases):
    marks = [0.9] * 3 + [0.1] * 17 + [0.8, 1] * 19 + [0.2] * 2
    file = scores_in(project, "judged.csv", cases, marks, wrong=20)
    assert report_on(project, file)["results"][0]["mean"] == pytest.approx(np.mean(marks))


def test_two_scales_are_asked_about_and_each_reading_works(project, cases):
    files = [
        scores_in(project, "one.csv", cases, [31, 51] * 30),
        scores_in(project, "two.csv", cases, [0.61, 0.81] * 30),
    ]
    apart, together = advised(project.refusal("score", "a", *files))
    report = report_on(project, *files, *apart)
    assert [result["mean"] for result in report["results"]] == pytest.approx([0.41, 0.71])
    assert report["comparisons"][0]["verdict"] == "better"
    assert report_on(project, *files, *together)["comparisons"][0]["verdict"] == "worse"
    assert load("a").score(*files, out_of=(100, 1)).comparisons[0].verdict == "better"


def test_a_cost_is_better_when_lower_and_is_no_percentage(project, cases):
    cheap = scores_in(project, "cheap.csv", cases, [0.1, 0.2] * 30, "cost")
    dear = scores_in(project, "dear.csv", cases, [0.41, 0.62] * 30, "cost")
    said = project.cli("score", "a", cheap, dear, "--score-column=cost", "--fail-if-worse", code=1)
    assert "dear.csv is worse than cheap.csv" in said.stdout
    assert "0 wins, 60 losses" in said.stdout
    assert ("0.515" in said.stdout, "51.5%" in said.stdout) == (True, False)


@pytest.mark.parametrize(
    ("column", "unit", "is_lower_better"),
    [
        ("latencyMs", "ms", True),
        ("total_tokens", "tokens", True),
        ("cost_usd", "USD", True),
        ("error_rate", "share", True),
        ("error_free", "share", False),
        ("latency_score", "share", False),
        ("token_f1", "share", False),
        ("accuracy", "share", False),
    ],
)
def test_a_columns_name_gives_its_unit_and_direction(column, unit, is_lower_better):
    assert measure_of(column, np.array([0.2, 0.4])) == Measure(column, unit, is_lower_better)


def test_attempts_that_were_left_out_are_missing_results(project, cases):
    rows = [{"id": id_, "score": 1} for at, (id_, _) in enumerate(cases) for _ in range(3 + at % 3)]
    assert "fewer for 40 cases" in project.refusal("score", "a", project.write("r.csv", rows))
    assert "could flatter" in " ".join(report_on(project, "r.csv", "--partial")["warnings"])


@pytest.mark.parametrize("attempts", [10, 1], ids=["as rows", "averaged by the user"])
def test_one_run_and_the_mean_of_ten_of_its_own_are_seldom_called_different(attempts):
    dice, different = np.random.default_rng(0), 0
    for _ in range(300):
        runs = (dice.random((11, 20)) < 0.92) * 1.0
        samples = [Sample("one", "", runs[0]), Sample("ten", "", runs[1:].mean(0), attempts)]
        different += compare(samples, np.arange(20), Measure("score"))[0].verdict != "unclear"
    assert different <= 0.05 * 300


@pytest.mark.parametrize("gate", ["--fail-if-worse", "--fail-under=0"])
def test_a_variant_that_matches_nothing_is_compared_with_no_verdict_and_fails(project, cases, gate):
    good = scores_in(project, "good.csv", cases, [label for _, label in cases], "prediction")
    odd = scores_in(project, "odd.csv", cases, ["LABEL_7"] * 60, "prediction")
    (report,) = project.lines("score", "a", good, odd, good, gate, "--json", code=1)
    assert [(e["verdict"], e["unclear_because"]) for e in report["comparisons"]] == [
        ("unclear", "mismatch"),
        ("unclear", "chance"),
    ]


def test_the_digest_follows_the_cases_and_not_the_versions_number(project, cases):
    file = scores_in(project, "r.csv", cases, [1] * 60)
    digest = report_on(project, file)["digest"]
    train, test = (load("a").train["row"][0] - 1, load("a").test["row"][0] - 1)
    for at, is_same in ((train, True), (test, False)):
        rows = pairs(120)
        rows[at]["label"] = "z"
        project.run(project.write("a.csv", rows), "--fractions=0.5/0/0.5", "--export=jsonl")
        assert (digest in project.cli("score", "a", file).stdout) == is_same


def test_a_metric_is_one_function(cases, monkeypatch):
    monkeypatch.setattr(metrics, "METRICS", metrics.METRICS[:])

    @metrics.metric
    def reply_length(graded):
        lengths = graded.frame["prediction"].str.len_chars().cast(float).to_numpy()
        yield metrics.Tally(Measure("length", "characters", is_lower_better=True), lengths)

    labels = [label for _, label in cases]
    scores = load("a").score(
        {"bare": labels, "bold": [f"**{label}**" for label in labels]}, split="test"
    )
    assert "It is worse in length: 5 characters against 1 characters" in str(scores)
