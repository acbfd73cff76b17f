"""Faults that hand-kept files and frames bring, each of which once changed a value in silence."""

import datetime
import io

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import skynet_pipeline as sp
from skynet_pipeline.cases.times import times_of
from skynet_pipeline.errors import SpecError
from skynet_pipeline.readers.frames import as_polars
from skynet_pipeline.table.error_cells import ERROR, as_error
from tests.project import pairs
from tests.readers.tables import read, rows


@pytest.mark.parametrize("dtype", ["float64", "category"])
def test_whole_numbers_are_the_same_with_and_without_a_blank_row(dtype):
    frame = pd.DataFrame({"label": pd.Series([1, None, 2]).astype(dtype)})
    for given in (frame, frame.dropna()):
        assert list(map(repr, as_polars(given)["label"].drop_nulls())) == ["1", "2"]


def test_arrows_json_type_is_decoded_at_any_depth():
    values = pa.array(['"x"', '{"a": [1]}'], pa.json_())
    table = pa.table({"one": values, "many": pa.ListArray.from_arrays([0, 2, 2], values)})
    pq.write_table(table, file := io.BytesIO())
    wanted = [["x", ["x", {"a": [1]}]], [{"a": [1]}, []]]
    assert rows(read(file.getvalue(), "a.parquet"))[1:] == wanted
    assert list(map(list, as_polars(table).rows())) == wanted


def test_spaces_after_a_closing_quote_are_left_out_and_those_inside_stay():
    text = 'q,a\n"say ""hi"" , then\n""bye"" " ,one\nplain,"two"  \n'
    assert rows(read(text, trim=False))[1:] == [
        ['say "hi" , then\n"bye" ', "one"],
        ["plain", "two"],
    ]


@pytest.mark.parametrize("shown", ["Помилка:502", "Hiba:511", "#ЗНАЧ!", "#값!"])
def test_a_cell_that_is_marked_as_an_error_is_one_in_any_language(shown):
    assert pl.Series([as_error(shown)]).str.contains(ERROR).item()


def moments(*cells):
    return times_of(pl.Series(cells), "UTC").read(None).dt.replace_time_zone(None).to_list()


def test_dates_that_may_begin_with_their_year_are_not_read_as_ending_in_it():
    assert moments("25-10-01", "25-11-01", "26-01-01", "26-02-01") == [None] * 4
    assert moments("25-01-01", "25-06-01", "25-12-01") == [None] * 3
    assert moments("14/10/25", "25/02/26")[1] == datetime.datetime(2026, 2, 25)


def test_a_cell_that_is_no_time_changes_no_other():
    assert moments("2026030414", "n/a", "2026030515")[:2] == [
        datetime.datetime(2026, 3, 4, 14),
        None,
    ]


@pytest.mark.parametrize("zone", ["localtime", "Factory"])
def test_a_zone_that_names_no_place_is_refused(zone):
    with pytest.raises(SpecError, match="no time zone"):
        sp.split(pairs(9), name="a", timezone=zone)


def test_a_status_inside_an_object_is_asked_about(project):
    statuses = ["archived", *["live"] * 8]
    cases = [row | {"meta": {"status": e}} for row, e in zip(pairs(9), statuses, strict=True)]
    assert list(map(len, project.readings(project.write("a.json", cases)))) == [8, 9]


def test_cases_with_a_version_of_their_own_are_no_ap_file():
    text = '{"version": "2.0", "cases": [{"question": "a b", "intent": "c"}]}'
    assert rows(read(text, "a.json")) == [["question", "intent"], ["a b", "c"]]
