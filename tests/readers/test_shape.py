"""Titles, headers, footers and names, which CSV files and sheets have in common."""

import pytest

from skynet_pipeline.errors import DataError
from tests.project import csv_text, pairs
from tests.readers.tables import read, rows, warnings

BODY = "Where is my parcel now?,chat,delivery\nWhy was I charged twice?,mail,billing\n"
BODY += "Can it come on Monday?,chat,delivery\n"
CLEAN = "message,channel,team\n" + BODY


@pytest.mark.parametrize(
    "above",
    [
        "\n\n",
        "Tickets\n",
        "Tickets,,\n,,\n",
        "Tickets\nMarch\n\n",
        ",Tickets,\n",
        "# Exported: 2024-01-05\n# Source: the help desk\n",
        "Exported:,2024-01-05\nBy:,the help desk\n\n",
    ],
)
def test_what_stands_above_the_header_is_ignored(above):
    table = read(above + CLEAN)
    assert rows(table) == rows(read(CLEAN))
    assert ("`header_row`" in warnings(table)) == bool(above.strip())


def test_blank_rows_and_empty_unnamed_columns_are_ignored():
    spaced = "".join(f",{line},,\n\n  \n,,,,\n" for line in CLEAN.splitlines())
    assert rows(read(spaced)) == rows(read(CLEAN))


def test_the_named_columns_find_a_header_that_a_title_hides():
    text = "Input,Context,Result\n" + CLEAN
    assert rows(read(text, columns={"Message": "input", "team": "output"})) == rows(read(CLEAN))


def test_a_value_that_equals_a_missing_name_is_not_the_header():
    assert read(CLEAN, columns={"delivery": "output"}).names == ["message", "channel", "team"]


def test_a_title_that_fills_the_row_is_pointed_out():
    assert "header_row: 3" in warnings(read("Tickets,March,2 teams\n\n" + CLEAN))


@pytest.mark.parametrize("top", ["# exported 2024-01-05, by tool", "Cases, March", "Input,Output"])
def test_a_title_that_fills_the_row_right_above_the_header_is_pointed_out(top):
    assert "set `header_row: 2`" in str(warnings(read(f"{top}\n{csv_text(pairs(12))}")))


def test_a_short_first_case_is_not_taken_for_a_header():
    assert not warnings(read(csv_text([{"text": "Hi", "label": "a"}, *pairs(12)])))


def test_header_row_overrides_the_search():
    assert rows(read("a,b,c\n" + CLEAN, header_row=2)) == rows(read(CLEAN))
    assert read(CLEAN, header_row=0).height == 4
    with pytest.raises(DataError, match="`header_row` is 9, but that row is empty"):
        read(CLEAN, header_row=9)


def test_a_file_that_plainly_has_no_header_loses_no_case():
    table = read(BODY)
    assert (table.names, table.height) == (["column_1", "column_2", "column_3"], 3)
    assert "`header_row: 1`" in warnings(table)


def test_a_file_that_may_have_no_header_warns():
    assert "`header_row: 0`" in warnings(read("cat,4\nhen,2\nant,6\n"))


def test_a_header_with_a_year_in_it_is_a_header():
    table = read("question,2024\nHow many orders came in?,14\nHow many of them left?,12\n")
    assert (table.names, warnings(table)) == (["question", "2024"], "")


def test_repeated_and_unnamed_headers_get_names_and_warnings():
    table = read("text,Text,,text_2\na,b,c,d\ne,f,g,h\n")
    assert table.names == ["text", "Text_3", "column_3", "text_2"]
    assert "repeated" in warnings(table)
    assert "no name" in warnings(table)


def test_a_header_with_one_name_above_two_columns_is_no_title():
    text = (
        "message,\nWhere is my parcel now?,late\nWhy is it not here?,late\nIs it on its way?,late\n"
    )
    assert (read(text).names, read(text).height) == (["message", "column_2"], 3)


def test_a_header_repeated_by_joining_files_is_skipped():
    table = read(CLEAN + CLEAN)
    assert table.height == 6
    assert [str(each) for each in table.info.skipped] == ["Row 5: it repeats the header"]


def test_scattered_notes_under_a_full_table_are_left_out():
    text = "Tickets\n" + CLEAN + BODY + "Checked in May\n,,by the help desk\n"
    assert (read(text).height, "footer_rows: 0" in warnings(read(text))) == (6, True)
    assert read(text, footer_rows=0).height == 8


def test_unlabelled_rows_at_the_end_are_cases():
    assert read("Tickets\n" + CLEAN + BODY + "Is it open?\nWho is there?\n").height == 8


def test_a_total_row_is_pointed_out_and_can_be_left_out():
    assert "footer_rows: 1" in warnings(read(CLEAN + "Total,,3\n"))
    assert rows(read(CLEAN + "Total,,3\n", footer_rows=1)) == rows(read(CLEAN))


@pytest.mark.parametrize("marks", ["ABCD", "abcd", "0123"])
def test_a_multiple_choice_file_does_not_lose_its_first_row_in_silence(marks):
    text = f"Cows give?,milk,tea,oil,ink,{marks[0]}\n" + "".join(
        f"Which of these is number {n}?,it is not me,nor is it me,it may be me,I do not know,{n}\n"
        for n in marks[1:]
    )
    assert "`header_row: 0`" in warnings(read(text))
    assert not warnings(read("question,A,B,C,D,answer\n" + text))


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("width", [1, 3])
def test_the_short_header_of_r_is_read(separator, width):
    header, *body = (line.split(",")[:width] for line in CLEAN.splitlines())
    lines = [header, *([str(at), *row] for at, row in enumerate(body, 1))]
    table = read("\n".join(separator.join(f'"{cell}"' for cell in row) for row in lines))
    assert rows(table) == [["row_names", *header], *lines[1:]]
    assert (table.info.incidental, warnings(table)) == (("row_names",), "")


def test_row_names_that_are_words_are_pointed_out():
    assert "one cell short" in warnings(read("legs,sound\ncat,4,mew\nhen,2,cluck\n"))


def test_a_separator_at_the_end_of_each_row_is_no_sign_of_row_names():
    assert read("n,sound\n1,mew,\n2,cluck,\n").names == ["n", "sound"]
