"""Which texts are worth comparing: those that post the same token.

MinHash bands are the tokens of ordinary text. Texts from one template crowd into the same bands
whether or not they are alike enough, so a crowd posts its rarest grams instead. That is the prefix
filter, which misses nothing (Xiao and others, "Efficient Similarity Joins for Near Duplicate
Detection").
"""

from dataclasses import dataclass
from itertools import starmap
from struct import Struct
from typing import Self

import numpy as np
import numpy.typing as npt
import polars as pl
from rensa import RMinHash

from skynet_pipeline.arrays import Flags, Hashes, Ints
from skynet_pipeline.text.grams import (
    HASH_BITS,
    GramSets,
    all_grams,
    in_chunks,
    lengths_of,
    sorted_rows,
)
from skynet_pipeline.threads import in_threads

TOKEN_BITS = 40
#: Keeps a threshold such as 0.8 from rounding against a pair that is exactly on it.
SLACK = 1e-9

_PERMUTATIONS = 96
_MOST_MISSED = 0.002
_COUNTERS = 2**22
_SAMPLE = 32
_LISTS = 128
_WORDS_AT_ONCE = 2**17


@dataclass(frozen=True)
class Postings:
    """A text posts a token, and can match the texts of that token up to a size of `reach`."""

    tokens: Hashes
    texts: Ints
    reach: Ints

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(
            np.concatenate([part.tokens for part in parts]),
            np.concatenate([part.texts for part in parts]),
            np.concatenate([part.reach for part in parts]),
        )


class Signatures:
    """What is kept of each text's grams: their number, MinHash bands and a parity bitmap."""

    def __init__(self, texts: pl.Series, threshold: float) -> None:
        self.texts, self.threshold = texts, threshold
        self.lengths = lengths_of(texts)
        sample = GramSets.of(texts.gather_every(len(texts) // _SAMPLE + 1))
        #: What it costs to compare two bitmaps, by a sample. The search is steered by this.
        self.words = _words_for(sample.sizes.mean())
        self._width = _words_for(self.lengths.mean())
        self._rows = _rows_per_band(threshold)
        self.sizes = np.empty(len(texts), np.int64)
        self._bitmaps = np.empty((len(texts), self._width), np.uint64)
        self._bands = np.empty((_PERMUTATIONS // self._rows, len(texts)), np.uint64)
        in_chunks(self.lengths + 16 * self._width, self._sign)

    def _sign(self, chunk: slice) -> None:
        hashes, offsets = all_grams(self.texts[chunk])
        self._bands[:, chunk] = _bands(hashes, offsets, self._rows)
        bits = self._width * 64
        # Half of each hash is enough to count by, and is sorted twice as fast.
        for texts, rows, is_first in sorted_rows(hashes.astype(np.uint32), offsets):
            parity = np.zeros(len(texts) * bits, np.uint8)
            places = (rows & bits - 1) + np.arange(0, len(parity), bits)[:, np.newaxis]
            np.add.at(parity, places.ravel(), is_first.view(np.uint8).ravel())
            bitmaps = np.packbits(parity & 1).view(np.uint64).reshape(len(texts), -1)
            self._bitmaps[chunk][texts], self.sizes[chunk][texts] = bitmaps, is_first.sum(1)

    def may_match(self, left: Ints, right: Ints) -> Flags:
        """False only where a match is impossible: each unshared gram flips at most one bit."""
        most = (self.sizes[left] + self.sizes[right]) * (1 - self.threshold) / (1 + self.threshold)

        def flips(pairs: slice) -> npt.NDArray[np.uint32]:
            differing = self._bitmaps.take(left[pairs], 0)
            differing ^= self._bitmaps.take(right[pairs], 0)
            # `sum` takes three times as long over such short rows.
            return np.asarray(np.einsum("pw->p", np.bitwise_count(differing), dtype=np.uint32))

        step = max(1, _WORDS_AT_ONCE // self._width)
        steps = (slice(at, at + step) for at in range(0, len(left) or 1, step))
        return np.asarray(np.concatenate(list(in_threads(flips, steps))) <= most + SLACK)

    def by_band(self) -> Postings:
        def shared(bands: slice) -> Postings:
            tokens = self._bands[bands].ravel()
            order = np.argsort(tokens)
            repeats = np.flatnonzero(np.diff(tokens[order]) == 0)
            is_shared = np.zeros(len(tokens), np.bool_)
            is_shared[order[repeats]] = is_shared[order[repeats + 1]] = True
            texts = np.flatnonzero(is_shared) % len(self.texts)
            return Postings(tokens[is_shared], texts, self._reach(texts))

        # A token weighs so much that only the bands of few texts share a chunk.
        return Postings.joined(in_chunks(np.full(len(self._bands), 64 * len(self.texts)), shared))

    def as_one(self, crowd: Ints) -> Postings:
        """Everyone under one token, for when comparing every pair is the least work."""
        return Postings(np.zeros(len(crowd), np.uint64), crowd, self._reach(crowd))

    def _reach(self, texts: Ints) -> Ints:
        return (self.sizes[texts] / self.threshold + SLACK).astype(np.int64)

    def by_rare_grams(self, crowd: Ints) -> Postings:
        """Two matching texts share one of the rarest `1 - threshold` of the grams of each."""
        texts, lengths = self.texts[crowd], self.lengths[crowd]
        rarity = _rarity(texts, lengths)

        def of_chunk(chunk: slice) -> Postings:
            grams = GramSets.of(texts[chunk])
            owners, hashes = grams.owners, grams.hashes
            level = rarity[hashes.view(np.int64) % _COUNTERS].astype(np.uint64)
            token_mask = np.uint64(2**TOKEN_BITS - 1)
            ranked = np.sort(
                grams.keys - hashes | level << np.uint64(TOKEN_BITS) | hashes & token_mask
            )
            size = grams.sizes[owners]
            left = size - (np.arange(len(ranked)) - grams.offsets[owners])
            # The grams left from here on bound the overlap, and so the size of a partner.
            reach = (left * (1 + self.threshold) / self.threshold - size + SLACK).astype(np.int64)
            is_shared = (ranked >> np.uint64(TOKEN_BITS)) % 2 ** (HASH_BITS - TOKEN_BITS) > 0
            posted = (left >= self.threshold * size - SLACK) & is_shared
            return Postings(
                ranked[posted] & token_mask, crowd[chunk][owners[posted]], reach[posted]
            )

        return Postings.joined(in_chunks(4 * lengths, of_chunk))


def _bands(hashes: Hashes, offsets: Ints, rows: int) -> Hashes:
    """A row for each band, with each text's token."""
    used = _PERMUTATIONS // rows * rows
    pack, packed = Struct(f"={used}I").pack, list[bytes]()
    # rensa gives only lists. A few at a time stay in the cache, and `struct` reads them fast.
    for at in range(0, len(offsets) - 1, _LISTS):
        ends = offsets[at : at + _LISTS + 1].astype(np.uint64)
        own = hashes[ends[0] : ends[-1]]
        matrix = RMinHash.digest_matrix_from_flat_token_hashes(own, ends - ends[0], used, 1)
        packed += starmap(pack, matrix.to_rows())
    minima = np.frombuffer(b"".join(packed), np.uint32).reshape(len(packed), -1, rows)
    multipliers = np.uint64(0x9E3779B97F4A7C15) ** np.arange(1, used + 1, dtype=np.uint64)
    tokens: Hashes = np.einsum("tbr,br->bt", minima, multipliers.reshape(-1, rows))
    return tokens >> np.uint64(64 - TOKEN_BITS)


def _words_for(grams: float) -> int:
    """A bitmap has two to four bits for each gram of an average text."""
    return int(2 ** max(1, np.ceil(np.log2(2 * grams / 64))))


def _rarity(texts: pl.Series, lengths: Ints) -> npt.NDArray[np.uint8]:
    """The logarithm of how many texts have each gram, by the low bits of its hash."""
    counts = np.zeros(_COUNTERS, np.int64)

    def slots(chunk: slice) -> npt.NDArray[np.int32]:
        return (GramSets.of(texts[chunk]).keys % _COUNTERS).astype(np.int32)

    for found in in_chunks(lengths, slots):
        np.add.at(counts, found, 1)
    return (np.log2(np.maximum(counts, 1)) * 8).astype(np.uint8)


def _rows_per_band(threshold: float) -> int:
    """The most selective banding that rarely misses even a pair right on the threshold."""
    return max(
        rows
        for rows in range(1, _PERMUTATIONS + 1)
        if rows == 1 or (1 - threshold**rows) ** (_PERMUTATIONS // rows) <= _MOST_MISSED
    )
