"""The form in which texts are compared."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from skynet_pipeline.names import fold
from skynet_pipeline.table.column import BATCH
from skynet_pipeline.threads import in_threads

#: The punctuation of prose. A sign such as `+`, `<` or `%` changes what is asked.
PUNCTUATION = ".,!?;:'\"…‘’“”«»¿¡。，！？、"


def without_punctuation(texts: pl.Series) -> pl.Series:
    """Normalised texts, less punctuation and spaces. A number keeps its point and its sign."""
    letters = texts.str.replace_all(f"[{PUNCTUATION}\\s]+(\\D|$)|[-–—]+(\\p{{L}})", "$1$2")
    return letters.zip_with(letters != "", texts)


def normalised(fields: Sequence[pl.Series]) -> pl.Series:
    """The fields as one text: NFKC, case-folded, with white space collapsed."""
    frame = pl.DataFrame({str(at): field for at, field in enumerate(fields)})
    text = pl.first()
    # polars has no case folding, but this is all that `fold` does to one line of ASCII.
    simple = text.str.to_lowercase().str.replace_all("  +", " ").str.strip_chars(" ")
    is_ascii = text.str.len_bytes() == text.str.len_chars()
    is_other = ~is_ascii | text.str.contains(r"[\t-\r\x1c-\x1f]")

    def of_batch(batch: pl.DataFrame) -> pl.Series:
        if batch.width > 1:
            batch = batch.select(pl.concat_str(pl.all(), separator=" "))
        texts, are_others = batch.select_seq(simple, is_other.alias("is_other"))
        if len(others := np.flatnonzero(are_others.to_numpy())):
            texts.scatter(others, list(map(fold, batch.to_series()[others])))
        return texts

    return pl.concat(
        [pl.Series(dtype=pl.String), *in_threads(of_batch, frame.iter_slices(BATCH))], rechunk=True
    )
