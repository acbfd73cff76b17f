"""The search for near-duplicate texts.

Listing every pair is quadratic when most texts are alike, and nobody needs every pair. So a search
has a goal, looks at each text's candidates in windows that double, and stops once the goal is met.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Protocol

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Flags, Floats, Hashes, Ints
from skynet_pipeline.text.candidates import SLACK, TOKEN_BITS, Postings, Signatures
from skynet_pipeline.text.components import linked
from skynet_pipeline.text.grams import in_chunks, jaccard, lengths_of, padded
from skynet_pipeline.text.words import Words

#: If nine in ten texts have so many characters, they are compared by words.
_LONG = 1_000
_SIZE_BITS = 64 - TOKEN_BITS
#: A band with more candidates than this many bitmap words hold is a crowd.
_CROWD_WORDS = 4096
_TRIES_IN_CROWD = 15
#: The effort that a crowd may take, in bitmap words compared. It keeps the worst case linear.
_BASE_EFFORT, _EFFORT_PER_GRAM = 2_000_000_000, 60


#: Says which pairs of texts count, of those that are alike enough.
PairFilter = Callable[[Ints, Ints], Flags]


class Goal(Protocol):
    seekers: Flags
    sought: Flags

    def still_seeking(self, texts: Ints, buckets: Ints, members: Ints, firsts: Ints) -> Flags:
        """Which `texts` still have to search their bucket, a run of `members` from a first."""

    def wants(self, left: Ints, right: Ints) -> Flags: ...

    def found(self, left: Ints, right: Ints, similarity: Floats) -> None: ...


class Neighbours:
    """The goal of finding, for each seeker, up to `most` near-duplicates among the sought."""

    def __init__(self, seekers: Flags, sought: Flags, most: int) -> None:
        self.seekers, self.sought = seekers, sought
        self._lacking = np.full(len(seekers), most)
        self.pairs = [_pairs(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]

    def still_seeking(self, texts: Ints, buckets: Ints, members: Ints, firsts: Ints) -> Flags:
        return np.asarray(self._lacking[texts] > 0)

    def wants(self, left: Ints, right: Ints) -> Flags:
        return np.asarray((self._lacking[left] > 0) & (left != right))

    def found(self, left: Ints, right: Ints, similarity: Floats) -> None:
        np.subtract.at(self._lacking, left, 1)
        self.pairs.append(_pairs(left, right, similarity))


class Clusters:
    """The goal of labelling the texts that chains of near-duplicates connect."""

    def __init__(self, count: int) -> None:
        self.seekers = self.sought = np.ones(count, np.bool_)
        self.roots = np.arange(count)

    def still_seeking(self, texts: Ints, buckets: Ints, members: Ints, firsts: Ints) -> Flags:
        """A bucket's largest cluster can rest, because the other members compare with it."""
        count, roots = len(self.roots), self.roots[members]
        largest = np.maximum.reduceat(np.bincount(self.roots)[roots] * count + roots, firsts)
        return np.asarray(self.roots[texts] != largest[buckets] % count)

    def wants(self, left: Ints, right: Ints) -> Flags:
        return np.asarray(self.roots[left] != self.roots[right])

    def found(self, left: Ints, right: Ints, similarity: Floats) -> None:
        self.roots = linked(self.roots, left, right)


def search(texts: pl.Series, threshold: float, goal: Goal, counts: PairFilter | None) -> Ints:
    """Meet the goal among distinct, padded texts. Returns those whose search was cut short."""
    if len(texts) < 2 or not (goal.seekers.any() and goal.sought.any()):
        return np.empty(0, np.int64)
    if np.quantile(lengths_of(texts), 0.1) >= _LONG:
        texts = _by_words(texts)
    signatures = Signatures(texts, threshold)
    judge = _Judge(signatures, goal, counts)
    bands = _Sweep(signatures.by_band(), judge)
    bands.run(crowd_size=max(_TRIES_IN_CROWD, _CROWD_WORDS // signatures.words))
    crowd = bands.unfinished_buckets()
    if not len(crowd):
        return crowd
    sizes = signatures.sizes
    sweep = _Sweep(signatures.as_one(crowd), judge)
    if sweep.words_left() > sizes[crowd].sum() * _EFFORT_PER_GRAM:
        sweep = min(sweep, _Sweep(signatures.by_rare_grams(crowd), judge), key=_Sweep.words_left)
    # Among millions of ordinary texts some bands are crowded too. Those are far cheaper to finish.
    if sweep.words_left() > _BASE_EFFORT:
        sweep = min(sweep, bands, key=_Sweep.words_left)
    sweep.run(effort=judge.effort + _BASE_EFFORT + _EFFORT_PER_GRAM * sizes.sum())
    return np.unique(sweep.seekers[sweep.unfinished()])


def _by_words(texts: pl.Series) -> pl.Series:
    """Each word as two characters, so that a gram spans three words, and there are far fewer."""

    def of_chunk(chunk: slice) -> pl.Series:
        words = Words.of(texts[chunk])
        # The top 30 bits of a hash give two characters between U+4000 and U+BFFF.
        halves = words.hashes[:, np.newaxis] >> np.array([49, 34], np.uint64)
        coded = (halves % 2**15 + 0x4000).astype("<u2").tobytes().decode("utf-16-le")
        ends = pairwise((2 * words.offsets).tolist())
        by_words = pl.Series([coded[start:end] for start, end in ends], dtype=pl.String)
        return by_words.zip_with(by_words != "", texts[chunk])

    return padded(pl.concat(in_chunks(lengths_of(texts), of_chunk)))


class _Judge:
    """Verifies candidate pairs by their exact similarity, each once, and tells the goal."""

    def __init__(self, signatures: Signatures, goal: Goal, counts: PairFilter | None) -> None:
        self.signatures, self.goal, self._counts = signatures, goal, counts
        self.effort = 0
        self._verified: set[int] = set()

    def judge(self, left: Ints, right: Ints) -> None:
        signatures, count = self.signatures, len(self.signatures.sizes)
        self.effort += len(left) * (signatures.words + 4)
        wanted = self.goal.wants(left, right)
        left, right = left[wanted], right[wanted]
        likely = signatures.may_match(left, right)
        fresh = set((left[likely] * count + right[likely]).tolist()) - self._verified
        if not fresh:
            return
        self._verified |= fresh
        left, right = np.divmod(np.array(sorted(fresh)), count)
        self.effort += 4 * int(signatures.lengths[left].sum() + signatures.lengths[right].sum())
        similarity = jaccard(signatures.texts, left, right, signatures.lengths)
        alike = similarity >= signatures.threshold - SLACK
        if self._counts:
            alike[alike] = self._counts(left[alike], right[alike])
        self.goal.found(left[alike], right[alike], similarity[alike])


class _Sweep:
    """Each seeker's progress through the sought texts that share a token with it."""

    def __init__(self, postings: Postings, judge: _Judge) -> None:
        self._judge = judge
        sizes, goal = judge.signatures.sizes, judge.goal
        keys = _keys(postings.tokens, sizes[postings.texts])
        order = np.argsort(keys, kind="stable")
        sought = order[goal.sought[postings.texts[order]]]
        seeking = order[goal.seekers[postings.texts[order]]]
        keys, tokens, seekers = keys[sought], postings.tokens[seeking], postings.texts[seeking]
        self._members = postings.texts[sought]
        is_first = np.ones(len(keys), np.bool_)
        is_first[1:] = np.diff(keys >> np.uint64(_SIZE_BITS)) != 0
        self._firsts = np.flatnonzero(is_first)

        smallest = np.ceil(sizes[seekers] * judge.signatures.threshold - SLACK).astype(np.int64)
        starts = np.searchsorted(keys, _keys(tokens, smallest))
        stops = np.searchsorted(keys, _keys(tokens, postings.reach[seeking]), side="right")
        useful = starts < stops
        self.seekers, self._next, self._stops = seekers[useful], starts[useful], stops[useful]
        self._buckets = np.searchsorted(self._firsts, self._next, side="right") - 1

    def words_left(self) -> int:
        """How many bitmap words it would compare to get through all its candidates."""
        return int((self._stops - self._next).sum()) * self._judge.signatures.words

    def unfinished(self, stops: Ints | None = None) -> Ints:
        waiting = np.flatnonzero(self._next < (self._stops if stops is None else stops))
        if not len(waiting):
            return waiting
        seeking = self._judge.goal.still_seeking(
            self.seekers[waiting], self._buckets[waiting], self._members, self._firsts
        )
        return waiting[seeking]

    def unfinished_buckets(self) -> Ints:
        """The seekers that are not done, with every text of the buckets that they wait in."""
        waiting = self.unfinished()
        bucket_of = np.searchsorted(self._firsts, np.arange(len(self._members)), side="right") - 1
        members = self._members[np.isin(bucket_of, self._buckets[waiting])]
        return np.union1d(self.seekers[waiting], members)

    def run(self, crowd_size: float = np.inf, effort: float = np.inf) -> None:
        is_crowd = self._stops - self._next > crowd_size
        stops = np.where(is_crowd, self._next + _TRIES_IN_CROWD, self._stops)
        batch_pairs = max(2**16, len(self._judge.signatures.sizes) // 2)
        window = 1
        while len(waiting := self.unfinished(stops)):
            counts = np.minimum(stops[waiting] - self._next[waiting], window)
            cuts = np.flatnonzero(np.diff(np.cumsum(counts) // batch_pairs)) + 1
            for batch, count in zip(np.split(waiting, cuts), np.split(counts, cuts), strict=True):
                if self._judge.effort > effort:
                    return
                positions = np.repeat(self._next[batch] - (np.cumsum(count) - count), count)
                positions += np.arange(len(positions))
                self._judge.judge(np.repeat(self.seekers[batch], count), self._members[positions])
                self._next[batch] += count
            window = min(2 * window, batch_pairs)


def _keys(tokens: Hashes, sizes: Ints) -> Hashes:
    bounded: Hashes = sizes.clip(0, 2**_SIZE_BITS - 1).astype(np.uint64)
    return tokens << np.uint64(_SIZE_BITS) | bounded


def _pairs(left: Ints, right: Ints, similarity: Floats) -> pl.DataFrame:
    return pl.DataFrame({"left": left, "right": right, "similarity": similarity})
