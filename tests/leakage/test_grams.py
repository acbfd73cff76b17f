import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from skynet_pipeline.text.grams import sorted_distinct

LENGTHS = st.lists(st.integers(1, 300) | st.sampled_from([1, 63, 64, 65, 128]), min_size=1)


@given(LENGTHS, st.sampled_from([np.uint32, np.uint64]), st.sampled_from([2, 50, 2**18]))
def test_sorting_text_by_text_gives_what_one_sort_would(lengths, dtype, variety):
    grams = np.random.default_rng(0).integers(variety, size=sum(lengths))
    keys = (np.repeat(np.arange(len(lengths)), lengths) << 18 | grams).astype(dtype)
    found = sorted_distinct(keys, np.cumsum(lengths) - lengths)
    assert (found.tolist(), found.dtype) == (sorted(set(keys.tolist())), dtype)
