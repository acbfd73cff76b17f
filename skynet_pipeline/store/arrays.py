"""A file of arrays that only saves the next run time, so that no failure here is an error.

It is replaced whole. Of two racing runs the later wins, and either file is right, because each
entry is filed under a digest of all that it was made from.
"""

import io
from collections.abc import Iterable
from typing import Any
from zlib import crc32

import numpy as np
import numpy.typing as npt
from upath import UPath

from skynet_pipeline.store import files

_CHECK_BYTES = 4


def read_arrays(path: UPath) -> list[npt.NDArray[Any]]:
    """There are none if the file is missing, unreadable or damaged."""
    data = b""
    with files.if_possible():
        data = path.read_bytes()
    if _check(memoryview(data)[:-_CHECK_BYTES]) != data[-_CHECK_BYTES:]:
        return []
    stream, arrays = io.BytesIO(data), []
    while stream.tell() < len(data) - _CHECK_BYTES:
        arrays.append(np.load(stream))
    return arrays


def write_arrays(path: UPath, arrays: Iterable[npt.NDArray[Any]]) -> None:
    stream = io.BytesIO()
    for array in arrays:
        np.save(stream, array)
    # The stream cannot grow while a view of it is open, and a debugger can keep one alive.
    with stream.getbuffer() as view:
        check = _check(view)
    stream.write(check)
    with files.if_possible():
        files.replace(path, stream.getvalue(), durable=False)


def _check(data: memoryview) -> bytes:
    # It starts from 1, so that a file of zeros does not pass.
    return crc32(data, 1).to_bytes(_CHECK_BYTES)
