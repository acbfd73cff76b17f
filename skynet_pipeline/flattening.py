"""A split as one flat frame, with the columns that its source had."""

from dataclasses import replace

import polars as pl

from skynet_pipeline.cases.model import PARTS, Cases
from skynet_pipeline.names import fold
from skynet_pipeline.readers.frames import as_series
from skynet_pipeline.store.last_run import last_spec_of
from skynet_pipeline.store.version import Version
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.model import name_columns


def flattened(cases: Cases, version: Version) -> pl.DataFrame:
    """It has the columns with no role too, but not those that the spec itself tells to skip."""
    spec = last_spec_of(version)
    skipped = {fold(name) for name, each in spec.columns.items() if each.role == "skip"}
    names = [name for name in cases.roles.columns if fold(name) not in skipped]
    found = {fold(each.name): each for part in PARTS for each in cases.fields(part)}
    whole: dict[str, Column] = {}
    if any(fold(name) not in found or found[fold(name)].is_json for name in names):
        table = version.table()
        whole = {fold(each.name): each for each in table.columns}
        at = table.places["row"].search_sorted(cases.frame["row"])
        found = {key: replace(each, values=each.values[at]) for key, each in whole.items()} | found
    columns = {
        name: _series(found[key], whole.get(key)) for name in names if (key := fold(name)) in found
    }
    ids = cases.frame["id"]
    if "id" in columns and fold(spec.id_column or "") == "id":
        ids = columns.pop("id")
    elif "id" in columns:
        free = name_columns(enumerate([*columns, "id"]))[0][-1]
        columns = {free if name == "id" else name: each for name, each in columns.items()}
    return pl.DataFrame({"id": ids} | columns)


def _series(column: Column, whole: Column | None) -> pl.Series:
    """The `whole` column of the table decides the type, so that each split gets the same one."""
    if column.is_json and (dtype := _type_of(whole if whole and whole.is_json else column)):
        return pl.Series(column.decoded(), dtype=dtype)
    return as_series(column)


def _type_of(column: Column) -> pl.DataType | None:
    """polars' own type for lists of one type, and for numbers. Other JSON has none that fits."""
    values = [each for each in column.decoded() if each is not None]
    if all(type(each) is list for each in values):
        items = Column.of("", [item for each in values for item in each])
        return None if items.is_json else pl.List(items.values.dtype)
    are_numbers = all(type(each) in (int, float) and abs(each) <= 2**53 for each in values)
    return pl.Float64() if are_numbers else None
