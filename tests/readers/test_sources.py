"""Several sources, globs, limits, and the same cases from any format."""

import gzip
import json

import openpyxl
import pytest

from skynet_pipeline.readers import limits
from tests.project import check, pairs, sentence


def texts(cases):
    return [case["input"]["text"] for case in cases]


def test_sources_are_appended_in_order_and_matched_by_name(project):
    project.write("b.csv", "LABEL;Text\nx;one\n")
    project.write("a.json", [{"text": "two", "label": 2, "note": "late"}, {"text": " "}])
    columns = {"text": "input", "label": "output"}
    spec = project.spec("all", source=["../b.csv", "../a.json"], columns=columns)
    assert [case["expected"] for case in project.cases(spec)] == [{"label": "x"}, {"label": 2}]
    report = project.preview(spec)
    assert report["skipped"] == [{"source": "a.json", "case": 2, "reason": "it has no input"}]
    assert "b.csv: has no column 'note'" in check(report, "reading_notes")["message"]


def test_a_glob_is_sorted_and_ignores_lock_files(project):
    for name in ("b", "a", "~$a", ".~lock.a"):
        project.write(f"in [1]/{name}.csv", f"text,label\n{name},x\n")
    assert texts(project.cases("in [1]/*.csv")) == ["a", "b"]
    assert "no file matches" in project.refusal("cases", "in [1]/*.json")


def test_a_name_that_looks_like_a_glob_is_that_file(project):
    project.write("cases 1.csv", "text,label\nsibling,x\n")
    assert texts(project.cases(project.write("cases [1].csv", "text,label\nown,x\n"))) == ["own"]


def test_csv_json_and_xlsx_give_the_same_ids_seed_and_split(project):
    rows = [*pairs(30), {"text": "007", "label": "NA"}, {"text": "Привет,\nмир", "label": "a"}]
    book = openpyxl.Workbook()
    for row in (["text", "label"], *(list(each.values()) for each in rows)):
        book.active.append(row)
    book.save(project.folder / "a.xlsx")
    paths = [project.write("a.csv", rows), project.write("a.json", rows), "a.xlsx"]
    assert len({project.preview(path)["seed"] for path in paths}) == 1
    for split in ("train", "val", "test"):
        first, *others = (project.cases(path, "--split", split) for path in paths)
        assert others == [first, first]


def test_reading_notes_say_what_was_decided(project):
    clean = check(project.preview(project.write("a.csv", pairs(6))), "reading_notes")
    assert clean["passed"]
    assert clean["message"] == "encoding utf-8; separator comma; header in row 1."
    odd = check(project.preview(project.write("b.csv", "Title\nq;a\n x;1\ny;2\n")), "reading_notes")
    assert odd["passed"]
    assert "separator semicolon; header in row 2; 1 title row ignored" in odd["message"]


def test_mixed_scalar_types_stay_as_they_were_written(project):
    values = [None, 1, "1"]
    path = project.write("a.json", [{"q": sentence(n), "a": v} for n, v in enumerate(values)])
    assert [e["expected"]["a"] for e in project.cases(path, "--no-skip-blank-outputs")] == values


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("a.csv", ",".join(f"c{n}" for n in range(2001)) + "\n1\n", "limit of 2,000"),
        ("a.csv", "a,b\n" * 26_000 + "," * 1_999, "50 million cells"),
        ("a.json", json.dumps([{f"k{n}": 1} for n in range(2001)]), "limit of 2,000"),
        ("a.json", "[" * 101 + "]" * 101, "100 deep"),
        ("a.json", "[" * 100_000 + "]" * 100_000, "100 deep"),
        ("a.csv", "a,b\n" + "1,2\n" * 60_000, "limit of 10 cases"),
    ],
    ids=lambda value: value[:12],
)
def test_a_source_past_a_limit_is_refused_by_name(project, name, content, limit):
    report = project.preview(project.write(name, content), "--max-cases=10", code=1)
    assert limit in check(report, "source_limits")["message"]


def test_json_may_nest_right_up_to_the_limit(project):
    assert len(project.cases(project.write("a.json", '[{"q":' + "[" * 98 + "]" * 98 + "}]"))) == 1


def test_a_file_past_two_gibibytes_is_refused_unread(project):
    with project.write("a.csv", "").open("wb") as file:
        file.truncate(2 * 2**30 + 1)
    assert "2 GiB" in project.refusal("run", "a.csv")


def test_the_size_limit_counts_unpacked_bytes(project, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    path = project.write("a.csv.gz", gzip.compress(b"a,b\n" * 5_000))
    assert "unpacked" in project.refusal("cases", path)


def test_a_file_that_is_named_twice_is_read_once(project):
    project.write("datasets/a.csv", pairs(5))
    assert len(project.cases(project.spec("d", source=["a.csv", "a*.csv"]))) == 5


def test_a_name_that_begins_with_a_tilde_is_just_a_name(project):
    project.write("~$a.csv", pairs(5))
    assert len(project.cases("~$a.csv")) == 5
