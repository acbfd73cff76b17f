"""The vectors of a dataset's texts, kept so that a rerun embeds only the new ones.

The file only saves time, so no failure here is an error. It is replaced whole. Of two racing runs
the later wins, and either file is right, because each vector is filed under a digest of all that
it was made from.
"""

import io
from collections.abc import Mapping
from hashlib import sha256
from zlib import crc32

import numpy as np
import numpy.typing as npt

from skynet_pipeline.store import files
from skynet_pipeline.store.library import SavedDataset

Vector = npt.NDArray[np.float16]

_CHECK_BYTES = 4


def read_vectors(dataset: SavedDataset) -> dict[bytes, Vector]:
    """By SHA-256 digest. There are none if the file is missing, unreadable or damaged."""
    data = b""
    with files.if_possible():
        data = files.read_if_there(dataset.vectors_path) or b""
    if _check(memoryview(data)[:-_CHECK_BYTES]) != data[-_CHECK_BYTES:]:
        return {}
    stream = io.BytesIO(data)
    digests, vectors = np.load(stream), np.load(stream)
    return dict(zip(map(bytes, digests), vectors, strict=True))


def write_vectors(dataset: SavedDataset, vectors: Mapping[bytes, Vector]) -> None:
    """Replaces those that were kept."""
    stream = io.BytesIO()
    np.save(stream, np.frombuffer(b"".join(vectors), np.uint8).reshape(-1, sha256().digest_size))
    np.save(stream, np.array(list(vectors.values()), np.float16))
    # The stream cannot grow while a view of it is open, and a debugger can keep one alive.
    with stream.getbuffer() as view:
        check = _check(view)
    stream.write(check)
    dataset.protect()
    with files.if_possible():
        files.replace(dataset.vectors_path, stream.getvalue(), durable=False)


def _check(data: memoryview) -> bytes:
    # It starts from 1, so that a file of zeros does not pass.
    return crc32(data, 1).to_bytes(_CHECK_BYTES)
