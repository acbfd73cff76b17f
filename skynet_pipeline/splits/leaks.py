"""The ways that a test case can reach the optimiser, as pairs that a person can check."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import polars as pl

from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.model import Splits, joined, names_of
from skynet_pipeline.splits.similarity.artifact import in_artifact
from skynet_pipeline.splits.similarity.inputs import Inputs
from skynet_pipeline.splits.similarity.overlap import overlaps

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
    #: How many test cases have no near-duplicate, but were not compared with all their candidates.
    unsure: int = 0
    #: Why paraphrases were asked for but not searched for, if so.
    paraphrase_error: str | None = None

    def of_kind(self, *kinds: LeakKind) -> pl.DataFrame:
        return self.pairs.filter(pl.col("kind").is_in(kinds))

    def with_found(self, found: pl.DataFrame, splits: Splits) -> Self:
        """`found` has a `kind`, and the positions of a `seeker` and a `sought` case."""
        if found.is_empty():
            return self
        found = found.sort("kind", -pl.col("similarity"), maintain_order=True)
        cases = joined(list(splits.values()))
        sides = cases.frame.select("id", "row", split=names_of(splits))
        test = sides[found["seeker"]]
        other = sides.select(pl.all().gather(found["sought"]))
        if "seeker_text" in found:
            texts = [found["seeker_text"], found["sought_text"]]
        else:
            # The inputs are gathered after they are cut, so a long one in many pairs is held once.
            inputs = cases.labels().str.head(_LONGEST_INPUT)
            texts = [inputs[found["seeker"]], inputs[found["sought"]]]
        where = other["split"].fill_null("artifact")
        columns = [found["similarity"], test["id"], test["row"], texts[0]]
        columns += [where, other["id"], other["row"], texts[1], found["kind"]]
        return replace(self, pairs=pl.concat([self.pairs, pl.DataFrame(columns, _PAIRS)]))


def find_leaks(splits: Splits, spec: DatasetSpec, artifact: bytes) -> Leaks:
    """All kinds but paraphrases, which need a model."""
    if spec.leakage == "off":
        return Leaks(_PAIRS.to_frame())
    cases, is_test = joined(list(splits.values())), (names_of(splits) == "test").to_numpy()
    matches = Inputs.of_cases(cases, spec).matches(is_test, ~is_test, MOST_PAIRS_A_CASE)
    quoted = in_artifact(cases, is_test, artifact, spec)
    leaks = Leaks(_PAIRS.to_frame(), matches.unsure)
    for found in (
        matches.pairs.with_columns(kind=pl.lit("near-duplicate")),
        overlaps(cases, is_test, spec),
        quoted.with_columns(kind=pl.lit("artifact"), sought=pl.lit(None, pl.Int64)),
    ):
        leaks = leaks.with_found(found, splits)
    return leaks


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
