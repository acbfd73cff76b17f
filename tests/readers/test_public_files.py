"""The public files: reported faults, real evaluation sets and conformance suites."""

import datetime
import json

import pytest

from tests.readers.tables import asked, read


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


def table_of(path, **keys):
    return read(path.read_bytes(), path.name, **keys)


def test_every_reported_fault_is_read_right(project, shared, subtests):
    for entry in manifest(shared / "reported"):
        with subtests.test(entry["file"]):
            args = ("cases", shared / "reported" / entry["file"], *entry["args"])
            if "refused" in entry:
                message = project.refusal(*args)
                assert all(words in message for words in entry["refused"])
            else:
                cases = project.lines(*args)
                found = [{"input": each["input"], "expected": each["expected"]} for each in cases]
                assert json.dumps(found) == json.dumps(entry["cases"])


def test_every_real_file_gives_its_rows_and_roles(project, shared, subtests):
    arrays = ("train", "val", "test", "oos_train", "oos_val", "oos_test")
    for entry in manifest(shared / "real"):
        with subtests.test(entry["file"]):
            args = [shared / "real" / entry["file"], *(f"--input={n}" for n in entry["input"])]
            if entry["file"].startswith("clinc"):
                assert "'oos_val' (100 rows)" in project.refusal("cases", *args)
                args += [f"--records={key}" for key in arrays]
            if entry["file"] == "readxl_deaths.xls":
                assert "more_sheets" in project.refusal("cases", *args)
                args.append("--sheet=arts")
            if entry["output"] is None:
                assert table_of(args[0]).height == entry["rows"]
                assert list(project.cases(*args)[0]["input"]) == entry["input"]
                continue
            args.append(f"--output={entry['output']}")
            cases = project.cases(*args)
            assert len(cases) == entry["rows"]
            assert list(cases[0]["input"]) == entry["input"]
            blank = [each for each in cases if each["expected"][entry["output"]] in (None, "")]
            assert len(blank) == entry["blank_output_rows"]
            names = [each["name"] for each in project.preview(*args)["columns"]]
            assert [name for name in names if name != "records"] == entry["columns"]


def test_csv_spectrum_matches_cell_for_cell(shared, subtests):
    paths = sorted((shared / "conformance" / "csv-spectrum").glob("*.csv"))
    assert len(paths) == 11
    for path in paths:
        with subtests.test(path.name):
            table = table_of(path, trim=False)
            rows = zip(*(column.decoded() for column in table.columns), strict=True)
            expected = json.loads(path.with_suffix(".json").read_text())
            assert [dict(zip(table.names, row, strict=True)) for row in rows] == expected


def spelled(cell):
    value = cell["value"]
    match cell["type"]:
        case "number":
            return repr(float(value)).removesuffix(".0")
        case "bool":
            return str(value).upper()
        case "datetime":
            return str(datetime.datetime.fromisoformat(value)).removesuffix(" 00:00:00")
        case "duration":
            return f"{value // 3600:02.0f}:{value // 60 % 60:02.0f}:{value % 60:02.0f}"
    return value


def test_workbooks_match_cell_for_cell(shared, subtests):
    for entry in manifest(shared / "conformance"):
        if "sheets" not in entry:
            continue
        path = shared / "conformance" / entry["file"]
        sheets = json.loads((shared / "conformance" / entry["expected"]).read_text())["sheets"]
        for sheet in (each for each in sheets if each["cells"]):
            with subtests.test(f"{path.name} {sheet['name']}"):
                table = table_of(path, sheet=sheet["name"], header_row=0, trim=False)
                used = sorted({cell["col"] for cell in sheet["cells"]})
                found = {
                    (line, at): value
                    for at, column in zip(used, table.columns, strict=True)
                    for line, value in zip(table.places["line"], column.values, strict=True)
                    if value
                }
                assert found == {(c["row"], c["col"]): spelled(c) for c in sheet["cells"]}
        if entry["header_row"]:
            with subtests.test(f"{path.name} header"):
                table = table_of(path)
                if options := asked(table).get("more_sheets"):
                    table = table_of(path, **options[1])
                assert (table.names, table.height) == (entry["columns"], entry["rows"])


@pytest.mark.parametrize("name", ["banking77_test.csv", "banking77_test.xls"])
def test_one_set_of_cases_gets_one_seed_in_any_format(project, shared, name):
    assert project.preview(shared / "real" / name, "--leakage=off")["seed"] == 1462529579
