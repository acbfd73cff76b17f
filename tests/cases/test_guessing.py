import json

import pytest

from skynet_pipeline.cases import guessing
from skynet_pipeline.pipeline import reruns
from tests.project import check, pairs, sentence


def preview(project, header, *flags):
    rows = [{name: f"{name} {n}" for name in header.split(",")} for n in range(4)]
    report = project.preview(project.write("a.csv", rows), "--header-row=1", *flags)
    return " ".join(each["role"] for each in report["columns"]), check(report, "mode_rules")


@pytest.mark.parametrize(
    ("header", "roles"),
    [
        ("Answer,question", "output input"),
        ("text,label,lang", "input output input"),
        ("question,answerKey,choices", "input output input"),
        ("input,Expected Output,context", "input output input"),
        ("question,__expected,__description", "input output skip"),
        ("target,text", "output input"),
        ("q,answer_a,answer_b,gold", "input input input output"),
        ("message,team", "input output"),
    ],
)
def test_a_column_called_an_answer_is_the_output_wherever_it_stands(project, header, roles):
    found, finding = preview(project, header)
    assert (found, finding["passed"]) == (roles, True)


@pytest.mark.parametrize(
    ("header", "roles", "named"),
    [
        ("problem,answer,solution", "input output skip", "'solution'"),
        ("input,expected_output,output", "input output skip", "'output'"),
        ("text,label,label_text", "input output input", "'label_text'"),
        ("question,answer,explanation", "input output input", "'explanation' may be a remark"),
        ("text,intent,lang", "input input output", "'intent'"),
        ("message,team,notes", "input input output", "only because it is the last"),
    ],
)
def test_a_guess_in_doubt_warns_and_names_the_candidates(project, header, roles, named):
    found, finding = preview(project, header)
    assert (found, finding["passed"], finding["blocking"]) == (roles, False, False)
    assert named in finding["message"]
    first, second, _ = header.split(",")
    assert preview(project, header, f"--input={first}", f"--output={second}")[1]["passed"]


def test_a_saved_dataset_keeps_the_guess_that_it_was_published_with(project, monkeypatch):
    path = project.write("a.csv", [row | {"lang": "en"} for row in pairs(12)])
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(guessing, "answer_rank", lambda name: None)
        earlier_release.setattr(reruns, "release_digest", lambda: "earlier")
        project.run(path)
    for _ in range(2):
        report = project.run(path)
        assert report["status"] == "unchanged"
        assert "'text', 'lang' → 'label' looks likelier" in check(report, "mode_rules")["message"]
    assert project.run(path, "--input=text", "--output=label", "--accept")["version"] == 2


def suspects(project, labels, *flags, **more):
    rows = [{"text": sentence(n), **more, "y": label} for n, label in enumerate(labels)]
    return check(project.preview(project.write("a.json", rows), *flags), "suspect_labels")


@pytest.mark.parametrize("slip", ["card_arival", "Card_Arrival", "card arrival", "card_arrivla"])
def test_a_rare_misspelling_of_a_common_label_is_suspect(project, slip):
    finding = suspects(project, ["card_arrival", "refund"] * 10 + [slip])
    assert (finding["passed"], finding["blocking"], finding["count"]) == (False, False, 1)
    assert f"{slip!r} (case 21) for 'card_arrival'" in finding["message"]


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        ("relevant", "irrelevant"),
        ("safe", "unsafe"),
        ("level_1", "level_2"),
        ("1", "-1"),
        ("1000", "10000"),
        ("C", "C++"),
        ("customer_question_type_a", "customer_question_type_b"),
        ("pending_card_payment", "pending_cash_payment"),
    ],
)
def test_labels_that_are_meant_to_differ_are_not(project, common, rare):
    assert suspects(project, [common, "other"] * 10 + [rare])["passed"]


def test_a_constant_output_and_an_input_that_gives_it_away_are_suspect(project):
    assert "Every output is the same" in suspects(project, [-1] * 5)["message"]
    flags = ("--input=text", "--input=answer", "--output=y")
    assert "named like an answer" in suspects(project, "abab", *flags, answer="x")["message"]
    path = project.write("b.csv", [{"copy": row["label"], **row} for row in pairs(9)])
    assert (
        "'copy' equals the output in 9" in check(project.preview(path), "suspect_labels")["message"]
    )


def test_a_test_source_with_withheld_labels_is_suspect(project):
    hidden = project.write("t.csv", [row | {"label": "-1"} for row in pairs(5, start=50)])
    report = project.preview(project.write("a.csv", pairs(20)), "--test-source", hidden)
    assert check(report, "suspect_labels")["count"] == 5


def test_free_text_answers_are_not_classes(project):
    answers = ["I do not know."] * 70 + [json.dumps(n) for n in range(30)]
    path = project.write("a.csv", [{"q": sentence(n), "y": y} for n, y in enumerate(answers)])
    assert (
        check(project.preview(path), "class_coverage")["message"]
        == "The outputs are not class labels."
    )
