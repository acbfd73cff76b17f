"""A table as one frame and one record, which is how it is stored."""

import polars as pl

from skynet_pipeline.cases.model import as_struct
from skynet_pipeline.store.manifest import TableRecord
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.model import Table


def packed(table: Table) -> tuple[pl.DataFrame, TableRecord]:
    json_fields = tuple(column.name for column in table.columns if column.is_json)
    frame = table.places.with_columns(as_struct("cells", table.columns))
    return frame, TableRecord(info=table.info, json_fields=json_fields)


def unpacked(frame: pl.DataFrame, record: TableRecord) -> Table:
    columns = tuple(
        Column(values.name, values, values.name in record.json_fields)
        for values in frame["cells"].struct.unnest()
    )
    return Table(columns, frame.drop("cells"), record.info)
