"""The vectors of a dataset's texts, kept so that a rerun embeds only the new ones."""

from collections.abc import Mapping
from hashlib import sha256

import numpy as np
import numpy.typing as npt

from skynet_pipeline.store.arrays import read_arrays, write_arrays
from skynet_pipeline.store.library import SavedDataset

Vector = npt.NDArray[np.float16]


def read_vectors(dataset: SavedDataset) -> dict[bytes, Vector]:
    """By SHA-256 digest."""
    digests, vectors = read_arrays(dataset.vectors_path) or ((), ())
    return dict(zip(map(bytes, digests), vectors, strict=True))


def write_vectors(dataset: SavedDataset, vectors: Mapping[bytes, Vector]) -> None:
    """Replaces those that were kept."""
    digests = np.frombuffer(b"".join(vectors), np.uint8).reshape(-1, sha256().digest_size)
    write_arrays(dataset.vectors_path, [digests, np.array(list(vectors.values()), np.float16)])
