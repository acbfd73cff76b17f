"""Texts to vectors, by way of those that the store has kept."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import numpy.typing as npt
import polars as pl

from skynet_pipeline.paraphrases.model import Model
from skynet_pipeline.store.library import SavedDataset
from skynet_pipeline.store.vectors import read_vectors, write_vectors

Vectors = npt.NDArray[np.float32]

_TEXTS_PER_REPORT = 250
# So that a long first run that is stopped does not start from nothing.
_SECONDS_PER_SAVE = 120


def vectors_of(
    texts: Sequence[str],
    model: Model,
    dataset: SavedDataset,
    may_write: bool,
    progress: Callable[[str], None],
) -> Vectors:
    """A row for each of the distinct texts. The store is left with these vectors and no others."""
    digests = list(map(model.digest, texts))
    saved = read_vectors(dataset)
    known = {digest: saved[digest] for digest in digests if digest in saved}
    new = [at for at, digest in enumerate(digests) if digest not in known]
    last_save = time.monotonic()
    # polars has worked out how many cores this process may use.
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        for start in range(0, len(new), _TEXTS_PER_REPORT):
            progress(f"embedding texts: {start:,} of {len(new):,}")
            batch = new[start : start + _TEXTS_PER_REPORT]
            vectors = pool.map(model.embed, (texts[at] for at in batch))
            known.update(zip((digests[at] for at in batch), vectors, strict=True))
            if may_write and time.monotonic() - last_save > _SECONDS_PER_SAVE:
                write_vectors(dataset, known)
                last_save = time.monotonic()
    if may_write and known.keys() != saved.keys():
        write_vectors(dataset, known)
    return np.array([known[digest] for digest in digests], np.float32)
