"""Texts as sets of character 5-grams, and the exact Jaccard similarity of two sets."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from typing import Self, TypeVar

import numpy as np
import polars as pl

from skynet_pipeline.splits.arrays import Floats, Hashes, Ints

T = TypeVar("T")

GRAM = 5
HASH_BITS = 48
_HASH_MASK = np.uint64(2**HASH_BITS - 1)
_MULTIPLIERS = np.array(
    [
        0x9E3779B97F4A7C15,
        0xC2B2AE3D27D4EB4F,
        0xD6E8FEB86659FD93,
        0xA0761D6478BD642F,
        0xE7037ED1A0B428DB,
    ],
    dtype=np.uint64,
)
#: Small enough for the processor's cache, and for a chunk's texts to be numbered in 16 bits.
_CHUNK_CHARACTERS = 2**17


@dataclass(frozen=True)
class GramSets:
    """The distinct grams of some texts, sorted, each as its text's number above a 48-bit hash."""

    keys: Hashes
    offsets: Ints

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        """Each text has at least GRAM characters."""
        lengths = lengths_of(texts)
        points = np.frombuffer(texts.str.join().item().encode("utf-32-le"), "<u4").astype(np.uint64)
        starts = len(points) - GRAM + 1
        keys = points[:starts] * _MULTIPLIERS[0]
        for at in range(1, GRAM):
            keys += points[at : at + starts] * _MULTIPLIERS[at]
        keys >>= np.uint64(64 - HASH_BITS)
        firsts = np.arange(len(texts) + 1, dtype=np.uint64) << np.uint64(HASH_BITS)
        keys |= np.repeat(firsts[:-1], lengths)[:starts]
        # A gram that runs into the next text becomes a repeat of the last one that does not.
        ends = np.cumsum(lengths)[:-1]
        for back in range(1, GRAM):
            keys[ends - back] = keys[ends - GRAM]
        keys.sort()
        keys = keys[np.concatenate(([True], keys[1:] != keys[:-1]))]
        return cls(keys, np.searchsorted(keys, firsts))

    @property
    def hashes(self) -> Hashes:
        return self.keys & _HASH_MASK

    @property
    def owners(self) -> Ints:
        return (self.keys >> np.uint64(HASH_BITS)).view(np.int64)

    @property
    def sizes(self) -> Ints:
        return np.diff(self.offsets)


def padded(texts: pl.Series) -> pl.Series:
    """A text shorter than a gram is its own gram."""
    return texts.str.pad_end(GRAM, "\U0010ffff")


def in_chunks(lengths: Ints, work: Callable[[slice], T]) -> list[T]:
    """`work` on consecutive slices of about equal weight. numpy lets the threads overlap."""
    chunk_of = np.cumsum(lengths) // _CHUNK_CHARACTERS
    bounds = [*np.flatnonzero(np.diff(chunk_of, prepend=-1)).tolist(), len(lengths)]
    with ThreadPoolExecutor(min(4, pl.thread_pool_size())) as pool:
        return list(pool.map(work, (slice(*ends) for ends in pairwise(bounds))))


def lengths_of(texts: pl.Series) -> Ints:
    return texts.str.len_chars().to_numpy().astype(np.int64)


def jaccard(texts: pl.Series, left: Ints, right: Ints, lengths: Ints) -> Floats:
    """The similarity of each pair of texts."""

    def of_chunk(pairs: slice) -> Floats:
        one, other = GramSets.of(texts[left[pairs]]), GramSets.of(texts[right[pairs]])
        both = np.sort(np.concatenate((one.keys, other.keys)), kind="stable")
        owners = both[1:][both[1:] == both[:-1]] >> np.uint64(HASH_BITS)
        shared = np.bincount(owners.view(np.int64), minlength=len(one.sizes))
        return shared / (one.sizes + other.sizes - shared)

    return np.concatenate([np.empty(0), *in_chunks(lengths[left] + lengths[right], of_chunk)])
