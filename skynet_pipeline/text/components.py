"""Connected components, for links that arrive in batches."""

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Flags, Ints


def first_equal(values: pl.Series) -> Ints:
    """For each value, the position of the first that equals it. A null equals no other."""
    at = pl.col("at")
    first = at.min().over("value")
    if values.has_nulls():
        first = pl.when(pl.col("value").is_null()).then(at).otherwise(first)
    frame = pl.DataFrame({"value": values, "at": np.arange(len(values))})
    return frame.select(first).to_series().to_numpy()


def first_equal_among(among: Flags, *keys: Ints) -> Ints:
    """For each of some items, the first of them that has all its keys. The others stand alone."""
    firsts, positions = np.arange(len(among)), np.flatnonzero(among)
    rows = pl.DataFrame({str(at): key[positions] for at, key in enumerate(keys)})
    firsts[positions] = positions[first_equal(rows.to_struct())]
    return firsts


def linked(roots: Ints, left: Ints, right: Ints) -> Ints:
    """`roots` after each left item is joined to its right one.

    An item's root is the lowest item of its component, so roots start as `arange(n)`.
    """
    roots = roots.copy()
    while (apart := roots[left] != roots[right]).any():
        left, right = left[apart], right[apart]
        ends = roots[left], roots[right]
        np.minimum.at(roots, np.maximum(*ends), np.minimum(*ends))
        while ((jumped := roots[roots]) != roots).any():
            roots = jumped
    return roots
