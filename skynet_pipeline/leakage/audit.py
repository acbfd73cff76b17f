"""The ways that a test case can reach the optimiser, as pairs that a person can check."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Flags, Ints
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.splits import SPLITS, TEST, TRAIN, VAL
from skynet_pipeline.leakage.artifact import in_artifact
from skynet_pipeline.leakage.conversations import conversations_of
from skynet_pipeline.leakage.inputs import Inputs, similarities
from skynet_pipeline.leakage.near_duplicates import NearDuplicates
from skynet_pipeline.leakage.parts import Parts
from skynet_pipeline.leakage.quotations import Quotations
from skynet_pipeline.leakage.repeats import RepeatKind, Repeats, repeats_of
from skynet_pipeline.spec import LeakSettings
from skynet_pipeline.table.column import Column
from skynet_pipeline.text.components import first_equal, linked

LeakKind = Literal[RepeatKind, "quotation", "artifact", "paraphrase"]

MOST_PAIRS_A_CASE = 10
_MOST_REPEATS_A_CASE = 3
_LONGEST_INPUT = 2_000
#: A case that is in the artifact has no `other_id` or `other_row`.
_PAIRS = pl.Schema(
    {
        "similarity": pl.Float64,
        "test_id": pl.String,
        "test_row": pl.Int64,
        "test_input": pl.String,
        "other_split": pl.String,
        "other_id": pl.String,
        "other_row": pl.Int64,
        "other_input": pl.String,
        "kind": pl.String,
    }
)


@dataclass(frozen=True)
class Leaks:
    #: Both cases of each pair side by side. Within a kind, the closest pair is first.
    pairs: pl.DataFrame
    #: How many test cases resemble too many others to be compared with them all.
    unsure: int = 0
    #: Why paraphrases were asked for but not searched for, if so.
    paraphrase_error: str | None = None

    def of_kind(self, *kinds: LeakKind) -> pl.DataFrame:
        return self.pairs.filter(pl.col("kind").is_in(kinds))

    def with_found(self, found: pl.DataFrame, cases: Cases, split: Ints) -> Self:
        """`found` has a `kind`, and the positions in `cases` of a `seeker` and a `sought` one."""
        if found.is_empty():
            return self
        found = found.sort("kind", -pl.col("similarity"), maintain_order=True)
        sides = cases.frame.select("id", "row", split=pl.Series(SPLITS).gather(split))
        test = sides[found["seeker"]]
        other = sides.select(pl.all().gather(found["sought"]))
        if "seeker_text" in found:
            texts = [found["seeker_text"], found["sought_text"]]
        else:
            # The inputs are gathered after they are cut, so a long one in many pairs is held once.
            inputs = cases.input_texts().str.head(_LONGEST_INPUT)
            texts = [inputs[found["seeker"]], inputs[found["sought"]]]
        where = other["split"].fill_null("artifact")
        columns = [found["similarity"], test["id"], test["row"], texts[0]]
        columns += [where, other["id"], other["row"], texts[1], found["kind"]]
        return replace(self, pairs=pl.concat([self.pairs, pl.DataFrame(columns, _PAIRS)]))


NO_LEAKS = Leaks(_PAIRS.to_frame())


@dataclass(frozen=True)
class Audit:
    """The search for all leaks but paraphrases. It can judge many splits of the same cases."""

    cases: Cases
    settings: LeakSettings
    artifact: bytes = b""

    @cached_property
    def clusters(self) -> Ints:
        """For each case, the first that a chain of repeats and conversations leads to."""
        return linked(self._repeat_clusters, np.arange(len(self.cases)), self._conversations.firsts)

    @property
    def is_repeated(self) -> Flags:
        """Whether each case has a near-duplicate or a repeat among the others."""
        return np.asarray(np.bincount(self._repeat_clusters)[self._repeat_clusters] > 1)

    @property
    def copies(self) -> Ints:
        """For each case, the first whose inputs are all nearly the same, whatever its answer.

        Cases that ask different things may share an image or earlier turns, so those stand alone.
        """
        parts, own = self._parts, np.arange(len(self.cases))
        found = [repeats.firsts for repeats in self._repeats if repeats.kind == "near-duplicate"]
        firsts = found[0] if found else self._near_duplicates.clusters
        has_turns = (parts.history.outlines != "").to_numpy() if parts.history else False
        return np.where(parts.has_image | has_turns, own + len(own), firsts)

    @cached_property
    def is_in_artifact(self) -> Flags:
        return np.isin(np.arange(len(self.cases)), self._in_artifact["seeker"])

    @cached_property
    def is_quoted(self) -> Flags:
        return self._quotations.is_quoted(self.clusters)

    def leaks(self, split: Ints) -> Leaks:
        is_test, is_seen = split == TEST, (split == TRAIN) | (split == VAL)
        near = self._near_duplicates.pairs(is_test, is_seen, MOST_PAIRS_A_CASE)
        by_kind = [near.with_columns(kind=pl.lit("near-duplicate"))]
        by_kind += [self._pairs_of(repeats, is_test, is_seen) for repeats in self._all_repeats]
        # A pair is listed once, as the first kind that it is of.
        found = pl.concat(by_kind).unique(["seeker", "sought"], keep="first", maintain_order=True)
        quotations = self._quotations.pairs(is_test, is_seen)
        quotations = quotations.join(found, ["seeker", "sought"], "anti", maintain_order="left")
        written = self._in_artifact.filter(is_test[self._in_artifact["seeker"].to_numpy()])

        doubts = [repeats.is_unsure for repeats in self._repeats if repeats.is_unsure is not None]
        is_unsure = np.any([self._near_duplicates.is_unsure, *doubts], axis=0)
        leaks = replace(NO_LEAKS, unsure=int((is_unsure & is_test).sum()))
        for pairs in (
            found,
            quotations.with_columns(kind=pl.lit("quotation")),
            written.with_columns(kind=pl.lit("artifact"), sought=pl.lit(None, pl.Int64)),
        ):
            leaks = leaks.with_found(pairs, self.cases, split)
        return leaks

    def giving_away(self, split: Ints) -> dict[int, int]:
        """The train and val cases that give a test case away, each with such a test case."""
        is_test, is_seen = split == TEST, (split == TRAIN) | (split == VAL)
        found = dict(self._near_duplicates.pairs(is_seen, is_test, 1)["seeker", "sought"].rows())
        for repeats in self._all_repeats:
            found = dict(repeats.pairs(is_seen, is_test, 1).rows()) | found
        # A search lists only a few of the cases that quote each test case.
        while True:
            is_seen[list(found)] = False
            if (quoting := self._quotations.pairs(is_test, is_seen)).is_empty():
                return found
            found |= dict(quoting["sought", "seeker"].rows())

    def _pairs_of(self, repeats: Repeats, is_test: Flags, is_seen: Flags) -> pl.DataFrame:
        pairs = repeats.pairs(is_test, is_seen, _MOST_REPEATS_A_CASE)
        similarity = pl.Series(np.ones(pairs.height))
        if repeats.kind == "near-duplicate" and pairs.height:
            texts = [field.text for field in self._parts.asked_texts + self._parts.around]
            similarity = similarities(texts, pairs["seeker"], pairs["sought"])
        return pairs.with_columns(similarity=similarity, kind=pl.lit(repeats.kind))

    @cached_property
    def _parts(self) -> Parts:
        return Parts.of(self.cases, self.settings)

    @cached_property
    def _near_duplicates(self) -> NearDuplicates:
        """By their images, and by their texts if those are all of one part."""
        parts = self._parts
        texts = [] if parts.around else parts.asked_texts
        blank = Column("", pl.repeat("", parts.count, eager=True))
        fields = [*texts, *parts.images] or [blank]
        inputs = Inputs.of(fields, self.cases.roles.images, self.settings.similarity)
        return NearDuplicates.of(inputs, self.cases.output if texts else None)

    @cached_property
    def _repeats(self) -> list[Repeats]:
        return repeats_of(self._parts, self.settings.similarity)

    @cached_property
    def _repeat_clusters(self) -> Ints:
        clusters = self._near_duplicates.clusters
        for repeats in self._repeats:
            clusters = linked(clusters, np.arange(len(clusters)), repeats.firsts)
        return clusters

    @cached_property
    def _conversations(self) -> Repeats:
        firsts = conversations_of(self._parts)
        if "conversation" in self.cases.frame:
            named = first_equal(self.cases.frame["conversation"])
            firsts = linked(firsts, np.arange(len(firsts)), named)
        return Repeats("conversation", firsts)

    @property
    def _all_repeats(self) -> list[Repeats]:
        return [*self._repeats, self._conversations]

    @cached_property
    def _quotations(self) -> Quotations:
        return Quotations(self.cases, self._parts.question)

    @cached_property
    def _in_artifact(self) -> pl.DataFrame:
        return in_artifact(self._parts, np.ones(len(self.cases), np.bool_), self.artifact)


def side_by_side(
    pairs: pl.DataFrame, places_of: Callable[[Sequence[int]], list[str]]
) -> list[dict[str, str]]:
    """The pairs as a person is shown them, wherever that is."""
    here = places_of(pairs["test_row"].to_list())
    there = iter(places_of(pairs["other_row"].drop_nulls().to_list()))
    return [
        {
            "kind": pair["kind"],
            "similarity": f"{pair['similarity']:.2f}",
            "test case": place,
            "its input": pair["test_input"],
            "found in": f"{next(there)} ({pair['other_split']})"
            if pair["other_row"]
            else "the artifact",
            "that text": pair["other_input"],
        }
        for pair, place in zip(pairs.to_dicts(), here, strict=True)
    ]
