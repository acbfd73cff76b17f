"""Case ids, and the digests that they are made of."""

from collections.abc import Iterable

import numpy as np
import polars as pl


def combined(digests: Iterable[pl.Series]) -> pl.Series:
    """One digest from those of several columns. A sum does not depend on their order."""
    return pl.Series(np.stack([each.to_numpy() for each in digests]).sum(0))


def derived_ids(input_digests: pl.Series) -> pl.Series:
    """The input's digest in hexadecimal, and which occurrence of that input this is."""
    digits = input_digests.to_numpy().astype(">u8").tobytes().hex(" ", 8).split()
    cases = pl.DataFrame({"digest": input_digests, "digits": pl.Series(digits, dtype=pl.String)})
    occurrence = pl.col("digest").cum_count().over("digest")
    return cases.select(id=pl.format("{}-{}", "digits", occurrence)).to_series()
