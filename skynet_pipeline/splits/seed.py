"""The default seed, and the shuffle that a seed gives."""

import random
from hashlib import sha256

import numpy as np

from skynet_pipeline.arrays import Ints
from skynet_pipeline.cases.model import SourceCases


def derived_seed(cases: SourceCases, objective: str, artifact: bytes) -> int:
    """31 bits of a SHA-256 of the cases in source order, the objective and the artifact."""
    inputs = cases.input_digests.to_numpy().astype(">u8").tobytes()
    outputs = cases.frame["output"].to_numpy().astype(">u8").tobytes() if cases.output else b""
    # git checks one text file out with different line ends on different machines.
    parts = (inputs, outputs, objective.encode(), artifact.replace(b"\r\n", b"\n"))
    digest = sha256(b"".join(sha256(part).digest() for part in parts)).digest()
    return int.from_bytes(digest[:4], "big") >> 1


def shuffled(count: int, seed: int) -> Ints:
    positions = list(range(count))
    random.Random(seed).shuffle(positions)
    return np.array(positions, dtype=np.int64)
