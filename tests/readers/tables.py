"""Reading bytes as the pipeline does, and seeing the result as plain rows."""

from skynet_pipeline.readers.formats import read_table
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.table.model import Source


def read(content, name="a.csv", **keys):
    data = content.encode() if isinstance(content, str) else content
    return read_table(data, Source(name=name), DatasetSpec(source=name, **keys))


def rows(table):
    """The column names, then each row's values."""
    values = zip(*(column.decoded() for column in table.columns), strict=True)
    return [table.names, *map(list, values)]


def asked(table):
    """The name of each doubt, with the keys of its options."""
    return {each.name: [o.keys for o in each.options] for each in table.info.doubts}


def noted(table):
    return "; ".join(note.text for note in table.info.notes)
