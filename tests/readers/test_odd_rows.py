"""Rows that may be no cases, in CSV files and in sheets, and the answers that settle them."""

import csv
import io

import openpyxl
import pytest

from skynet_pipeline.errors import DataError
from skynet_pipeline.scoring.inputs import files as results
from tests.project import sentence

HEADER = ["question", "answer"]
BODY = [[sentence(n), str(n * n + 3)] for n in range(8)]
LATER = ["#4417 is the number on my letter", "5"]
ROLES = ("--input=question", "--output=answer")


def saved(project, rows, name="a.csv"):
    if name.endswith(".csv"):
        csv.writer(buffer := io.StringIO()).writerows(rows)
        return project.write(name, buffer.getvalue())
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(project.folder / name)
    return project.folder / name


def found(project, *args):
    return [[*e["input"].values(), *e["expected"].values()] for e in project.cases(*args)]


def flags(project, name, *args):
    return [each["flags"] for each in project.doubts(*args)[name]["options"]]


@pytest.mark.parametrize("file", ["a.csv", "a.xlsx"])
@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("total_rows", [*BODY, ["Итого:", "164"]]),
        ("total_rows", [*BODY, ["All crates", "164"]]),
        ("total_rows", [*BODY[:4], ["Subtotal", "26"], *BODY[4:], ["Gesamt", "164 kg"]]),
        ("comment_rows", [*BODY[:4], ["# checked up to here"], *BODY[4:]]),
        ("note_rows", [*BODY, [], ["Ask Olena about these"]]),
        ("note_rows", [*BODY, ["Source:", "the help desk"]]),
        ("units_row", [["(free text)", "[kg]"], *BODY]),
        ("units_row", [["", "кг"], *BODY]),
        ("units_row", [["What the customer wants weighed", "The weight in whole kilos"], *BODY]),
        ("note_rows", [*BODY, ["```"]]),
    ],
)
def test_the_first_answer_stays_right_after_a_row_is_added(project, file, name, rows):
    answer = flags(project, name, saved(project, [HEADER, *rows], file))[0]
    assert found(project, file, *answer) == BODY
    assert found(project, saved(project, [HEADER, *rows, LATER], file), *answer) == [*BODY, LATER]


@pytest.mark.parametrize(
    "rows",
    [
        [*BODY, ["Total weight", "77"]],
        [*BODY, ["Note: how heavy is it?", "4"]],
        [*BODY, [], LATER],
        [*BODY[:4], ["# Heading of a post", "3"], *BODY[4:]],
        [["(Briefly) how heavy is it?", "4"], *BODY],
        [["Hi", "4"], *BODY],
    ],
)
def test_a_case_that_only_resembles_such_a_row_is_read(project, rows):
    assert found(project, saved(project, [HEADER, *rows])) == list(filter(None, rows))


def test_keep_says_that_a_row_is_a_case(project):
    path = saved(project, [HEADER, *BODY, ["Total", "9"]])
    assert found(project, path, *flags(project, "total_rows", path)[1])[-1] == ["Total", "9"]


def test_an_answer_repeats_what_the_spec_leaves_out_already(project):
    saved(project, [HEADER, *BODY, ["Total", "164"]])
    spec = project.spec(
        "d", source="../a.csv", rename={"q": "question"}, leave_out={"Q": BODY[0][0]}
    )
    assert found(project, spec, *flags(project, "total_rows", spec)[0]) == BODY[1:]


def test_a_row_that_where_leaves_out_is_no_doubt(project):
    path = saved(project, [HEADER, *BODY, ["Total", "164"]])
    assert found(project, path, *ROLES, "--where=answer=3", "--where=answer=4") == BODY[:2]


def test_leave_out_works_in_any_format_and_needs_its_column(project):
    path = project.write("a.json", [{"question": q, "answer": int(a)} for q, a in BODY])
    assert len(project.cases(path, "--leave-out=answer=3", "--leave-out=answer=999")) == 7
    assert "'answr', which is not there" in project.refusal("cases", path, "--leave-out=answr=3")


def test_footer_rows_never_swallows_a_case(project):
    assert (
        found(project, saved(project, [HEADER, *BODY, ["Total", "164"]]), "--footer-rows=1") == BODY
    )
    args = (saved(project, [HEADER, *BODY, LATER]), "--footer-rows=1")
    as_case, left_out = flags(project, "case_in_footer", *args)
    assert found(project, *args, *as_case) == [*BODY, LATER]
    assert found(project, *args, *left_out) == BODY


def test_units_row_never_swallows_a_case(project):
    args = (saved(project, [HEADER, *BODY]), "--units-row")
    as_case, left_out = flags(project, "case_as_units", *args)
    assert (found(project, *args, *as_case), found(project, *args, *left_out)) == (BODY, BODY[1:])


@pytest.mark.parametrize("cut", ["Well, how much,4", "Well,how much,4"])
@pytest.mark.parametrize("end", ["", ","])
def test_a_cut_cell_is_seen_where_an_empty_column_leaves_room(project, cut, end):
    lines = "".join(f"{line}{end}\n" for line in [*map(",".join, BODY), cut])
    args = (project.write("a.csv", f"question,answer,notes\n{lines}"), *ROLES)
    assert found(project, *args, *flags(project, "uneven_rows", *args)[1]) == BODY


def test_short_rows_among_full_ones_are_no_doubt(project):
    rows = [[*row, "fine, thanks"][: 2 + at % 2] for at, row in enumerate(BODY)]
    assert found(project, saved(project, [[*HEADER, "notes"], *rows]), *ROLES) == BODY


def test_a_repeated_name_matters_only_if_it_is_used(project):
    path = saved(project, [[*HEADER, "answer"], *([*row, "old"] for row in BODY)])
    _, first, later = flags(project, "repeated_name", path, *ROLES)
    assert found(project, path, *ROLES, *first) == BODY
    assert {answer for _, answer in found(project, path, *ROLES, *later)} == {"old"}
    path = saved(project, [[*HEADER, "by", "by"], *([*row, "Ann", "Bo"] for row in BODY)])
    assert found(project, path, *ROLES) == BODY


def test_a_source_that_lacks_a_used_column_is_asked_about(project):
    saved(project, [HEADER, *BODY[:4]], "a.csv")
    saved(project, [["question", "reply"], *BODY[4:]], "b.csv")
    _, rename, _ = flags(project, "absent_column", "*.csv", "--name=d", *ROLES)
    assert found(project, "*.csv", "--name=d", *ROLES, *rename) == BODY


def test_a_results_file_with_a_cut_cell_is_refused():
    with pytest.raises(DataError, match="row 3 has more cells"):
        results._table(b"id,output\na,yes\nb,no, never\nc,yes\n", "r.csv", "id")
