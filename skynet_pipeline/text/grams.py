"""Texts as sets of character 5-grams, and the exact Jaccard similarity of two sets."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Self, TypeVar

import numpy as np
import numpy.typing as npt
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from skynet_pipeline.arrays import Floats, Hashes, Ints
from skynet_pipeline.threads import in_threads

T = TypeVar("T")
N = TypeVar("N", bound=np.unsignedinteger)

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
#: Large enough that threads seldom wait for each other, and small enough for the processor's cache.
_CHUNK_CHARACTERS = 2**19
#: So a text's number within its chunk fits in 13 bits.
_MOST_IN_CHUNK = 2**13
#: Texts are sorted in rows whose widths are multiples of this.
_ROW_STEP = 64


@dataclass(frozen=True)
class GramSets:
    """The distinct grams of some texts, sorted, each as its text's number above a 48-bit hash."""

    keys: Hashes
    offsets: Ints

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        """Each text has at least GRAM characters."""
        lengths = lengths_of(texts)
        points = np.frombuffer(texts.str.join().item().encode("utf-32-le"), "<u4")
        starts = len(points) - GRAM + 1
        keys = points[:starts] * _MULTIPLIERS[0]
        term = np.empty_like(keys)
        for at in range(1, GRAM):
            keys += np.multiply(points[at : at + starts], _MULTIPLIERS[at], out=term)
        keys >>= np.uint64(64 - HASH_BITS)
        firsts = np.arange(len(texts) + 1, dtype=np.uint64) << np.uint64(HASH_BITS)
        keys |= np.repeat(firsts[:-1], lengths)[:starts]
        # A gram that runs into the next text becomes a repeat of the last one that does not.
        ends = np.cumsum(lengths)[:-1]
        for back in range(1, GRAM):
            keys[ends - back] = keys[ends - GRAM]
        keys = sorted_distinct(keys, np.cumsum(lengths) - lengths)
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
    """`work` on consecutive slices of about equal weight."""
    chunk_of = np.cumsum(lengths.clip(_CHUNK_CHARACTERS // _MOST_IN_CHUNK)) // _CHUNK_CHARACTERS
    bounds = [*np.flatnonzero(np.diff(chunk_of, prepend=-1)).tolist(), len(lengths)]
    return list(in_threads(work, (slice(*ends) for ends in pairwise(bounds))))


def sorted_distinct(keys: npt.NDArray[N], starts: Ints) -> npt.NDArray[N]:
    """The distinct keys, in order. Each text's keys begin at a start, and exceed all before it.

    Each text is sorted as a row of its own, because numpy sorts short rows in registers. One long
    sort takes three to seven times as long on AMD's Zen 4, and gains little elsewhere.
    """
    lengths = np.diff(starts, append=len(keys))
    widths = -(-lengths // _ROW_STEP) * _ROW_STEP
    places = np.cumsum(widths) - widths
    keys = np.concatenate((keys, np.full(_ROW_STEP, np.iinfo(keys.dtype).max, keys.dtype)))
    ordered = np.empty(widths.sum(), keys.dtype)
    for width in set(widths.tolist()):
        texts = np.flatnonzero(widths == width)
        rows = sliding_window_view(keys, width)[starts[texts]]
        rows.sort()
        # A row ends with keys of later texts, which become repeats of its own largest key.
        largest = rows[np.arange(len(texts)), lengths[texts] - 1]
        np.minimum(rows, largest[:, np.newaxis], out=rows)
        sliding_window_view(ordered, width, writeable=True)[places[texts]] = rows
    return ordered[np.concatenate(([True], ordered[1:] != ordered[:-1]))]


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
