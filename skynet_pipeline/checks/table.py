"""The checks on a table. `source_limits` fails in the readers, before a table exists."""

from dataclasses import dataclass

import polars as pl

from skynet_pipeline.cases.pins import named_splits
from skynet_pipeline.cases.roles import Roles
from skynet_pipeline.cases.shaping.paths import parent_of
from skynet_pipeline.cases.split_words import split_words
from skynet_pipeline.cases.splits import UNPLACED
from skynet_pipeline.cases.time_doubts import doubts_on_times
from skynet_pipeline.checks.finding import Finding, in_doubt, passed
from skynet_pipeline.checks.registry import check
from skynet_pipeline.doubts import Doubt, asking, doubt, option
from skynet_pipeline.names import fold
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.table.column import find
from skynet_pipeline.table.model import Table
from skynet_pipeline.wording import counted, quoted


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
    doubts = [each for each in table.info.doubts if _concerns_a_used_column(each, facts)]
    if doubts := [
        *doubts,
        *unknown_splits(table, spec),
        *doubts_on_times(table, spec, facts.roles),
    ]:
        return in_doubt(doubts)
    notes = [each.text for each in table.info.notes]
    if not table.height:
        notes.append("there are no rows to make cases of")
    return passed(f"{'; '.join(notes) or 'nothing to decide'}.")


def _concerns_a_used_column(doubt: Doubt, facts: TableFacts) -> bool:
    if not doubt.columns or facts.roles is None:
        return True
    spec = facts.spec
    paths = (*facts.roles.used, *spec.controls.values(), *spec.where, *spec.leave_out)
    parents = (parent_of(facts.table.columns, each) for each in paths)
    used = {*paths, *(each.name for each in parents if each)}
    return not set(map(fold, used)).isdisjoint(map(fold, doubt.columns))


@doubt("A cell of `split_column` that names no split may be a slip.")
def unknown_splits(table: Table, spec: DatasetSpec) -> Doubt | None:
    if (column := find(table.columns, spec.split_column or "")) is None:
        return None
    kept, gone = (
        [cell for name, cells in rules.items() if fold(name) == fold(column.name) for cell in cells]
        for rules in (spec.keep, spec.leave_out)
    )
    is_filled = split_words(column.text).str.contains(r"\S")
    odd = column.text.filter(is_filled & pl.Series(named_splits(column.text) == UNPLACED))
    words = [each for each in odd.unique(maintain_order=True) if fold(each) not in map(fold, kept)]
    if not words:
        return None
    is_odd = column.text.is_in(words)
    places = table.places_of(table.places["row"].filter(is_odd).head(5))
    return asking(
        f"{column.name!r} says {quoted(words, 5)} in {counted(int(is_odd.sum()), 'row')}, which "
        "is not train, val or test.",
        [
            option("correct those cells"),
            option("let those rows go to any split", keep={column.name: kept + words}),
            option("leave those rows out", leave_out={column.name: gone + words}),
        ],
        ({"place": e, "cell": c} for e, c in zip(places, column.text.filter(is_odd), strict=False)),
    )
