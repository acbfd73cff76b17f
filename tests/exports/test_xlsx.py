"""The workbook for a reviewer."""

import io

import openpyxl
from openpyxl.utils.escape import unescape

from skynet_pipeline.exports import xlsx
from tests.exports.examples import ALL_TRAIN, AWKWARD, export, limits_of
from tests.project import pairs

SPLITS = ("train", "val", "test")


def sheets_of(project):
    """Each sheet's rows, and the listed cases. Every cell must be plain text."""
    [path], listed = export(project, "a", "xlsx")
    book = openpyxl.load_workbook(path)
    cells = [cell for sheet in book for row in sheet for cell in row if cell.value is not None]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}
    # openpyxl leaves the file format's _x000D_ escapes to its caller.
    return {
        sheet.title: [[unescape(value or "") for value in row] for row in sheet.values]
        for sheet in book
        if sheet.sheet_state == "visible"
    }, listed


def assert_cells_equal_cases(project):
    sheets, listed = sheets_of(project)
    assert (list(sheets), listed) == ([*SPLITS, "findings"], [])
    for split in SPLITS:
        cases = project.cases("library:a", "--split", split)
        assert [row[1:-1] for row in sheets[split][1:]] == [
            [case["id"], *case["input"].values(), *case["expected"].values()] for case in cases
        ]
    return sheets


def test_cells_equal_the_cases_and_none_is_a_formula(project):
    texts = [*AWKWARD, "bell\x07", "_x0041_", "_x005F_x0041_", "_x0041\x07", "<r>all rich</r>"]
    project.run(
        project.write("a.json", [{"=q": text, "id": text} for text in texts]),
        "--input==q",
        "--output=id",
    )
    assert assert_cells_equal_cases(project)["test"][0] == ["case", "id_2", "=q", "id", "notes"]
    read = [
        case["expected"]["id"]
        for split in SPLITS
        for case in project.cases("exports/a-review.xlsx", "--sheet", split, "--no-trim")
    ]
    assert sorted(read) == sorted(texts)


def test_cells_equal_the_cases_of_a_real_file(project, shared):
    project.run(shared / "real" / "gsm8k_test.jsonl", "--name", "a")
    assert_cells_equal_cases(project)


def test_json_values_are_spelled_as_json(project):
    rows = [{"q": 2**70, "a": {"b": [True], "a": None}}, {"q": 0.1, "a": None}]
    project.run(project.write("a.json", rows), *ALL_TRAIN, "--no-skip-blank-outputs")
    sheets, _ = sheets_of(project)
    assert sorted([row[0], *row[2:-1]] for row in sheets["train"][1:]) == [
        ["1", str(2**70), '{"b":[true],"a":null}'],
        ["2", "0.1", ""],
    ]
    assert sheets["test"] == [["case", "id", "q", "a", "notes"]]


def test_findings_show_each_check_and_the_rows_at_fault(project):
    rows = [*pairs(9), *({"text": "disputed", "label": each} for each in "ab")]
    report = project.run(project.write("a.csv", rows))
    findings = sheets_of(project)[0]["findings"][1:]
    assert {name: result for name, result, _ in findings if result} == {
        each["name"]: "passed" if each["passed"] else "warning"
        for each in report["checks"]
        if each["name"] != "format_limits"
    }
    assert any(name == "conflicting_outputs" and "disputed" in text for name, _, text in findings)


def test_a_cell_too_long_for_excel_is_cut_and_listed(project):
    texts = ["x" * 32_767, "x" * 32_768, "x" + "🎉" * 16_384]
    project.run(
        project.write("a.json", [{"q": n, "a": t} for n, t in enumerate(texts)]), *ALL_TRAIN
    )
    sheets, listed = sheets_of(project)
    cut = [texts[0], "x" * 32_766 + "…", "x" + "🎉" * 16_382 + "…"]
    assert [row[3] for row in sorted(sheets["train"][1:])] == cut
    assert listed == [f"Case {n}: 'a' is cut at Excel's limit of 32,767 characters" for n in (2, 3)]
    assert sorted(row[2] for row in sheets["findings"][-2:]) == listed


def test_a_split_past_excels_rows_continues_on_another_sheet(project, monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_ROWS", 4)
    project.run(project.write("a.csv", pairs(9)), *ALL_TRAIN)
    sheets, _ = sheets_of(project)
    assert [len(sheets[name]) - 1 for name in ("train", "train 2", "train 3")] == [4, 4, 1]


def test_format_limits_blocks_a_workbook_with_a_formula():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active["A2"] = "=1+1"
    book.save(buffer)
    finding = limits_of("xlsx", "a.xlsx", buffer.getvalue(), 1)
    assert finding.blocks
    assert "holds a formula" in finding.message
