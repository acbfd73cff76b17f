import json

import pytest

from tests.project import pairs


def ids(project, rows, *flags):
    path = project.write("a.csv", rows)
    return [case["id"] for case in project.cases(path, "--output=label", *flags)]


def test_an_id_survives_a_new_label_a_moved_row_and_a_reordered_column(project):
    rows = [row | {"context": f"t{n}"} for n, row in enumerate(pairs(5))]
    edited = [{"Context": r["context"], "label": "new", "text": r["text"]} for r in reversed(rows)]
    assert ids(project, edited) == ids(project, rows)[::-1]


def test_a_value_in_another_column_is_another_input(project):
    assert len({each[:16] for each in ids(project, "a,b,label\nx,y,1\ny,x,1\nxy,,1\n")}) == 3


@pytest.mark.parametrize("values", [[0, -7, 2**63 - 1, -(2**63)], [True, False], [2**63, 1]])
def test_a_number_or_a_truth_value_has_the_id_of_its_text(project, values):
    typed = project.write("a.json", [{"n": each, "label": "x"} for each in values])
    spelled = [{"n": json.dumps(each), "label": "x"} for each in values]
    assert [case["id"] for case in project.cases(typed, "--output=label")] == ids(project, spelled)


def test_equal_inputs_are_counted_off(project):
    first, second = ids(project, pairs(1) * 2)
    assert (first[-2:], second) == ("-1", first[:-1] + "2")


def test_an_id_column_gives_the_ids_as_typed(project):
    assert ids(project, "n,text,label\n007,x,a\n7,y,b\n", "--id-column=n") == ["007", "7"]


def test_given_ids_have_to_be_there_and_distinct(project):
    project.write("a.csv", "n,text,label\n1,x,a\n2,y,b\n1,z,c\n")
    assert "repeats '1' in row 2, row 4" in project.refusal("cases", "a.csv", "--id-column=n")
    project.write("a.csv", "n,text,label\n1,x,a\n,y,b\n")
    assert "blank in row 3" in project.refusal("cases", "a.csv", "--id-column=n")
