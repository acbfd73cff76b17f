"""The word by which a cell names a split."""

import polars as pl

from skynet_pipeline.cases.shaping.lists import as_list
from skynet_pipeline.table.column import as_text
from skynet_pipeline.table.usual_names import PINS


def split_words(cells: pl.Series) -> pl.Series:
    """The cells, with a list as the one split in it. LangSmith lists `base` where there is none."""
    lists = cells.filter(cells.str.starts_with("[")).unique()
    return cells.replace({text: _split_in(text) for text in lists}) if len(lists) else cells


def _split_in(text: str) -> str:
    if (items := as_list(text)) is None:
        return text
    words = [as_text(item) for item in items if item != "base"]
    return ", ".join([word for word in words if word.lower() in PINS] or words)
