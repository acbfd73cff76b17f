"""Texts as sets of character 5-grams, and the exact Jaccard similarity of two sets."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self, TypeVar

import numpy as np
import numpy.typing as npt
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from skynet_pipeline.arrays import Flags, Floats, Hashes, Ints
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
#: Large enough that threads seldom wait for each other.
_CHUNK_CHARACTERS = 2**19
#: So many hashes stay in the processor's cache.
_BLOCK = 2**17
#: So a text's number within its chunk fits in 11 bits.
_MOST_IN_CHUNK = 2**11
#: Texts are sorted in rows whose widths are multiples of this.
_ROW_STEP = 64


@dataclass(frozen=True)
class GramSets:
    """The distinct grams of some texts, sorted, each as its text's number above a 48-bit hash."""

    keys: Hashes
    offsets: Ints

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        hashes, offsets = all_grams(texts)
        firsts = np.arange(len(texts) + 1, dtype=np.uint64) << np.uint64(HASH_BITS)
        parts = [
            (rows | firsts[these, np.newaxis])[is_first]
            for these, rows, is_first in sorted_rows(hashes, offsets)
        ]
        # The parts are in order already, and a stable sort only merges them.
        keys = np.sort(np.concatenate(parts), kind="stable")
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


def all_grams(texts: pl.Series) -> tuple[Hashes, Ints]:
    hashes, offsets = hashed_grams(texts, _MULTIPLIERS)
    hashes >>= np.uint64(64 - HASH_BITS)
    return hashes, offsets


def hashed_grams(texts: pl.Series, multipliers: npt.NDArray[N]) -> tuple[npt.NDArray[N], Ints]:
    """A hash of each gram of some `padded` texts, repeats included, and where each text's begin.

    A gram has a character for each multiplier.
    """
    size, offsets = len(multipliers), np.append(0, np.cumsum(lengths_of(texts)))
    points = np.frombuffer((texts.str.join().item() + " " * size).encode("utf-32-le"), "<u4")
    hashes = np.empty(offsets[-1], multipliers.dtype)
    for start in range(0, len(hashes), _BLOCK):
        block = hashes[start : start + _BLOCK]
        own = points[start : start + len(block) + size].astype(hashes.dtype, copy=False)
        np.multiply(own[: len(block)], multipliers[0], out=block)
        for at in range(1, size):
            block += own[at : at + len(block)] * multipliers[at]
    # A gram that runs into the next text becomes a repeat of the last one that does not.
    for back in range(1, size):
        hashes[offsets[1:] - back] = hashes[offsets[1:] - size]
    return hashes, offsets


def padded(texts: pl.Series, size: int = GRAM, filler: str = "\U0010ffff") -> pl.Series:
    """A text shorter than a gram is its own gram."""
    if not len(short := np.flatnonzero(lengths_of(texts) < size)):
        return texts
    return texts.clone().scatter(short, texts[short].str.pad_end(size, filler))


def in_chunks(lengths: Ints, work: Callable[[slice], T]) -> list[T]:
    """`work` on consecutive slices of about equal weight."""
    chunk_of = np.cumsum(lengths.clip(_CHUNK_CHARACTERS // _MOST_IN_CHUNK)) // _CHUNK_CHARACTERS
    bounds = [*np.flatnonzero(np.diff(chunk_of, prepend=-1)).tolist(), len(lengths)]
    return list(in_threads(work, (slice(*ends) for ends in pairwise(bounds))))


def sorted_rows(
    values: npt.NDArray[N], offsets: Ints
) -> Iterator[tuple[Ints, npt.NDArray[N], Flags]]:
    """Texts of about one length, a sorted row of the values of each, and which are no repeats.

    Each text is sorted as a row of its own, because numpy sorts short rows in registers. One long
    sort takes three to seven times as long on AMD's Zen 4, and gains little elsewhere.
    """
    lengths = np.diff(offsets)
    widths = -(-lengths // _ROW_STEP) * _ROW_STEP
    values = np.append(values, np.zeros(_ROW_STEP, values.dtype))
    for width in set(widths.tolist()):
        texts = np.flatnonzero(widths == width)
        rows = sliding_window_view(values, width)[offsets[texts]]
        # A row ends with values of later texts, which become repeats of its first.
        is_beyond = np.arange(width - _ROW_STEP, width) >= lengths[texts, np.newaxis]
        np.copyto(rows[:, -_ROW_STEP:], rows[:, :1].copy(), where=is_beyond)
        rows.sort()
        is_first = np.ones(rows.shape, np.bool_)
        np.not_equal(rows[:, 1:], rows[:, :-1], out=is_first[:, 1:])
        yield texts, rows, is_first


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
