"""Connected components, for links that arrive in batches."""

import numpy as np

from skynet_pipeline.splits.arrays import Ints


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
