"""The parts of a case: what is asked, what stands around it, the earlier turns and the images.

Leaks are looked for by what is asked, and confirmed by the other parts. So many questions about one
passage are no leak, and one question under two passages is.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Flags, Ints
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.leakage.inputs import compared_fields
from skynet_pipeline.leakage.question import (
    Question,
    is_named_passage,
    is_option,
    numbered,
    reads_like_question,
)
from skynet_pipeline.leakage.turns import EarlierTurns
from skynet_pipeline.spec import LeakSettings
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.column_names import ANSWERS, kind_of
from skynet_pipeline.text.template import sample_of

_REPLY_NAME = re.compile(
    r"response|reply|completion|generat|candidate|predict|(model|actual|llm|bot|ai).?(answer|output)",
    re.I,
)
#: Whatever its name, an input is a passage if it is this long, and thrice as long as the question.
_SHORTEST_PASSAGE = 300


@dataclass(frozen=True)
class Parts:
    count: int
    #: The inputs that say what is asked. There is one at least, unless all inputs are images.
    asked: list[Column]
    #: The passages, the options, and the replies that are being judged.
    around: list[Column]
    history: EarlierTurns | None
    images: list[Column]
    output: Column | None

    @classmethod
    def of(cls, cases: Cases, settings: LeakSettings) -> Self:
        fields = compared_fields(cases, settings)
        images = [field for field in fields if field.name in cases.roles.images]
        written = [field for field in fields if field.name not in cases.roles.images]
        history = next(filter(None, map(EarlierTurns.of, written)), None)
        written = [field for field in written if history is None or field is not history.field]
        around = _around_the_question(written)
        asked = [field for field in written if all(field is not other for other in around)]
        return cls(len(cases), asked, around, history, images, cases.output)

    @cached_property
    def question(self) -> Question | None:
        """The one input that is looked for in other cases and in the artifact."""
        fields = self.asked + self.around
        return Question.of(fields or ([self.history.field] if self.history else []), self.output)

    @cached_property
    def asked_texts(self) -> list[Column]:
        """What is asked. A turn such as "yes" means nothing without those before it."""
        if self.history is None:
            return self.asked
        return [Column(self.history.field.name, self.history.outlines), *self.asked]

    @cached_property
    def answers(self) -> Ints:
        """For each case, the first that has its output."""
        return numbered(self.output.text) if self.output else np.zeros(self.count, np.int64)

    @cached_property
    def is_unanswered(self) -> Flags:
        return self.output.blank.to_numpy() if self.output else np.ones(self.count, np.bool_)

    @cached_property
    def has_image(self) -> Flags:
        shown = [(field.text != "").to_numpy() for field in self.images]
        return np.asarray(np.any([np.zeros(self.count, np.bool_), *shown], axis=0))


def is_reply(field: Column) -> bool:
    """Whether an input holds a model's reply, which the output judges."""
    return bool(_REPLY_NAME.search(field.name)) or kind_of(field.name) in ANSWERS


def _around_the_question(fields: list[Column]) -> list[Column]:
    """None, unless another input plainly is the question. All inputs are then compared as one."""
    if len(fields) < 2:
        return []
    is_named = [is_named_passage(field) or is_option(field) or is_reply(field) for field in fields]
    lengths = [_usual_length(field.text) for field in fields]
    of_questions = [
        length
        for field, length, is_other in zip(fields, lengths, is_named, strict=True)
        if not is_other and reads_like_question(field)
    ]
    if not of_questions:
        return []
    long = max(_SHORTEST_PASSAGE, 3 * min(of_questions))
    return [
        field
        for field, length, is_other in zip(fields, lengths, is_named, strict=True)
        if is_other or length >= long
    ]


def _usual_length(texts: pl.Series) -> float:
    sample = sample_of(texts)
    return float(sample.str.len_chars().sum()) / max(1, len(sample))
