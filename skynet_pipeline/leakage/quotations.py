"""Test cases whose question stands inside a longer input of another case."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Flags, Ints
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.leakage.question import Question
from skynet_pipeline.text.components import first_equal
from skynet_pipeline.text.quotes import MOST_SHOWN, Hosts, Quotable, excerpts
from skynet_pipeline.text.template import Template

_MOST_PAIRS = 3
#: A shorter text may stand in another case by chance.
_FEWEST_WORDS = 8
_PAIRS = pl.Schema(
    {
        "seeker": pl.Int64,
        "sought": pl.Int64,
        "similarity": pl.Float64,
        "seeker_text": pl.String,
        "sought_text": pl.String,
    }
)


@dataclass(frozen=True)
class Quotations:
    cases: Cases
    question: Question | None

    def pairs(self, seekers: Flags, sought: Flags) -> pl.DataFrame:
        """Up to three pairs of each seeker and a sought case that quotes it."""
        if self.question is None or not (seekers.any() and sought.any()):
            return _PAIRS.to_frame()
        texts, owners = self.question.distinct(seekers)
        if (found := self._quoting(self.question, texts, sought)) is None:
            return _PAIRS.to_frame()
        found = found.group_by("text").head(_MOST_PAIRS)
        whole, hosts = found["cell"], self._hosts[1].texts[found["host"]]
        shown = whole.zip_with(whole.str.len_chars() <= MOST_SHOWN, excerpts(hosts, found, 300))
        pairs = owners.join(found.with_columns(sought_text=shown), on="text").sort(
            "seeker", "similarity", "sought", "host", descending=[False, True, False, False]
        )
        shown = self.question.field.text[pairs["seeker"]].str.head(MOST_SHOWN)
        return pairs.with_columns(seeker_text=shown).select(_PAIRS.names())

    def is_quoted(self, clusters: Ints) -> Flags:
        """Whether a case of another cluster quotes each case, as far as its first hosts show."""
        every, is_quoted = np.ones(len(self.cases), np.bool_), np.zeros(len(self.cases), np.bool_)
        if self.question:
            texts, owners = self.question.distinct(every)
            if (found := self._quoting(self.question, texts, every)) is not None:
                pairs = owners.join(found.select("text", "sought"), "text")
                seekers, hosts = pairs["seeker"].to_numpy(), pairs["sought"].to_numpy()
                is_quoted[seekers[clusters[seekers] != clusters[hosts]]] = True
        return is_quoted

    def _quoting(self, question: Question, texts: pl.Series, sought: Flags) -> pl.DataFrame | None:
        """Each `text` with the first few cells of the sought cases that quote it."""
        quotable = Quotable.of(texts, self._template, _FEWEST_WORDS)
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
        return found.join(cells, on="host", maintain_order="left")

    @cached_property
    def _template(self) -> Template:
        assert self.question is not None
        return Template.of(self.question.field.text)

    @cached_property
    def _hosts(self) -> tuple[pl.DataFrame, Hosts]:
        """Each input `cell` with its case and its `host`, which equal cells share."""
        rows, images = pl.Series("sought", np.arange(len(self.cases))), self.cases.roles.images
        fields = [field for field in self.cases.fields("input") if field.name not in images]
        cells = pl.concat(pl.DataFrame([rows, field.text.alias("cell")]) for field in fields)
        firsts, host = np.unique(first_equal(cells["cell"].hash()), return_inverse=True)
        return cells.with_columns(host=host), Hosts.of(cells["cell"][firsts], _FEWEST_WORDS)
