import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from skynet_pipeline.text.grams import sorted_rows

LENGTHS = st.lists(st.integers(1, 300) | st.sampled_from([1, 63, 64, 65, 128]), min_size=1)


@given(LENGTHS, st.sampled_from([np.uint32, np.uint64]), st.sampled_from([2, 50, 2**18]))
def test_each_text_s_row_holds_its_own_distinct_values_in_order(lengths, dtype, variety):
    values = np.random.default_rng(0).integers(variety, size=sum(lengths)).astype(dtype)
    offsets = np.cumsum([0, *lengths])
    found = {
        text: row[is_first].tolist()
        for part in sorted_rows(values, offsets)
        for text, row, is_first in zip(*part, strict=True)
    }
    texts = np.split(values, offsets[1:-1])
    assert found == {at: sorted(set(each.tolist())) for at, each in enumerate(texts)}
