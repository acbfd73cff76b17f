"""The `ap` export."""

import json
from pathlib import Path

import pytest

from tests.exports.examples import (
    ALL_TRAIN,
    AWKWARD,
    HISTORY,
    MESSAGES,
    PNG,
    SCHEMA,
    ap_document,
    export,
    objects_in,
)
from tests.project import check, pairs


def exported(project, rows, source="a.csv", **keys):
    """The report, and the exported cases by their question."""
    project.write(f"datasets/{source}", rows)
    report = project.run(project.spec("a", source=source, fractions="1/0/0", **keys))
    cases = [case for path in report["exports"]["ap"] for case in objects_in(path)["cases"]]
    return report, {case.pop("question"): case for case in cases}


def sizes(report):
    return {Path(path).name: len(objects_in(path)["cases"]) for path in report["exports"]["ap"]}


def test_each_split_is_a_file_of_its_cases_in_order(project):
    project.write("a.csv", pairs(20))
    paths = project.run("a.csv")["exports"]["ap"]
    for split, path in zip(("train", "val", "test"), paths, strict=True):
        cases = [
            {
                "question": case["input"]["text"],
                "expectedMode": "ANSWER_TEXT",
                "expectedAnswers": [case["expected"]["label"]],
            }
            for case in project.cases("library:a", "--split", split)
        ]
        assert Path(path).name == f"a-{split}.json"
        assert objects_in(path) == ap_document(cases, name="a")


def test_text_stays_text(project):
    rows = [{"q": text, "a": text} for text in AWKWARD]
    _, cases = exported(project, rows, "a.json", columns={"q": "input", "a": "output"})
    assert {q: case["expectedAnswers"] for q, case in cases.items()} == {t: [t] for t in AWKWARD}


def test_the_first_text_input_is_the_question_and_the_others_are_input_fields(project):
    rows = [{"photo": PNG, "n": 7, "ask": q, "note": "x", "label": False} for q in "ab"]
    columns = {"photo": {"type": "image"}, "n": "input", "ask": "input", "label": "output"}
    _, cases = exported(project, rows, "a.json", columns=columns | {"note": "metadata"})
    assert cases["a"] == {
        "expectedMode": "ANSWER_TEXT",
        "expectedAnswers": ["false"],
        "inputFields": [{"key": "photo", "value": PNG}, {"key": "n", "value": "7"}],
    }


def test_the_spec_sets_the_question_the_mode_and_the_channel(project):
    rows = [{"city": "Oslo", "Ask": q, "label": "Is kind"} for q in "ab"]
    options = {"question": "ask", "expected_mode": "INSTRUCTION", "channel_params": {"plan": [1]}}
    report, cases = exported(project, rows, ap=options)
    assert cases["a"]["expectedMode"] == "INSTRUCTION"
    assert cases["a"]["inputFields"] == [{"key": "city", "value": "Oslo"}]
    channel = objects_in(*report["exports"]["ap"])["channel"]
    assert channel == {"type": "TEST_WIDGET", "params": {"plan": [1]}}


def test_a_question_that_is_no_input_withholds_the_export(project):
    project.write("datasets/a.csv", pairs(5))
    report = project.run(project.spec("a", source="a.csv", ap={"question": "label"}), code=1)
    assert "'label', which is not an input" in check(report, "format_limits")["message"]


def test_an_output_called_question_is_never_asked(project):
    rows = [{"passage": p, "question": "Why?"} for p in "ab"]
    _, cases = exported(project, rows, columns={"question": "output"})
    assert cases["a"]["expectedAnswers"] == ["Why?"]


FIELDS = {
    "expectedMode": "INSTRUCTION",
    "expectedAnswers": ["Is brief", "Is kind"],
    "inputFields": [{"key": "n", "value": 1}],
    "history": HISTORY,
    "jsonSchema": SCHEMA,
    "expectedToolCalls": [{"name": "a.b"}],
}


@pytest.mark.parametrize("last", FIELDS)
def test_columns_named_as_fields_pass_through_whichever_is_last(project, last):
    names = sorted(FIELDS, key=lambda name: name == last)
    cells = {n: FIELDS[n] if n == "expectedMode" else json.dumps(FIELDS[n]) for n in names}
    full = {"Question": "full"} | {name.upper(): cell for name, cell in cells.items()}
    rows = [full, dict.fromkeys(full, "") | {"Question": "bare"}]
    _, cases = exported(project, rows, skip_blank_outputs=False)
    assert cases == {"full": FIELDS, "bare": {"expectedMode": "ANSWER_TEXT"}}


@pytest.mark.parametrize(
    ("name", "value", "answers"),
    [
        ("expectedAnswers", "plain", ["plain"]),
        ("expectedAnswers", "[1, 2]", ["[1, 2]"]),
        ("expectedAnswers", '{"a":  1.50}', ['{"a":  1.50}']),
        ("expectedAnswers", "[see above", ["[see above"]),
        ("label", '["a", "b"]', ['["a", "b"]']),
        ("label", ["a", "b"], ["a", "b"]),
        ("label", {"a": 1}, ['{"a":1}']),
        ("label", 0, ["0"]),
    ],
)
def test_only_a_list_of_texts_is_several_answers(project, name, value, answers):
    _, cases = exported(project, [{"q": q, name: value} for q in "ab"], "a.json")
    assert cases["a"]["expectedAnswers"] == answers


def test_a_history_may_be_spelled_as_chat_messages(project):
    _, cases = exported(project, [{"history": MESSAGES, "q": q, "a": "x"} for q in "ab"], "a.json")
    assert cases["a"]["history"] == HISTORY


def test_a_history_of_prose_is_an_ordinary_input(project):
    _, cases = exported(project, [{"q": q, "history": "[2019] asthma", "a": "x"} for q in "ab"])
    assert cases["a"]["inputFields"] == [{"key": "history", "value": "[2019] asthma"}]


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ({"question": ""}, "question is missing"),
        ({"history": '[{"role": '}, "history should be a valid list"),
        ({"jsonSchema": '{"type": 5}'}, "jsonSchema is not a valid JSON Schema"),
        ({"expectedToolCalls": "a.b"}, "expectedToolCalls should be a valid list"),
    ],
)
def test_a_case_that_the_format_cannot_hold_is_listed(project, cells, reason):
    good = {"question": "good", "city": "Oslo"} | dict.fromkeys(cells.keys() - {"question"}, "")
    rows = [good | {"label": "x"}, good | {"question": "bad"} | cells | {"label": "x"}]
    columns = dict.fromkeys(good, "input") | {"label": "output"}
    report, cases = exported(project, rows, columns=columns)
    finding = check(report, "format_limits")
    assert (finding["passed"], finding["blocking"], finding["count"]) == (False, False, 1)
    assert list(cases) == ["good"]
    [line] = export(project, "a", "ap")[1]
    assert line.startswith(f"Row 3: {reason}")


@pytest.mark.parametrize(
    ("count", "parts"),
    [
        (500, {"a-train.json": 500}),
        (501, {"a-train-001.json": 500, "a-train-002.json": 1}),
        (1000, {"a-train-001.json": 500, "a-train-002.json": 500}),
    ],
)
def test_a_split_past_500_cases_becomes_parts(project, count, parts):
    report, cases = exported(project, pairs(count))
    assert sizes(report) == parts
    in_order = project.cases("library:a", "--split", "train")
    assert list(cases) == [case["input"]["text"] for case in in_order]


def test_a_split_past_50_000_000_bytes_becomes_parts(project):
    def run(more):
        rows = [
            {"q": "a", "a": "я" * (1 + more // 4)},
            {"q": "b", "a": "b" * (1 + more - more // 4 * 2)},
        ]
        project.write("a.json", json.dumps(rows, ensure_ascii=False))
        return project.run("a.json", *ALL_TRAIN, "--input=q", "--output=a")

    room = 50_000_000 - Path(*run(0)["exports"]["ap"]).stat().st_size
    assert Path(*run(room)["exports"]["ap"]).stat().st_size == 50_000_000
    assert sizes(run(room + 1)) == {"a-train-001.json": 1, "a-train-002.json": 1}


def test_one_case_past_50_mb_is_listed(project):
    rows = [{"q": "a", "a": "x" * 50_000_000}, {"q": "b", "a": "x"}]
    report, cases = exported(project, rows, "a.json", columns={"q": "input", "a": "output"})
    assert list(cases) == ["b"]
    assert "the case alone is past the limit" in check(report, "format_limits")["message"]
