"""Each doubt about a JSON file stops the command, and each of its options leads to cases."""

import pytest

ROLES = ("--input=question", "--output=answer")


def cases(*numbers):
    return [{"question": f"q{n}", "answer": f"a{n}"} for n in numbers]


def sizes(project, document, *flags):
    path = project.write("a.json", document)
    return list(project.doubts(path, *flags)), [len(e) for e in project.readings(path, *flags)]


def test_each_list_and_all_of_them_are_offered(project):
    document = {"easy": cases(1, 2), "hard": cases(3, 4, 5)}
    assert sizes(project, document, *ROLES) == (["which_list"], [3, 2, 5])


@pytest.mark.parametrize("names", [("train", "test"), ("train_set", "Test examples")])
def test_lists_that_are_named_for_splits_can_stay_those_splits(project, names):
    path = project.write("a.json", dict(zip(names, (cases(1, 2, 3), cases(4, 5)), strict=True)))
    flags = project.doubts(path, *ROLES)["which_list"]["options"][0]["flags"]
    held = project.cases(path, *ROLES, *flags, "--split=test")
    assert sorted(case["input"]["question"] for case in held) == ["q4", "q5"]


def test_nested_questions_are_asked_about_unless_the_roles_are_the_outer_rows(project):
    document = [{"context": f"c{n}", "topic": "t", "qas": cases(n, -n)} for n in (1, 2)]
    assert sizes(project, document, *ROLES) == (["nested_questions"], [4])
    assert len(project.cases("a.json", "--input=context", "--output=topic")) == 2


def test_a_first_array_may_be_the_header(project):
    document = [["question", "answer"], ["q1", "a1"], ["q2", "a2"]]
    assert sizes(project, document, *ROLES) == (["json_header"], [2])
    path = project.write("a.json", [["Why so?", "a1"], ["How so?", "a2"]])
    assert len(project.cases(path, "--unlabelled")) == 2


def test_equally_long_lists_may_be_columns_or_rows(project):
    path = project.write("a.json", {"good": ["x", "y"], "bad": ["z", "w"]})
    columns, rows = project.doubts(path)["columns_or_lists"]["options"]
    assert project.cases(path, *columns["flags"])[0]["expected"] == {"bad": "z"}
    assert len(project.cases(path, *rows["flags"], "--unlabelled")) == 4


def test_a_long_number_is_asked_about_only_where_it_is_used(project):
    digits = "3.14159265358979323846"
    text = f'[{{"q": "pi", "n": {digits}, "y": "a"}}, {{"q": "half", "n": 0.5, "y": "b"}}]'
    path = project.write("a.json", text)
    readings = project.readings(path, "--input=q", "--output=n")
    assert [each[0]["expected"]["n"] for each in readings] == [3.141592653589793, digits]
    assert len(project.cases(path, "--input=q", "--output=y")) == 2
