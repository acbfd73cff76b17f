"""A workbook gives what its author saw, or says that it does not."""

import io
import re
import zipfile

import pytest
import xlsxwriter
import xlwt

from skynet_pipeline.errors import LimitError
from tests.readers.tables import read, rows, warnings
from tests.readers.test_workbook import old_workbook, workbook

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


def test_hidden_rows_and_columns_warn_when_they_hold_data():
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
        assert re.search(
            r"1 hidden or filtered row .*: 3 .*1 hidden column .*: B ", warnings(read(data))
        )
    empty = written(lambda book, sheet: sheet.set_column("D:F", options={"hidden": True}))
    assert warnings(read(empty)) == ""


@pytest.mark.parametrize(
    ("number", "code", "shown"),
    [
        (42, "00000", "00042"),
        (0.25, "0%", "25%"),
        (3.14159, "0.00", "3.14"),
        (5, '0 "days"', "5 days"),
        (5, "[$€-407]0.00", "€5.00"),
        (5551234, "000-0000", "formatted as 000-0000"),
        (12345, "00000", None),
        (1234.5, "#,##0.00", None),
        (-1234, "#,##0_);[Red](#,##0)", None),
        (0.1, "General", None),
        (7, "@", None),
        (45000, "d mmm yyyy", None),
        ("text", "0%", None),
    ],
)
def test_a_format_warns_only_when_it_changes_the_reading(number, code, shown):
    def fill_old(sheet):
        sheet.write(0, 0, "q")
        sheet.write(0, 1, "a")
        sheet.write(1, 0, "one")
        sheet.write(1, 1, number, xlwt.easyxf(num_format_str=code))

    new = written(
        lambda book, sheet: sheet.write("B2", number, book.add_format({"num_format": code}))
    )
    for data in (new, old_workbook(fill_old)):
        said = warnings(read(data, header_row=1))
        assert (
            f"format: B2 (B2 is {shown} in Excel and {number} here" in said if shown else not said
        )


def test_formulas_that_a_script_stored_as_zero_are_reported():
    def fill(book, sheet):
        sheet.write_formula("B2", "=1+1")
        sheet.write("B3", 0)

    assert re.search(r"read as 0: B2 \(.*calculated", warnings(read(written(fill))))


@pytest.mark.parametrize("addresses", [rb' r="[A-Z]+\d+"', rb' (r|spans)="[\w:]+"'])
def test_cells_without_an_address_are_surveyed(addresses):
    def fill(book, sheet):
        sheet.write_formula("B3", "=1/0", None, "#DIV/0!")
        sheet.set_row(1, options={"hidden": True})

    data = with_sheet_edited(written(fill), lambda xml: re.sub(addresses, b"", xml))
    assert rows(table := read(data))[2] == ["two", "#DIV/0!"]
    assert re.search(r"B3 #DIV/0!.*hidden .*: 2 ", warnings(table))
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
    assert f"{name!r} passed over" in warnings(table)
    assert read(data, sheet=name).info.sources[0].sheet == name


def test_a_long_table_called_notes_is_data():
    notes = [["note", "code"], *([f"note {n}", "x"] for n in range(50))]
    data = workbook(notes, CASES, prepare=lambda book: setattr(book["S1"], "title", "Notes"))
    assert rows(read(data)) == notes
