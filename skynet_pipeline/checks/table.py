"""The checks on a table. `source_limits` fails in the readers, before a table exists."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from skynet_pipeline.cases.roles import Roles, displaced_outputs
from skynet_pipeline.cases.shaping.paths import parent_of
from skynet_pipeline.checks.finding import Finding, failed, in_doubt, only_warning, passed
from skynet_pipeline.checks.registry import check
from skynet_pipeline.doubts import Doubt
from skynet_pipeline.names import fold
from skynet_pipeline.readers.column import Column, find
from skynet_pipeline.readers.table import Note, Table
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.model import UNPLACED
from skynet_pipeline.splits.pins import named_splits
from skynet_pipeline.wording import counted, quoted

_JSON_TYPES = {'"': "text", "t": "true or false", "f": "true or false", "[": "", "{": ""}


@dataclass(frozen=True)
class TableFacts:
    spec: DatasetSpec
    table: Table
    #: None if no roles fit the table, and every column may then be used.
    roles: Roles | None


@check("table", "Every source could be read, and is within the limits.", blocks=True)
def source_limits(facts: TableFacts) -> Finding:
    table = facts.table
    shape = f"{counted(table.height, 'row')} of {counted(len(table.columns), 'column')}"
    return passed(f"{shape}, within the limits.")


@check("table", "The file can be read in only one way, or the spec says which.", blocks=True)
def reading_notes(facts: TableFacts) -> Finding:
    table, spec = facts.table, facts.spec
    if doubts := [each for each in table.info.doubts if _concerns_a_used_column(each, facts)]:
        return in_doubt(doubts)
    notes = [*table.info.notes, *_notes_on_columns(table, spec)]
    message = "; ".join(note.text for note in notes) or "nothing to decide"
    if warnings := [{"note": note.text} for note in notes if note.warns]:
        return only_warning(failed(f"{message}.", len(warnings), warnings))
    return passed(f"{message}.")


def _concerns_a_used_column(doubt: Doubt, facts: TableFacts) -> bool:
    if not doubt.columns or facts.roles is None:
        return True
    spec = facts.spec
    paths = (*facts.roles.used, *spec.controls.values(), *spec.where, *spec.leave_out)
    parents = (parent_of(facts.table.columns, each) for each in paths)
    used = {*paths, *(each.name for each in parents if each)}
    return not set(map(fold, used)).isdisjoint(map(fold, doubt.columns))


def _notes_on_columns(table: Table, spec: DatasetSpec) -> Iterator[Note]:
    if not table.height:
        yield Note(text="there are no rows to make cases of")
    if displaced := displaced_outputs(spec):
        yield Note(text=f"only one column can be the output, so {quoted(displaced)} is skipped")
    for column in table.columns:
        if column.is_json and (odd := _first_odd_type(column)) is not None:
            place = table.places_of(table.places["row"][odd : odd + 1])[0]
            yield Note(
                text=f"{column.name!r} mixes types, first in {place}, so it is stored as JSON text"
            )
    if spec.split_column and (column_ := find(table.columns, spec.split_column)):
        unknown = column_.text.filter(
            ~column_.blank & pl.Series(named_splits(column_.text) == UNPLACED)
        )
        if len(unknown):
            yield Note(
                text=f"{counted(len(unknown), 'row')} not pinned, because {column_.name!r} says "
                f"{quoted(unknown.unique(maintain_order=True), 5)} and not train, val or test"
            )


def _first_odd_type(column: Column) -> int | None:
    """Where a column first departs from the type of its first value, if it has any scalar."""
    number = (
        pl.when(pl.first().str.contains("[.eE]")).then(pl.lit("decimal")).otherwise(pl.lit("whole"))
    )
    kind = pl.first().str.head(1).replace_strict(_JSON_TYPES, default=number)
    kinds = (
        column.values.to_frame().select(pl.when(pl.first().is_not_null()).then(kind)).to_series()
    )
    return next(iter((kinds != kinds.drop_nulls().first()).arg_true()), None)
