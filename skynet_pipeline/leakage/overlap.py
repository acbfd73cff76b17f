"""Test cases of which a part is repeated or quoted outside test."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Flags, Ints
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.leakage.question import Question, is_option, numbered, written_fields
from skynet_pipeline.spec import LeakSettings
from skynet_pipeline.table.column import Column
from skynet_pipeline.text.components import first_equal
from skynet_pipeline.text.quotes import MOST_SHOWN, Hosts, Quotable, excerpts
from skynet_pipeline.text.template import Template
from skynet_pipeline.text.words import Words, plain

_MOST_PAIRS = 3
_FEWEST_REPEATED_WORDS = 4
_FEWEST_QUOTED_WORDS = 8
_PAIRS = pl.Schema(
    {
        "seeker": pl.Int64,
        "sought": pl.Int64,
        "similarity": pl.Float64,
        "kind": pl.String,
        "seeker_text": pl.String,
        "sought_text": pl.String,
    }
)


@dataclass(frozen=True)
class Overlaps:
    cases: Cases
    #: The inputs that are compared, less any images.
    fields: list[Column]
    question: Question | None

    @classmethod
    def of(cls, cases: Cases, settings: LeakSettings) -> Self:
        fields = written_fields(cases, settings)
        return cls(cases, fields, Question.of(fields, cases.output))

    @cached_property
    def repeats(self) -> Ints:
        """For each case, the first that has its question and its output, whatever else differs."""
        question, output, own = self.question, self.cases.output, np.arange(len(self.cases))
        if question is None or output is None or len(self.fields) < 2:
            return own
        keys = [question.numbers, question.outputs, *(numbered(e.text) for e in question.stock)]
        # A letter names the same answer only among the same options.
        if (output.text.str.len_chars() <= 1).all():
            keys += [numbered(each.text) for each in self.fields if is_option(each)]
        first = first_equal(pl.DataFrame(keys, orient="col").to_struct())
        is_repeat = (first != own) & question.rare & question.settled & ~output.blank.to_numpy()
        repeated = np.unique(first[is_repeat])
        words = Words.of(plain(question.field.text[repeated]))
        is_long = words.lengths(np.ones(len(words.hashes), np.bool_)) >= _FEWEST_REPEATED_WORDS
        return np.where(np.isin(first, repeated[is_long]), first, own)

    def pairs(self, seekers: Flags, sought: Flags) -> pl.DataFrame:
        """Up to three pairs of each seeker and a sought case, repeated inputs first."""
        if self.question is None or not (seekers.any() and sought.any()):
            return _PAIRS.to_frame()
        repeated = self._repeated(self.question, seekers, sought)
        has_room = np.bincount(repeated["seeker"].to_numpy(), minlength=len(seekers)) < _MOST_PAIRS
        pairs = pl.concat([repeated, self.quotations(seekers & has_room, sought)])
        pairs = pairs.unique(["seeker", "sought"], keep="first", maintain_order=True)
        return pairs.group_by("seeker").head(_MOST_PAIRS).sort("seeker", maintain_order=True)

    def quotations(self, seekers: Flags, sought: Flags) -> pl.DataFrame:
        if self.question is None or not (seekers.any() and sought.any()):
            return _PAIRS.to_frame()
        texts, owners = self.question.distinct(seekers)
        if (found := self._quoting(self.question, texts, sought)) is None:
            return _PAIRS.to_frame()
        whole, hosts = found["cell"], self._hosts[1].texts[found["host"]]
        shown = whole.zip_with(whole.str.len_chars() <= MOST_SHOWN, excerpts(hosts, found, 300))
        found = found.with_columns(kind=pl.lit("quotation"), sought_text=shown)
        pairs = owners.join(found, on="text").sort(
            "seeker", "similarity", "sought", "host", descending=[False, True, False, False]
        )
        shown = self.question.field.text[pairs["seeker"]].str.head(MOST_SHOWN)
        return pairs.with_columns(seeker_text=shown).select(_PAIRS.names())

    def is_quoted(self) -> Flags:
        """Whether any other case quotes each case. The pairs would take far more memory."""
        every, is_quoted = np.ones(len(self.cases), np.bool_), np.zeros(len(self.cases), np.bool_)
        if self.question:
            texts, owners = self.question.distinct(every)
            if (found := self._quoting(self.question, texts, every)) is not None:
                is_quoted[owners.join(found, "text", "semi")["seeker"].to_numpy()] = True
        return is_quoted

    def _quoting(self, question: Question, texts: pl.Series, sought: Flags) -> pl.DataFrame | None:
        """Each `text` with up to three cells of the sought cases that quote it."""
        quotable = Quotable.of(texts, Template.of(question.field.text), _FEWEST_QUOTED_WORDS)
        if quotable.anchors.is_empty():
            return None
        cells, hosts = self._hosts
        cells = cells.filter(sought[cells["sought"].to_numpy()])
        cells = cells.filter(pl.col("host").is_first_distinct())
        among = np.zeros(len(hosts.texts), np.bool_)
        among[cells["host"].to_numpy()] = True

        # A host that adds less than this is the same text reworded, not a quotation of it.
        least = quotable.lengths + np.maximum(5, quotable.lengths / 5)
        found = quotable.found_in(hosts, among, least)
        found = found.filter(found["host_length"].to_numpy() >= least[found["text"].to_numpy()])
        found = found.unique(["text", "host"], keep="first", maintain_order=True)
        return found.group_by("text").head(_MOST_PAIRS).join(cells, on="host")

    @cached_property
    def _hosts(self) -> tuple[pl.DataFrame, Hosts]:
        """Each input `cell` with its case and its `host`, which equal cells share."""
        rows, images = pl.Series("sought", np.arange(len(self.cases))), self.cases.roles.images
        fields = [each for each in self.cases.fields("input") if each.name not in images]
        cells = pl.concat(pl.DataFrame([rows, each.text.alias("cell")]) for each in fields)
        firsts, host = np.unique(first_equal(cells["cell"].hash()), return_inverse=True)
        return cells.with_columns(host=host), Hosts.of(cells["cell"][firsts], _FEWEST_QUOTED_WORDS)

    def _repeated(self, question: Question, seekers: Flags, sought: Flags) -> pl.DataFrame:
        rows = pl.DataFrame({"first": self.repeats, "seeker": np.arange(len(seekers))})
        others = rows.filter(sought).group_by("first").head(_MOST_PAIRS)
        pairs = rows.filter(seekers).join(others.rename({"seeker": "sought"}), on="first")
        pairs, texts = pairs.sort("seeker", "sought"), question.field.text
        return pairs.drop("first").with_columns(
            similarity=pl.lit(1.0, pl.Float64),
            kind=pl.lit("repeated input"),
            seeker_text=texts[pairs["seeker"]].str.head(MOST_SHOWN),
            sought_text=texts[pairs["sought"]].str.head(MOST_SHOWN),
        )
