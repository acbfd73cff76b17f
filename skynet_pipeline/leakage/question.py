"""The input that tells one case from another, as opposed to its passages and options."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Flags, Ints
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.leakage.inputs import compared_fields
from skynet_pipeline.spec import LeakSettings
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.column_names import Kind, kind_of
from skynet_pipeline.text.components import first_equal
from skynet_pipeline.text.normalising import first_with_same_words, normalised
from skynet_pipeline.text.template import sample_of
from skynet_pipeline.text.words import Words

_QUESTION_NAME = re.compile(r"question|query|problem|claim|hypothesis|utterance|^q$", re.I)
_PASSAGE_NAME = re.compile(r"context|passage|doc|retriev|article|evidence|premise|system", re.I)
_OPTION_NAME = re.compile(r"^[a-h]$|option|choice|^ending|distractor|^op[a-h]$|^answer", re.I)
_FEWEST_USUAL_WORDS = 3
#: A text that more cases than this have is rare only if they agree on its output.
FEW = 3


def written_fields(cases: Cases, settings: LeakSettings) -> list[Column]:
    return [
        each for each in compared_fields(cases, settings) if each.name not in cases.roles.images
    ]


def is_option(field: Column) -> bool:
    return bool(_OPTION_NAME.search(field.name))


def is_named_passage(field: Column) -> bool:
    return bool(_PASSAGE_NAME.search(field.name))


def reads_like_question(field: Column) -> bool:
    is_named = _QUESTION_NAME.search(field.name) or kind_of(field.name) is Kind.QUESTION
    return bool(is_named) or _asks(sample_of(field.text))


def _asks(texts: pl.Series) -> bool:
    return bool(texts.str.contains(r"[?？؟]").sum() * 3 >= len(texts))


def rarity(numbers: Ints, outputs: Ints, has_output: bool) -> tuple[Flags, Flags]:
    """`Question.rare` and `Question.settled`, for texts and outputs that are `numbered`."""
    count = len(numbers)
    most = min(count // 5, max(10, count // 50)) if has_output else min(count // 20, 10)
    holders = np.bincount(numbers)[numbers]
    answers = pl.DataFrame({"answer": numbers * count + outputs})
    agreeing = answers.select(pl.len().over("answer")).to_series().to_numpy()
    settled = agreeing >= 0.75 * holders
    return (holders <= FEW) | (settled & (holders <= most)), settled


def numbered(texts: pl.Series) -> Ints:
    """For each text, the first row that has it, whatever its case, punctuation and spacing."""
    exact = first_equal(texts)
    distinct = np.flatnonzero(exact == np.arange(len(exact)))
    numbers = np.zeros(len(texts), np.int64)
    numbers[distinct] = distinct[first_with_same_words(normalised([texts[distinct]]))]
    return numbers[exact]


@dataclass(frozen=True)
class Question:
    field: Column
    #: Each case's text, `numbered`. An only input is numbered as it is typed.
    numbers: Ints
    #: Whether few enough cases have the text for it to be no instruction or stock phrase.
    rare: Flags
    #: Whether nearly all cases that have the text have this case's output.
    settled: Flags
    #: The inputs that read more like a question, but that many cases share.
    stock: list[Column]

    @classmethod
    def of(cls, fields: list[Column], output: Column | None) -> Self | None:
        """The input that reads most like a question, among those whose texts are often rare."""
        if not fields or not (count := len(fields[0].values)):
            return None
        if len(fields) == 1:
            # A case that is in the file several times is still one case.
            every = np.ones(count, np.bool_)
            return cls(fields[0], first_equal(fields[0].text), every, every, [])
        outputs = numbered(output.text) if output else np.zeros(count, np.int64)
        stock: list[Column] = []
        for field in sorted(fields, key=_unlike_a_question):
            numbers = numbered(field.text)
            rare, settled = rarity(numbers, outputs, output is not None)
            if rare.mean() >= 0.2:
                return cls(field, numbers, rare, settled, stock)
            stock.append(field)
        return None

    def distinct(self, among: Flags) -> tuple[pl.Series, pl.DataFrame]:
        """The distinct rare texts of some cases, and the `text` of each `seeker`."""
        seekers = np.flatnonzero(among & self.rare)
        rows, text = np.unique(self.numbers[seekers], return_inverse=True)
        return self.field.text[rows], pl.DataFrame({"seeker": seekers, "text": text})


def _unlike_a_question(field: Column) -> tuple[bool, bool, bool, bool, bool, float]:
    """Names decide first. Of two inputs that are left, the longer is taken for a passage."""
    sample = sample_of(field.text)
    words = Words.of(sample)
    usual = float(words.worth.sum()) / len(sample)
    has_spaces = sample.str.contains(r"[^!-~]").sum() * 2 >= len(sample)
    return (
        usual < _FEWEST_USUAL_WORDS or not has_spaces,
        is_option(field),
        is_named_passage(field),
        not _QUESTION_NAME.search(field.name),
        not _asks(sample),
        usual,
    )
