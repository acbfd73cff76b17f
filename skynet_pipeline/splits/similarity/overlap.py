"""Test cases of which a part is repeated or quoted outside test."""

import numpy as np
import polars as pl

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.readers.column import Column
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.arrays import Flags
from skynet_pipeline.splits.similarity.question import Question, is_option, numbered, written_fields
from skynet_pipeline.splits.similarity.quotes import MOST_SHOWN, Quotable, excerpts
from skynet_pipeline.splits.similarity.template import Template
from skynet_pipeline.splits.similarity.words import Words, plain

_MOST_PAIRS = 3
_FEWEST_REPEATED_WORDS = 4
_FEWEST_QUOTED_WORDS = 8
_PAIRS = pl.Schema(
    {
        "seeker": pl.Int64,
        "sought": pl.Int64,
        "similarity": pl.Float64,
        "kind": pl.String,
        "seeker_text": pl.String,
        "sought_text": pl.String,
    }
)


def overlaps(cases: Cases, is_test: Flags, spec: DatasetSpec) -> pl.DataFrame:
    """Up to three pairs of each test case and a case outside test, repeated inputs first."""
    fields, pairs = written_fields(cases, spec), _PAIRS.to_frame()
    question = Question.of(fields, cases.output)
    if question is None or is_test.all() or not is_test.any():
        return pairs
    if cases.output and len(fields) > 1:
        pairs = _repeats(question, fields, cases.output, is_test)
    has_room = np.bincount(pairs["seeker"].to_numpy(), minlength=len(cases)) < _MOST_PAIRS
    hosts = [each for each in cases.fields("input") if each.name not in cases.roles.images]
    pairs = pl.concat([pairs, _quotations(question, hosts, is_test & has_room, ~is_test)])
    pairs = pairs.unique(["seeker", "sought"], keep="first", maintain_order=True)
    return pairs.group_by("seeker").head(_MOST_PAIRS).sort("seeker", maintain_order=True)


def _repeats(
    question: Question, fields: list[Column], output: Column, is_test: Flags
) -> pl.DataFrame:
    keys = [question.numbers, question.outputs, *(numbered(each.text) for each in question.stock)]
    # A letter names the same answer only among the same options.
    if (output.text.str.len_chars() <= 1).all():
        keys += [numbered(each.text) for each in fields if is_option(each)]
    names = [str(at) for at in range(len(keys))]
    rows = pl.DataFrame(keys, names, orient="col").with_row_index("seeker")
    telling = question.rare & question.settled & ~output.blank.to_numpy()
    sought = rows.filter(telling & ~is_test).group_by(names).head(_MOST_PAIRS)
    pairs = rows.filter(telling & is_test).join(sought.rename({"seeker": "sought"}), on=names)

    texts = question.field.text
    distinct, text = np.unique(pairs["0"].to_numpy(), return_inverse=True)
    words = Words.of(plain(texts[distinct]))
    lengths = words.lengths(np.ones(len(words.hashes), np.bool_))
    pairs = pairs.filter(lengths[text] >= _FEWEST_REPEATED_WORDS).sort("seeker", "sought")
    return (
        pairs.select("seeker", "sought")
        .cast(pl.Int64)
        .with_columns(
            similarity=pl.lit(1.0, pl.Float64),
            kind=pl.lit("repeated input"),
            seeker_text=texts[pairs["seeker"]].str.head(MOST_SHOWN),
            sought_text=texts[pairs["sought"]].str.head(MOST_SHOWN),
        )
    )


def _quotations(
    question: Question, fields: list[Column], seekers: Flags, sought: Flags
) -> pl.DataFrame:
    texts, owners = question.distinct(seekers)
    quotable = Quotable.of(plain(texts), Template.of(question.field.text), _FEWEST_QUOTED_WORDS)
    if quotable.anchors.is_empty():
        return _PAIRS.to_frame()
    rows = pl.Series("sought", np.flatnonzero(sought))
    cells = pl.concat(pl.DataFrame([rows, each.text[rows].alias("cell")]) for each in fields)
    cells = cells.filter(pl.col("cell").hash().is_first_distinct())
    hosts = plain(cells["cell"])

    # A host that adds less than this is the same text reworded, not a quotation of it.
    least = quotable.lengths + np.maximum(5, quotable.lengths / 5)
    found = quotable.found_in(hosts, least)
    found = found.filter(found["host_length"].to_numpy() >= least[found["text"].to_numpy()])
    found = found.unique(["text", "host"], keep="first", maintain_order=True)
    found = found.group_by("text").head(_MOST_PAIRS)
    whole, around = cells["cell"][found["host"]], excerpts(hosts[found["host"]], found, 300)
    found = found.with_columns(
        sought=cells["sought"][found["host"]],
        kind=pl.lit("quotation"),
        sought_text=whole.zip_with(whole.str.len_chars() <= MOST_SHOWN, around),
    )
    pairs = owners.join(found, on="text").sort(
        "seeker", "similarity", "sought", "host", descending=[False, True, False, False]
    )
    shown = question.field.text[pairs["seeker"]].str.head(MOST_SHOWN)
    return pairs.with_columns(seeker_text=shown).select(_PAIRS.names())
