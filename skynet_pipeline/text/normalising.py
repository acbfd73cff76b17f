"""The form in which texts are compared."""

from collections.abc import Sequence

import polars as pl

from skynet_pipeline.names import fold
from skynet_pipeline.table.column import BATCH
from skynet_pipeline.threads import in_threads


def normalised(fields: Sequence[pl.Series]) -> pl.Series:
    """The fields as one text: NFKC, case-folded, with white space collapsed."""
    frame = pl.DataFrame({str(at): field for at, field in enumerate(fields)})
    text = pl.concat_str(pl.all(), separator=" ")

    def of_batch(batch: pl.DataFrame) -> pl.Series:
        texts = batch.select(text).to_series() if batch.width > 1 else batch.to_series()
        # polars has no case folding, but this is all that `fold` does to one line of ASCII.
        simple = texts.str.to_lowercase().str.replace_all("  +", " ").str.strip_chars(" ")
        is_ascii = texts.str.len_bytes() == texts.str.len_chars()
        others = (~is_ascii | texts.str.contains(r"[\t-\r\x1c-\x1f]")).arg_true()
        return simple.scatter(others, pl.Series(list(map(fold, texts[others])), dtype=pl.String))

    return pl.concat(
        [pl.Series(dtype=pl.String), *in_threads(of_batch, frame.iter_slices(BATCH))], rechunk=True
    )
