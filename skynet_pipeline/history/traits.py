"""The digests that a case is recognised by. None depends on the name or the order of a column."""

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Hashes, Ints
from skynet_pipeline.cases.ids import occurrences
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.history.model import (
    CASE_BITS,
    CELL_BITS,
    EXACT_TRAITS,
    GROUP_BITS,
    ID_BITS,
    INPUT_BITS,
    OUTPUT_BITS,
)
from skynet_pipeline.table.column import Column

_SECONDS_BEFORE_1970 = 62_135_596_800


def traits_of(cases: Cases) -> pl.DataFrame:
    """The columns of `TRAITS`, apart from the sketch and its size, which cost more to make."""
    cells = np.stack([cell_digests(field) for field in cases.fields("input")])
    nothing = np.zeros(len(cases), np.uint64)
    output = cell_digests(cases.output) if cases.output else nothing
    given_id, group = (
        cell_digests(Column("", cases.frame[setting])) if setting in cases.frame else nothing
        for setting in ("id_column", "group_by")
    )
    first_cell, second_cell = _telling_cells(cells) if len(cells) > 1 else (nothing, nothing)
    traits = pl.DataFrame(
        {
            "input": top_bits(cells.sum(0), INPUT_BITS),
            "output": top_bits(output, OUTPUT_BITS),
            "given_id": top_bits(given_id, ID_BITS),
            "group": top_bits(group, GROUP_BITS),
            "cell_1": top_bits(first_cell, CELL_BITS),
            "cell_2": top_bits(second_cell, CELL_BITS),
            "time": time_traits(cases),
            "row": cases.frame["row"],
        }
    )
    return traits.with_columns(copy=occurrences(traits.select(EXACT_TRAITS)))


def time_traits(cases: Cases) -> Ints:
    if "time" not in cases.frame:
        return np.zeros(len(cases), np.int64)
    return (cases.frame["time"].dt.epoch("s") + _SECONDS_BEFORE_1970).fill_null(0).to_numpy()


def top_bits(digests: Hashes, bits: int) -> Ints:
    return (digests >> np.uint64(64 - bits)).astype(np.int64)


def new_case_numbers(inputs: pl.Series, lines: pl.DataFrame) -> Ints:
    """Numbers that no line has. They follow from the input, so two branches choose alike."""
    counted = occurrences(pl.concat([lines["input"], inputs]).to_frame("input"))
    numbers = (inputs.to_numpy() >> INPUT_BITS - CASE_BITS) + counted[len(lines) :].to_numpy()
    while True:
        numbers %= 2**CASE_BITS
        is_taken = ~pl.concat([lines["case"], pl.Series(numbers)]).is_first_distinct()[len(lines) :]
        if not is_taken.any():
            return np.asarray(numbers)
        numbers[is_taken.to_numpy()] += len(lines) + len(inputs)


def cell_digests(column: Column) -> Hashes:
    """A blank cell counts for nothing, so that an empty column can come and go."""
    return np.where(column.blank, np.uint64(0), Column("", column.text).digests().to_numpy())


def _telling_cells(cells: Hashes) -> tuple[Hashes, Hashes]:
    is_unique = np.stack([pl.Series(column).is_unique().to_numpy() for column in cells])
    ranked = np.sort(cells * is_unique, axis=0)
    return ranked[-1], ranked[-2]
