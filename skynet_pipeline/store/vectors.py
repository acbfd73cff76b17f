"""The vectors of a dataset's texts, kept so that a rerun embeds only the new ones.

They are one file, which is replaced whole. Of two racing runs the later wins, and either file is
right, because a vector is filed under a digest of all that it was made from.
"""

import io
from collections.abc import Mapping
from hashlib import sha256

import numpy as np
import numpy.typing as npt

from skynet_pipeline.store import files
from skynet_pipeline.store.library import SavedDataset

Vector = npt.NDArray[np.float16]

_DIGEST_SIZE = sha256().digest_size


def read_vectors(dataset: SavedDataset) -> dict[bytes, Vector]:
    """By SHA-256 digest. There are none if the file is missing, unreadable or damaged."""
    data = b""
    with files.if_possible():
        data = dataset.vectors_path.read_bytes()
    if sha256(memoryview(data)[:-_DIGEST_SIZE]).digest() != data[-_DIGEST_SIZE:]:
        return {}
    stream = io.BytesIO(data)
    digests, vectors = np.load(stream), np.load(stream)
    return dict(zip(map(bytes, digests), vectors, strict=True))


def write_vectors(dataset: SavedDataset, vectors: Mapping[bytes, Vector]) -> None:
    """Replaces those that were kept. A failure only costs the next run time, so it is let pass."""
    stream = io.BytesIO()
    np.save(stream, np.frombuffer(b"".join(vectors), np.uint8).reshape(-1, _DIGEST_SIZE))
    np.save(stream, np.array(list(vectors.values()), np.float16))
    stream.write(sha256(stream.getbuffer()).digest())
    with files.if_possible():
        files.replace(dataset.vectors_path, stream.getvalue(), durable=False)
