"""Connected components, for links that arrive in batches."""

import numpy as np
import polars as pl

from skynet_pipeline.splits.arrays import Ints


def first_equal(values: pl.Series) -> Ints:
    """For each value, the position of the first that equals it. A null equals no other."""
    at = pl.col("at")
    first = pl.when(pl.col("value").is_null()).then(at).otherwise(at.min().over("value"))
    frame = values.to_frame("value").with_columns(at=pl.int_range(pl.len()))
    return frame.select(first).to_series().to_numpy()


def linked(labels: Ints, left: Ints, right: Ints) -> Ints:
    """`labels` after each left item is joined to its right one.

    An item's label is the lowest item of its component, so labels start as `arange(n)`.
    """
    labels = labels.copy()
    while (apart := labels[left] != labels[right]).any():
        left, right = left[apart], right[apart]
        ends = labels[left], labels[right]
        np.minimum.at(labels, np.maximum(*ends), np.minimum(*ends))
        while ((jumped := labels[labels]) != labels).any():
            labels = jumped
    return labels
