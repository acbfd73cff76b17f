"""Files whose first case could be taken for something else."""

import pytest

from tests.project import sentence


def tickets(first_row):
    rows = [f"{sentence(n).capitalize()},{('billing', 'returns')[n % 2]}" for n in range(12)]
    return "\n".join([first_row, *rows])


def test_a_short_first_case_with_a_label_of_its_own_is_not_lost_as_a_header(project):
    path = project.write("a.csv", tickets("Hello,greeting"))
    assert "--header-row 0" in project.refusal("run", path)
    assert sum(project.run(path, "--header-row", "0")["counts"].values()) == 13


@pytest.mark.parametrize("header", ["Gripe,Desk", "gripe,desk"])
def test_unusual_names_in_one_style_are_a_header(project, header):
    assert sum(project.run(project.write("a.csv", tickets(header)))["counts"].values()) == 12


def test_yaml_cases_in_braces_may_hold_a_question_mark(project):
    rows = [f"- {{question: Is {n} in stock?, expected: no}}" for n in range(9)]
    assert sum(project.run(project.write("a.yml", "\n".join(rows)))["counts"].values()) == 9
