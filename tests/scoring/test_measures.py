"""The measures that follow from the data, the verdict on their parts, and the gate."""

import json
import random
from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import f1_score, precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer

from skynet_pipeline import load
from skynet_pipeline.errors import GateError, PipelineError
from tests.project import pairs, sentence

MOSTLY_TEST = ("--fractions=0.15/0.1/0.75", "--export=jsonl")


def published(project, answers, name="a.json"):
    rows = [{"text": sentence(n), "label": answer} for n, answer in enumerate(answers)]
    project.run(project.write(name, rows), "--input=text", "--output=label", *MOSTLY_TEST)
    data = load("a")
    return data, [case["expected"]["label"] for case in data.cases("test")]


def saved(project, name, predictions, **columns):
    ids = load("a").test["id"]
    rows = [
        {"id": id_, "prediction": said} | {key: values[at] for key, values in columns.items()}
        for at, (id_, said) in enumerate(zip(ids, predictions, strict=True))
    ]
    return f"{name}={project.write(f'{name}.json', rows).name}"


def means(scores, variant=0):
    return {other.measure.name: other.estimates[variant].mean for other in scores.measures}


def test_each_classs_measures_are_scikit_learns(project):
    dice, classes = random.Random(0), ["billing", "delivery", "returns", "other"]
    data, labels = published(project, dice.choices(classes, [8, 4, 2, 1], k=300))
    said = [e if dice.random() < 0.6 else dice.choice([*classes[:3], "no idea"]) for e in labels]
    said = [text.replace("other", "billing") for text in said]
    found = means(data.score([text.title() for text in said]))
    options = {"labels": classes, "zero_division": 0}
    columns = precision_recall_fscore_support(labels, said, **options)
    for kind, values in zip(("precision", "recall", "f1"), columns, strict=False):
        assert [found[f"{kind}:{name}"] for name in classes] == pytest.approx(values)
    assert found["macro_f1"] == pytest.approx(f1_score(labels, said, average="macro", **options))


def test_the_measures_of_sets_of_labels_are_scikit_learns(project):
    dice, classes = random.Random(0), ["a", "b", "c", "d"]
    data, labels = published(project, [dice.sample(classes, 2) for _ in range(200)])
    said = [e if dice.random() < 0.5 else dice.sample(classes, dice.randint(0, 3)) for e in labels]
    found = means(data.score([json.dumps(own) for own in said]))
    wanted, given = map(MultiLabelBinarizer(classes=classes).fit_transform, (labels, said))
    assert [found[f"f1:{name}"] for name in classes] == pytest.approx(
        f1_score(wanted, given, average=None)
    )
    assert found["macro_f1"] == pytest.approx(f1_score(wanted, given, average="macro"))


@pytest.fixture
def fraud(project):
    """The new variant never finds fraud, and raises none of the old one's false alarms."""
    _, labels = published(project, ["fraud" if n % 28 == 0 else "fine" for n in range(600)])
    frauds, fine = ([at for at, e in enumerate(labels) if e == name] for name in ("fraud", "fine"))
    old = ["fraud" if at in frauds[2:] + fine[:9] else "fine" for at in range(len(labels))]
    return saved(project, "old", old), saved(project, "new", ["fine"] * len(labels))


def test_a_variant_that_never_finds_a_rare_class_is_worse(project, fraud):
    said = project.cli("score", "a", *fraud, "--fail-if-worse", "--fail-under=0.9", code=1)
    assert "new is worse than old in recall:fraud" in said.stdout
    assert "worse in macro_f1" in said.stdout
    (report,) = project.lines("score", "a", *fraud, "--metric=macro_f1", "--json")
    assert report["results"][1]["mean"] == pytest.approx(0.49, abs=0.01)
    assert report["comparisons"][0]["overall"] == "worse"
    assert "Did you mean 'macro_f1'" in project.refusal("score", "a", *fraud, "--metric=macro-f1")


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("recall:fraud >= 0.8", "new has recall:fraud 0, and >= 0.8 is required"),
        ("score>=90%", None),
        ("score >= 90", "For 90%, write 0.9"),
        ("latency_ms <= 2000", "no measure 'latency_ms'"),
    ],
)
def test_a_requirement_is_the_same_as_a_key_a_flag_and_an_argument(project, fraud, rule, words):
    by_flag = project.cli("score", "a", *fraud, "--require", rule, code=int(bool(words))).stderr
    variants = dict(named.split("=") for named in fraud)
    if words:
        with pytest.raises(GateError, match=words) as raised:
            load("a").score(variants, require=rule)
        assert raised.value.scores.results[1].variant == "new"
    else:
        assert load("a").score(variants, require=[rule]).gate.passed
    project.spec("a", source="../a.json", require=[rule])
    assert project.cli("score", "a", *fraud, code=int(bool(words))).stderr == by_flag
    assert (words or "") in by_flag


def test_a_rule_that_cannot_be_read_is_refused(project, fraud):
    assert "is no requirement" in project.refusal("score", "a", *fraud, "--require=f1 = 1", code=2)
    with pytest.raises(PipelineError, match="`no_worse_than=`"):
        load("a").score("old.json", no_worse_than=-1)


def test_a_field_that_got_worse_is_part_of_the_verdict(project):
    invoices = [{"address": sentence(-n - 1), "total": f"{n + 1}.00"} for n in range(300)]
    data, wanted = published(project, invoices)

    def reading(wrong_addresses, wrong_totals):
        return [
            {
                "address": "nowhere" if at % 100 < wrong_addresses else invoice["address"],
                "total": float(invoice["total"]) + (99 - at % 100 < wrong_totals),
            }
            for at, invoice in enumerate(wanted)
        ]

    files = saved(project, "old", reading(60, 1)), saved(project, "new", reading(0, 30))
    said = project.cli("score", "a", *files, "--fail-if-worse", code=1).stdout
    assert "new is better than old on the whole, but worse in field:total" in said
    scores = data.score("old.json", "new.json")
    assert scores.comparisons[0].verdict == "mixed"
    assert means(scores, 1) == pytest.approx({"field:address": 1, "field:total": 1 - 60 / 225})


def test_no_worse_than_passes_only_if_a_larger_drop_is_ruled_out(project):
    _, labels = published(project, "abc" * 67)

    def missing(first, count):
        return ["d" if first <= at < first + count else label for at, label in enumerate(labels)]

    old, lower = saved(project, "old", missing(0, 20)), saved(project, "lower", missing(10, 28))
    project.cli("score", "a", old, lower, "--fail-if-worse")
    assert "may be as much as" in project.refusal("score", "a", old, lower, "--no-worse-than=0.02")
    project.cli("score", "a", old, saved(project, "higher", missing(0, 10)), "--no-worse-than=0.02")
    assert "no first variant" in project.refusal("score", "a", old, "--no-worse-than=0.02")
    with pytest.raises(GateError, match=r"under 0\.95"):
        load("a").score("old.json", fail_under=0.95)


def test_attempts_give_the_chances_of_one_and_of_all_being_right(project):
    data, _ = published(project, "abc" * 20)
    dice = random.Random(0)
    attempts = {id_: [dice.random() < 0.6 for _ in range(4)] for id_ in data.test["id"]}
    found = means(
        data.score([{"id": id_, "score": e} for id_, own in attempts.items() for e in own])
    )
    for size in (1, 2, 3, 4):
        draws = [draw for own in attempts.values() for draw in combinations(own, size)]
        assert found[f"pass@{size}"] == pytest.approx(np.mean(list(map(any, draws))))
        assert found[f"pass^{size}"] == pytest.approx(np.mean(list(map(all, draws))))


def test_cost_and_latency_are_measures_in_which_less_is_better(project):
    _, labels = published(project, "abc" * 20)
    count = len(labels)
    files = [
        saved(
            project,
            name,
            labels,
            latency_ms=[ms + n for n in range(count)],
            time=[1.7e9] * count,
            usage=[{"total_tokens": 50}] * count,
        )
        for name, ms in (("old", 1500), ("new", 2500))
    ]
    said = project.cli("score", "a", *files, "--require=latency_ms <= 2000", code=1)
    assert "It is worse in latency_ms: 2,522 ms against 1,522 ms" in said.stdout
    found = means(load("a").score("old.json"))
    assert (found["usage.total_tokens"], "time" in found) == (50, False)


def test_a_grader_function_may_name_several_scores(project):
    data, labels = published(project, "abc" * 20)

    def grade(expected, prediction):
        return {"exact": expected == prediction, "length": len(prediction), "reason": "counted"}

    said = ["abcd", *labels[1:]]
    scores = data.score(said, grader=grade)
    assert scores.results[0].mean == pytest.approx(44 / 45)
    assert data.score(said, grader=grade, metric="length").results[0].mean == pytest.approx(48 / 45)


def test_the_best_of_several_is_vals_choice_and_is_set_beside_the_runner_up(project):
    project.run(project.write("a.csv", pairs(300)), "--fractions=0.4/0.3/0.3", "--export=jsonl")
    data = load("a")

    def replies(**wrong):
        return [
            {"id": id_, "score": at >= count}
            for split, count in wrong.items()
            for at, id_ in enumerate(getattr(data, split)["id"])
        ]

    on_test = data.score({"a": replies(test=40), "b": replies(test=10), "c": replies(test=16)})
    assert (on_test.ranking.order, on_test.ranking.is_picked_on_val) == (["b", "c", "a"], False)
    assert on_test.ranking.lead.p_value == pytest.approx(3 * 2 / 2**6)
    assert "the runner-up, c." in on_test.verdict
    assert "The best was picked on test itself." in str(on_test)
    wrong = {"a": (30, 40), "b": (20, 10), "c": (5, 16)}
    with_val = data.score(
        {name: replies(val=val, test=test) for name, (val, test) in wrong.items()}
    )
    assert (with_val.selected, with_val.ranking.lead.against) == ("c", "b")
    assert with_val.ranking.lead.p_value == pytest.approx(2 / 2**6)
