import json

import pytest

from skynet_pipeline.errors import DataError
from tests.readers.tables import read, rows

CASES = [{"question": "one", "answer": 1}, {"question": "two", "answer": 2}]
TABLE = [["question", "answer"], ["one", 1], ["two", 2]]
COLUMNS = {"question": ["one", "two"], "answer": [1, 2]}
KEYED = {"a7": CASES[0], "b9": CASES[1]}
PARAGRAPHS = [{"context": "c", "qas": CASES}, {"context": "d", "qas": []}]
SQUAD = {"version": "1", "data": [{"title": "t", "paragraphs": PARAGRAPHS}]}


def table(document, **keys):
    return read(json.dumps(document), "a.json", **keys)


def offered(found):
    return [each.keys for doubt in found.info.doubts for each in doubt.options]


def test_records_passes_through_lists_and_rows_gain_their_parents_fields():
    found = table(SQUAD, records="data.paragraphs.qas")
    assert rows(found)[0] == ["title", "context", "question", "answer"]
    assert rows(found)[1:] == [["t", "c", "one", 1], ["t", "c", "two", 2]]
    assert offered(found) == []


def test_records_passes_through_lines_and_a_top_list():
    lines = "\n".join(map(json.dumps, PARAGRAPHS))
    for found in (read(lines, "a.jsonl", records="qas"), table(PARAGRAPHS, records="qas")):
        assert rows(found)[:2] == [["context", "question", "answer"], ["c", "one", 1]]
    assert rows(table(CASES, records="qas")) == TABLE


def test_a_name_that_a_parent_shares_loses_nothing():
    document = {"data": [{"id": 1, "parts": [{"ID": 2, "qas": [{"id": 3}]}]}]}
    found = table(document, records="data.parts.qas")
    assert rows(found) == [["data.id", "parts.ID", "id"], [1, 2, 3]]


def test_the_deeper_path_is_named():
    assert offered(table(SQUAD)) == [{"records": ["data.paragraphs.qas"]}, {"records": ["data"]}]
    assert offered(table(PARAGRAPHS))[0] == {"records": ["qas"]}
    with pytest.raises(DataError, match=r"'data\.paragraphs\.qas'"):
        table(SQUAD, records="data.qas")
    assert offered(table([{"messages": [{"role": "user", "content": "hello"}]}])) == []


@pytest.mark.parametrize("keys", [("a7", "b9"), ("0", "1"), ("spider", "planet")])
def test_an_object_keyed_by_id_is_rows(keys):
    found = table(dict(zip(keys, CASES, strict=True)))
    assert rows(found) == [[*row, key] for row, key in zip(TABLE, ["key", *keys], strict=True)]
    assert (found.info.incidental, offered(found)) == (("key",), [])


def test_a_row_keeps_its_own_key_and_its_lists():
    found = table({f"q{n}": {"key": n, "answers": [{"text": "x"}]} for n in (1, 2)})
    assert rows(found)[:2] == [["key", "answers", "key_2"], [1, [{"text": "x"}], "q1"]]
    assert found.info.incidental == ("key_2",)


@pytest.mark.parametrize(
    "document",
    [
        COLUMNS,
        {"set": COLUMNS},
        {"question": {"0": "one", "1": "two"}, "answer": {"1": 2, "0": 1}},
        {"columns": TABLE[0], "index": [0, 1], "data": TABLE[1:]},
        {"columns": TABLE[0], "data": TABLE[1:]},
    ],
)
def test_an_object_of_columns_is_a_table(document):
    assert (rows(found := table(document)), offered(found)) == (TABLE, [])


def test_a_column_may_hold_lists():
    assert table(COLUMNS | {"contexts": [["a"], ["b"]]}).names == [*COLUMNS, "contexts"]


def test_an_object_that_reads_both_ways_is_a_doubt_until_a_column_is_named():
    document = {"en": {"cat": "cat", "dog": "dog"}, "fr": {"cat": "chat", "dog": "chien"}}
    assert {"columns": {"fr": "output"}} in offered(table(document))
    found = table(document, columns={"fr": "output"})
    assert (rows(found)[:2], offered(found)) == ([["en", "fr", "key"], ["cat", "chat", "cat"]], [])


@pytest.mark.parametrize("part", [["x", "y"], CASES, COLUMNS, KEYED])
def test_splits_are_neither_columns_nor_ids(part):
    document = {"train": part, "test": part}
    assert offered(table(document))[0] == {"records": ["train", "test"], "split_column": "records"}
    assert table(document, records=["train", "test"]).height == 4


def test_one_case_of_objects_is_one_row():
    assert table({"input": {"q": "x"}, "expected": {"a": "y"}}).names == ["input", "expected"]


def test_a_table_beside_other_keys_is_named():
    document = {"version": 1, "cases_by_id": KEYED}
    assert offered(table(document))[0] == {"records": ["cases_by_id"]}
    assert table(document, records="cases_by_id").height == 2


def test_columns_of_unequal_length_are_a_doubt():
    (doubt,) = table({"question": ["one", "two"], "answer": [1]}).info.doubts
    assert "equally long" in doubt.options[-1].says


def test_an_object_around_the_rows_is_not_keyed_by_id():
    assert rows(table({"v1": {"prompt": "p", "cases": CASES}})) == TABLE
    found = table({key: {"prompt": "p", "cases": CASES} for key in ("v1", "v2")})
    assert offered(found)[:2] == [{"records": ["v1.cases"]}, {"records": ["v2.cases"]}]
