"""Near-duplicates among cases. Equal inputs meet in a join, so only distinct texts search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.readers.column import BATCH, Column, find
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.arrays import Flags, Ints
from skynet_pipeline.splits.components import linked
from skynet_pipeline.splits.similarity.grams import padded
from skynet_pipeline.splits.similarity.search import Clusters, Neighbours, search
from skynet_pipeline.wording import quoted


def compared_fields(cases: Cases, spec: DatasetSpec) -> list[Column]:
    inputs = cases.fields("input")
    if unknown := [name for name in spec.compare if find(inputs, name) is None]:
        raise DataError(
            f"`compare` names {quoted(unknown)}, which is not an input. "
            f"Name any of {quoted(each.name for each in inputs)}."
        )
    wanted = set(map(fold, spec.compare))
    return [each for each in inputs if not wanted or fold(each.name) in wanted]


@dataclass(frozen=True)
class Matches:
    #: `seeker`, `sought` and `similarity`, with each seeker's closest first.
    pairs: pl.DataFrame
    #: How many seekers have no pair, yet were not compared with all of their candidates.
    unsure: int


@dataclass(frozen=True)
class Inputs:
    """`marks` has a row for each text and image of a `case`. Equal ones have the same `mark`,
    and the mark of a text is its position in `texts`."""

    count: int
    marks: pl.DataFrame
    texts: pl.Series
    threshold: float

    @classmethod
    def of(cls, fields: Sequence[Column], images: Sequence[str], threshold: float) -> Self:
        count = len(fields[0].values)
        written = [each.text for each in fields if each.name not in images]
        texts, text_marks = _marked([normalised(written)] if written else [])
        # Two URIs of one image may name its type differently.
        pictures = [
            each.text.str.replace(r"^data:[^,]*,", "") for each in fields if each.name in images
        ]
        _, image_marks = _marked(pictures)
        marks = pl.concat([text_marks, image_marks.with_columns(pl.col("mark") + len(texts))])
        return cls(count, marks, padded(texts), threshold)

    @classmethod
    def of_cases(cls, cases: Cases, spec: DatasetSpec) -> Self:
        return cls.of(compared_fields(cases, spec), cases.roles.images, spec.similarity)

    def matches(self, seekers: Flags, sought: Flags, most: int) -> Matches:
        """Up to `most` near-duplicates of each seeker among the sought cases."""
        cases = self.marks["case"].to_numpy()
        left = self.marks.filter(seekers[cases]).select(seeker="case", left="mark")
        right = self.marks.filter(sought[cases]).select(sought="case", right="mark")
        right = right.filter(pl.int_range(pl.len()).over("right") <= most)

        goal = Neighbours(self._texts_among(left["left"]), self._texts_among(right["right"]), most)
        cut_short = search(self.texts, self.threshold, goal)
        equal = left.select("left", right="left", similarity=1.0).unique()
        closest = _closest(
            pl.concat([equal, *goal.pairs]).join(right, on="right"), "left", most + 1
        )
        pairs = left.join(closest, on="left").filter(pl.col("seeker") != pl.col("sought"))
        pairs = pairs.group_by("seeker", "sought").agg(pl.col("similarity").max())
        unsure = left.filter(pl.col("left").is_in(cut_short.tolist()))
        unsure = unsure.join(pairs, on="seeker", how="anti")
        return Matches(_closest(pairs, "seeker", most), unsure.height)

    def clusters(self) -> Ints:
        """Each case's label: the first case that a chain of near-duplicates leads to."""
        goal = Clusters(len(self.texts))
        search(self.texts, self.threshold, goal)
        marks = self.marks["mark"].to_numpy().copy()
        is_text = marks < len(self.texts)
        marks[is_text] = goal.labels[marks[is_text]]
        links = self.marks.with_columns(mark=marks).select(
            "case", first=pl.col("case").min().over("mark")
        )
        return linked(np.arange(self.count), links["case"].to_numpy(), links["first"].to_numpy())

    def _texts_among(self, marks: pl.Series) -> Flags:
        among = np.zeros(len(self.texts), np.bool_)
        among[marks.filter(marks < len(among)).to_numpy()] = True
        return among


def _closest(pairs: pl.DataFrame, by: str, most: int) -> pl.DataFrame:
    ranked = pairs.sort(by, "similarity", "sought", descending=[False, True, False])
    return ranked.filter(pl.int_range(pl.len()).over(by) < most)


def normalised(fields: Sequence[pl.Series]) -> pl.Series:
    """The fields as one text: NFKC, case-folded, with white space collapsed."""
    frame = pl.DataFrame({str(at): field for at, field in enumerate(fields)})
    text = pl.concat_str(pl.all(), separator=" ")
    parts = [pl.Series(dtype=pl.String)]
    for batch in frame.iter_slices(BATCH):
        texts = batch.select(text).to_series()
        # polars has no case folding, but on tidy ASCII, lower case is all that `fold` does.
        untidy = texts.str.contains("[^ -~]|  |^ | $").arg_true()
        folded = pl.Series(list(map(fold, texts[untidy])), dtype=pl.String)
        parts.append(texts.str.to_lowercase().scatter(untidy, folded))
    return pl.concat(parts, rechunk=True)


def _marked(fields: Sequence[pl.Series]) -> tuple[pl.Series, pl.DataFrame]:
    """The distinct values that are not blank, and which of them each case has."""
    schema = pl.Schema({"case": pl.Int64, "value": pl.String})
    cells = [pl.DataFrame([np.arange(len(field)), field], schema) for field in fields]
    filled = pl.concat([schema.to_frame(), *cells]).filter(pl.col("value") != "")
    distinct = filled.select(pl.col("value").unique(maintain_order=True)).with_row_index("mark")
    marks = filled.join(distinct, on="value", maintain_order="left")
    return distinct["value"], marks.select("case", pl.col("mark").cast(pl.Int64))
