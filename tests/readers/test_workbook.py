import datetime as dt
import io
import random
import zipfile

import openpyxl
import pytest
import xlsxwriter
import xlwt

from skynet_pipeline.errors import DataError, LimitError
from tests.readers.tables import read, rows

VALUES = [
    ("007", "007"),
    ("NA", "NA"),
    ("null", "null"),
    ("true", "true"),
    ("2024-01-05 00:00:00", "2024-01-05 00:00:00"),
    (4815, "4815"),
    (0.1, "0.1"),
    (-1.5, "-1.5"),
    (1e-12, "1e-12"),
    (0.1234567890123, "0.1234567890123"),
    (0, "0"),
    (1, "1"),
    (True, "TRUE"),
    (False, "FALSE"),
    (dt.date(2024, 1, 5), "2024-01-05"),
    (dt.datetime(2024, 1, 5, 13, 30), "2024-01-05 13:30:00"),
    (dt.date(1904, 3, 1), "1904-03-01"),
    (dt.time(9, 5), "09:05:00"),
    (dt.timedelta(hours=30, seconds=1), "30:00:01"),
    (None, ""),
]


def workbook(*sheets, prepare=lambda book: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for number, table in enumerate(sheets, 1):
        sheet = book.create_sheet(f"S{number}")
        for row in table:
            sheet.append(row)
    prepare(book)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def notes(table):
    return "; ".join(note.text for note in table.info.notes)


def doubt_of(table, name):
    return next((each for each in table.info.doubts if each.name == name), None)


def old_workbook(prepare):
    book = xlwt.Workbook()
    prepare(book.add_sheet("S1"))
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize("epoch", [dt.datetime(1899, 12, 30), dt.datetime(1904, 1, 1)])
def test_every_cell_of_a_mixed_column_is_exact(epoch):
    table = [["n", "value"], *([f"row {at}", value] for at, (value, _) in enumerate(VALUES))]
    data = workbook(table, prepare=lambda book: setattr(book, "epoch", epoch))
    assert [value for _, value in rows(read(data, "a.xlsx"))[1:]] == [text for _, text in VALUES]


def test_text_late_in_a_column_of_numbers_is_kept():
    data = workbook([["q", "a"], *([f"q{n}", n] for n in range(1500)), ["last", "many"]])
    assert rows(read(data, "a.xlsx"))[-2:] == [["q1499", "1499"], ["last", "many"]]


def test_a_formula_gives_its_saved_result_and_an_error_its_text():
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column("B3", ["q", "one", "two", "three"])
        sheet.write("C3", "a")
        sheet.write_formula("C4", "=6*7", None, 42)
        sheet.write_formula("C5", "=1/0", None, "#DIV/0!")
        sheet.write_formula("C6", "=NA()", None, "#N/A")
    table = read(buffer.getvalue(), "a.xlsx")
    assert [a for _, a in rows(table)] == ["a", "42", "#DIV/0!", "#N/A"]


@pytest.mark.parametrize("last", [["two", None, "b"], ["two", None, "=2+2"], ["=A2", None, "=C2"]])
def test_a_formula_that_was_never_calculated_is_a_doubt_about_its_column(last):
    table = read(workbook([["q", None, "a"], ["one", None, "=1+1"], last]), "a.xlsx")
    found = doubt_of(table, "uncalculated_formulas")
    assert "(C2" in found.message
    assert set(found.columns) == ({"q", "a"} if last[0] == "=A2" else {"a"})


def test_an_error_that_the_library_does_not_know_is_refused_by_address():
    def spill(book):
        book["S1"]["B2"].data_type = "e"

    with pytest.raises(DataError, match="B2 #SPILL!"):
        read(workbook([["q", "a"], ["one", "#SPILL!"]], prepare=spill), "a.xlsx")


def test_the_first_visible_sheet_with_data_is_read_and_the_others_are_named():
    sheets = [["q"], ["hidden"]], [], [["q"], ["shown"]], [["other"], ["later"]]
    data = workbook(*sheets, prepare=lambda book: setattr(book["S1"], "sheet_state", "hidden"))
    assert rows(table := read(data, "a.xlsx"))[1] == ["shown"]
    assert "'S1', 'S2', 'S4'" in notes(table)
    assert rows(read(data, "a.xlsx", sheet="s1"))[1] == ["hidden"]
    assert rows(read(data, "a.xlsx", sheet=4))[1] == ["later"]
    with pytest.raises(DataError, match=r"no sheet 'S9'.*'S4'"):
        read(data, "a.xlsx", sheet="S9")


def test_a_chart_sheet_is_passed_over():
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Data!A2:A3"})
        book.add_chartsheet().set_chart(chart)
        book.add_worksheet("Data").write_column("A1", ["n", 1, 2])
    assert rows(read(buffer.getvalue(), "a.xlsx")) == [["n"], ["1"], ["2"]]


def test_a_label_merged_down_belongs_to_each_of_its_rows():
    table = [["q", "a"], ["one", "odd"], ["three", None], ["four", "even"]]
    new = workbook(table, prepare=lambda book: book["S1"].merge_cells("B2:B3"))

    def fill(sheet):
        for at, (question, _) in enumerate(table):
            sheet.write(at, 0, question)
        sheet.write(0, 1, "a")
        sheet.write_merge(1, 2, 1, 1, "odd")
        sheet.write(3, 1, "even")

    for data in (new, old_workbook(fill)):
        found = read(data, "a.xls")
        assert [a for _, a in rows(found)] == ["a", "odd", "odd", "even"]
        assert "B2:B3" in notes(found)


@pytest.mark.parametrize("name", ["a.xls", "a.csv", "a"])
def test_a_workbook_is_known_by_its_content(name):
    assert rows(read(workbook([["q", "a"], ["x", 1]]), name)) == [["q", "a"], ["x", "1"]]


@pytest.mark.parametrize(("cell", "limit"), [("XFD1048576", "2,000"), ("ZZ1048576", "50 million")])
def test_a_stray_cell_far_away_is_refused_by_its_address(cell, limit):
    def stray(book):
        book["S1"][cell] = "x"

    with pytest.raises(LimitError, match=f"{limit}.*{cell}"):
        read(workbook([["q", "a"], ["x", 1]], prepare=stray), "a.xlsx")


def test_a_damaged_workbook_never_takes_the_process_down():
    def fill(sheet):
        for row in range(20):
            sheet.write(row, 0, f"text {row}")
            sheet.write(row, 1, row)

    whole, refused = old_workbook(fill), 0
    # The sheet's DIMENSIONS record, made to claim four billion rows: the library allocates them.
    at = whole.index(b"\x00\x02\x0e\x00") + 8
    damaged = [whole[:at] + b"\xff\xff\xff\xfe\x00\x00\xff\xfe" + whole[at + 8 :], whole[:900]]
    damaged.append(workbook([["q"], ["x"]])[:-200])
    noise = random.Random(1)
    for _ in range(8):
        data = bytearray(whole)
        for _ in range(8):
            data[noise.randrange(512, 2600)] = 255
        damaged.append(bytes(data))
    for data in damaged:
        try:
            read(data, "a.xls")
        except DataError:
            refused += 1
    assert refused >= 2


def test_another_zip_archive_is_refused():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("content.xml", "<office/>")
    with pytest.raises(DataError, match=r"no .xlsx or .ods workbook"):
        read(buffer.getvalue(), "a.ods")
