"""A workbook gives what its author saw, or asks."""

import io
import re
import zipfile

import pytest
import xlsxwriter
import xlwt

from skynet_pipeline.errors import LimitError
from tests.readers.tables import read, rows
from tests.readers.test_workbook import doubt_of, notes, old_workbook, workbook

CASES = [["q", "a"], ["one", "x"], ["two", "y"]]


def written(fill):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(CASES):
            sheet.write_row(at, 0, row)
        fill(book, sheet)
    return buffer.getvalue()


def with_sheet_edited(data, edit):
    with (
        zipfile.ZipFile(io.BytesIO(data)) as old,
        zipfile.ZipFile(buffer := io.BytesIO(), "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)) if "sheet1" in name else old.read(name))
    return buffer.getvalue()


def test_a_number_has_fifteen_digits_and_text_has_all():
    def fill(book, sheet):
        sheet.write_formula("B2", "=1.1*3", None, 1.1 * 3)
        sheet.write_string("B3", "3.3000000000000003")

    assert [a for _, a in rows(read(written(fill)))] == ["a", "3.3", "3.3000000000000003"]


def test_a_whole_number_of_sixteen_digits_is_kept():
    def fill(book, sheet):
        sheet.write_number("B2", 1234567890123456)

    assert rows(read(written(fill)))[1][1] == "1234567890123456"


def test_hidden_rows_and_columns_count_when_they_hold_data():
    def hide(book, sheet):
        for row in (2, 7):
            sheet.set_row(row, options={"hidden": True})
        sheet.set_column("B:F", options={"hidden": True})

    def hide_old(sheet):
        for at, (q, a) in enumerate(CASES):
            sheet.write(at, 0, q)
            sheet.write(at, 1, a)
        sheet.row(2).hidden = sheet.col(1).hidden = sheet.col(5).hidden = True

    for data in (written(hide), old_workbook(hide_old)):
        table = read(data)
        asked = doubt_of(table, "hidden_rows")
        assert asked.rows == ({"place": "row 3", "q": "two", "a": "y"},)
        assert table.info.incidental == ("a",)
        skipped, kept = (read(data, **each.keys) for each in asked.options)
        assert (rows(table), rows(skipped), rows(kept)) == (CASES[:2], CASES[:2], CASES)
        assert doubt_of(skipped, "hidden_rows") is doubt_of(kept, "hidden_rows") is None
    empty = read(written(lambda book, sheet: sheet.set_column("D:F", options={"hidden": True})))
    assert (empty.info.doubts, empty.info.incidental) == ((), ())


def test_rows_that_a_filter_leaves_out_are_likelier_to_be_cases():
    def fill(book, sheet):
        sheet.autofilter("A1:B3")
        sheet.filter_column("B", "a == x")
        sheet.set_row(2, options={"hidden": True})

    table = read(written(fill))
    assert doubt_of(table, "hidden_rows").options[0].keys == {"hidden_rows": "keep"}
    assert rows(table) == CASES


def test_hidden_answers_are_asked_about(project):
    project.write(
        "a.xlsx", written(lambda _, sheet: sheet.set_column("B:B", options={"hidden": 1}))
    )
    leave, take = project.doubts("a.xlsx")["hidden_columns"]["options"]
    assert [e["expected"] for e in project.cases("a.xlsx", *take["flags"])] == [
        {"a": "x"},
        {"a": "y"},
    ]
    assert "hidden_columns" not in project.cli("cases", "a.xlsx", *leave["flags"], code=None).stderr


#: A number, its format, what Excel shows, and whether that reads as something else.
FORMATS = [
    (42, "00000", "00042", True),
    (0.25, "0%", "25%", True),
    (3.14159, "0.00", "3.14", True),
    (2.675, "0.00", "2.68", True),
    (5, '0 "days"', "5 days", True),
    (5, "[$€-407]0.00", "€5.00", True),
    (1200.5, "$#,##0.00", "$1,200.50", True),
    (-1200.5, "$#,##0.00", "-$1,200.50", True),
    (1200.5, '_("$"* #,##0.00_);_("$"* (#,##0.00);_("$"* "-"?_);_(@_)', "$1,200.50", True),
    (5551234, "000-0000", "555-1234", True),
    (2125551234, "[<=9999999]###-####;(###) ###-####", "(212) 555-1234", True),
    (12200000, '0.0,,"M"', "12.2M", True),
    (5.25, "# ?/?", "5 1/4", True),
    (0, '"Yes";;"No"', "No", True),
    (12345678, "0.00E+00", "1.23E+07", True),
    (12345, "00000", "12345", False),
    (1234.5, "#,##0.00", "1,234.50", False),
    (-1234, "#,##0_);[Red](#,##0)", "(1,234)", False),
    (0.1, "General", "0.1", False),
    (7, "@", "7", False),
    ("text", "0%", "text", False),
]


def test_a_format_is_a_doubt_only_when_it_changes_the_reading():
    names = [f"n{at}" for at in range(len(FORMATS))]

    def fill(sheet, style):
        for at, (number, code, _, _) in enumerate(FORMATS):
            sheet.write(0, at, names[at])
            sheet.write(1, at, number, style(code))
            sheet.write(2, at, 45000, style("d mmm yyyy"))

    new = written(lambda book, sheet: fill(sheet, lambda e: book.add_format({"num_format": e})))
    old = old_workbook(lambda sheet: fill(sheet, lambda e: xlwt.easyxf(num_format_str=e)))
    for data in (new, old):
        table = read(data, header_row=1)
        asked = doubt_of(table, "number_formats")
        assert list(asked.columns) == [n for n, e in zip(names, FORMATS, strict=True) if e[3]]
        assert rows(table)[1] == [e[2] if e[3] else str(e[0]) for e in FORMATS]
        shown, stored = (read(data, header_row=1, **each.keys) for each in asked.options)
        assert rows(shown)[1:] == [[e[2] for e in FORMATS], ["2023-03-15"] * len(FORMATS)]
        assert rows(stored)[1] == [str(e[0]) for e in FORMATS]
        assert doubt_of(shown, "number_formats") is doubt_of(stored, "number_formats") is None


def test_a_format_or_a_formula_in_an_unused_column_stops_nothing(project):
    def fill(book, sheet):
        sheet.write_column("D1", ["share", 0.25, "=D2"], book.add_format({"num_format": "0%"}))

    project.write("a.xlsx", written(fill))
    assert len(project.cases("a.xlsx", "--input", "q", "--output", "a")) == 2
    asked = project.doubts("a.xlsx", "--input", "q", "--output", "share")
    assert asked.keys() >= {"number_formats", "uncalculated_formulas"}


def test_a_total_brings_no_doubt_about_its_format_or_its_formula(project):
    def fill(book, sheet):
        sheet.write_column("A2", ["one", "two", "three", "four", "Total"])
        sheet.write_column("B2", [3, 5, 8, 13])
        sheet.write_formula("B6", "=SUM(B2:B5)", book.add_format({"num_format": "$0"}))

    project.write("a.xlsx", written(fill))
    found = next(project.readings("a.xlsx", "--input", "q", "--output", "a", depth=1))
    assert [each["expected"]["a"] for each in found] == ["3", "5", "8", "13"]


@pytest.mark.parametrize(("other", "is_doubt"), [(0, True), (5, False)])
def test_a_zero_that_a_script_stored_is_a_result_only_among_others(other, is_doubt):
    def fill(book, sheet):
        sheet.write_formula("B2", "=1-1")
        sheet.write_formula("B3", "=2+3", None, other)

    assert bool(doubt_of(read(written(fill)), "uncalculated_formulas")) == is_doubt


@pytest.mark.parametrize("addresses", [rb' r="[A-Z]+\d+"', rb' (r|spans)="[\w:]+"'])
def test_cells_without_an_address_are_surveyed(addresses):
    def fill(book, sheet):
        sheet.write_formula("B3", "=1/0", None, "#DIV/0!")
        sheet.set_row(1, options={"hidden": True})

    data = with_sheet_edited(written(fill), lambda xml: re.sub(addresses, b"", xml))
    assert rows(read(data, hidden_rows="keep"))[2] == ["two", "#DIV/0!"]
    assert doubt_of(read(data), "hidden_rows").rows[0]["place"] == "row 2"
    wide = b"<c/>" * 2000 + b"<c><v>1</v></c></row>"
    with pytest.raises(LimitError, match="2,000"):
        read(with_sheet_edited(data, lambda xml: xml.replace(b"</row>", wide, 1)))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("Read me", [["Column", "Meaning"], ["q", "The question"]]),
        ("1. Instructions", [["Fill it in"]]),
        ("Hinweise", [["Our cases"], [], ["Add each new case to the next sheet."]]),
    ],
)
def test_a_data_sheet_wins_over_instructions_before_it(name, content):
    data = workbook(content, CASES, prepare=lambda book: setattr(book["S1"], "title", name))
    assert rows(table := read(data)) == CASES
    assert f"not read: {name!r}" in notes(table)
    assert read(data, sheet=name).info.sources[0].sheet == name


def test_a_long_table_called_notes_is_data():
    table = [["note", "code"], *([f"note {n}", "x"] for n in range(50))]
    data = workbook(table, CASES, prepare=lambda book: setattr(book["S1"], "title", "Notes"))
    assert rows(read(data)) == table
