"""A row that may be a case, a header or a filler is read right or asked about."""

import openpyxl
import pytest

from tests.project import pairs

QUIZ = [
    ["Who painted Guernica?", "Picasso"],
    ["What is the capital of Peru?", "Lima"],
    ["Which gas do plants absorb?", "Carbon dioxide"],
    ["Who wrote Emma?", "Jane Austen"],
    ["What do bees make?", "Honey"],
    ["Where is the Louvre?", "Paris"],
]
WORDS = [["cat", "chat"], ["dog", "chien"], ["house", "maison"], ["water", "eau"]]
ORDERS = [["turn lights on", "on"], ["play some jazz", "play"], ["call my mother", "call"]]
HEADER = ["question", "answer"]


def written(project, rows):
    return project.write("a.csv", "".join(",".join(row) + "\n" for row in rows))


def values(cases):
    return [[*case["input"].values(), *(case["expected"] or {}).values()] for case in cases]


@pytest.mark.parametrize("rows", [WORDS, QUIZ, ORDERS, [["Which metal is yellow?", "gold"], *QUIZ]])
def test_a_file_with_no_header_stops_and_can_keep_its_first_row(project, rows):
    path = written(project, rows)
    assert project.doubts(path)
    assert rows in map(values, project.readings(path))


def test_naming_the_columns_shows_that_a_row_of_words_is_the_header(project):
    path = written(project, [["English", "French"], *WORDS])
    assert values(project.cases(path, "--input", "English", "--output", "French")) == WORDS


@pytest.mark.parametrize(
    ("above", "below", "name"),
    [
        ([["Вопрос", "Ответ"]], [], "units_row"),
        ([["The question to ask", "The expected answer"]], [], "units_row"),
        ([], [["Last updated", "2024-05-01"]], "note_rows"),
        ([], [["END", "END"]], "note_rows"),
        *(
            ([], [["Is the shop open late?", filler]], "error_values")
            for filler in ("TBD", "???", "...", "\\N", "Loading...", "[object Object]")
        ),
    ],
)
def test_a_row_that_is_no_case_is_asked_about(project, above, below, name):
    path = written(project, [HEADER, *above, *QUIZ, *below])
    assert list(project.doubts(path)) == [name]
    assert values(next(project.readings(path))) == QUIZ


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        (["word", "translation"], [*WORDS, ["date", "datte"], ["end", "fin"]]),
        (HEADER, [[f"question {n}", f"answer {n}"] for n in "abcd"]),
        (HEADER, [*QUIZ, ["???", "Please say more"]]),
        (["Customer support ticket", "Team"], [list(row.values()) for row in pairs(9)]),
    ],
)
def test_a_clean_file_is_not_stopped(project, header, rows):
    assert values(project.cases(written(project, [header, *rows]))) == rows


def test_a_ukrainian_row_number_is_no_input(project):
    rows = [["№ з/п", "Питання", "Відповідь"], *([str(n), *row] for n, row in enumerate(QUIZ, 1))]
    assert values(project.cases(written(project, rows))) == QUIZ


def test_a_header_repeated_in_other_letter_case_is_left_out(project):
    rows = [HEADER, *QUIZ[:3], ["Question", " Answer"], *QUIZ[3:]]
    assert values(project.cases(written(project, rows))) == QUIZ


def test_questions_that_go_on_in_a_sheet_with_no_header_are_asked_about(project):
    book, path = openpyxl.Workbook(), project.folder / "a.xlsx"
    for sheet, rows in ((book.active, [HEADER, *QUIZ[:3]]), (book.create_sheet(), QUIZ[3:])):
        for row in rows:
            sheet.append(row)
    book.save(path)
    assert list(project.doubts(path)) == ["more_sheets"]
    assert values(next(project.readings(path))) == QUIZ
