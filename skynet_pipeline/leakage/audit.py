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
from skynet_pipeline.leakage.inputs import Inputs
from skynet_pipeline.leakage.near_duplicates import NearDuplicates
from skynet_pipeline.leakage.overlap import Overlaps
from skynet_pipeline.spec import LeakSettings
from skynet_pipeline.text.components import linked

LeakKind = Literal["near-duplicate", "repeated input", "quotation", "artifact", "paraphrase"]

MOST_PAIRS_A_CASE = 10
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
        """For each case, the first that a chain of near-duplicates and repeats leads to."""
        every = np.arange(len(self.cases))
        return linked(self._near_duplicates.clusters, every, self._overlaps.repeats)

    @cached_property
    def is_in_artifact(self) -> Flags:
        return np.isin(np.arange(len(self.cases)), self._in_artifact["seeker"])

    @cached_property
    def is_quoted(self) -> Flags:
        return self._overlaps.is_quoted()

    def leaks(self, split: Ints) -> Leaks:
        is_test, is_seen = split == TEST, (split == TRAIN) | (split == VAL)
        near = self._near_duplicates.pairs(is_test, is_seen, MOST_PAIRS_A_CASE)
        written = self._in_artifact.filter(is_test[self._in_artifact["seeker"].to_numpy()])
        leaks = replace(NO_LEAKS, unsure=int((self._near_duplicates.is_unsure & is_test).sum()))
        for found in (
            near.with_columns(kind=pl.lit("near-duplicate")),
            self._overlaps.pairs(is_test, is_seen),
            written.with_columns(kind=pl.lit("artifact"), sought=pl.lit(None, pl.Int64)),
        ):
            leaks = leaks.with_found(found, self.cases, split)
        return leaks

    def giving_away(self, split: Ints) -> dict[int, int]:
        """The train and val cases that give a test case away, each with such a test case."""
        is_test, is_seen = split == TEST, (split == TRAIN) | (split == VAL)
        found = dict(self._near_duplicates.pairs(is_seen, is_test, 1)["seeker", "sought"].rows())
        repeats = self._overlaps.repeats
        in_test = {repeats[at]: at for at in np.flatnonzero(is_test).tolist()}
        for at in np.flatnonzero(is_seen & np.isin(repeats, repeats[is_test])).tolist():
            found.setdefault(at, in_test[repeats[at]])
        # A search lists only a few of the cases that quote each test case.
        while True:
            is_seen[list(found)] = False
            if (quoting := self._overlaps.quotations(is_test, is_seen)).is_empty():
                return found
            found |= dict(quoting["sought", "seeker"].rows())

    @cached_property
    def _near_duplicates(self) -> NearDuplicates:
        return NearDuplicates.of(Inputs.of_cases(self.cases, self.settings), self.cases.output)

    @cached_property
    def _overlaps(self) -> Overlaps:
        return Overlaps.of(self.cases, self.settings)

    @cached_property
    def _in_artifact(self) -> pl.DataFrame:
        return in_artifact(
            self.cases, np.ones(len(self.cases), np.bool_), self.artifact, self.settings
        )


def with_kinds(saved: pl.DataFrame) -> pl.DataFrame:
    """Store format 1 saved near-duplicates only, and so no kind."""
    return saved if "kind" in saved else saved.with_columns(kind=pl.lit("near-duplicate"))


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
