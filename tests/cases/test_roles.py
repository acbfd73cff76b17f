import openpyxl
import pytest

from tests.project import check, pairs

TICKETS = "message,label,id\nI was charged twice,billing,17\nIt is late,delivery,18\n"


def roles(project, text, *flags):
    report = project.preview(project.write("a.csv", text), *flags)
    return " ".join(column["role"] for column in report["columns"])


def test_a_row_becomes_an_input_dict_and_an_expected_dict(project):
    flags = ("--input=message", "--output=label", "--skip=id")
    case = project.cases(project.write("a.csv", TICKETS), *flags)[0]
    assert list(case) == ["id", "input", "expected"]
    assert case["input"] == {"message": "I was charged twice"}
    assert case["expected"] == {"label": "billing"}


def test_metadata_travels_outside_input_and_expected(project):
    case = project.cases(project.write("a.csv", TICKETS), "--metadata=id")[0]
    assert (case["metadata"], list(case["input"])) == ({"id": "17"}, ["message"])


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ((), "input output skip"),
        (("--skip=id",), "input output skip"),
        (("--output=label",), "input output skip"),
        (("--input=message", "--skip=label"), "input skip skip"),
        (("--input=message", "--output=label"), "input output skip"),
        (("--id-column=id",), "input output skip"),
        (("--group-by=id", "--output=label"), "input output skip"),
        (("--skip=id", "--skip=label", "--unlabelled"), "input skip skip"),
    ],
)
def test_roles_that_are_not_named_are_guessed(project, flags, expected):
    assert roles(project, TICKETS, *flags) == expected


def test_an_unnamed_index_and_stray_notes_get_no_role(project):
    assert roles(project, ",q,a,\n0,x,y,\n1,z,w,check\n2,v,u,\n") == "skip input output skip"


def test_the_split_column_is_no_input(project):
    text = TICKETS.replace("17", "train").replace("18", "val")
    assert roles(project, text, "--split-column=id") == "input output skip"


def test_a_second_output_turns_the_first_to_skip(project):
    project.write("a.csv", TICKETS)
    spec = project.spec("a", source="../a.csv", columns={"message": "input", "id": "output"})
    case = project.cases(spec, "--output=label")[0]
    assert (list(case["input"]), list(case["expected"])) == (["message"], ["label"])


def test_names_match_loosely_and_are_spelled_as_the_user_wrote_them(project):
    path = project.write("a.csv", TICKETS.replace("message,label", " MESSAGE ,label"))
    case = project.cases(path, "--input=Message", "--output=LABEL")[0]
    assert (list(case["input"]), list(case["expected"])) == (["Message"], ["LABEL"])


def test_names_that_look_like_patterns_or_our_own_are_names(project):
    names = ["*", "^.*$", "id", "row", "input", "line", "{}", "label"]
    path = project.write("a.csv", [{name: f"{name} {n}" for name in names} for n in range(6)])
    named = (*(f"--input={name}" for name in names[:-1]), "--output=label")
    project.run(path, *named, "--export=jsonl", "--export=ap", "--stable", "--stratify-by=*")
    for cases in (project.cases(path, *named), project.cases("library:a")):
        assert cases[0]["input"] == {name: f"{name} 0" for name in names[:-1]}


def test_an_unknown_column_is_refused_with_the_nearest(project):
    message = project.refusal("run", project.write("a.csv", TICKETS), "--output=lable")
    assert all(words in message for words in ("a.csv", "'lable'", "Did you mean 'label'"))


def test_a_table_with_no_input_left_is_refused(project):
    path = project.write("a.csv", "q\nx\ny\n")
    assert "no column is left" in project.refusal("cases", path, "--output=q")


def test_a_new_last_column_does_not_turn_the_label_into_an_input(project):
    project.run(path := project.write("a.csv", pairs(6)))
    project.write("a.csv", [row | {"comment": "fine"} for row in pairs(6)])
    project.run(path)
    case = project.cases("library:a")[0]
    assert (list(case["input"]), list(case["expected"])) == (["text"], ["label"])


def test_a_new_input_is_asked_about(project):
    project.run(path := project.write("a.csv", pairs(6)))
    project.write("a.csv", [row | {"context": "fine"} for row in pairs(6)])
    assert "'context' would be guessed as input" in project.doubts(path)["changed_roles"]["message"]
    inputs = [list(cases[0]["input"]) for cases in project.readings(path)]
    assert inputs == [["text"], ["text", "context"]]


def test_a_new_first_sheet_is_not_read_in_silence(project):
    book = openpyxl.Workbook()
    for row in (["q", "a"], ["x", "y"], ["z", "w"]):
        book.active.append(row)
    book.save("a.xlsx")
    project.run("a.xlsx")
    book.move_sheet(book.copy_worksheet(book.active), -1)
    book.worksheets[0]["A1"] = "question"
    book.worksheets[0]["B1"] = "answer"
    book.save("a.xlsx")
    assert "it was 'Sheet' before" in check(project.run("a.xlsx", code=1), "mode_rules")["message"]
    assert project.run("a.xlsx", "--sheet=Sheet")["status"] == "unchanged"


def test_single_mode_uses_the_first_row_for_everything(project):
    roles = ("--input=text", "--skip=label")
    report = project.run(project.write("a.csv", pairs(7)), *roles, "--fractions=0/0/1")
    assert (report["mode"], report["held_out"]) == ("single", False)
    assert report["counts"] == {"train": 1, "val": 0, "test": 0}
    assert "6 rows unused" in check(report, "mode_rules")["message"]
    for view in ("train", "selection", "report", "contract"):
        (case,) = project.cases("library:a", "--split", view)
        assert (case["input"], case["expected"]) == ({"text": pairs(1)[0]["text"]}, None)


def test_zero_and_false_are_labels(project):
    path = project.write("a.json", [{"q": "a", "y": 0}, {"q": "b", "y": False}, {"q": 0, "y": []}])
    cases = project.cases(path, "--skip-blank-outputs")
    assert repr([case["expected"]["y"] for case in cases]) == "[0, False, []]"


def test_a_sheet_laid_out_as_the_ap_format_has_its_answers_as_the_output(project):
    text = "Question,ExpectedAnswers,topic,expectedMode\nq,a,t,ANSWER_TEXT\nr,b,t,ANSWER_TEXT\n"
    assert roles(project, text, "--skip=topic") == "input output skip metadata"


def test_a_column_that_only_a_later_source_has_is_not_guessed_as_the_output(project):
    project.write("a.csv", "text,team\nq,x\nr,y\n")
    project.write("b.csv", "text,team,note\ns,x,checked\n")
    assert [case["expected"] for case in project.cases("?.csv")] == [{"team": t} for t in "xyx"]
    project.write("b.csv", "text,team,extra\ns,x,checked\n")
    assert "extra" in project.refusal("cases", "?.csv")
    assert len(project.cases("?.csv", "--input=text", "--output=team")) == 3


def test_losing_the_output_column_does_not_publish_a_single_case(project):
    project.run(project.write("a.csv", pairs(20)))
    path = project.write("a.csv", [{"text": row["text"]} for row in pairs(20)])
    assert "no column is left for an answer" in project.refusal("run", path)
    assert project.run(path, "--input=text", "--accept")["mode"] == "single"


@pytest.mark.parametrize("name", ["split", "Выборка", "part"])
@pytest.mark.parametrize("named", [(), ("--input=text", "--output=label")])
def test_a_column_of_split_names_is_asked_about(project, name, named):
    rows = [row | {name: "Test" if n < 4 else "train"} for n, row in enumerate(pairs(20))]
    path = project.write("a.csv", rows)
    follow, ignore = project.doubts(path, *named)["own_splits"]["options"]
    assert len(project.cases(path, *named, *ignore["flags"])) == 20
    project.run(path, *named, *follow["flags"])
    tested = {case["input"]["text"] for case in project.cases("library:a", "--split=test")}
    assert tested == {row["text"] for row in rows[:4]}


def test_labels_that_are_also_names_of_splits_are_labels(project):
    rows = [row | {"label": ("train", "test")[n % 2]} for n, row in enumerate(pairs(8))]
    assert len(project.cases(project.write("a.csv", rows))) == 8


@pytest.mark.parametrize(
    ("name", "live", "gone"),
    [("status", "ACTIVE", "ARCHIVED"), ("Статус", "готов", "удалён"), ("is_deleted", False, True)],
)
def test_rows_that_are_marked_as_retired_are_asked_about(project, name, live, gone):
    path = project.write("a.json", [row | {name: live} for row in pairs(8)])
    assert len(project.cases(path)) == 8
    project.write("a.json", [row | {name: live if n else gone} for n, row in enumerate(pairs(8))])
    assert list(project.doubts(path)) == ["retired_rows"]
    assert list(map(len, project.readings(path))) == [7, 8]
    assert len(project.cases(path, f"--where={name}={live}")) == 7
    assert len(project.cases(path, "--input=text", f"--output={name}")) == 8


def test_naming_only_the_input_does_not_drop_the_answers_in_silence(project):
    path = project.write("a.csv", TICKETS)
    assert list(project.doubts(path, "--input=message")) == ["unused_answers"]
    both, single = project.readings(path, "--input=message")
    assert [each["expected"] for each in both] == [{"label": "billing"}, {"label": "delivery"}]
    assert single == [{"input": {"message": "I was charged twice"}, "expected": None}]


def test_a_list_of_prompts_is_not_cut_to_its_first_in_silence(project):
    path = project.write("a.csv", "prompt\nWrite a poem\nExplain rain\nList three fruits\n")
    assert list(project.doubts(path)) == ["unclear_roles"]
    assert [len(each) for each in project.readings(path)] == [3, 1]
