"""A review workbook that another library has edited, as a source."""

import json

import openpyxl
import pytest
import yaml

from skynet_pipeline.store.library import Store
from tests.exports.examples import AWKWARD, PNG, RICH, ap_document, export
from tests.project import check, pairs, sentence

SPLITS = ("train", "val", "test")


class Review:
    """A published dataset, and its workbook open for editing."""

    def __init__(self, project, rows, file="a.json", **keys):
        self.project, self.keys = project, {"name": "a", **keys}
        if rows is not None:
            project.write(file, rows)
        project.run(project.spec("a", source=f"../{file}", **self.keys))
        self.before = self.cases()
        [self.path], _ = export(project, "a", "xlsx")
        self.book = openpyxl.load_workbook(self.path)

    def cases(self):
        splits = Store.at(None).open("library:a").splits()
        return {name: list(cases.records()) for name, cases in splits.items()}

    def cell(self, split, at, header):
        sheet = self.book[split]
        return sheet.cell(at + 2, [each.value for each in sheet[1]].index(header) + 1)

    def move(self, origin, target):
        self.book[target].append([each.value for each in self.book[origin][2]])
        self.book[origin].delete_rows(2)

    def spec(self, **keys):
        self.book.save(self.project.folder / "back.xlsx")
        return self.project.spec("a", source="../back.xlsx", **self.keys | keys)

    def run(self, *flags, **keys):
        return self.project.run(self.spec(**keys), *flags)

    def refusal(self):
        return " ".join(self.project.refusal("run", self.spec()).split())

    def assert_unchanged(self):
        report = self.run()
        assert json.dumps(self.cases()) == json.dumps(self.before)
        return report


@pytest.mark.parametrize("stable", [True, False])
def test_only_the_edits_differ(project, stable):
    review = Review(project, pairs(40), "a.csv", stable=stable)
    wanted = review.cases()
    review.cell("test", 0, "label").value = wanted["test"][0]["expected"]["label"] = "007"
    wanted["val"][1]["input"]["text"] += "s"
    review.cell("val", 1, "text").value += "s"
    review.cell("train", 3, "notes").value = "Looks fine."
    train = review.book["train"]
    train.delete_rows(2)
    del wanted["train"][0]
    rows = sorted(([each.value for each in row] for row in train[2 : train.max_row]), key=str)
    train.delete_rows(2, len(rows))
    for row in rows:
        train.append(row)
    train.row_dimensions[4].hidden = True
    review.book["val"].append([None, None, sentence(99), "b"])

    assert check(review.run(), "reading_notes")["passed"]
    found = review.cases()
    assert found["val"].pop()["input"] == {"text": sentence(99)}
    assert found == wanted
    diff = project.cli("diff", "library:a@1", "library:a@2", "--json", "--show-test").stdout
    every = [case for cases in review.before.values() for case in cases]
    named = [case for case in every if case["input"]["text"] in diff]
    assert named == [review.before["train"][0], review.before["val"][1], review.before["test"][0]]
    published = review.cases()
    project.run("library:a", "--min-pairs", "3")
    assert review.cases() == published


def test_unedited_values_come_back_exactly(project):
    odd = [*AWKWARD, "", " ", None, "\r", "_x005F_x0041_", "\x00", "#N/A", "x" * 40_000]
    mixed = [1, "1", 1.0, True, "true", None, "", [1], "[1]", "[x", {"b": 2**70, "a": " "}, -0.0]
    rows = [
        {"q": sentence(n), "n": n, "f": n / 3, "b": n > 9, "m": mixed[n % 12], "notes": text}
        | {"long": ["y" * 1_500 * n], "answer": text}
        for n, text in enumerate(odd)
    ]
    columns = dict.fromkeys(rows[0], "input") | {"answer": "output"}
    keys = {"columns": columns, "error_cells": "keep", "skip_blank_outputs": False}
    Review(project, rows, **keys).assert_unchanged()


def test_an_edit_takes_the_type_of_its_column(project):
    rows = [{"q": sentence(n), "n": n, "f": n / 2, "b": True, "answer": {"k": n}} for n in range(9)]
    review = Review(project, rows, columns=dict.fromkeys("qnfb", "input") | {"answer": "output"})
    for header, value in {"q": 12, "n": "7", "f": 3, "b": False, "answer": '{"k": [null]}'}.items():
        review.cell("train", 0, header).value = value
    review.run()
    [case] = [e for e in review.cases()["train"] if e["id"] == review.before["train"][0]["id"]]
    assert json.dumps(case["input"]) == '{"q": "12", "n": 7, "f": 3.0, "b": false}'
    assert case["expected"] == {"answer": {"k": [None]}}
    review.cell("train", 1, "answer").value = '{"k": '
    assert "sheet 'train', row 3: 'answer' is not valid JSON" in review.refusal()


def test_a_cut_cell_comes_back_whole_and_cannot_be_edited_in_part(project):
    image = PNG.removesuffix("gg==") + "A" * 50_000
    rows = [{"picture": image, **row} for row in pairs(6)]
    columns = {"picture": {"type": "image"}, "text": "input", "label": "output"}
    review = Review(project, rows, columns=columns)
    review.assert_unchanged()
    cell = review.cell("train", 0, "picture")
    cell.value = cell.value.replace("A", "B", 1)
    assert "row 2: 'picture' was too long" in review.refusal()


def test_keys_of_the_earlier_source_may_stay(project):
    rows = [
        {"key": n, "Q": sentence(n), "answers": {"text": [f"a{n}"]}, "tags": "['x', 'y']"}
        | {"lang": "en" if n % 9 else "de", "secret": "hush", "who": f"u{n // 2}"}
        | {"part": "test" if n in (2, 3) else "", "level": n % 2}
        for n in range(40)
    ]
    columns = {"question": "input", "answers.text": "output", "secret": "skip", "key": "skip"}
    review = Review(
        project,
        {"data": rows},
        records="data",
        rename={"question": "Q"},
        where={"lang": "en"},
        columns=columns | {"tags": {"role": "metadata", "type": "list"}},
        id_column="key",
        group_by="who",
        stratify_by="level",
        split_column="part",
        stable=True,
    )
    header = [each.value for each in review.book["test"][1]]
    assert header == ["case", "id", "question", "answers.text", "tags", "level", "who", "notes"]
    assert check(review.assert_unchanged(), "reading_notes")["passed"]
    table = {each.name: each.decoded() for each in Store.at(None).open("library:a").table().columns}
    assert set(table["secret"]) == {None}
    for name in ("key", "who", "part", "level"):
        assert table[name] == [row[name] for row in rows if row["lang"] == "en"]


def workbook(project, sheets, title=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in [*title, list(rows[0]), *(list(each.values()) for each in rows)]:
            sheet.append(row)
    book.save(project.folder / "a.xlsx")


@pytest.mark.parametrize("sheet", ["Cases", "train"])
def test_keys_of_an_earlier_workbook_and_a_test_source_may_stay(project, sheet):
    workbook(project, {sheet: [*pairs(20), {"text": "Checked in May"}]}, [["A title"]])
    project.write("t.json", pairs(5, 50))
    keys = {"sheet": sheet, "header_row": 2, "footer_rows": 1, "test_source": "../t.json"}
    Review(project, None, "a.xlsx", **keys).assert_unchanged()


def conversations():
    turns = (("system", "Be brief."), ("user", None), ("assistant", "Yes."))
    return [
        {"messages": [{"role": role, "content": text or sentence(n)} for role, text in turns]}
        for n in range(9)
    ]


@pytest.mark.parametrize(
    ("rows", "keys"),
    [
        (conversations(), {}),
        (conversations(), {"chat": "messages"}),
        (ap_document(RICH.values(), name="Rich", channelParams={"a": None}), {}),
        ([{"text": sentence(n)} for n in range(9)], {"unlabelled": True}),
    ],
)
def test_other_exports_are_as_before(project, rows, keys):
    review = Review(project, rows, **keys)
    before = [path.read_bytes() for path in export(project, "a", "ap", "one")[0]]
    info = Store.at(None).open("library:a").manifest.table.info
    review.assert_unchanged()
    assert [path.read_bytes() for path in export(project, "a", "ap", "two")[0]] == before
    now = Store.at(None).open("library:a").manifest.table.info
    assert (now.chat, now.ap) == (info.chat, info.ap)


@pytest.mark.parametrize("stable", [True, False])
def test_exposure_goes_one_way(project, stable):
    review = Review(project, pairs(20), stable=stable)
    review.move("test", "val")
    if stable:
        assert "--retire" in review.refusal()
    review.run(*["--retire"] * stable)
    assert review.cases()["val"] == [*review.before["val"], review.before["test"][0]]
    review.move("train", "test")
    assert "cannot move to test" in review.refusal()


def test_what_a_reviewer_typed_in_a_column_of_text_is_read_as_shown(project):
    review = Review(project, pairs(20))
    cell = review.cell("train", 0, "label")
    cell.value, cell.number_format = 0.25, "0%"
    review.run()
    assert review.cases()["train"][0]["expected"] == {"label": "25%"}
    cell.value = "=1+1"
    assert "never calculated" in review.refusal()


def test_an_added_sheet_is_a_doubt_only_if_it_has_cases(project):
    review = Review(project, pairs(20))
    added = review.book.create_sheet("More")
    added.append(["Looks fine to me."])
    review.assert_unchanged()
    added.append(["text", "label"])
    added.append([sentence(99), "a"])
    leave, _ = project.doubts(review.spec())["added_sheet"]["options"]
    review.run(*leave["flags"])
    assert review.cases() == review.before


def test_unlabelled_cases_are_asked_about_when_the_spec_no_longer_says_so(project):
    review = Review(project, [{"text": sentence(n)} for n in range(9)], unlabelled=True)
    first, _ = project.doubts(review.spec(unlabelled=False))["unlabelled_review"]["options"]
    review.run(*first["flags"], unlabelled=False)
    assert review.cases() == review.before


def test_a_copied_row_is_a_new_case(project):
    review = Review(project, pairs(20))
    review.book["train"].append([each.value for each in review.book["train"][2]])
    review.cell("train", 0, "text").value = sentence(99)
    review.run()
    *old, new = review.cases()["train"]
    assert old == review.before["train"]
    assert new["id"] not in [each["id"] for each in old]


def test_a_workbook_with_only_some_cases_says_so(project):
    review = Review(project, pairs(20))
    del review.book["test"]
    assert "lacks the sheet 'test'" in review.refusal()
    assert "--sheet train --sheet val" in review.refusal()
    report = review.run("--accept", sheet=["train", "val"])
    assert "only some of its cases" in check(report, "reading_notes")["message"]
    assert review.cases() == review.before | {"test": []}

    sample = ("--format=xlsx", "--split=val", "--sample=2", "--to=sample")
    review.book = openpyxl.load_workbook(project.cli("export", "a", *sample).stdout.strip())
    assert review.book.sheetnames == ["val", "findings", "skynet-pipeline"]
    assert "only some of the cases" in review.refusal()


def test_a_workbook_of_an_earlier_release_is_refused_with_advice_that_works(project):
    review = Review(project, pairs(20))
    del review.book["skynet-pipeline"]
    first, _ = project.doubts(review.spec())["review_without_record"]["options"]
    review.run(*first["flags"])
    for split, cases in review.cases().items():
        assert sorted(cases, key=str) == sorted(review.before[split], key=str)


def test_the_workbook_is_made_for_a_reviewer(project):
    review = Review(project, pairs(20))
    sheet, hidden = review.book["test"], review.book["skynet-pipeline"]
    [rule] = sheet.data_validations.dataValidation
    assert (sheet.freeze_panes, str(rule.sqref)) == ("A2", "D2:D1048576")
    assert [row[0].value for row in hidden[rule.formula1.split("!")[1]]] == ["a", "b", "c"]
    assert hidden.sheet_state == "veryHidden"
    [again], _ = export(project, "a", "xlsx", to="again")
    assert again.read_bytes() == review.path.read_bytes()


def test_sheet_takes_a_list(project):
    sheets = {"Train": pairs(6), "dev": pairs(2, 10), "Test": pairs(3, 20)}
    workbook(project, sheets | {"old": pairs(2, 30)}, [["A title"]])
    flags = [each for name in ("train", "2", "test") for each in ("--sheet", name)]
    kept, anew = project.doubts("a.xlsx", *flags)["split_sheets"]["options"]
    assert len(project.cases("a.xlsx", *flags, *anew["flags"])) == 11
    project.cli("init", "a.xlsx", *flags, *kept["flags"])
    spec = project.folder / "datasets" / "a.yaml"
    assert yaml.safe_load(spec.read_text())["sheet"] == ["train", "2", "test"]
    project.run(spec)
    for split, rows in zip(SPLITS, sheets.values(), strict=True):
        found = [each["input"] for each in project.cases("library:a", "--split", split)]
        assert sorted(found, key=str) == sorted(({"text": each["text"]} for each in rows), key=str)
