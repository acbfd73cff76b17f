"""A small, seeded part of a split, for a smoke test."""

import polars as pl

from skynet_pipeline.cases.classes import labels_of
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.splits import Splits, joined, names_of
from skynet_pipeline.splits.seed import shuffled


def sampled(splits: Splits, size: int, seed: int, classes: pl.Series | None) -> Splits:
    """Up to `size` cases of each split, taken from the classes in turn, in the split's order.

    `classes` follows the order of the splits. Without it, the outputs serve if they are labels.
    """
    if classes is None:
        classes = labels_of(joined(list(splits.values())))
    names = names_of(splits)
    return {
        name: _sample(cases, size, seed, None if classes is None else classes.filter(names == name))
        for name, cases in splits.items()
    }


def _sample(cases: Cases, size: int, seed: int, classes: pl.Series | None) -> Cases:
    order = shuffled(len(cases), seed)
    if classes is not None:
        turn = pl.int_range(pl.len()).over("class")
        drawn = pl.DataFrame({"at": order, "class": classes[order]})
        order = drawn.sort(turn, maintain_order=True)["at"].to_numpy()
    return cases.take(sorted(order[:size].tolist()))
