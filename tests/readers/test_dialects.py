"""`quoting` and `comment`, and what is said when a file needs one of them."""

import pytest

from skynet_pipeline.doubts import DoubtError
from tests.readers.tables import asked, read, rows


@pytest.mark.parametrize(
    ("quoting", "line", "cell"),
    [
        ("double", '"Say ""hi"", twice"', 'Say "hi", twice'),
        ("single", "'It''s \"hi\", twice'", 'It\'s "hi", twice'),
        ("backslash", r'"Say \"hi\", twice"', 'Say "hi", twice'),
        ("backslash", r"C:\new\, or \\", "C:\\new, or \\"),
        ("none", '"Hi" she said', '"Hi" she said'),
    ],
)
def test_each_quoting(quoting, line, cell):
    table = read(f"text,label\n{line},a\nBye,b\n", quoting=quoting)
    assert (rows(table)[1:], asked(table)) == ([[cell, "a"], ["Bye", "b"]], {})


@pytest.mark.parametrize("name", ["a.tsv", "a.txt"])
@pytest.mark.parametrize(
    "body",
    [
        [['"Good', "a"], ["Fair", "b"], ['Bad"', "c"]],
        [['"Good" it is', "a"], ["Bad", "b"]],
        [['"Good', "a"], ["Bad, very", "b"]],
        [['"Good', 'a"'], ["Bad", "b"]],
    ],
)
def test_quotes_that_would_spoil_a_tab_separated_file_are_text(name, body):
    table = read("text\tlabel\n" + "".join("\t".join(row) + "\n" for row in body), name)
    assert (rows(table)[1:], asked(table)) == (body, {})
    assert any("`quoting: none`" in note.text for note in table.info.notes)


@pytest.mark.parametrize(
    ("line", "quoting"), [(r'"Say \"hi\", twice"', "backslash"), ('"Hi" she said', "none")]
)
def test_a_quoting_error_names_the_setting_that_reads_the_file(line, quoting):
    with pytest.raises(DoubtError, match="line 2 ") as raised:
        read(f"text,label\n{line},a\n")
    assert raised.value.doubt.options[0].keys == {"quoting": quoting}


@pytest.mark.parametrize(
    ("text", "quoting"),
    [
        ("'text','label'\n'Hi','a'\n'Bye','b'\n", "single"),
        ("text,label\n'Hi, you',a\nBye,b\nGo,c\n", "single"),
        ("text,label\nHi\\, you,a\nBye,b\nGo,c\n", "backslash"),
        ('text,label\nSay \\"hi\\" now,a\nBye,b\n', "backslash"),
        ('"text"\t"label"\n"Say \\"hi\\" now"\t"a"\n', "backslash"),
    ],
)
def test_a_file_that_looks_quoted_in_another_way_is_asked_about(text, quoting):
    assert {"quoting": quoting} in asked(read(text))["other_quoting"]
    assert not asked(table := read(text, quoting=quoting))
    assert not table.info.skipped


@pytest.mark.parametrize(
    "cell",
    [
        *("'Tis so", "'Hi'", '"print(\\""hi\\"")"', '"C:\\dir\\"'),
        *("#blessed day", "#1 fan", "# of legs?", '"# Title"'),
    ],
)
def test_an_ordinary_case_raises_no_alarm(project, cell):
    assert len(project.cases(project.write("a.csv", f"text,label\n{cell},a\nBye,b\nGo,c\n"))) == 3


def test_comment_lines_are_left_out_and_the_rows_keep_their_numbers():
    text = '# a; b\ntext,label\n# say,"hi\n"One\n# kept",a\n#\nTwo,b\n'
    table = read(text, comment="#")
    assert rows(table) == [["text", "label"], ["One\n# kept", "a"], ["Two", "b"]]
    assert (table.places["line"].to_list(), asked(table)) == ([4, 6], {})
    assert "3 comment lines left out" in [note.text for note in table.info.notes]


@pytest.mark.parametrize("line", ["# pets", "#pets", "# pets, easy", "# pets,", "// pets"])
def test_a_line_like_a_comment_is_asked_about(project, line):
    path = project.write("a.csv", f"text,label\nHi,a\n{line}\nBye,b\nGo,c\n")
    leave_out = project.doubts(path)["comment_rows"]["options"][0]["flags"]
    assert [case["input"]["text"] for case in project.cases(path, *leave_out)] == [
        "Hi",
        "Bye",
        "Go",
    ]
