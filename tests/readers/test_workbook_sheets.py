"""Cases that go on in other sheets."""

import pytest

from tests.project import pairs
from tests.readers.tables import read
from tests.readers.test_workbook import workbook

ROLES = ("--input", "text", "--output", "label")


def grid(count, start=0, header=("text", "label")):
    return [header, *([row.get(e.lower(), "x") for e in header] for row in pairs(count, start))]


def cases(rows):
    return [{"input": {"text": e["text"]}, "expected": {"label": e["label"]}} for e in rows]


@pytest.mark.parametrize(
    "sequel",
    [
        grid(5, 9),
        [["February"], [], *grid(5, 9, ("Label", "Text"))],
        grid(5, 9, ("text", "label", "remark")),
        grid(5, 9)[1:],
    ],
)
def test_each_answer_stays_right_when_a_sheet_is_added(project, sequel):
    sheets = [grid(9), [["label", "count"], ["a", 3]], sequel]
    project.write("a.xlsx", workbook(*sheets))
    every, first, *_ = project.doubts("a.xlsx", *ROLES)["more_sheets"]["options"]
    assert next(project.readings("a.xlsx", *ROLES, *every["flags"], depth=0)) == cases(pairs(14))
    project.write("a.xlsx", workbook(*sheets, grid(3, 14)))
    assert next(project.readings("a.xlsx", *ROLES, *every["flags"], depth=0)) == cases(pairs(17))
    assert next(project.readings("a.xlsx", *ROLES, *first["flags"], depth=0)) == cases(pairs(9))


@pytest.mark.parametrize(
    "other",
    [
        [["label", "meaning"], ["a", "The first"]],
        [["The first", "a"], ["The second", "b"], ["The third", "c"]],
        [["text", "label"]],
        [["Ask Ann before you change this."]],
        [],
    ],
)
def test_a_sheet_about_something_else_is_no_doubt(other):
    table = read(workbook(grid(9), other))
    assert (table.height, table.info.doubts) == (9, ())


def test_a_hidden_sheet_is_no_doubt():
    def hide(book):
        book["S2"].sheet_state = "hidden"

    table = read(workbook(grid(9), grid(5, 9), prepare=hide))
    assert (table.height, table.info.doubts) == (9, ())
