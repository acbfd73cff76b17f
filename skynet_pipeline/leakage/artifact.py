"""Test cases whose input is written in the artifact."""

import re

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Flags
from skynet_pipeline.errors import DataError
from skynet_pipeline.leakage.parts import Parts
from skynet_pipeline.readers.text import choose_encoding
from skynet_pipeline.text.quotes import MOST_SHOWN, Hosts, Quotable
from skynet_pipeline.text.template import Template

_FEWEST_WORDS = 3
#: A shorter input may be part of a sentence by chance, so it counts only where it stands alone.
_SURE_WORDS = 8
#: Where one string literal ends and the next line's carries on.
_SEAM = re.compile(r"""["'][ \t]*[+\\]?[ \t]*\r?\n\s*\+?[ \t]*[fFrRbBuU]{0,2}["']""")
_FOUND = pl.Schema(
    {
        "seeker": pl.Int64,
        "similarity": pl.Float64,
        "seeker_text": pl.String,
        "sought_text": pl.String,
    }
)


def in_artifact(parts: Parts, is_test: Flags, artifact: bytes) -> pl.DataFrame:
    """One row for each test case whose telling input the artifact holds."""
    if not artifact:
        return _FOUND.to_frame()
    question = parts.question
    if question is None or not is_test.any():
        return _FOUND.to_frame()
    text = _text_of(artifact)
    readings = Hosts.of(pl.Series(list(dict.fromkeys([text, _SEAM.sub("", text)]))), _FEWEST_WORDS)
    texts, owners = question.distinct(is_test)
    quotable = Quotable.of(texts, Template.of(question.field.text), _FEWEST_WORDS)
    found = quotable.found_in(
        readings, np.ones(len(readings.texts), np.bool_), np.zeros(len(texts))
    )

    hosts, cells = readings.texts.to_list(), texts.to_list()
    places = found.select("text", "host", "start", "end", "length").iter_rows()
    counts = [
        length >= _SURE_WORDS or _stands_alone(cells[at], hosts[host], start, end)
        for at, host, start, end, length in places
    ]
    found = found.filter(pl.Series(counts, dtype=pl.Boolean)).unique("text", keep="first")
    shown = [
        hosts[host][max(0, start - 100) : end + 100][:MOST_SHOWN]
        for host, start, end in found.select("host", "start", "end").iter_rows()
    ]
    found = found.with_columns(sought_text=pl.Series(shown, dtype=pl.String))
    pairs = owners.join(found, on="text").sort("seeker")
    typed = question.field.text[pairs["seeker"]].str.head(MOST_SHOWN)
    return pairs.with_columns(seeker_text=typed).select(_FOUND.names())


def _stands_alone(cell: str, host: str, start: int, end: int) -> bool:
    """Whether no word runs on into the match, other than one that does so in the cell too."""
    before = re.search(r"\w+ $", host[max(0, start - 30) : start])
    after = re.match(r" \w+", host[end : end + 30])
    quoted, cell = host[start:end].casefold().split(), cell.casefold()
    return (not before or before[0].casefold() + quoted[0] in cell) and (
        not after or quoted[-1] + after[0].casefold() in cell
    )


def _text_of(artifact: bytes) -> str:
    try:
        return artifact.decode(choose_encoding(artifact, None)[0])
    except (DataError, UnicodeError):
        # The reader's own refusal offers `encoding`, which is that of the sources.
        raise DataError(
            "the `artifact` cannot be searched for test cases, as it is not text in an encoding "
            "that can be told. Save it as UTF-8 text, such as JSON."
        ) from None
