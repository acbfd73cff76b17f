"""The wording that many texts of a column share, such as an instruction."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Flags, Hashes, Ints
from skynet_pipeline.text.words import MIX, Words, plain

_SAMPLE_TEXTS = 2_000
_SAMPLE_BYTES = 2**20
_FEWEST_TEXTS = 4
#: A phrase belongs to the template when this share of the texts has it.
_MANY = 0.5
#: So does a longer run of words that this share has: a column may mix several instructions.
_SOME = 0.01
_PHRASE, _SENTENCE = 3, 8


def sample_of(texts: pl.Series) -> pl.Series:
    """Evenly spaced texts, few enough to cost little."""
    step = max(len(texts) // _SAMPLE_TEXTS, int(texts.str.len_bytes().sum()) // _SAMPLE_BYTES)
    return texts.gather_every(max(1, min(step, len(texts) // 12)))


@dataclass(frozen=True)
class Template:
    #: The shared runs of words, by their width.
    runs: dict[int, Hashes]
    #: The captions, such as "Question:", that nearly all texts start or end with, by their place.
    captions: dict[int, Hashes]

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        sample = sample_of(texts).unique(maintain_order=True)
        words = Words.of(plain(sample))

        def shared(hashes: Hashes, owners: Ints, share: float) -> Hashes:
            once = pl.Series(hashes + owners.astype(np.uint64) * MIX).is_first_distinct()
            held, counts = np.unique(hashes[once.to_numpy() & (hashes > 0)], return_counts=True)
            return held[counts >= max(_FEWEST_TEXTS, share * len(sample))]

        runs = {_PHRASE: shared(words.runs(_PHRASE), words.owners, _MANY)}
        # Without those phrases, an instruction's end and a common opening make no shared run.
        sentences, at = words.runs_among(cls(runs, {}).own(words), _SENTENCE)
        runs[_SENTENCE] = shared(sentences, words.owners[at], _SOME)
        places = {place: _words_at(words, place) for place in (0, 1, -2, -1)}
        captions = {place: shared(words.hashes[at], at, 0.9) for place, at in places.items()}
        return cls(runs, captions)

    def own(self, words: Words) -> Flags:
        """Which words are no part of the template."""
        own = np.ones(len(words.hashes), np.bool_)
        for width, shared in self.runs.items():
            if len(shared):
                found = pl.Series(words.runs(width)).is_in(pl.Series(shared).implode())
                starts = np.flatnonzero(found.to_numpy())
                for step in range(width):
                    own[starts + step] = False
        for place, shared in self.captions.items():
            at = _words_at(words, place)
            own[at[np.isin(words.hashes[at], shared)]] = False
        return own


def _words_at(words: Words, place: int) -> Ints:
    edges = words.offsets[:-1] if place >= 0 else words.offsets[1:]
    return edges[np.diff(words.offsets) > 2] + place
