"""Which cases a report leaves out: those in test, and those that nearly equal one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from skynet_pipeline.cases.splits import Splits, in_source_order
from skynet_pipeline.leakage.inputs import Inputs, compared_fields
from skynet_pipeline.spec import LeakSettings
from skynet_pipeline.table.column import Column
from skynet_pipeline.text.containing import contain_any
from skynet_pipeline.text.normalising import normalised

#: A shorter input can occur in another by chance.
_SHORTEST_QUOTE = 20


@dataclass(frozen=True)
class Withholding:
    """One state of a dataset."""

    splits: Splits
    settings: LeakSettings
    #: The pairs that its audit found, if they were kept.
    leaked_pairs: pl.DataFrame | None = None

    def covers(self, rows: pl.Series, *others: Self) -> pl.Series:
        """Which of these rows give away a test case of this state or of the others."""
        known = self.splits["test"].frame["row"]
        if self.leaked_pairs is not None:
            known = pl.concat([known, self.leaked_pairs["other_row"].drop_nulls()])
        asked = self._inputs.filter(
            pl.col("row").is_in(rows.implode()), ~pl.col("row").is_in(known.implode())
        )
        tests = pl.concat(each._inputs.filter("is_test") for each in (self, *others))
        if asked.height and tests.height:
            known = pl.concat([known, asked["row"].filter(self._resembles(asked, tests))])
        return rows.is_in(known.implode()).fill_null(False)

    @cached_property
    def _inputs(self) -> pl.DataFrame:
        """Each case's inputs as one `text` and one `image`, since states may differ in columns."""
        cases = in_source_order(self.splits)
        fields, images = compared_fields(cases, self.settings), cases.roles.images
        nothing = pl.repeat("", len(cases), eager=True)
        texts = [each.text for each in fields if each.name not in images]
        pictures = [_digest_of_image(each) for each in fields if each.name in images]
        return cases.frame.select(
            "row",
            is_test=pl.col("row").is_in(self.splits["test"].frame["row"].implode()),
            text=normalised(texts) if texts else nothing,
            image=pl.concat_str(pictures) if pictures else nothing,
        )

    def _resembles(self, asked: pl.DataFrame, tests: pl.DataFrame) -> pl.Series:
        tests = tests.unique(["text", "image"], maintain_order=True)
        both = pl.concat([asked, tests])
        is_test = np.asarray(both["is_test"])
        # The output plays no part: a row shows a test input even if its answer is another.
        inputs = Inputs.of([Column("text", both["text"])], (), self.settings.similarity)
        near = inputs.matches(~is_test, is_test, 1).pairs["seeker"]
        quotable = tests["text"].filter(tests["text"].str.len_chars() >= _SHORTEST_QUOTE)
        return asked.select(
            pl.int_range(pl.len()).is_in(near.implode())
            | contain_any(asked["text"], quotable)
            | ((pl.col("image") != "") & pl.col("image").is_in(tests["image"].implode()))
        ).to_series()


def _digest_of_image(column: Column) -> pl.Expr:
    """A short text that stands for each image, and nothing for a blank cell."""
    digests = column.named("").digests().cast(pl.String)
    return pl.when(pl.lit(column.blank)).then(pl.lit("")).otherwise(pl.lit(digests))
