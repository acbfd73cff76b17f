"""Cases that ask the same, where they have other inputs too."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Flags, Ints
from skynet_pipeline.leakage.inputs import Inputs
from skynet_pipeline.leakage.near_duplicates import NearDuplicates
from skynet_pipeline.leakage.parts import Parts, is_reply
from skynet_pipeline.leakage.question import FEW, is_option, numbered, rarity
from skynet_pipeline.table.column import Column
from skynet_pipeline.text.components import first_equal, first_equal_among
from skynet_pipeline.text.words import Words, plain

RepeatKind = Literal["near-duplicate", "repeated input", "conversation"]

#: Where no input is plainly the question, a shorter one may be a name or a topic.
_FEWEST_WORDS = 4
#: In a dataset with several rows for each query, a query has at most this many, or a hundredth of
#: the rows. One that has more is a stock question, unless the rows are replies to it.
_MOST_ROWS_OF_QUERY = 10


@dataclass(frozen=True)
class Repeats:
    kind: RepeatKind
    #: For each case, the first that it repeats, which may be itself.
    firsts: Ints
    #: The cases that resemble too many others to be compared with them all.
    is_unsure: Flags | None = None

    def pairs(self, seekers: Flags, sought: Flags, most: int) -> pl.DataFrame:
        """Each `seeker` with up to `most` of the `sought` cases that it repeats."""
        rows = pl.DataFrame({"first": self.firsts, "seeker": np.arange(len(seekers))})
        is_divided = np.isin(self.firsts, self.firsts[seekers])
        others = rows.filter(sought & is_divided).group_by("first").head(most)
        pairs = rows.filter(seekers).join(others.rename({"seeker": "sought"}), on="first")
        return pairs.drop("first").sort("seeker", "sought")


def repeats_of(parts: Parts, threshold: float) -> list[Repeats]:
    if parts.around:
        return _confirmed_by_other_parts(parts, threshold)
    return _of_main_input(parts)


def _confirmed_by_other_parts(parts: Parts, threshold: float) -> list[Repeats]:
    """Questions that are alike need the same surroundings or the same answer.

    Where the question is a stock phrase, its surroundings are what is asked. They need only be
    alike then, and the question has to be the same.
    """
    is_written = ~parts.has_image
    asked = _first_with_equal(parts.asked_texts, is_written)
    is_query = _is_query(parts, asked) & is_written
    is_rare, _ = rarity(asked, parts.answers, parts.output is not None)
    is_stock = ~is_rare & ~is_query & is_written
    by_question = _alike(parts, parts.asked_texts, is_written & ~is_stock, threshold)
    by_passage = _alike(parts, parts.around, is_stock, threshold)

    questions = np.where(by_question.is_searched, by_question.firsts, asked)
    # Normalising passages is slow, and needless for cases that their answers join anyway.
    is_disputed = np.isin(questions, questions[parts.answers != parts.answers[questions]])
    as_typed = first_equal(_hashes(parts.around))
    around = _first_with_equal(parts.around, is_written & is_disputed)
    around = np.where(is_disputed, around, as_typed + 2 * parts.count)
    surroundings = np.where(by_passage.is_searched, parts.count + by_passage.firsts, around)
    copies = first_equal_among(is_written, questions, surroundings)

    answers = np.where(parts.is_unanswered, -1, parts.answers)
    keys = [questions, answers, *_options_behind_letters(parts, parts.around)]
    return [
        Repeats("near-duplicate", copies, by_question.is_unsure | by_passage.is_unsure),
        Repeats("repeated input", first_equal_among(by_question.is_searched, *keys)),
        Repeats("repeated input", first_equal_among(is_query & by_question.is_searched, questions)),
    ]


def _is_query(parts: Parts, asked: Ints) -> Flags:
    """The questions that have a row for each reply to them, or for each passage that was found."""
    rows = np.bincount(asked)[asked]
    if any(map(is_reply, parts.around)):
        return np.asarray(rows <= max(FEW, parts.count // 5))
    is_query = (rows > 1) & (rows <= max(_MOST_ROWS_OF_QUERY, parts.count // 100))
    is_query &= rows <= parts.count // 5
    # In other datasets, two rows may ask the same of different passages by chance.
    return np.asarray(is_query & (is_query.mean() >= 0.5))


@dataclass(frozen=True)
class _Alike:
    firsts: Ints
    is_searched: Flags
    is_unsure: Flags


def _alike(parts: Parts, fields: list[Column], among: Flags, threshold: float) -> _Alike:
    """The near-duplicates among some cases, by some of their inputs."""
    firsts, is_searched = np.arange(parts.count), np.zeros(parts.count, np.bool_)
    is_unsure, positions = is_searched.copy(), np.flatnonzero(among)
    if len(positions):
        keep = pl.Series(among)
        inputs = Inputs.of(
            [Column(field.name, field.text.filter(keep)) for field in fields], (), threshold
        )
        found = NearDuplicates.of(inputs, parts.output and parts.output.where(keep))
        firsts[positions], is_unsure[positions] = positions[found.clusters], found.is_unsure
        is_searched[positions[inputs.items["case"].to_numpy()]] = True
    return _Alike(firsts, is_searched, is_unsure)


def _hashes(fields: list[Column]) -> pl.Series:
    return pl.DataFrame({str(at): field.text for at, field in enumerate(fields)}).hash_rows()


def _first_with_equal(fields: list[Column], among: Flags) -> Ints:
    keys = np.zeros((len(fields), len(among)), np.int64)
    for key, field in zip(keys, fields, strict=True):
        key[among] = numbered(field.text.filter(among))
    return first_equal_among(among, *keys)


def _options_behind_letters(parts: Parts, fields: list[Column]) -> list[Ints]:
    """A letter names the same answer only among the same options."""
    if parts.output is None or (parts.output.text.str.len_chars() > 1).any():
        return []
    return [numbered(field.text) for field in fields if is_option(field)]


def _of_main_input(parts: Parts) -> list[Repeats]:
    """The cases that agree in the input that is most like a question, and in their output."""
    if len(parts.asked) < 2 or parts.output is None or (question := parts.question) is None:
        return []
    keys = [question.numbers, parts.answers, *(numbered(field.text) for field in question.stock)]
    keys += _options_behind_letters(parts, parts.asked)
    firsts = first_equal_among(question.rare & question.settled & ~parts.is_unanswered, *keys)
    own = np.arange(parts.count)
    repeated = np.unique(firsts[firsts != own])
    words = Words.of(plain(question.field.text[repeated]))
    is_long = words.lengths(np.ones(len(words.hashes), np.bool_)) >= _FEWEST_WORDS
    return [Repeats("repeated input", np.where(np.isin(firsts, repeated[is_long]), firsts, own))]
