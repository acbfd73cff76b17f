"""Outputs that are no literal answer: promptfoo's checks, keywords, tools and one-key objects."""

import json

import pytest

import skynet_pipeline as sp
from skynet_pipeline.errors import DataError
from tests.project import sentence


def status(project, cells, prediction, **more):
    """The mark of one reply, in a dataset of nine cases that all have these cells."""
    rows = [{"question": sentence(n), **cells} for n in range(9)]
    project.run(project.write("a.json", rows))
    data = sp.load("a")
    replies = [{"id": id_, "prediction": prediction, **more} for id_ in data.train["id"]]
    return data.score(replies, split="train").details["train"]["status"][0]


@pytest.mark.parametrize(
    ("cell", "passes", "fails"),
    [
        ("equals: 17", "17", "It is 17"),
        ("not-equals: 17", "18", "17"),
        ("contains: Mars", "It is Mars.", "it is mars"),
        ("not-icontains: sorry", "Mars", "SORRY, no"),
        ('contains-any: "a, b",lime', "a, b", "a b"),
        ("icontains-all: red, planet", "A Red Planet", "A red star"),
        ("starts-with: Dear", "Dear Ann", "My Dear"),
        (r"regex: ^(?<n>\d{3})$", "123", "١٢٣"),
        ("is-json", "[1]", "```json\n[1]\n```"),
        ("not-is-json", "NaN", "1"),
        ('is-json: {"required": ["a"]}', '{"a": 1}', '{"b": 1}'),
        ("contains-json", 'Here: {"a": 1}', "Here: nothing"),
        ("Saturday", "It is Saturday.", "Monday"),
        ("note: bring it", "note: bring it", "leave"),
    ],
)
def test_a_check_in_a_cell_is_applied(project, cell, passes, fails):
    assert status(project, {"__expected": cell}, passes) == "right"
    assert status(project, {"__expected": cell}, fails) == "wrong"


def test_every_numbered_column_counts(project):
    cells = {"__expected1": "", "__expected2": "contains: a", "__expected3": "contains: b"}
    assert [status(project, cells, said) for said in ("ab", "a")] == ["right", "wrong"]


@pytest.mark.parametrize(
    "check",
    [
        {"type": "llm-rubric", "value": "It is polite"},
        {"type": "python", "value": "open('ran', 'w')"},
        {"type": "contains", "value": "file://word.txt"},
        {"type": "contains", "value": "{{ 1 + 1 }}"},
        {"type": "contains", "value": "a", "transform": "output.trim()"},
        {"type": "assert-set", "threshold": 0.5, "assert": [{"type": "contains", "value": "z"}]},
    ],
)
def test_any_other_check_needs_a_judge_unless_a_rule_has_failed(project, check):
    cells = {"assert": [check, {"type": "contains", "value": "a"}]}
    with pytest.raises(DataError, match="judge"):
        status(project, cells, "a")
    assert status(project, cells, "b") == "wrong"
    assert not (project.folder / "ran").exists()


def test_an_export_gives_checks_as_instructions_and_never_as_answers(project):
    cells = ["icontains: mars", "equals: 17", "llm-rubric: It is polite"] * 3
    rows = [{"question": sentence(n), "__expected": cell} for n, cell in enumerate(cells)]
    files = project.run(project.write("a.csv", rows))["exports"]["ap"]
    cases = [e for file in files for e in json.loads((project.folder / file).read_text())["cases"]]
    assert {(case["expectedMode"], *case["expectedAnswers"]) for case in cases} == {
        ("INSTRUCTION", 'The reply must contain, in any letter case, "mars".'),
        ("ANSWER_TEXT", "17"),
        ("INSTRUCTION", "It is polite"),
    }


@pytest.mark.parametrize(
    ("cells", "marks"),
    [
        (
            {"expected_keywords": ["two years", "receipt"]},
            {"Two years, with a receipt": "right", "Two years": "unsure", "A month": "wrong"},
        ),
        ({"must_not_contain": ["password"]}, {"No.": "right", "The Password is": "wrong"}),
        ({"expected_keywords": ["cat"]}, {"A cat.": "right", "A category": "unsure"}),
        (
            {"expected_keywords": ["5 days"]},
            {"In 5 days": "right", "In 15 days": "wrong", "In 2.5 days": "wrong"},
        ),
        ({"expected_keywords": ["$20"]}, {"$20.00": "right", "$200": "wrong", "$20.50": "wrong"}),
        ({"expected_keywords": ["退款"]}, {"可以退款的": "right"}),
        ({"must_not_contain": ["free"]}, {"It is free.": "wrong", "Freedom": "unsure"}),
        (
            {"expected_keywords": "refund, today", "must_not_contain": "sorry"},
            {"Refund today": "right", "Sorry, refund today": "wrong", "Refund": "unsure"},
        ),
        ({"expected_keywords": "refund", "must_not_contain": None}, {"A refund": "right"}),
        (
            {"outputs": {"label": "billing"}},
            {"billing": "right", '{"label": "billing"}': "right", '{"x": "billing"}': "wrong"},
        ),
        ({"outputs": {"total": 9}}, {"It costs 9.00": "right", "19": "wrong"}),
        (
            {"expect_tools": ["search", "book"]},
            {'["book", "search"]': "right", "search": "wrong", "I would search": "unanswered"},
        ),
    ],
)
def test_an_output_is_graded_as_its_name_and_shape_say(project, cells, marks):
    assert {said: status(project, cells, said) for said in marks} == marks


@pytest.mark.parametrize("cells", [{"expect_tools": ["search"]}, {"expected_tool": "search"}])
def test_a_tools_name_is_met_by_a_call_to_it(project, cells):
    for name, mark in (("search", "right"), ("book", "wrong")):
        assert status(project, cells, "", tool_calls=[{"name": name, "arguments": {}}]) == mark
