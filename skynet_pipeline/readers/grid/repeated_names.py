"""Two columns with one header."""

from collections.abc import Iterator, Sequence

from skynet_pipeline.doubts import Doubt, asking, doubt, option
from skynet_pipeline.names import fold
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.model import Table


def with_repeats_judged(table: Table, headers: Sequence[str], settings: ReadSettings) -> Table:
    """A column that only copies its namesake is incidental. Of two that differ, one is meant."""
    renamed = (old for olds in settings.rename.values() for old in olds)
    named = set(map(fold, (*settings.named_columns, *renamed)))
    for first, repeat in _repeats(table.columns, headers):
        if first.values.equals(repeat.values) or repeat.blank.all():
            table = table.with_incidental([repeat.name])
        elif fold(repeat.name) not in named:
            table = table.with_doubts(*repeated_name(table, first, repeat))
    return table


def _repeats(columns: Sequence[Column], headers: Sequence[str]) -> Iterator[tuple[Column, Column]]:
    firsts: dict[str, Column] = {}
    for column, header in zip(columns, headers, strict=True):
        if header and (first := firsts.setdefault(fold(header), column)) is not column:
            yield first, column


@doubt("Two columns have the same header and different values.")
def repeated_name(table: Table, first: Column, repeat: Column) -> Doubt:
    differing = (first.values != repeat.values).arg_true().head(5)
    places = table.places_of(table.places["row"][differing])
    return asking(
        f"The header {first.name!r} is repeated, over different values. "
        f"The later column is called {repeat.name!r}.",
        [
            option("use both as inputs", columns={first.name: "input", repeat.name: "input"}),
            option("use the first", columns={repeat.name: "skip"}),
            option("use the later one in its place", rename={first.name: [repeat.name]}),
        ],
        (
            {"place": place, "first": first.values[at], "later": repeat.values[at]}
            for place, at in zip(places, differing, strict=True)
        ),
        [first.name, repeat.name],
    )
