"""polars and the strict parser give the same cells, for every file that polars is given."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skynet_pipeline.readers.delimited import well_formed
from skynet_pipeline.readers.delimited.dialect import Dialect
from skynet_pipeline.readers.delimited.well_formed import well_formed_grid
from skynet_pipeline.spec import DatasetSpec

SPEC = DatasetSpec(name="a", source="a.csv")
SEPARATORS = st.sampled_from(",;\t|")
PIECES = [*'"",;\t|\r\n\n ab#\\\0\ufeff\u2028é😀', "\r\n", "null", "NaN", "x^", "1"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


def quick_cells(text, separator=",", encoding="utf-8"):
    grid = well_formed_grid(text.encode(encoding), encoding, Dialect(separator), SPEC)
    return None if grid is None else [list(row) for row in grid.rows()]


def written(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


@settings(max_examples=300)
@given(
    st.integers(2, 4).flatmap(
        lambda width: st.lists(st.lists(TEXTS, min_size=width, max_size=width), min_size=1)
    ),
    SEPARATORS,
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    st.sampled_from(["utf-8", "utf-16-le"]),
    st.booleans(),
)
def test_a_file_that_a_program_wrote_gives_its_cells(rows, separator, quoting, encoding, is_cut):
    text = "\ufeff" + written(rows, delimiter=separator, quoting=quoting)
    assert quick_cells(text.removesuffix("\r\n" * is_cut), separator, encoding) == rows


@settings(max_examples=600)
@given(st.lists(st.tuples(TEXTS, TEXTS, st.booleans()), max_size=3), SEPARATORS)
def test_any_text_is_left_to_the_strict_parser_or_read_as_it_would(lines, separator):
    text = f"a{separator}b" + "".join(
        f'\n{one}{separator}"{other}"' if is_quoted else f"\n{one}{separator}{other}"
        for one, other, is_quoted in lines
    )
    if (cells := quick_cells(text, separator)) is not None:
        strict = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
        assert cells == list(strict)


def test_a_large_file_is_cut_between_rows_and_never_inside_a_cell(monkeypatch):
    monkeypatch.setattr(well_formed, "_PIECE_BYTES", 100_000)
    rows = [[str(n), f'a,b\n{n},"c"\r\n' * (n % 7), ""] for n in range(60_000)]
    assert quick_cells(written(rows)) == rows


def test_a_header_that_begins_as_a_packed_file_does_is_text():
    assert quick_cells("x^2,y\n4,2\n") == [["x^2", "y"], ["4", "2"]]


@pytest.mark.parametrize(
    "text",
    ['a,b\n5" nail,c\n', "a,b\nc,d,e\n", "a,b\nc\n", "a,b\rc,d\r", 'a,b\n"c,d\n', "a,b\n\nc,d"],
)
def test_a_flaw_leaves_the_file_to_the_strict_parser(text):
    assert quick_cells(text) is None
