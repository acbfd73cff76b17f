"""Which texts hold one of many others whole."""

import polars as pl

_PIECE = 48


def contain_any(texts: pl.Series, sought: pl.Series) -> pl.Series:
    """Preparing a search costs far more than running it, and grows with the length of `sought`.

    So a short piece of each is looked for first, from the middle, since templates share their ends.
    """
    sought = sought.unique()
    starts = (sought.str.len_chars().cast(pl.Int64) - _PIECE).clip(0) // 2
    pieces = sought.str.slice(starts, _PIECE)
    if len(texts) and len(sought):
        found = texts.str.extract_many(pieces.unique().to_list(), overlapping=True)
        sought = sought.filter(pieces.is_in(list({e for each in found.to_list() for e in each})))
    if not len(sought):
        return pl.repeat(False, len(texts), eager=True)
    return texts.str.contains_any(sought.to_list())
