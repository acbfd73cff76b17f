"""The columns of a review workbook, and the record by which it is read back."""

import polars as pl

from skynet_pipeline.cases.classes import labels_of
from skynet_pipeline.cases.model import PARTS, Cases
from skynet_pipeline.cases.splits import joined
from skynet_pipeline.exports.model import ExportInput
from skynet_pipeline.names import fold
from skynet_pipeline.readers.review.cells import MAX_CELL, Kind, kind_of
from skynet_pipeline.readers.review.record import ReviewColumn, ReviewRecord, ReviewSheet
from skynet_pipeline.table.column import Column, as_text, find
from skynet_pipeline.table.model import name_columns


class Layout:
    """Of the skipped columns, only those that steer the split are in the workbook."""

    def __init__(self, dataset: ExportInput) -> None:
        self.dataset = dataset
        self.cases = cases = joined(list(dataset.written.values()))
        used = [each.name for part in PARTS for each in cases.fields(part)]
        controls = dataset.spec.controls
        skipped = {fold(name): name for name in cases.roles.having("skip")}
        steering = {key: skipped[fold(n)] for key, n in controls.items() if fold(n) in skipped}
        self._steering: list[Column] = []
        self._rows = pl.Series(dtype=pl.Int64)
        if steering:
            table = dataset.table()
            found = (find(table.columns, name) for name in dict.fromkeys(steering.values()))
            self._steering, self._rows = list(filter(None, found)), table.places["row"]

        # The `id` cell stands for a skipped `id_column`, and the sheet for a `split_column`.
        unshown = (steering.get("id_column"), steering.get("split_column"))
        shown = used + [each.name for each in self._steering if each.name not in unshown]
        # Where a user's column has the name of one of ours, ours is renamed.
        *names, case, id_, notes = name_columns(enumerate([*shown, "case", "id", "notes"]))[0]
        self.header = [case, id_, *names, notes]
        headers = dict(zip(shown, names, strict=True))
        if "id_column" in steering:
            headers[steering["id_column"]] = id_
        values = self.values(cases)
        self.columns = [
            ReviewColumn(
                name=name,
                header=headers.get(name),
                spec=spec,
                kind=_kind(values[name]),
                blank="" if values[name].is_text and not values[name].values.has_nulls() else None,
            )
            for name, spec in cases.roles.columns.items()
            if name in values
        ]

    def values(self, cases: Cases) -> dict[str, Column]:
        columns = [each for part in PARTS for each in cases.fields(part)]
        if self._steering:
            at = self._rows.search_sorted(cases.frame["row"])
            columns += [Column(e.name, e.values.gather(at), e.is_json) for e in self._steering]
        return {each.name: each for each in columns}

    def widths(self) -> list[int]:
        values = self.values(self.cases.head(100))
        texts = {each.header: values[each.name].text for each in self.columns}
        longest = (max([12, len(name) + 2, *map(len, texts[name])]) for name in self.header[2:-1])
        return [8, 20, *(min(70, each + 2) for each in longest), 40]

    def labels(self) -> list[str]:
        """What the output may be, if it is a class. Only the cases that are written count."""
        output = self.cases.output
        if output is None or labels_of(joined(list(self.dataset.splits.values()))) is None:
            return []
        distinct = Column("", output.values.unique(), output.is_json).decoded()
        return sorted({text for text in map(as_text, distinct) if 0 < len(text) < MAX_CELL // 2})

    def output_position(self) -> int:
        header = next(each.header for each in self.columns if each.spec.role == "output")
        return self.header.index(header or "")

    def record(self, sheets: list[ReviewSheet]) -> ReviewRecord:
        dataset, table = self.dataset, self.cases.info.table
        return ReviewRecord(
            dataset=dataset.name,
            case_header=self.header[0],
            id_header=self.header[1],
            notes_header=self.header[-1],
            columns=self.columns,
            sheets=sheets,
            is_partial=len(self.cases) < sum(map(len, dataset.splits.values())),
            is_unlabelled=self.cases.roles.unlabelled,
            holds_test_source=any(each.is_test for each in table.sources),
            source_sheets=dataset.spec.sheets,
            ap=table.ap,
            chat=table.chat,
        )


def _kind(column: Column) -> Kind:
    values = column.decoded() if column.is_json else column.values.drop_nulls().head(1).to_list()
    return kind_of(set(map(type, values)) - {type(None)})
