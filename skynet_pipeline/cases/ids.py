"""Case ids, and the digests that they are made of."""

from collections.abc import Iterable

import numpy as np
import polars as pl


def combined(digests: Iterable[pl.Series]) -> pl.Series:
    """One digest from those of several columns. A sum does not depend on their order."""
    return pl.Series(np.stack([each.to_numpy() for each in digests]).sum(0))


def occurrences(frame: pl.DataFrame) -> pl.Series:
    """Counts off, from 0, the rows that are equal."""
    counts = pl.Series(np.zeros(frame.height, np.int64))
    # Counting is slow over many groups, so only the rows that repeat are counted.
    if not len(repeats := np.flatnonzero(frame.is_duplicated().to_numpy())):
        return counts
    nth = frame[repeats].select(pl.int_range(pl.len()).over(frame.columns))
    return counts.scatter(repeats, nth.to_series())


def derived_ids(input_digests: pl.Series) -> pl.Series:
    """The input's digest in hexadecimal, and a count of its occurrences so far."""
    digits = input_digests.to_numpy().astype(">u8").tobytes().hex(" ", 8).split()
    occurrence = occurrences(input_digests.to_frame("digest")) + 1
    return pl.Series("id", digits, dtype=pl.String) + "-" + occurrence.cast(pl.String)


def with_kept_ids(derived: pl.Series, kept: pl.Series) -> pl.Series:
    """A case that comes back from review keeps its id. A new one counts on past those ids."""
    ids, taken, last = kept.to_list(), set[str](), dict[str, int]()
    reserved = set(ids)
    for at, (id_, own) in enumerate(zip(kept, derived, strict=True)):
        if id_ is None or id_ in taken:
            digits = own.partition("-")[0]
            count = last.get(digits, 0) + 1
            while f"{digits}-{count}" in reserved:
                count += 1
            ids[at], last[digits] = f"{digits}-{count}", count
        taken.add(ids[at])
    return pl.Series("id", ids, dtype=pl.String)
