"""What is shown of a table or of some cases. It is small, so a run saves it for its reruns.

Its values come only from the `cleared` rows, so that it gives no test case away.
"""

from collections.abc import Mapping
from typing import Self

import polars as pl

from skynet_pipeline.cases.model import PARTS, Cases
from skynet_pipeline.cases.roles import Mode
from skynet_pipeline.names import fold
from skynet_pipeline.record import Record
from skynet_pipeline.spec import Role
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.model import Table
from skynet_pipeline.wording import shortened

LONGEST_CELL = 200
_PREVIEW_ROWS, _PREVIEW_COLUMNS, _MOST_CLASSES = 5, 20, 100


class ColumnOutline(Record):
    name: str
    type: str
    role: Role | None = None
    #: The table's column that a field of the cases comes from.
    origin: str | None = None


class Outline(Record):
    digest: str
    rows: int
    columns: tuple[ColumnOutline, ...]
    preview: tuple[dict[str, str], ...]
    #: A table has none.
    mode: Mode | None = None
    #: The commonest classes, with the number of cases in each.
    classes: tuple[tuple[str, int], ...] = ()

    @classmethod
    def of_table(cls, table: Table, cleared: pl.Series) -> Self:
        first = table.where(_first_of(table.places["row"], cleared))
        return cls(
            digest=table.fingerprint,
            rows=table.height,
            columns=tuple(ColumnOutline(name=e.name, type=_type_of(e)) for e in table.columns),
            preview=_preview({each.name: each for each in first.columns}),
        )

    @classmethod
    def of_cases(
        cls,
        cases: Cases,
        digest: str,
        cleared: pl.Series,
        classes: pl.Series | None = None,
        table: Table | None = None,
    ) -> Self:
        """`classes` has each case's class, which is null if it may not be named."""
        first = cases.where(_first_of(cases.frame["row"], cleared))
        fields = {f"{part}.{each.name}": each for part in PARTS for each in first.fields(part)}
        # A field is spelled as the spec names it, which may not be as the file does.
        in_table = {fold(name): name for name in (table.names if table else ())}
        columns = (
            ColumnOutline(
                name=name,
                type="image" if each.name in cases.roles.images else _type_of(each),
                role=cases.roles.columns[each.name].role,
                origin=in_table.get(fold(each.name)),
            )
            for name, each in fields.items()
        )
        return cls(
            digest=digest,
            rows=len(cases),
            columns=tuple(columns),
            preview=_preview({"id": Column("id", first.frame["id"])} | fields),
            mode=cases.mode,
            classes=() if classes is None else _commonest(classes),
        )


def _type_of(column: Column) -> str:
    return "json" if column.is_json else str(column.values.dtype).lower()


def _first_of(rows: pl.Series, cleared: pl.Series) -> pl.Series:
    is_cleared = rows.is_in(cleared.implode())
    return is_cleared & (is_cleared.cum_sum() <= _PREVIEW_ROWS)


def _preview(columns: Mapping[str, Column]) -> tuple[dict[str, str], ...]:
    firsts = {
        name: [shortened(text, LONGEST_CELL) for text in each.text]
        for name, each in list(columns.items())[:_PREVIEW_COLUMNS]
    }
    return tuple(dict(zip(firsts, row, strict=True)) for row in zip(*firsts.values(), strict=True))


def _commonest(classes: pl.Series) -> tuple[tuple[str, int], ...]:
    named = classes.fill_null("(not shown)").alias("class")
    counts = named.value_counts().sort("count", "class", descending=[True, False])
    return tuple(
        (shortened(name, LONGEST_CELL), n) for name, n in counts.head(_MOST_CLASSES).rows()
    )
