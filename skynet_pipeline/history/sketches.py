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
from skynet_pipeline.table.column import BATCH, Column
from skynet_pipeline.text.grams import hashed_grams, in_chunks, lengths_of, padded, sorted_rows
from skynet_pipeline.text.normalising import normalised

Grams = npt.NDArray[np.uint32]

SKETCH_GRAMS = 24
GRAM_BITS = 18
GRAM_SPACE = 2**GRAM_BITS
#: A size is capped at what two characters of the lock can hold.
LARGEST_SIZE = 2**12 - 1
#: A gram that more than this share of the cases have tells nothing about any one of them.
SHARED = 0.5

_TURNS = np.arange(SKETCH_GRAMS)
_GRAM_LENGTH = 4
_MULTIPLIERS = np.array([0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D, 0x27D4EB2F], np.uint32)
#: How many cases are read to learn how common each gram is. Of long ones, fewer are read.
_MOST_SAMPLED, _FEWEST_SAMPLED, _SAMPLED_CHARACTERS = 4_000, 500, 2_000_000
#: A gram's tier is 0 if it is rare, 1 if many cases have it and 2 if most do, as with a shared
#: prompt. This one fills the turns of a text that has run out of grams.
_NO_GRAM = 3


@dataclass(frozen=True)
class InputTexts:
    """The text of each input of some cases, without regard to letter case or spacing."""

    fields: Sequence[pl.Series]

    @classmethod
    def of(cls, cases: Cases, positions: Ints | pl.Series) -> Self:
        """Of the cases at these positions."""
        fields = []
        for column in cases.fields("input"):
            texts = column.text[positions]
            if column.name in cases.roles.images:
                texts = Column("", texts).digests().cast(pl.String)
            distinct, numbers = _distinct(texts)
            fields.append(normalised([distinct])[numbers])
        return cls(fields)

    def __len__(self) -> int:
        return len(self.fields[0])

    def take(self, positions: Ints | slice) -> Self:
        return type(self)([field[positions] for field in self.fields])

    def weights(self) -> Ints:
        return np.asarray(
            sum(field.str.len_bytes().to_numpy().astype(np.int64) for field in self.fields)
        )

    def grams(self) -> tuple[Grams, Grams]:
        """Every gram of every input, repeats included, after the position of its case."""
        grams, offsets = zip(*map(_grams_of, self.fields), strict=True)
        owners = [
            np.repeat(np.arange(len(self), dtype=np.uint32), np.diff(starts)) for starts in offsets
        ]
        return np.concatenate(owners), np.concatenate(grams)


def sketches_of(texts: InputTexts, shares: Floats) -> pl.DataFrame:
    """The `sketch` of each text, and its `size`: how many grams it has that most cases lack.

    `shares` says how common each gram is, and the rarer ones are chosen. The inputs take turns, so
    that a long passage does not crowd out the question beside it.
    """
    rarity = _Rarity.of(shares)
    fields = [_choices_of(field, rarity) for field in texts.fields]
    sketches = np.empty((len(texts), SKETCH_GRAMS), np.uint32)
    for start in range(0, len(texts), BATCH):
        batch = slice(start, start + BATCH)
        choices = np.hstack([field.grams[field.numbers[batch]] for field in fields])
        best = np.sort(choices)[:, :SKETCH_GRAMS]
        tiers = best // (GRAM_SPACE * SKETCH_GRAMS)
        # Shared grams serve only a case that has no others, and a short case repeats its grams.
        usable = (tiers <= np.maximum(tiers[:, :1], 1)).sum(1)
        short = np.flatnonzero(usable < SKETCH_GRAMS)
        best[short] = np.take_along_axis(best[short], _TURNS % usable[short, np.newaxis], 1)
        sketches[batch] = rarity.grams[best % GRAM_SPACE]
    sizes = np.sum([field.sizes[field.numbers] for field in fields], axis=0)
    return pl.DataFrame({"size": sizes.clip(1, LARGEST_SIZE), "sketch": sketches})


@dataclass(frozen=True)
class _Rarity:
    """All grams, ranked from the rarest to the commonest."""

    #: The gram of each rank, and the rank of each gram.
    grams: Grams
    ranks: Grams
    #: The ranks at which tiers 1 and 2 begin.
    first_common: int
    first_shared: int

    @classmethod
    def of(cls, shares: Floats) -> Self:
        # Sorting only the grams that the sample has is far quicker for a small dataset.
        seen = np.flatnonzero(shares)
        seen = seen[np.argsort(shares[seen], kind="stable")]
        grams = np.append(np.flatnonzero(shares == 0), seen).astype(np.uint32)
        ranks = np.empty_like(grams)
        ranks[grams] = np.arange(GRAM_SPACE, dtype=np.uint32)
        common, shared = (int((shares[seen] > least).sum()) for least in (0.1, SHARED))
        return cls(grams, ranks, GRAM_SPACE - common, GRAM_SPACE - shared)


@dataclass(frozen=True)
class _Choices:
    """What one input offers to the sketches. It is worked out once for each distinct text."""

    #: For each case, the number of its text.
    numbers: Ints
    #: For each text, its rarest grams, as numbers that sort by tier, then turn, then rank.
    grams: npt.NDArray[np.int32]
    #: For each text, how many grams it has that most cases lack.
    sizes: Ints


def _choices_of(field: pl.Series, rarity: _Rarity) -> _Choices:
    texts, numbers = _distinct(field)
    choices = np.empty((len(texts), SKETCH_GRAMS), np.int32)
    sizes = np.empty(len(texts), np.int64)

    def fill(chunk: slice) -> None:
        grams, offsets = _grams_of(texts[chunk])
        for these, rows, is_first in sorted_rows(rarity.ranks.take(grams), offsets):
            sizes[chunk][these] = (is_first & (rows < rarity.first_shared)).sum(1)
            counts = is_first.sum(1, keepdims=True)
            firsts = np.cumsum(counts, axis=0) - counts
            ranks = rows[is_first].take(firsts + _TURNS, mode="clip")
            tiers = (ranks >= rarity.first_common).astype(np.int16) + (ranks >= rarity.first_shared)
            tiers = np.where(counts > _TURNS, tiers, _NO_GRAM)
            choices[chunk][these] = (tiers * SKETCH_GRAMS + _TURNS) * GRAM_SPACE + ranks

    in_chunks(lengths_of(texts), fill)
    return _Choices(numbers, choices, sizes)


def no_sketches(count: int) -> pl.DataFrame:
    """A size of 0 says that a line has no sketch."""
    sketches = np.zeros((count, SKETCH_GRAMS), np.uint32)
    return pl.DataFrame({"size": np.zeros(count, np.int64), "sketch": sketches})


def gram_shares(cases: Cases) -> Floats:
    """For each gram, about what share of the other cases have it too."""
    drawn = np.random.RandomState(0).permutation(len(cases))[:_MOST_SAMPLED]
    texts = [field.text for field in cases.fields("input") if field.name not in cases.roles.images]
    weights = sum((lengths_of(text[drawn]) for text in texts), np.zeros(len(drawn), np.int64))
    affordable = int((np.cumsum(weights) <= _SAMPLED_CHARACTERS).sum())
    sample = InputTexts.of(cases, drawn[: max(affordable, _FEWEST_SAMPLED)])

    def distinct_grams(chunk: slice) -> Grams:
        owners, grams = sample.take(chunk).grams()
        keys = np.sort(owners << np.uint32(GRAM_BITS) | grams)
        is_first = np.append(True, keys[1:] != keys[:-1])
        return np.asarray(keys[is_first] % GRAM_SPACE)

    counts = np.zeros(GRAM_SPACE, np.int64)
    for grams in in_chunks(sample.weights(), distinct_grams):
        counts += np.bincount(grams, minlength=GRAM_SPACE)
    return np.asarray((counts - 1).clip(0) / len(sample))


def _distinct(texts: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct texts, and the number among them of each text."""
    _, firsts, numbers = np.unique(texts.hash().to_numpy(), return_index=True, return_inverse=True)
    return texts[firsts], numbers


def _grams_of(texts: pl.Series) -> tuple[Grams, Ints]:
    # The spaces make the first and last words look as they would in the middle of a text.
    hashes, offsets = hashed_grams(padded(" " + texts + " ", _GRAM_LENGTH, " "), _MULTIPLIERS)
    hashes >>= np.uint32(32 - GRAM_BITS)
    return hashes, offsets
