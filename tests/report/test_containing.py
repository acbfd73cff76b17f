import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from skynet_pipeline.text.containing import contain_any

PIECES = st.sampled_from(["a", "я", "b" * 30, "ab" * 20])
TEXTS = st.lists(st.lists(PIECES, min_size=1, max_size=5).map("".join), max_size=6)


@given(TEXTS, TEXTS)
def test_it_agrees_with_python(texts, sought):
    found = contain_any(pl.Series(texts, dtype=pl.String), pl.Series(sought, dtype=pl.String))
    assert found.to_list() == [any(each in text for each in sought) for text in texts]
