"""Versions of a dataset, split one after another in memory."""

import json

from skynet_pipeline.cases.build import build_cases
from skynet_pipeline.cases.roles import assign_roles
from skynet_pipeline.lock.text import from_text, to_text
from skynet_pipeline.readers.formats import read_table
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.assign import split_cases
from skynet_pipeline.table.appending import append
from skynet_pipeline.table.model import Source

COLUMNS = {"text": "input", "label": "output"}


def cases_of(rows, spec, test_rows=()):
    tables = [
        read_table(json.dumps(each).encode(), Source(name=name, is_test=name == "test.json"), spec)
        for name, each in (("a.json", rows), ("test.json", test_rows))
        if each
    ]
    table = append(tables)
    return build_cases(table, assign_roles(table, spec), spec, read_file=None)


class Versions:
    def __init__(self, **keys):
        self.keys = {"source": "a.json", "columns": COLUMNS} | keys
        self.history = None

    def add(self, rows, test_rows=(), resplit=False, retire=False, **keys):
        """The split of each row, in source order, or None for a row that was skipped."""
        self.spec = DatasetSpec(**self.keys | keys)
        self.cases = cases_of(rows, self.spec, test_rows)
        self.last = split = split_cases(self.cases, self.spec, b"", self.history, resplit, retire)
        self.history = split.history
        of_row = {row: name for name, part in split.splits.items() for row in part.frame["row"]}
        return [of_row.get(row + 1) for row in range(len(rows) + len(test_rows))]

    def clone(self):
        """A teammate's copy, which has the lock and no store."""
        other = Versions(**self.keys)
        other.history = from_text(to_text(self.history), "the lock")
        return other


def totals(splits):
    return [splits.count(name) for name in ("train", "val", "test")]
