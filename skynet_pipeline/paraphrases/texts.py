"""The text of each case that is embedded. An instruction would make all alike, so it is cut."""

import re

import polars as pl

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.leakage.inputs import compared_fields
from skynet_pipeline.spec import LeakSettings

# More than a model reads, so that a very long text is not tokenised for nothing.
_MOST_CHARACTERS = 4000
# Fewer texts than this may begin alike because they say the same.
_FEWEST_SHARING = 3
# A sentence is an instruction if it is in this many of a field's texts, and in this share of them.
_STOCK_COUNT = 10
_STOCK_SHARE = 0.1
_SENTENCE = r"(?s).+?(?:[.?!:]\s+|[\n。？！：]\s*|$)"


def texts_of(cases: Cases, settings: LeakSettings) -> pl.Series:
    """Empty for a case that has no text."""
    fields = [
        each for each in compared_fields(cases, settings) if each.name not in cases.roles.images
    ]
    if not fields:
        return pl.repeat("", len(cases), eager=True)
    texts = [_without_instructions(each.text.str.strip_chars()) for each in fields]
    # The model reads only the start, and a question must not be lost behind its passage.
    texts.sort(key=lambda each: each.str.len_bytes().sum())
    frame = pl.DataFrame({str(at): each for at, each in enumerate(texts)})
    joined = pl.concat_str(pl.all(), separator=" ").str.replace_all(r"\s+", " ")
    return frame.select(joined.str.strip_chars().str.head(_MOST_CHARACTERS)).to_series()


def _without_instructions(texts: pl.Series) -> pl.Series:
    distinct = texts.filter(texts != "").unique()
    if len(distinct) < _FEWEST_SHARING:
        return texts
    rest = distinct.str.strip_prefix(_shared_start(distinct))
    backwards = pl.Series([text[::-1] for text in rest])
    rest = _without_stock_sentences(rest.str.strip_suffix(_shared_start(backwards)[::-1]))
    return texts.replace(distinct, rest.zip_with(rest.str.contains(r"\S"), distinct))


def _shared_start(texts: pl.Series) -> str:
    """The whole words that every text begins with."""
    first, last = str(texts.min()), str(texts.max())
    end = next((at for at, letter in enumerate(first) if letter != last[at]), len(first))
    return re.sub(r"\w{1,30}\Z", "", first[:end])


def _without_stock_sentences(texts: pl.Series) -> pl.Series:
    """For an instruction that only some rows have, or that stands in the middle."""
    sentences = texts.str.extract_all(_SENTENCE)
    bare = pl.element().str.strip_chars()
    found = sentences.filter(texts != "").list.eval(bare).list.unique()
    counts = found.explode(empty_as_null=False).rename("sentence").value_counts()
    stock = counts.filter(pl.col("count") >= max(_STOCK_COUNT, _STOCK_SHARE * len(texts)))
    if stock.is_empty():
        return texts
    is_stock = bare.is_in(stock["sentence"].to_list())
    return sentences.list.eval(pl.element().filter(~is_stock)).list.join("")
