"""Titles, headers, footers and names, which CSV files and sheets have in common."""

import pytest

from skynet_pipeline.errors import DataError
from tests.project import csv_text, pairs
from tests.readers.tables import asked, noted, read, rows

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
    assert ("title row" in noted(table), asked(table)) == (bool(above.strip()), {})


def test_blank_rows_and_empty_unnamed_columns_are_ignored():
    spaced = "".join(f",{line},,\n\n  \n,,,,\n" for line in CLEAN.splitlines())
    assert rows(read(spaced)) == rows(read(CLEAN))


def test_the_named_columns_find_a_header_that_a_title_hides():
    text = "Input,Context,Result\n" + CLEAN
    assert rows(read(text, columns={"Message": "input", "team": "output"})) == rows(read(CLEAN))


def test_a_value_that_equals_a_missing_name_is_not_the_header():
    assert read(CLEAN, columns={"delivery": "output"}).names == ["message", "channel", "team"]


def test_a_title_that_fills_the_row_above_unusual_names_is_asked_about():
    options = asked(read("Tickets,March,2 teams\n\n" + CLEAN))["title_row"]
    assert rows(read("Tickets,March,2 teams\n\n" + CLEAN, **options[0])) == rows(read(CLEAN))
    assert not any(asked(read("Tickets,March,2 teams\n\n" + CLEAN, **keys)) for keys in options)


@pytest.mark.parametrize("top", ["# exported 2024-01-05, by tool", "Cases, March", "Тесты,март"])
def test_a_title_that_fills_the_row_above_usual_names_is_ignored(top):
    table = read(f"{top}\n{csv_text(pairs(12))}")
    assert (rows(table), asked(table)) == (rows(read(csv_text(pairs(12)))), {})


def test_two_rows_of_usual_names_are_asked_about():
    assert {"header_row": 2} in asked(read(f"Input,Output\n{csv_text(pairs(12))}"))["units_row"]


def test_a_short_first_case_is_not_taken_for_a_header():
    assert not asked(read(csv_text([{"text": "Hi", "label": "a"}, *pairs(12)])))


def test_header_row_overrides_the_search():
    assert rows(read("a,b,c\n" + CLEAN, header_row=2)) == rows(read(CLEAN))
    assert read(CLEAN, header_row=0).height == 4
    with pytest.raises(DataError, match="`header_row` is 9, but that row is empty"):
        read(CLEAN, header_row=9)


def test_a_file_that_plainly_has_no_header_loses_no_case():
    table = read(BODY)
    assert (table.names, table.height) == (["column_1", "column_2", "column_3"], 3)
    assert not asked(table)


def test_a_file_that_may_have_no_header_is_asked_about():
    assert asked(read("cat,4\nhen,2\nant,6\n")) == {
        "missing_header": [{"header_row": 0}, {"header_row": 1}]
    }


def test_a_header_with_a_year_in_it_is_a_header():
    table = read("question,2024\nHow many orders came in?,14\nHow many of them left?,12\n")
    assert (table.names, asked(table)) == (["question", "2024"], {})


def test_repeated_and_unnamed_headers_get_names():
    table = read("text,Text,,text_2\na,b,c,d\ne,f,g,h\n")
    assert table.names == ["text", "Text_3", "column_3", "text_2"]
    assert list(asked(table)) == ["repeated_name"]
    assert "no name" in noted(table)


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
    assert (read(text).height, "notes from row 9" in noted(read(text))) == (6, True)
    assert read(text, footer_rows=0).height == 8


def test_unlabelled_rows_at_the_end_are_cases():
    assert read("Tickets\n" + CLEAN + BODY + "Is it open?\nWho is there?\n").height == 8


def test_a_total_row_can_be_counted_as_the_footer():
    assert rows(read(CLEAN + "Total,,3\n", footer_rows=1)) == rows(read(CLEAN))


@pytest.mark.parametrize("marks", ["ABCD", "abcd", "0123"])
def test_a_multiple_choice_file_does_not_lose_its_first_row_in_silence(marks):
    text = f"Cows give?,milk,tea,oil,ink,{marks[0]}\n" + "".join(
        f"Which of these is number {n}?,it is not me,nor is it me,it may be me,I do not know,{n}\n"
        for n in marks[1:]
    )
    assert {"header_row": 0} in asked(read(text))["missing_header"]
    assert not asked(read("question,A,B,C,D,answer\n" + text))


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("width", [1, 3])
def test_the_short_header_of_r_is_read(separator, width):
    header, *body = (line.split(",")[:width] for line in CLEAN.splitlines())
    lines = [header, *([str(at), *row] for at, row in enumerate(body, 1))]
    table = read("\n".join(separator.join(f'"{cell}"' for cell in row) for row in lines))
    assert rows(table) == [["row_names", *header], *lines[1:]]
    assert (table.info.incidental, asked(table)) == (("row_names",), {})


def test_row_names_that_are_words_are_asked_about():
    text = "legs,sound\ncat,4,mew\nhen,2,cluck\n"
    first, last = (read(text, **keys) for keys in asked(read(text))["row_names"] if keys)
    assert (first.names, asked(first)) == (["row_names", "legs", "sound"], {})
    assert (last.names, asked(last)) == (["legs", "sound", "column_3"], {})


def test_a_separator_at_the_end_of_each_row_is_no_sign_of_row_names():
    assert read("n,sound\n1,mew,\n2,cluck,\n").names == ["n", "sound"]
