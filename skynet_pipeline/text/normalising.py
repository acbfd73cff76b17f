"""The form in which texts are compared."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Ints
from skynet_pipeline.names import fold
from skynet_pipeline.table.column import BATCH
from skynet_pipeline.text.components import first_equal
from skynet_pipeline.threads import in_threads

#: The punctuation of prose. A sign such as `+`, `<` or `%` changes what is asked.
PUNCTUATION = ".,!?;:'\"…‘’“”«»¿¡。，！？、"
_DASHES = "–—-"


def first_with_same_words(texts: pl.Series) -> Ints:
    """For each normalised text, the first that differs from it only in punctuation and spacing.

    A number keeps its point and its sign, so 1.5 is not 15, and -2 is not 2.
    """
    # Deleting every mark is quick, and leaves few texts for the slow and exact pattern.
    rough = first_equal(texts.str.replace_many([*PUNCTUATION, *_DASHES, " "], [""]).hash())
    firsts, positions = np.arange(len(texts)), np.flatnonzero(np.bincount(rough)[rough] > 1)
    alike = texts[positions]
    words = alike.str.replace_all(rf"[{PUNCTUATION} {_DASHES}]+(\p{{L}})", "$1")
    words = words.str.replace_all(rf"[{PUNCTUATION} ]+(\D|$)", "$1")
    words = words.str.replace_all(rf"(\D)[{PUNCTUATION}]* (\d)", "$1$2")
    firsts[positions] = positions[first_equal(words.zip_with(words != "", alike))]
    return firsts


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
