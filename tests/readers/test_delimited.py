import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skynet_pipeline.doubts import DoubtError
from skynet_pipeline.errors import DataError
from tests.readers.tables import asked, noted, read, rows

CLEAN = [
    ["question", "answer"],
    ["Add 1,5 and 2; then halve", "1,75"],
    ['Is a 27" screen | large?', "007"],
    ["Two\nlines", "NA"],
    ["Say nothing", ""],
    ["Type a formula", "=1+1"],
]


def saved(table, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(table)
    return buffer.getvalue()


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_any_separator_line_end_and_quoting(separator, line_end, quoting):
    text = saved(CLEAN, delimiter=separator, quoting=quoting).replace("\r\n", line_end)
    assert rows(read(text)) == CLEAN


@given(
    st.lists(st.lists(st.text(min_size=1).filter(str.strip), min_size=3, max_size=3), min_size=1),
    st.sampled_from(",;\t|"),
)
def test_any_text_survives(body, separator):
    table = [["first", "second", "third"], *body]
    text = saved(table, delimiter=separator)
    given = {"separator": separator, "quoting": "double", "encoding": "utf-8"}
    assert rows(read(text, trim=False, header_row=1, **given)) == table


@given(st.lists(st.text(st.characters(exclude_categories=["Cs", "Cc"])), min_size=1, max_size=4))
def test_utf8_is_never_taken_for_a_code_page(texts):
    table = [["text", "n"], *([text, "1"] for text in texts)]
    assert rows(read(saved(table), trim=False, header_row=1, separator=",")) == table


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1251"])
def test_encodings(encoding):
    table = [["вопрос", "ответ"], ["Какого цвета ёлка?", "Зелёная"], ["Где № 5?", "Справа"]]
    found = read(saved(table).encode(encoding))
    assert rows(found) == table
    assert ("Windows-1251" in noted(found)) == (encoding == "cp1251")


def test_a_western_code_page_is_named_and_another_can_be_given():
    table = [["question", "answer"], ["Où est le café?", "À côté"], ["Größe?", "Überall"]]
    assert rows(found := read(saved(table).encode("cp1252"))) == table
    assert "Windows-1252" in noted(found)
    polish = [["pytanie", "odpowiedź"], ["Zażółć gęślą jaźń", "Łódź"]]
    assert rows(read(saved(polish).encode("cp1250"), encoding="windows-1250")) == polish


def test_a_wrong_encoding_is_refused():
    with pytest.raises(DataError, match="not valid utf-8"):
        read("вопрос,ответ\nа,б\n".encode("cp1251"), encoding="utf-8")


def test_excels_sep_line_names_the_separator_and_has_no_row_number():
    table = read("\ufeffsep=;\r\na,b;c\r\n1,2;3\r\n")
    assert rows(table) == [["a,b", "c"], ["1,2", "3"]]
    assert table.places["line"].to_list() == [2]


def test_a_separator_in_doubt_is_asked_about():
    options = [{"separator": "comma"}, {"separator": "semicolon"}]
    assert asked(read("a,b;c\n1,2;3\n")) == {"two_separators": options}
    assert read("a,b;c\n1,2;3\n", separator="semicolon").names == ["a,b", "c"]


def test_commas_in_a_single_column_are_text():
    lines = ["prompt", "Hello, world", "Well, well", "One, two", "Yes, no"]
    assert rows(table := read("\n".join(lines))) == [[line] for line in lines]
    assert not asked(table)


def test_a_title_does_not_make_one_column_of_a_padded_table():
    text = "Animals\nname, legs\ncat, 4\nhen, 2\nant, 6\n"
    _, cutting = asked(read(text))["one_column"]
    assert rows(read(text, **cutting))[:2] == [["name", "legs"], ["cat", "4"]]


def test_a_space_after_each_separator_does_not_hide_quotes():
    text = 'question, answer\nWhich two?, "red, green"\nWhich one?, blue\n'
    assert rows(read(text))[1:] == [["Which two?", "red, green"], ["Which one?", "blue"]]


def test_a_stray_quote_inside_a_cell_is_text():
    assert rows(read('size,fits\nA 27" screen,yes\nA 32" screen,no\n'))[1][0] == 'A 27" screen'


@pytest.mark.parametrize(
    "rest", ['"Cold,bad\nFine,good\n', 'Cold,"bad\nFine,good\n', '"Cold,bad\n"Fine, yes",good\n']
)
def test_an_unclosed_quote_is_refused_with_its_line(rest):
    with pytest.raises(DataError, match="line 4 "):
        read('text,label\n"Two\nlines",good\n' + rest)


def test_a_very_large_cell():
    assert rows(read(f"text,label\n{'word ' * 400_000}end,a\n"))[1][0].endswith("word end")


def test_a_short_row_is_padded_and_a_long_one_is_asked_about():
    text = "q,a\none\ntwo, or three,2\nfour,4,,\n"
    _, skip, keep = asked(read(text))["uneven_rows"]
    assert rows(read(text, **keep))[2] == ["two", "or three", "2"]
    assert not asked(table := read(text, **skip))
    assert rows(table) == [["q", "a"], ["one", ""], ["four", "4"]]
    assert [str(each)[:33] for each in table.info.skipped] == ["Row 3: it has more cells than the"]
    assert table.places["row"].to_list() == [1, 3]


def test_cells_are_trimmed_and_counted_unless_that_is_off():
    text = "q,a\n one\u00a0,1\ntwo,2 \n"
    assert rows(table := read(text))[1:] == [["one", "1"], ["two", "2"]]
    assert any("2 cells" in note.text for note in table.info.notes)
    assert not asked(table)
    assert rows(read(text, trim=False))[1:] == [[" one\u00a0", "1"], ["two", "2 "]]


@pytest.mark.parametrize("name", ["a.csv.gz", "A.CSV", "a.txt", "a.xls"])
def test_the_name_need_not_be_the_usual_one(name):
    data = saved(CLEAN).encode()
    assert rows(read(gzip.compress(data) if name.endswith("gz") else data, name)) == CLEAN


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "a.csv", "empty"),
        ("\n,\n,\n", "a.csv", "empty"),
        ("<html><table>", "a.xls", "web page"),
        ("%PDF-1.7", "a.pdf", "format is not known"),
        (gzip.compress(b"a,b\n1,2\n", mtime=0)[:-6], "a.csv.gz", "not a whole gzip"),
        (bytes(range(256)) * 9, "a.csv", "encoding"),
    ],
)
def test_what_is_no_table_is_refused(content, name, cause):
    with pytest.raises(DataError, match=cause):
        read(content, name)


def test_a_list_of_prompts_is_not_cut_at_its_commas_in_silence():
    prompts = ["Write a poem, please", "Say hi", "Be brief, be kind", "Count", "Stop, now", "Go"]
    text = "\n".join(prompts)
    assert asked(read(text)) == {"uncut_rows": [{"separator": "comma"}, {"separator": "tab"}]}
    assert rows(read(text, separator="tab", header_row=0))[1:] == [[each] for each in prompts]


@pytest.mark.parametrize(
    ("encoding", "case"),
    [
        ("gbk", ["今天的天气怎么样", "今天是晴天"]),
        ("shift_jis", ["空は何色ですか", "青です"]),
        ("cp949", ["하늘은 무슨 색입니까", "파란색"]),
        ("cp1250", ["Zażółć gęślą jaźń", "Łódź"]),
    ],
)
def test_another_encoding_is_found_and_named(encoding, case):
    table = read(saved([["q", "a"], case]).encode(encoding))
    assert (rows(table)[1], asked(table)) == (case, {})
    assert "utf-8" not in noted(table)


def test_one_accent_late_in_a_long_western_file_is_read():
    table = [["question", "answer"], *[["Where is my parcel?", "late"]] * 9000, ["A café?", "no"]]
    assert rows(read(saved(table).encode("cp1252")))[-1] == table[-1]


def test_ascii_is_utf_8_whatever_it_spells():
    table = read("text,label\n~{ab~},+AGE-\n")
    assert (rows(table)[1], table.info.notes[0].text) == (["~{ab~}", "+AGE-"], "encoding utf-8")


def test_a_doubted_encoding_is_asked_about():
    data = ("q,a\n" + "Какого цвета ёлка,да\n" * 9).encode() + b"caf\xe9,x\n"
    with pytest.raises(DoubtError, match="in doubt") as raised:
        read(data)
    *readings, mend = raised.value.doubt.options
    assert ({read(data, **each.keys).height for each in readings}, mend.keys) == ({10}, {})


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.jsonl.gz", "a.xlsx", "a.bin"])
def test_a_git_lfs_pointer_is_refused_as_one(name):
    with pytest.raises(DataError, match="git lfs pull"):
        read(f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n", name)
