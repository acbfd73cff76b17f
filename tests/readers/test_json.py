import datetime
import io
import json

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skynet_pipeline.errors import DataError
from tests.readers.tables import read, rows

RECORDS = [{"q": "one\u2028line", "a": 0}, {"q": " two ", "a": 2}]
TABLE = [["q", "a"], ["one\u2028line", 0], [" two ", 2]]
LINES = "\r\n\r\n".join(json.dumps(each, ensure_ascii=False) for each in RECORDS)

values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (json.dumps(RECORDS), "a.json"),
        ("\ufeff" + json.dumps(RECORDS, indent=2), "a.json"),
        (json.dumps(RECORDS), "a.jsonl"),
        (json.dumps(RECORDS), "a.csv"),
        (LINES, "a.jsonl"),
        (LINES, "a.json"),
        ("\n".join(json.dumps(each, indent=2) for each in RECORDS), "a.json"),
        (json.dumps({"tags": ["x"], "rows": RECORDS}), "a.json"),
        (json.dumps({"result": {"cases": RECORDS}}), "a.json"),
    ],
)
def test_every_shape_gives_the_same_table(text, name):
    assert rows(read(text, name)) == TABLE


@given(st.lists(values, min_size=1, max_size=5))
def test_any_value_keeps_its_type_and_nesting(column):
    table = read(json.dumps([{"v": value} for value in column]), "a.json")
    assert json.dumps(table.columns[0].decoded()) == json.dumps(column)


def test_a_late_key_is_a_column_and_a_missing_key_is_null():
    records = [{"q": "x"}] * 500 + [{"q": "y", "hint": 2**70}]
    table = rows(read(json.dumps(records), "a.json"))
    assert (table[0], table[1], table[-1]) == (["q", "hint"], ["x", None], ["y", 2**70])


def test_keys_that_differ_in_case_are_one_column_unless_a_record_has_both():
    assert rows(read('[{"q": 1}, {"Q": 2}]', "a.json")) == [["q"], [1], [2]]
    assert rows(table := read('[{"q": 1, "Q": 2}]', "a.json")) == [["q", "Q_2"], [1, 2]]
    assert "repeated" in str([*table.info.notes, *table.info.doubts])


def test_rows_may_be_arrays_or_single_values():
    text = '[["q", "a"], ["x", 1], ["y"]]'
    assert read(text, "a.json").names == ["column_1", "column_2"]
    assert rows(read(text, "a.json", header_row=1)) == [["q", "a"], ["x", 1], ["y", None]]
    assert rows(read('["x", "y"]', "a.json")) == [["column_1"], ["x"], ["y"]]


def test_one_object_is_one_row():
    assert rows(read('{"q": "x", "tags": ["a"]}', "a.json")) == [["q", "tags"], ["x", ["a"]]]
    assert read('{"q": "x", "turns": [{"n": 1}]}', "a.jsonl").names == ["q", "turns"]


def test_records_chooses_among_several_arrays():
    text = json.dumps({"train": RECORDS, "test": RECORDS[:1]})
    assert "'train' (2 rows), 'test' (1 row)" in read(text, "a.json").info.doubts[0].message
    assert rows(read(text, "a.json", records="Train")) == TABLE
    both = read(text, "a.json", records=["train", "test"])
    assert [row[-1] for row in rows(both)] == ["records", "train", "train", "test"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[\n{"q": 1},\n{"q": 2,}\n]', "line 3 is not valid JSON"),
        ('{"q": 1}\n{"q": \n{"q": 3}\n', "begun on line 2"),
        ('{"q": 1}\n{"q": "cut', "line 2"),
        ('[\n{"q": NaN}]', "line 2 holds NaN"),
        ('[\n{"q": 1e999}]', "line 2 holds 1e999"),
        ('[\n{"q": "a", "q": "b"}]', "line 2 .*repeats the key 'q'"),
        ('[\n{"q": "\\ud83d"}]', "line 2 holds half"),
        ('[{"q": 1}, 2]', "record 2"),
        ("[]", "empty"),
        ("[{}, {}]", "no columns"),
        ("  ", "empty"),
        ("7", "single value"),
    ],
)
def test_json_in_doubt_is_refused_with_its_place(text, cause):
    with pytest.raises(DataError, match=cause):
        read(text, "a.json")


def test_parquet_values_become_json_values():
    frame = pl.DataFrame(
        {
            "text": ["007", None],
            "small": pl.Series([0.1, float("nan")], dtype=pl.Float32),
            "day": [datetime.date(2024, 1, 5), None],
            "kind": pl.Series(["a", "b"], dtype=pl.Categorical),
            "nested": [{"n": [1]}, {"n": []}],
        }
    )
    frame.write_parquet(buffer := io.BytesIO())
    assert rows(read(buffer.getvalue(), "a.parquet"))[1:] == [
        ["007", 0.1, "2024-01-05", "a", {"n": [1]}],
        [None, None, None, "b", {"n": []}],
    ]
    with pytest.raises(DataError, match="not a whole Parquet"):
        read(buffer.getvalue()[:-20], "a.parquet")


@pytest.mark.parametrize(
    "column",
    [
        pa.array([2**31 - 1], pa.date32()),
        pa.array([[("k", 1), ("k", 2)]], pa.map_(pa.string(), pa.int8())),
    ],
)
def test_a_parquet_value_that_python_cannot_hold_is_refused_by_column(column):
    pq.write_table(pa.table({"odd": column}), buffer := io.BytesIO())
    with pytest.raises(DataError, match="column 'odd'"):
        read(buffer.getvalue(), "a.parquet")


@pytest.mark.parametrize(
    ("number", "is_rounded"),
    [
        ("3.14159265358979323846", True),
        ("1e-400", True),
        ("0.10000000000000001", False),
        ("-0.000e5", False),
        ("1.50000000000000000000", False),
    ],
)
def test_a_number_that_a_float_cannot_hold_is_a_doubt(number, is_rounded):
    doubts = read(f'[{{"a": {number}}}]', "a.json").info.doubts
    assert [number in each.message for each in doubts] == [True] * is_rounded


def test_the_fields_of_a_case_beside_the_rows_are_a_doubt_until_records_names_the_rows():
    text = json.dumps({"question": "q", "answer": "a", "history": RECORDS})
    assert "'question', 'answer' would be left out" in read(text, "a.json").info.doubts[0].message
    assert not read(text, "a.json", records="history").info.doubts
    assert not read(json.dumps({"name": "n", "canary": "c", "qa": RECORDS}), "a.json").info.doubts


def test_ap_cases_without_a_format_or_a_version_are_refused():
    text = json.dumps({"cases": [{"question": "q", "expectedAnswers": ["a"]}]})
    with pytest.raises(DataError, match="`format` is missing"):
        read(text, "a.json")
