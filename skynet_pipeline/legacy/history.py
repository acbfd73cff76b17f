"""Continuing a history that store format 1 wrote.

Its digests have the column's name mixed in. The latest cases are marked anew from their text. The
other digests cannot be, so each is replaced when a case turns up that has it.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from skynet_pipeline.cases.ids import combined, occurrences
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.history.model import (
    EXACT_TRAITS,
    GROUP_BITS,
    ID_BITS,
    INPUT_BITS,
    LINES,
    OUTPUT_BITS,
    FormerNames,
    History,
    HistoryHeader,
)
from skynet_pipeline.history.sketches import InputTexts, gram_shares, no_sketches, sketches_of
from skynet_pipeline.history.traits import new_case_numbers, top_bits, traits_of
from skynet_pipeline.names import fold
from skynet_pipeline.spec import SplitSettings
from skynet_pipeline.table.column import Column

_INPUT = "input:"


def from_format_1(rows: pl.DataFrame, latest: Cases, seed: int, settings: SplitSettings) -> History:
    """`rows` lists the `latest` cases, in the order of their splits, and then those that left."""

    def digests(name: str, bits: int) -> pl.Series:
        return pl.Series(top_bits(rows[name].fill_null(0).to_numpy(), bits))

    names = [name for name in rows.columns if name.startswith(_INPUT)]
    had = rows[len(latest) :].select(pl.col(names).is_not_null()).unique(maintain_order=True)
    former = FormerNames(
        inputs=tuple(
            tuple(name.removeprefix(_INPUT) for name, has in zip(names, row, strict=True) if has)
            for row in had.rows()
        ),
        id_column=settings.id_column,
        group_by=settings.group_by,
    )
    lines = rows.select(
        "row",
        pl.col("split").cast(pl.Int64),
        present=pl.col("row").is_not_null(),
        position=pl.int_range(pl.len()).over("split"),
        crossed=pl.col("trained") & pl.col("tested"),
        retirements=0,
        resplits=0,
        input=top_bits(combined(rows[name].fill_null(0) for name in names).to_numpy(), INPUT_BITS),
        output=digests("output", OUTPUT_BITS),
        given_id=digests("given_id", ID_BITS),
        group=digests("group", GROUP_BITS),
        cell_1=0,
        cell_2=0,
        time=0,
        **no_sketches(rows.height).to_dict(),
    ).cast({name: kind for name, kind in LINES.items() if name not in ("case", "copy")})

    in_source_order = latest.frame["row"].arg_sort()
    cases = latest.take(in_source_order)
    present = lines[in_source_order].with_columns(
        *traits_of(cases).select("input", "output", "cell_1", "cell_2"),
        *sketches_of(InputTexts.of(cases, np.arange(len(cases))), gram_shares(cases)),
    )
    lines = pl.concat([present, lines[len(latest) :]])
    numbers = new_case_numbers(lines["input"], LINES.to_frame())
    lines = lines.with_columns(case=numbers, copy=occurrences(lines.select(EXACT_TRAITS))).select(
        *LINES
    )
    inputs = tuple(map(fold, latest.roles.having("input")))
    return History(HistoryHeader(seed=seed, inputs=inputs, former_names=former), lines)


def with_traits_renewed(history: History, cases: Cases) -> History:
    """The history, with each digest of format 1 that one of the cases has in today's form."""
    if (former := history.header.former_names) is None:
        return history
    traits, lines = traits_of(cases), history.lines

    def renew(trait: str, columns: list[Column], bits: int) -> pl.DataFrame:
        old = top_bits(combined(column.digests() for column in columns).to_numpy(), bits)
        pairs = pl.DataFrame({"old": old, "new": traits[trait]})
        pairs = pairs.unique("old", keep="first", maintain_order=True)
        return lines.with_columns(pl.col(trait).replace(pairs["old"], pairs["new"]))

    for names in former.inputs:
        if columns := _under_names(cases.fields("input"), names):
            lines = renew("input", columns, INPUT_BITS)
    for trait, setting, bits in (
        ("given_id", "id_column", ID_BITS),
        ("group", "group_by", GROUP_BITS),
    ):
        if (name := getattr(former, setting)) and setting in cases.frame:
            lines = renew(trait, [Column(name, cases.frame[setting])], bits)
    return replace(history, lines=lines)


def _under_names(inputs: list[Column], names: tuple[str, ...]) -> list[Column]:
    """The inputs that had these names. Renamed ones are taken to have kept their order."""
    same = [column for column in inputs if fold(column.name) in names]
    others = [column for column in inputs if fold(column.name) not in names]
    missing = [name for name in names if name not in {fold(column.name) for column in same}]
    if len(others) < len(missing):
        return []
    return same + [each.named(name) for each, name in zip(others, missing, strict=False)]
