"""Pairing the cases that arrived with the cases that left, by how alike they are.

A pair is made when each side is the other's best match, and those left over try again. So a case
needs only to be more like its own earlier form than like any other, whatever was done to it.
"""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import polars as pl

from skynet_pipeline.arrays import Floats, Ints
from skynet_pipeline.history.model import CELL_BITS, INPUT_BITS
from skynet_pipeline.history.sketches import GRAM_SPACE, SHARED, InputTexts
from skynet_pipeline.threads import in_threads

#: From this score on, an arrival goes to the split of its partner. A mistake there costs nothing.
_SAME_SPLIT = 0.2
#: From this score on, a pair is likely to be one case. See `is_same_case`.
LIKELY = 0.55
#: From this score on, training on the one is as good as training on the other.
ALL_BUT_EQUAL = 0.85
#: From this score on, a pair is one case even if few others were edited.
SURE = 0.75
_ENOUGH_IN_BULK = 0.35
#: The audit's default `similarity`.
_NEAR_DUPLICATE = 0.8

# A score starts as the share of the old sketch that the new text holds. These are taken off it
# where the two differ in size, output, group, id or order, or the old case left long ago.
_FOR_SIZE, _FOR_OUTPUT, _FOR_GROUP, _FOR_ID, _FOR_ORDER, _FOR_GONE = 0.3, 0.12, 0.2, 0.2, 1e-3, 0.02
# These are added where the two have the same row number, or a cell that no other case has.
_FOR_ROW, _FOR_CELL = 0.25, 0.6

#: Up to this many pairs are all scored. Beyond it, only those whose sketches share a gram are.
_MOST_PAIRS = 300_000_000
_BLOCK, _BLOCKINGS, _MOST_ROUNDS = 512, 3, 8
#: Stands for a gram that most cases have come to share since the sketch was made.
_IGNORED = GRAM_SPACE
_PAIRS = pl.Schema({"arrival": pl.Int64, "departure": pl.Int64, "score": pl.Float32})

Scores = npt.NDArray[np.float32]


def pair_by_likeness(
    arrivals: pl.DataFrame, texts: InputTexts, departures: pl.DataFrame, shares: Floats
) -> pl.DataFrame:
    """`arrival` and `departure`, as positions in the frames of traits, with their `score`."""
    new, old = _Side.of(arrivals, shares), _Side.of(departures, shares)
    found = [_PAIRS.to_frame()]
    waiting, vacant = np.arange(arrivals.height), np.arange(departures.height)
    for round_ in range(_MOST_ROUNDS):
        if not (len(waiting) and len(vacant)):
            break
        is_whole = len(waiting) * len(vacant) <= _MOST_PAIRS
        if is_whole:
            blocks = [(part, vacant) for part in _parts(waiting)]
        else:
            blocks = [
                block
                for salt in range(round_ * _BLOCKINGS, (round_ + 1) * _BLOCKINGS)
                for block in _blocks(new, old, waiting, vacant, salt)
            ]
        scored = in_threads(lambda block: _best_pairs(new, old, texts, *block), blocks)
        pairs = _mutual(pl.concat([_PAIRS.to_frame(), *scored]))
        # In a block the true partner may be missing, so only a close match will do.
        pairs = pairs.filter(pl.col("score") >= (_SAME_SPLIT if is_whole else LIKELY))
        found.append(pairs)
        if pairs.is_empty() or (not is_whole and pairs.height < len(waiting) / 100):
            break
        waiting = np.setdiff1d(waiting, pairs["arrival"])
        vacant = np.setdiff1d(vacant, pairs["departure"])
    pairs = pl.concat(found)
    # The same row number helps to choose a partner, but is no proof of being the same case.
    stayed = new.row[pairs["arrival"], 0] == old.row[pairs["departure"], 0]
    return pairs.with_columns(pl.col("score") - stayed * _FOR_ROW)


def is_same_case(scores: pl.Series, possible: int) -> pl.Series:
    """Which pairs are one case, edited, where `possible` pairs could have been made.

    Different cases on one topic are often alike, so a pair has to be close. But when most are
    likely, the whole sheet has been edited, and that explains the looser pairs too.
    """
    is_bulk = (scores >= LIKELY).sum() * 2 > possible
    return scores >= (_ENOUGH_IN_BULK if is_bulk else SURE)


def are_near_duplicates(pairs: pl.DataFrame, new: pl.DataFrame, old: pl.DataFrame) -> pl.Series:
    """Whether the audit would join each pair, as far as a sketch can tell.

    `new` and `old` have the traits of each pair's two cases. A score says how much of the old text
    the new one holds, which is high even where the new one says a good deal more.
    """
    new_size, old_size = new["size"].to_numpy(), old["size"].to_numpy()
    held = pairs["score"].to_numpy() / _for_sizes(old_size, new_size)
    shared = np.minimum(held.clip(0, 1) * old_size, new_size)
    jaccard = shared / (old_size + new_size - shared)
    return (pairs["score"] >= ALL_BUT_EQUAL) & pl.Series(jaccard >= _NEAR_DUPLICATE)


def _for_sizes(one: Scores, other: Scores) -> Scores:
    """What a score is multiplied by, where the two texts differ in size."""
    return np.asarray(1 - _FOR_SIZE * (1 - np.minimum(one, other) / np.maximum(one, other)))


@dataclass(frozen=True)
class _Side:
    """The columns of a frame of traits, as arrays."""

    sketch: npt.NDArray[np.uint32]
    size: Scores
    output: Ints
    group: Ints
    given_id: Ints
    is_gone: Scores
    #: Counts off the cases that have one input and output, which only their order tells apart.
    order: Ints
    row: Ints
    cells: Ints

    @classmethod
    def of(cls, traits: pl.DataFrame, shares: Floats) -> "_Side":
        columns = traits.select(
            pl.col("size").cast(pl.Float32),
            "output",
            "group",
            "given_id",
            (~pl.col("present")).cast(pl.Float32),
            order=pl.int_range(pl.len()).over("input", "output"),
            row=pl.concat_arr(pl.col("row").fill_null(0)),
            # With one input, the digest of the input is that of its cell.
            cells=pl.concat_arr(
                "cell_1", "cell_2", pl.col("input") // 2 ** (INPUT_BITS - CELL_BITS)
            ),
        )
        sketch = traits["sketch"].to_numpy()
        return cls(
            np.where(shares[sketch] > SHARED, _IGNORED, sketch),
            *(column.to_numpy() for column in columns),
        )


def _best_pairs(
    new: _Side, old: _Side, texts: InputTexts, waiting: Ints, vacant: Ints
) -> pl.DataFrame:
    """The best departure for each of these arrivals, and the best arrival for each departure."""
    scores = _shares_held(old.sketch[vacant], texts.take(waiting))
    scores *= _for_sizes(old.size[vacant, np.newaxis], new.size[waiting])
    scores -= _FOR_GONE * old.is_gone[vacant, np.newaxis]
    for weight, before, now in (
        (_FOR_OUTPUT, old.output, new.output),
        (_FOR_GROUP, old.group, new.group),
        (_FOR_ID, old.given_id, new.given_id),
    ):
        if before.any() and now.any():
            scores -= np.float32(weight) * (before[vacant, np.newaxis] != now[waiting])
    for weight, before, now in ((_FOR_ROW, old.row, new.row), (_FOR_CELL, old.cells, new.cells)):
        scores[_sharing(before[vacant], now[waiting])] += weight
    if new.order.any() or old.order.any():
        scores -= np.float32(_FOR_ORDER) * (old.order[vacant, np.newaxis] != new.order[waiting])
    rows = np.concatenate([scores.argmax(0), np.arange(len(vacant))])
    columns = np.concatenate([np.arange(len(waiting)), scores.argmax(1)])
    pairs = pl.DataFrame([waiting[columns], vacant[rows], scores[rows, columns]], _PAIRS)
    return pairs.filter(pl.col("score") >= _SAME_SPLIT)


def _sharing(before: Ints, now: Ints) -> tuple[Ints, Ints]:
    """The pairs of rows of the two arrays that have a value in common, other than 0."""
    left, right = (
        pl.DataFrame({"value": each.ravel(), "at": np.arange(each.size) // each.shape[1]})
        .filter(pl.col("value") != 0)
        .unique("value", keep="none")
        for each in (before, now)
    )
    both = left.join(right, on="value")
    return both["at"].to_numpy(), both["at_right"].to_numpy()


def _shares_held(sketches: npt.NDArray[np.uint32], texts: InputTexts) -> Scores:
    """What share of each sketch (rows) each text holds (columns)."""
    wanted, slots = np.unique(sketches, return_inverse=True)
    slot_of = np.full(GRAM_SPACE + 1, len(wanted))
    slot_of[wanted] = np.arange(len(wanted))
    holds = np.zeros((len(wanted) + 1, len(texts)), np.uint8)
    owners, grams = texts.grams()
    holds[slot_of[grams], owners] = 1
    counts = np.zeros((len(sketches), len(texts)), np.uint8)
    for column in slots.reshape(sketches.shape).T:
        counts += holds[column]
    telling = (sketches != _IGNORED).sum(1, keepdims=True).clip(1)
    return np.asarray(counts * (1 / telling).astype(np.float32))


def _mutual(pairs: pl.DataFrame) -> pl.DataFrame:
    ranked = pairs.sort("score", "arrival", "departure", descending=[True, False, False])
    return ranked.filter(
        pl.col("arrival").is_first_distinct(), pl.col("departure").is_first_distinct()
    )


def _parts(positions: Ints) -> list[Ints]:
    return np.array_split(positions, len(positions) // _BLOCK + 1)


def _blocks(
    new: _Side, old: _Side, waiting: Ints, vacant: Ints, salt: int
) -> list[tuple[Ints, Ints]]:
    """Small sets of both sides, drawn so that two sketches that are much alike tend to meet."""
    shuffle = np.random.RandomState(salt).permutation(GRAM_SPACE + 1)
    sketches = shuffle[np.vstack([new.sketch[waiting], old.sketch[vacant]])]
    sketches.sort()
    return [
        (waiting[part[is_new]], vacant[part[~is_new] - len(waiting)])
        for part in _parts(np.lexsort(sketches[:, 3::-1].T))
        if (is_new := part < len(waiting)).any() and not is_new.all()
    ]
