"""Cases whose inputs are alike. Equal inputs meet in a join, so only distinct texts search."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Flags, Ints
from skynet_pipeline.cases.ids import occurrences
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.shaping.paths import reach
from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.spec import LeakSettings
from skynet_pipeline.table.column import Column, find
from skynet_pipeline.text.components import first_equal, linked
from skynet_pipeline.text.grams import jaccard, lengths_of, padded
from skynet_pipeline.text.normalising import first_with_same_words, normalised
from skynet_pipeline.text.search import Neighbours, PairFilter, search
from skynet_pipeline.wording import quoted

_ID_NAME = re.compile(r"(?i:(^|[\W_])(uu|gu)?id$)|[a-z]I[dD]$")
_PAIRS = pl.Schema({"seeker": pl.Int64, "sought": pl.Int64, "similarity": pl.Float64})


def compared_fields(cases: Cases, settings: LeakSettings) -> list[Column]:
    """The inputs that `compare` names, or else those that vary, less one that numbers the rows."""
    inputs = cases.fields("input")
    if not settings.compare:
        varying = [each for each in inputs if each.text.ne_missing(each.text.first()).any()]
        telling = [e for e in varying if not (_ID_NAME.search(e.name) and e.text.is_unique().all())]
        return telling or varying or inputs
    named = {name: reach(inputs, name) for name in settings.compare}
    if unknown := [name for name, column in named.items() if column is None]:
        raise DataError(
            f"`compare` names {quoted(unknown)}, which is not an input or a path in one. "
            f"Name any of {quoted(each.name for each in inputs)}."
        )
    wanted = set(map(fold, settings.compare))
    paths = [each for name, each in named.items() if each and find(inputs, name) is None]
    return [each for each in inputs if fold(each.name) in wanted] + paths


@dataclass(frozen=True)
class Matches:
    #: `seeker`, `sought` and `similarity`, with each seeker's closest first.
    pairs: pl.DataFrame
    #: How many seekers have no pair, yet were not compared with all of their candidates.
    unsure: int


@dataclass(frozen=True)
class Inputs:
    """`items` has a row for each text and image of a `case`. Equal ones have the same `item`,
    and the item of a text is its position in `texts`."""

    count: int
    items: pl.DataFrame
    texts: pl.Series
    threshold: float

    @classmethod
    def of(cls, fields: Sequence[Column], images: Sequence[str], threshold: float) -> Self:
        count = len(fields[0].values)
        written = [each.text for each in fields if each.name not in images]
        _, image_items = _numbered([_pictures(each) for each in fields if each.name in images])
        # One question about two images is two cases, so a case with an image goes by that alone.
        joined = (
            [_as_one_text(written).scatter(image_items["case"].unique(), "")] if written else []
        )
        texts, text_items = _numbered(joined)
        # Texts that differ only in punctuation share one more item, and so count as equal.
        wordings = first_with_same_words(texts)
        twins = text_items.filter((np.bincount(wordings)[wordings] > 1)[text_items["item"]])
        twins = twins.with_columns(item=len(texts) + wordings[twins["item"].to_numpy()])
        image_items = image_items.with_columns(pl.col("item") + 2 * len(texts))
        items = pl.concat([text_items, twins, image_items])
        return cls(count, items, padded(texts), threshold)

    def matches(
        self, seekers: Flags, sought: Flags, most: int, counts: PairFilter | None = None
    ) -> Matches:
        """For each seeker, up to `most` of the sought cases that are like it."""
        if not seekers.any():
            return Matches(_PAIRS.to_frame(), 0)
        cases = self.items["case"].to_numpy()
        left = self.items.filter(seekers[cases]).select(seeker="case", left="item")
        right = self.items.filter(sought[cases]).select(sought="case", right="item")
        right = right.filter(occurrences(right.select("right")) <= most)

        goal = Neighbours(self._texts_among(left["left"]), self._texts_among(right["right"]), most)
        cut_short = search(self.texts, self.threshold, goal, counts)
        equal = left.select("left", right="left", similarity=1.0).unique()
        closest = _closest(
            pl.concat([equal, *goal.pairs]).join(right, on="right"), "left", most + 1
        )
        pairs = left.join(closest, on="left").filter(pl.col("seeker") != pl.col("sought"))
        pairs = pairs.group_by("seeker", "sought").agg(pl.col("similarity").max())
        unsure = left.filter(pl.col("left").is_in(cut_short.tolist()))
        unsure = unsure.join(pairs, on="seeker", how="anti")
        return Matches(_closest(pairs, "seeker", most), unsure.height)

    def clusters(self, of_texts: Ints) -> Ints:
        """The first case of each case's cluster, given the first text of each text's."""
        items = self.items["item"].to_numpy().copy()
        is_text = items < len(self.texts)
        items[is_text] = of_texts[items[is_text]]
        links = self.items.with_columns(item=items).select(
            "case", first=pl.col("case").min().over("item")
        )
        return linked(np.arange(self.count), links["case"].to_numpy(), links["first"].to_numpy())

    def _texts_among(self, items: pl.Series) -> Flags:
        among = np.zeros(len(self.texts), np.bool_)
        among[items.filter(items < len(among)).to_numpy()] = True
        return among


def similarities(fields: Sequence[pl.Series], left: pl.Series, right: pl.Series) -> pl.Series:
    """That of each pair of cases, by all of these inputs."""
    texts = padded(normalised([field[pl.concat([left, right])] for field in fields]))
    pairs = np.arange(len(left))
    return pl.Series(jaccard(texts, pairs, pairs + len(left), lengths_of(texts)))


def _as_one_text(fields: Sequence[pl.Series]) -> pl.Series:
    """Each distinct text is normalised once."""
    frame = pl.DataFrame({str(at): field for at, field in enumerate(fields)})
    exact = first_equal(frame.hash_rows())
    distinct, text_of_case = np.unique(exact, return_inverse=True)
    texts = normalised([field[distinct] for field in fields])
    return texts[text_of_case]


def _pictures(field: Column) -> pl.Series:
    """A short stand-in for each image. Two URIs of one image may name its type differently."""
    uris = field.text
    starts = uris.str.head(200).str.extract("^(data:[^,]*,)").str.len_chars().fill_null(0)
    return uris.str.slice(starts).hash().cast(pl.String).zip_with(uris != "", uris)


def _closest(pairs: pl.DataFrame, by: str, most: int) -> pl.DataFrame:
    ranked = pairs.sort(by, "similarity", "sought", descending=[False, True, False])
    return ranked.filter(pl.int_range(pl.len()).over(by) < most)


def _numbered(fields: Sequence[pl.Series]) -> tuple[pl.Series, pl.DataFrame]:
    """The distinct values that are not blank, and which of them each case has."""
    if not fields:
        return pl.Series(dtype=pl.String), pl.DataFrame(schema={"case": pl.Int64, "item": pl.Int64})
    values = pl.concat(fields)
    filled = np.flatnonzero((values != "").to_numpy())
    first = first_equal(values[filled])
    is_first = first == np.arange(len(first))
    items = {"case": filled % len(fields[0]), "item": is_first.cumsum()[first] - 1}
    return values[filled[is_first]], pl.DataFrame(items)
