import base64
import json

import polars as pl
import pytest

from tests.project import check, pairs, sentence

PNG = b"\x89PNG\r\n\x1a\n" + b"pixels" * 3
NESTED = {
    "in": {"q": "Why?", "llm.tag": "dotted", "Mixed Case": 7},
    "answers": [{"text": "one", "at": 1}, {"text": "two", "at": 2}],
    "grid": [[1, 2], [3]],
    "a": {"b": "nested"},
    "a.b": "exact",
    "cell": '{"k": [true]}',
}


def values(cases):
    return [{**case["input"], **(case["expected"] or {})} for case in cases]


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("in.q", "Why?"),
        ("IN.mixed case", 7),
        ("in.llm.tag", "dotted"),
        ("answers[0].text", "one"),
        ("answers[-1].at", 2),
        ("answers.text", ["one", "two"]),
        ("answers.text[1]", "two"),
        ("grid[0][-1]", 2),
        ("a.b", "exact"),
        ("cell.k[0]", True),
    ],
)
def test_a_path_reaches_into_a_value(project, path, value):
    (case,) = project.cases(project.write("a.json", [NESTED]), "--input", path)
    assert repr(case["input"]) == repr({path: value})


@pytest.mark.parametrize("path", ["in.qq", "answers[5]", "in.q.x", "answers[0]text"])
def test_a_path_that_no_row_has_is_refused_with_those_that_are_there(project, path):
    message = project.refusal("cases", project.write("a.json", [NESTED]), "--input", path)
    assert "no row has a value there" in message
    assert "'in.q'" in message or "'answers.text'" in message


@pytest.mark.parametrize("spell", [str, json.dumps, lambda v: json.dumps(json.dumps(v))])
def test_a_path_reaches_into_an_object_however_a_cell_spells_it(project, spell):
    texts = ['Spell "dog", please', "it's a \\ and é"]
    path = project.write("a.csv", [{"in": spell({"q": text}), "y": '"[1]"'} for text in texts])
    assert values(project.cases(path, "--input=in.q", "--output=y")) == [
        {"in.q": text, "y": '"[1]"'} for text in texts
    ]


def test_a_path_through_several_lists_gives_one_flat_list(project):
    marks = [[{"r": [{"v": ["a"]}]}], [{"r": []}, {"r": [{"v": ["b", "c"]}, {"other": 1}]}]]
    path = project.write("a.json", [{"q": f"q{n}", "m": each} for n, each in enumerate(marks)])
    cases = project.cases(path, "--input=q", "--output=m.r.v")
    assert [case["expected"]["m.r.v"] for case in cases] == [["a"], ["b", "c"]]
    cases = project.cases(path, "--input=q", "--output=m.r.v[-1][0][0]")
    assert [case["expected"]["m.r.v[-1][0][0]"] for case in cases] == ["a", "b"]


def nested_rows(count):
    return [
        {"in": {"q": sentence(n), "id": n}, "out": {"y": "ab"[n % 2]}, "m": {"team": n % 10}}
        for n in range(count)
    ]


def test_paths_steer_a_split_and_survive_the_library(project):
    flags = ("--input=in.q", "--output=out.y", "--id-column=in.id", "--group-by=m.team")
    project.run(path := project.write("a.json", nested_rows(60)), *flags)
    teams = [
        {int(c["id"]) % 10 for c in project.cases("library:a", "--split", s)}
        for s in ("train", "test")
    ]
    assert teams[1]
    assert not teams[0] & teams[1]
    assert project.cases("library:a", "--seed=1") == project.cases(path, *flags)


def test_what_holds_the_output_is_not_guessed_as_an_input(project):
    rows = [{"q": "Why?", "out": {"y": "because"}}] * 2
    assert project.cases(project.write("a.json", rows), "--output=out.y")[0]["input"] == {
        "q": "Why?"
    }


def test_a_path_inside_an_input_can_be_compared(project):
    rows = [{"in": {"q": "the same question", "noise": sentence(n)}, "y": n} for n in range(40)]
    path = project.write("a.json", rows)
    assert check(project.preview(path, "--compare=in.q", "--leakage=warn"), "leakage")["count"] == 6


def test_preview_shows_the_paths_inside_a_column(project):
    shown = project.cli("preview", project.write("a.json", [NESTED] * 2), code=1).stdout
    assert all(path in shown for path in ("in.q", "answers.text", "answers.text[0]", "cell.k"))


def test_rename_joins_sources_from_different_tools(project):
    project.write("datasets/a.csv", "text,category\nq1,x\nq2,y\n")
    project.write("datasets/b.json", [{"inputs": {"q": "q3"}, "intent": "z"}])
    rename = {"question": ["text", "inputs.q"], "label": ["category", "intent"]}
    spec = project.spec("both", source=["a.csv", "b.json"], rename=rename)
    result = project.cli("cases", spec)
    assert result.stderr == ""
    assert values(project.cases(spec)) == [
        {"question": f"q{n}", "label": label} for n, label in enumerate("xyz", 1)
    ]


def test_rename_swaps_names_and_loses_no_column(project):
    path = project.write("a.csv", "a,b,c\n1,2,3\n4,5,6\n")
    assert values(project.cases(path, "--rename=a=b", "--rename=b=a", "--output=c"))[0] == {
        "b": "1",
        "a": "2",
        "c": "3",
    }
    report = project.preview(path, "--rename=c=a", "--output=c_2")
    assert [each["name"] for each in report["columns"]] == ["c", "b", "c_2"]
    assert "'c' is now 'c_2'" in check(report, "reading_notes")["message"]
    assert "Did you mean" in project.refusal("cases", path, "--rename=x=aa")
    assert "NEW=OLD" in project.refusal("cases", path, "--rename=x", code=2)


def test_a_source_without_the_output_blocks_and_each_remedy_works(project):
    project.write("a.csv", pairs(5))
    project.write("b.csv", [{"text": row["text"], "intent": "a"} for row in pairs(3, start=5)])
    flags = ("?.csv", "--input=text", "--output=label")
    assert "'label' is not in b.csv" in project.refusal("run", *flags)
    assert len(project.cases(*flags, "--skip-blank-outputs")) == 5
    assert len(project.cases(*flags, "--rename=label=intent")) == 8


ROWS = [
    {"text": "t1", "lang": "en", "status": "Approved", "tags": ["x"], "ok": True, "y": "a"},
    {"text": "t2", "lang": "de", "status": "gold", "tags": ["x", "z"], "ok": False, "y": "b"},
    {"text": "t3", "lang": "EN", "status": "gold", "tags": [], "ok": True, "y": "b"},
    {"text": "t4", "lang": "en", "status": "draft", "tags": None, "ok": False, "y": "a"},
]


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ({"lang": "en", "status": ["approved", "gold"]}, ["t1", "t3"]),
        ({"tags": "x"}, ["t1", "t2"]),
        ({"ok": False}, ["t2", "t4"]),
        ({"tags[0]": ""}, ["t3", "t4"]),
    ],
)
def test_where_keeps_the_rows_that_match_and_only_counts_the_rest(project, where, kept):
    project.write("datasets/a.json", ROWS)
    spec = project.spec("a", source="a.json", where=where, columns={"text": "input", "y": "output"})
    assert [case["input"]["text"] for case in project.cases(spec)] == kept
    report = project.run(spec)
    assert (report["skipped"], check(report, "reading_notes")["passed"]) == ([], True)
    assert "keeps 2 of 4 rows" in check(report, "reading_notes")["message"]
    assert len(project.cases("library:a", "--seed=3")) == 2


def test_a_column_that_selects_rows_is_not_guessed_unless_it_is_the_label(project):
    path = project.write("a.csv", "text,team,lang\nq,x,en\nr,y,en\ns,x,de\n")
    assert values(project.cases(path, "--where=lang=en"))[0] == {"text": "q", "team": "x"}
    path = project.write("b.csv", "text,team\nq,x\nr,y\ns,z\n")
    assert project.cases(path, "--where=team=x", "--where=team=z")[1]["expected"] == {"team": "z"}
    assert "Its values are 'x', 'y', 'z'" in project.refusal("cases", path, "--where=team=w")


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ('["a", 1, null]', ["a", 1, None]),
        ("""['it\\'s', "b", None, True]""", ["it's", "b", None, True]),
        ("['a b' 'c'\n 'd']", ["a b", "c", "d"]),
        ("[ 1 -2  3.5]", [1, -2, 3.5]),
        ("[{'k': 'v'}\n {'k': 'w'}]", [{"k": "v"}, {"k": "w"}]),
        ("[]", []),
        ("", None),
    ],
)
def test_a_list_is_read_from_its_text(project, cell, value):
    path = project.write("a.csv", [{"q": "q", "c": cell, "y": "y"}])
    result = project.cli("cases", path, "--input=q", "--list=c", "--output=y")
    assert (json.loads(result.stdout)["input"]["c"], result.stderr) == (value, "")


def test_a_cell_that_is_no_list_is_reported(project):
    cells = ["plain", "['cut", "[0 1 ... 9]", "[open('x')]", "['whole']"]
    path = project.write("a.csv", [{"q": f"q{n}", "y": cell} for n, cell in enumerate(cells)])
    flags = (path, "--input=q", "--output=y", "--list=y")
    skipped, kept = project.readings(*flags)
    assert [case["expected"]["y"] for case in skipped] == [["plain"], ["whole"]]
    assert [case["expected"]["y"] for case in kept[:4]] == [[cell] for cell in cells[:4]]
    report = project.preview(*flags, "--error-cells=skip")
    assert [each["case"] for each in report["skipped"]] == [2, 3, 4]
    assert "list of one (row 2)" in check(report, "reading_notes")["message"]


def test_an_image_struct_is_an_image_and_an_audio_struct_is_not(project):
    cells = {
        "photo": [{"bytes": PNG, "path": None}] * 2,
        "sound": [{"bytes": b"RIFF", "path": "a"}] * 2,
    }
    pl.DataFrame(cells | {"label": ["a", "b"]}).write_parquet("a.parquet")
    assert [each["type"] for each in project.preview("a.parquet", code=1)["columns"]] == [
        "image",
        "text",
        "text",
    ]
    uri = "data:image/png;base64," + base64.b64encode(PNG).decode()
    assert next(project.readings("a.parquet"))[0]["input"]["photo"] == uri


def test_unlabelled_rows_are_split_as_pairs_are(project):
    path = project.write("a.csv", [{"text": row["text"], "topic": "t"} for row in pairs(40)])
    single = project.preview(path, "--input=text")
    assert "`unlabelled: true`" in check(single, "held_out")["message"]
    formats = ["ap", "jsonl", "inspect", "deepeval", "promptfoo", "skynet", "xlsx"]
    report = project.run(path, "--unlabelled", "--seed=4", *(f"--export={f}" for f in formats))
    assert report["mode"] == "unlabelled"
    assert [each["name"] for each in report["checks"] if not each["passed"]] == []
    as_pairs = project.cases(path, "--output=topic", "--input=text", "--seed=4", "--split=test")
    test = project.cases("library:a", "--split=test")
    assert [(case["input"]["text"], case["expected"]) for case in test] == [
        (case["input"]["text"], None) for case in as_pairs
    ]
    assert "`unlabelled`" in project.refusal("run", path, "--unlabelled", "--output=topic", code=2)


def test_the_notes_of_many_files_are_one(project):
    for n in range(30):
        project.write(f"f{n}.csv", "Title\n\n" + "\n" * n + f"q,y\n{sentence(n)},a\nq{n},b\n")
    message = check(project.preview("f*.csv"), "reading_notes")["message"]
    assert message.count("title row") == message.count("encoding") == 1
    assert len(message) < 500


def test_a_file_whose_every_row_is_skipped_fails_with_the_commonest_reason(project):
    path = project.write("a.csv", "q,y\n,a\n,b\nx,y,z\n")
    for command in ("run", "cases"):
        assert "in 2 of 3 rows: it has no input" in project.refusal(
            command, path, "--input=q", "--output=y"
        )
