"""The sketches that one search made, so that the next sketches only the texts that are new."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256

import numpy as np
import polars as pl

from skynet_pipeline.release import libraries, release_digest
from skynet_pipeline.splits.arrays import Hashes, Ints

#: Fewer texts than this are sketched so quickly that a file would not pay.
FEWEST_TEXTS = 20_000


@dataclass
class SketchMemory:
    #: The hash of each text, and a row of numbers for each. Empty until there has been a search.
    arrays: Sequence[Hashes] = ()
    is_changed: bool = False

    def recalled(
        self, texts: pl.Series, kind: str, sketch: Callable[[pl.Series], Hashes]
    ) -> Hashes:
        """What `sketch` gives for the texts. `kind` says all else that a row depends on."""
        if len(texts) < FEWEST_TEXTS:
            return sketch(texts)
        # With this seed, a sketch of another kind or release is never found.
        digest = sha256(repr((kind, release_digest(), libraries())).encode()).digest()
        hashes = texts.hash(int.from_bytes(digest[:8]))
        known, known_rows = self.arrays or (np.empty(0, np.uint64), np.empty(0, np.uint64))
        at = _positions(hashes, known)
        if (is_new := at < 0).all():
            rows = sketch(texts)
        else:
            rows = known_rows[at]
            rows[is_new] = sketch(texts.filter(is_new))
        self.arrays = (hashes.to_numpy(), rows)
        self.is_changed |= bool(is_new.any())
        return rows


def _positions(hashes: pl.Series, known: Hashes) -> Ints:
    """Where each hash is among the known ones, or -1."""
    places = pl.DataFrame({"hash": known, "at": np.arange(len(known))}).unique("hash")
    found = hashes.to_frame("hash").join(places, "hash", "left", maintain_order="left")
    return found["at"].fill_null(-1).to_numpy()
