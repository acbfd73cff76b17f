"""Whether a case's input nearly equals a test case's, or quotes one, whatever their outputs are."""

import numpy as np
import polars as pl

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.leakage.inputs import Inputs, compared_fields
from skynet_pipeline.spec import LeakSettings
from skynet_pipeline.table.column import Column
from skynet_pipeline.text.containing import contain_any
from skynet_pipeline.text.normalising import normalised

#: A shorter text can occur in another by chance.
SHORTEST_QUOTE = 20


def whole_inputs(cases: Cases, settings: LeakSettings) -> pl.DataFrame:
    """Each case's inputs as one `text` and one `image`, since versions may differ in columns."""
    fields, images = compared_fields(cases, settings), cases.roles.images
    nothing = pl.repeat("", len(cases), eager=True)
    texts = [field.text for field in fields if field.name not in images]
    pictures = [_digest_of_image(field) for field in fields if field.name in images]
    return cases.frame.select(
        "row",
        text=normalised(texts) if texts else nothing,
        image=pl.concat_str(pictures) if pictures else nothing,
    )


def resembles(asked: pl.DataFrame, tests: pl.DataFrame, settings: LeakSettings) -> pl.Series:
    """A flag for each row of `asked`. Both frames are `whole_inputs`."""
    tests = tests.unique(["text", "image"], maintain_order=True)
    texts = pl.concat([asked["text"], tests["text"]])
    is_test = np.arange(len(texts)) >= asked.height
    inputs = Inputs.of([Column("text", texts)], (), settings.similarity)
    near = inputs.matches(~is_test, is_test, 1).pairs["seeker"]
    quotable = tests["text"].filter(tests["text"].str.len_chars() >= SHORTEST_QUOTE)
    return asked.select(
        pl.int_range(pl.len()).is_in(near.implode())
        | contain_any(asked["text"], quotable)
        | ((pl.col("image") != "") & pl.col("image").is_in(tests["image"].implode()))
    ).to_series()


def _digest_of_image(column: Column) -> pl.Expr:
    """A short text that stands for each image, and nothing for a blank cell."""
    digests = column.named("").digests().cast(pl.String)
    return pl.when(pl.lit(column.blank)).then(pl.lit("")).otherwise(pl.lit(digests))
