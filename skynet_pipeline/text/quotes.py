"""Finds texts inside other texts, which are called their hosts.

Each text is looked up by a few rare runs of its words, its anchors. Its word trigrams are then
counted in the part of the host around an anchor. Every step is capped, so time stays linear.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import numpy.typing as npt
import polars as pl

from skynet_pipeline.arrays import Flags, Floats, Hashes, Ints
from skynet_pipeline.text.grams import in_chunks, lengths_of
from skynet_pipeline.text.template import Template
from skynet_pipeline.text.words import MIX, Words, plain
from skynet_pipeline.threads import in_threads

MOST_SHOWN = 2_000
_GRAM = 3
_ANCHORS, _ANCHOR_WORDS = 3, 5
_MOST_HITS = 32
_MOST_CANDIDATES = 6
_PARTS = 4
#: A tenth of the trigrams may be missing, up to this many. With more, a long passage would make
#: up for a different question.
_MOST_MISSING = 3
_TABLE_BITS = 22
_TABLE_SHIFT = 32 - _TABLE_BITS
_FOUND = pl.Schema(
    dict.fromkeys(("text", "host", "start", "end"), pl.Int64)
    | dict.fromkeys(("similarity", "length", "host_length"), pl.Float64)
)


Runs = npt.NDArray[np.uint32]


@dataclass(frozen=True)
class Hosts:
    """Texts to look in. Their words are read once, however often they are searched."""

    #: They are `plain`.
    texts: pl.Series
    #: For each chunk of the texts: its first text, its runs of words, and where each text's begin.
    chunks: list[tuple[int, Runs, Ints]]

    @classmethod
    def of(cls, texts: pl.Series, fewest_words: int) -> Self:
        """They can be searched for a `Quotable` that has the same `fewest_words`."""

        def read(chunk: slice) -> tuple[int, Runs, Ints]:
            words = Words.of(texts[chunk])
            runs = words.runs(min(fewest_words, _ANCHOR_WORDS))
            return chunk.start, _halved(runs), words.offsets

        texts = plain(texts)
        return cls(texts, in_chunks(lengths_of(texts), read))

    def hits(self, hashes: Runs, among: Flags) -> pl.DataFrame:
        """The first places of each `hash`: its `host`, the word that it is `at`, and the host's
        `size` in words. Some other hashes may be listed too."""
        table = np.zeros(2**_TABLE_BITS, np.bool_)
        table[hashes >> _TABLE_SHIFT] = True

        def hits_in(chunk: tuple[int, Runs, Ints]) -> pl.DataFrame:
            first, runs, offsets = chunk
            sizes = np.diff(offsets)
            is_searched = np.repeat(among[first : first + len(sizes)], sizes)
            at = np.flatnonzero(table.take(runs >> _TABLE_SHIFT) & is_searched)
            host = np.repeat(np.arange(len(sizes)), np.diff(np.searchsorted(at, offsets)))
            places = {"host": host + first, "at": at - offsets[host], "size": sizes[host]}
            # There may be millions of hits, so their numbers are kept in 32 bits.
            return pl.DataFrame(places).cast(pl.Int32).with_columns(hash=runs[at])

        found = pl.concat(in_threads(hits_in, self.chunks))
        order = np.argsort(keys := found["hash"].to_numpy(), kind="stable")
        keys = keys[order]
        # Sorting takes far less memory than grouping does.
        is_early = np.append(np.ones(_MOST_HITS, np.bool_), keys[_MOST_HITS:] != keys[:-_MOST_HITS])
        return found[order[is_early[: len(order)]]]


@dataclass(frozen=True)
class Quotable:
    """Texts to look for, less their template."""

    template: Template
    #: The trigrams of each text's own words, end to end, and where each text's begin.
    grams: Hashes
    offsets: Ints
    #: Each text's length in its own words.
    lengths: Floats
    #: `text`, `hash`, and how many words the text reaches `before` and `after` the anchor's start.
    anchors: pl.DataFrame

    @classmethod
    def of(cls, texts: pl.Series, template: Template, fewest_words: int) -> Self:
        """The texts with fewer words of their own are never found."""
        words, width = Words.of(plain(texts)), min(fewest_words, _ANCHOR_WORDS)
        own = template.own(words)
        lengths = words.lengths(own)
        own &= (lengths >= fewest_words)[words.owners]
        grams, gram_at = words.runs_among(own, _GRAM)
        offsets = np.searchsorted(gram_at, words.offsets)
        return cls(template, grams, offsets, lengths, _anchors(words, own, width))

    def found_in(self, hosts: Hosts, among: Flags, least_lengths: Floats) -> pl.DataFrame:
        """Each `text` and `host` that holds it from character `start` to `end`, with their lengths
        in own words. A host of fewer than a text's least length is skipped."""
        if self.anchors.is_empty() or not among.any():
            return _FOUND.to_frame()
        hits = hosts.hits(self.anchors["hash"].to_numpy(), among)
        # A part of the texts at a time keeps the join small.
        candidates = pl.concat(
            _candidates(hits, self.anchors.filter(pl.col("text") % _PARTS == at), least_lengths)
            for at in range(_PARTS)
        ).sort("host", "text", "first")
        host_sizes = lengths_of(hosts.texts[candidates["host"]])
        costs = host_sizes * candidates["host"].is_first_distinct().to_numpy()
        costs += (candidates["last"] - candidates["first"]).to_numpy()
        parts = in_chunks(costs, lambda part: self._checked(hosts.texts, candidates[part]))
        return pl.concat([_FOUND.to_frame(), *parts]).sort(
            "text", "similarity", "host", "start", descending=[False, True, False, False]
        )

    def _checked(self, hosts: pl.Series, candidates: pl.DataFrame) -> pl.DataFrame:
        text, host = candidates["text"].to_numpy(), candidates["host"].to_numpy()
        distinct, local = np.unique(host, return_inverse=True)
        words = Words.of(hosts[distinct])
        base, limit = words.offsets[local], words.offsets[local + 1]
        first, last = (base + candidates[edge].to_numpy() for edge in ("first", "last"))
        # The margin allows for a word that was added or left out.
        near, near_pair = _ranges(np.maximum(base, first - 2), np.minimum(limit, last + 2))
        held = np.sort(words.runs(_GRAM)[near] + near_pair.astype(np.uint64) * MIX)
        at, pair = _ranges(self.offsets[text], self.offsets[text + 1])
        wanted = self.grams[at] + pair.astype(np.uint64) * MIX
        absent = held.take(np.searchsorted(held, wanted), mode="clip") != wanted
        missing, size = np.bincount(pair, absent, len(text)), np.diff(self.offsets)[text]
        found = {
            "text": text,
            "host": host,
            "start": words.starts[np.maximum(base, first)] - words.text_starts[local],
            "end": words.ends[np.minimum(limit, last) - 1] - words.text_starts[local],
            "similarity": 1 - missing / size,
            "length": self.lengths[text],
            "host_length": words.lengths(self.template.own(words))[local],
        }
        return pl.DataFrame(found, _FOUND).filter(missing <= np.minimum(size // 10, _MOST_MISSING))


def _candidates(hits: pl.DataFrame, anchors: pl.DataFrame, least_lengths: Floats) -> pl.DataFrame:
    """The `first` and `last` word of the parts of hosts that are worth checking."""
    hits = hits.join(anchors.cast({pl.Int64: pl.Int32}), on="hash")
    hits = hits.filter(hits["size"].to_numpy() >= least_lengths[hits["text"].to_numpy()])
    # Anchors that agree on where the text starts are the best sign of a quotation.
    places = hits.group_by(
        "text", "host", first=pl.col("at") - pl.col("before"), last=pl.col("at") + pl.col("after")
    ).len()
    ranked = places.sort("len", "host", "first", descending=[True, False, False])
    return ranked.group_by("text").head(_MOST_CANDIDATES).cast({pl.Int32: pl.Int64})


def _anchors(words: Words, own: Flags, width: int) -> pl.DataFrame:
    """In each third of each text, the run that is rarest among the texts."""
    runs, at = words.runs_among(own, width)
    text, bounds = words.owners[at], np.searchsorted(at, words.offsets)
    order = np.arange(len(at))
    third = text * _ANCHORS + (order - bounds[text]) * _ANCHORS // np.diff(bounds)[text]
    hashes = _halved(runs)
    slots = hashes >> _TABLE_SHIFT
    ranks = np.bincount(slots)[slots] * len(at) + order
    best = np.minimum.reduceat(ranks, np.flatnonzero(np.diff(third, prepend=-1))) % max(1, len(at))
    text = text[best]
    before = at[best] - at[bounds[text]]
    after = at[bounds[text + 1] - 1] + width - at[best]
    return pl.DataFrame({"text": text, "hash": hashes[best], "before": before, "after": after})


def _halved(runs: Hashes) -> Runs:
    """Half the bits are enough to find a candidate by, and take half the memory."""
    return (runs >> np.uint64(32)).astype(np.uint32)


def _ranges(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """All numbers of the ranges, and the range that each is from."""
    sizes = ends - starts
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return np.arange(len(owners)) + (ends - np.cumsum(sizes))[owners], owners


def excerpts(texts: pl.Series, found: pl.DataFrame, margin: int) -> pl.Series:
    """Each text around its `start` and `end`."""
    first = (pl.col("start") - margin).clip(0)
    size = (pl.col("end") + margin - first).clip(0, MOST_SHOWN)
    return found.with_columns(whole=texts).select(pl.col("whole").str.slice(first, size))["whole"]
