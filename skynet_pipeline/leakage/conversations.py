"""The cases that belong to one conversation, going by their turns.

Each turn of the user gives two keys: the conversation up to that turn, and the turn with its reply.
Cases that share a key are one conversation, unless the key is a stock turn. That is told by its
neighbours: "thanks" follows many different turns, and "hello" is followed by many.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Ints
from skynet_pipeline.leakage.parts import Parts
from skynet_pipeline.leakage.turns import LONGEST_TURN, Said
from skynet_pipeline.text.components import linked
from skynet_pipeline.text.normalising import first_with_same_words, normalised
from skynet_pipeline.text.words import Words

#: A shorter turn is stock as soon as two conversations have it.
_FEWEST_WORDS = 3
#: A longer one is stock in more conversations than this, or than a fiftieth of the cases.
_MOST_CONVERSATIONS = 10
_KEYS = pl.Schema(dict.fromkeys(("case", "key", "turn", "before", "after"), pl.Int64))


def conversations_of(parts: Parts) -> Ints:
    """For each case, the first of its conversation."""
    own = np.arange(parts.count)
    if parts.history is None:
        return own
    talks = list(_talks(parts, parts.history.turns))
    texts = pl.Series(list({said.text: None for talk in talks for said in talk}), dtype=pl.String)
    if texts.is_empty():
        return own
    numbers = dict(zip(texts, first_with_same_words(normalised([texts])).tolist(), strict=True))
    words = Words.of(texts)
    is_long = words.lengths(np.ones(len(words.hashes), np.bool_)) >= _FEWEST_WORDS

    keys = pl.DataFrame(_keys(talks, numbers), _KEYS, orient="row")
    spread = keys.select(
        pl.max_horizontal(pl.col("before", "after").drop_nulls().n_unique().over("key"))
    )
    conversations = spread.to_series().to_numpy()

    def joined_by(these: pl.DataFrame) -> Ints:
        firsts = these.select(pl.col("case").min().over("key")).to_series()
        return linked(own, these["case"].to_numpy(), firsts.to_numpy())

    is_own = conversations <= 1
    most = max(_MOST_CONVERSATIONS, parts.count // 50)
    is_rare = is_long[keys["turn"].to_numpy()] & (conversations <= most)
    found = joined_by(keys.filter(is_own | is_rare))
    # Where conversations are made of the same few turns, those would chain them all together.
    if np.bincount(found).max() > max(_MOST_CONVERSATIONS, parts.count // 10):
        return joined_by(keys.filter(is_own))
    return found


def _talks(parts: Parts, histories: list[list[Said]]) -> Iterator[list[Said]]:
    """Each case's turns, with its own question and answer last."""
    if not parts.asked:
        yield from histories
        return
    question = parts.question
    is_asked = question and any(question.field is field for field in parts.asked)
    field = question.field if question and is_asked else parts.asked[0]
    # One question about two images is two cases.
    questions = field.text.str.head(LONGEST_TURN).scatter(np.flatnonzero(parts.has_image), "")
    answers = parts.output.text.str.head(LONGEST_TURN) if parts.output else [""] * parts.count
    for history, asked, answer in zip(histories, questions, answers, strict=True):
        yield [*history, Said(True, asked), Said(False, answer)] if asked else history


def _keys(talks: list[list[Said]], numbers: dict[str, int]) -> list[tuple[int | None, ...]]:
    """A row for each key of each case, with the user's turn and the user's turns next to it."""
    known: dict[tuple[object, ...], int] = {}
    rows: list[tuple[int | None, ...]] = []
    for case, talk in enumerate(talks):
        turns = [numbers[said.text] for said in talk]
        so_far, opening = -1, []
        for turn in turns:
            so_far = known.setdefault(("opening", so_far, turn), len(known))
            opening.append(so_far)
        places = [at for at, said in enumerate(talk) if said.by_user]
        neighbours = [None, *(turns[at] for at in places), None]
        for at, before, after in zip(places, neighbours, neighbours[2:], strict=False):
            rows.append((case, opening[at], turns[at], before, after))
            if at + 1 < len(talk) and not talk[at + 1].by_user:
                exchange = known.setdefault(("exchange", turns[at], turns[at + 1]), len(known))
                rows.append((case, exchange, turns[at], before, after))
    return rows
