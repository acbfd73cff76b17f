"""A case's sketch: the hashes of the few character 4-grams that best tell it from the others.

An edited case still holds most of the grams in its old sketch, whatever was added around them. A
sketch is written once and compared for years, so the hash below must never change.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import numpy.typing as npt
import polars as pl

from skynet_pipeline.arrays import Floats, Ints
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.text.grams import hashed_grams, in_chunks, padded, sorted_rows
from skynet_pipeline.text.normalising import normalised

Grams = npt.NDArray[np.uint32]

SKETCH_GRAMS = 24
GRAM_BITS = 18
GRAM_SPACE = 2**GRAM_BITS
#: A size is capped at what two characters of the lock can hold.
LARGEST_SIZE = 2**12 - 1
#: A gram that more than this share of the cases have tells nothing about any one of them.
SHARED = 0.5

_GRAM_LENGTH = 4
_MULTIPLIERS = np.array([0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D, 0x27D4EB2F], np.uint32)
#: How many cases are read to learn how common each gram is.
_SAMPLE = 4_000


@dataclass(frozen=True)
class InputTexts:
    """The text of each input of some cases, without regard to letter case or spacing."""

    fields: Sequence[pl.Series]

    @classmethod
    def of(cls, cases: Cases) -> Self:
        texts = [
            each.named("").digests().cast(pl.String)
            if each.name in cases.roles.images
            else each.text
            for each in cases.fields("input")
        ]
        return cls([normalised([each]) for each in texts])

    def __len__(self) -> int:
        return len(self.fields[0])

    def take(self, positions: Ints | slice) -> Self:
        return type(self)([each[positions] for each in self.fields])

    def weights(self) -> Ints:
        return np.asarray(
            sum(each.str.len_bytes().to_numpy().astype(np.int64) for each in self.fields)
        )

    def grams(self) -> tuple[Grams, Grams]:
        """Every gram of every input, repeats included, after the position of its case."""
        grams, offsets = zip(*map(_grams_of, self.fields), strict=True)
        owners = [np.repeat(np.arange(len(self), dtype=np.uint32), np.diff(e)) for e in offsets]
        return np.concatenate(owners), np.concatenate(grams)


def sketches_of(texts: InputTexts, shares: Floats) -> pl.DataFrame:
    """The `sketch` of each text, and its `size`: how many grams it has that most cases lack.

    `shares` says how common each gram is, and the rarer ones are chosen. The inputs take turns, so
    that a long passage does not crowd out the question beside it.
    """
    # Sorting only the grams that the sample has is far quicker for a small dataset.
    seen = np.flatnonzero(shares)
    seen = seen[np.argsort(shares[seen], kind="stable")]
    by_rarity = np.append(np.flatnonzero(shares == 0), seen).astype(np.uint32)
    rank_of = np.empty_like(by_rarity)
    rank_of[by_rarity] = np.arange(GRAM_SPACE, dtype=np.uint32)
    # A gram's tier is 2 if most cases have it, as they do a shared prompt, and 1 if many do.
    first_common_rank, first_shared_rank = (
        GRAM_SPACE - int((shares[seen] > least).sum()) for least in (0.1, SHARED)
    )

    def of_chunk(chunk: slice) -> tuple[Grams, Ints]:
        part = texts.take(chunk)
        turns, sizes, choices = np.arange(SKETCH_GRAMS), np.zeros(len(part), np.int64), []
        for field in part.fields:
            grams, offsets = _grams_of(field)
            choices.append(choice := np.empty((len(part), SKETCH_GRAMS), np.int32))
            for cases, rows, is_first in sorted_rows(rank_of.take(grams), offsets):
                sizes[cases] += (is_first & (rows < first_shared_rank)).sum(1)
                counts = is_first.sum(1, keepdims=True)
                firsts = np.cumsum(counts, axis=0) - counts
                ranks = rows[is_first].take(firsts + turns, mode="clip")
                tiers = (ranks >= first_common_rank).astype(np.int16) + (ranks >= first_shared_rank)
                tiers = np.where(turns < counts, tiers, 3)
                choice[cases] = (tiers * SKETCH_GRAMS + turns) * GRAM_SPACE + ranks
        best = np.sort(np.hstack(choices))[:, :SKETCH_GRAMS]
        tiers = best // GRAM_SPACE // SKETCH_GRAMS
        # Shared grams serve only a case that has no others, and a short case repeats its grams.
        usable = (tiers <= np.maximum(tiers[:, :1], 1)).sum(1, keepdims=True)
        return by_rarity[np.take_along_axis(best, turns % usable, 1) % GRAM_SPACE], sizes

    chunks = in_chunks(texts.weights(), of_chunk)
    sketches = np.vstack([np.empty((0, SKETCH_GRAMS), np.uint32), *(each[0] for each in chunks)])
    sizes = np.concatenate([np.empty(0, np.int64), *(each[1] for each in chunks)])
    return pl.DataFrame({"size": sizes.clip(1, LARGEST_SIZE), "sketch": sketches})


def no_sketches(count: int) -> pl.DataFrame:
    """A size of 0 says that a line has no sketch."""
    sketches = np.zeros((count, SKETCH_GRAMS), np.uint32)
    return pl.DataFrame({"size": np.zeros(count, np.int64), "sketch": sketches})


def gram_shares(cases: Cases) -> Floats:
    """For each gram, about what share of the other cases have it too."""
    sample = InputTexts.of(cases.take(np.random.RandomState(0).permutation(len(cases))[:_SAMPLE]))

    def distinct_grams(chunk: slice) -> Grams:
        owners, grams = sample.take(chunk).grams()
        keys = pl.Series(owners << np.uint32(GRAM_BITS) | grams).unique()
        return np.asarray(keys % GRAM_SPACE)

    counts = np.zeros(GRAM_SPACE, np.int64)
    for grams in in_chunks(sample.weights(), distinct_grams):
        np.add.at(counts, grams, 1)
    return np.asarray((counts - 1).clip(0) / len(sample))


def _grams_of(texts: pl.Series) -> tuple[Grams, Ints]:
    # The spaces make the first and last words look as they would in the middle of a text.
    hashes, offsets = hashed_grams(padded(" " + texts + " ", _GRAM_LENGTH, " "), _MULTIPLIERS)
    hashes >>= np.uint32(32 - GRAM_BITS)
    return hashes, offsets
