"""Two columns with one header."""

from collections.abc import Sequence

from skynet_pipeline.doubts import Doubt, asking, doubt, option
from skynet_pipeline.names import fold
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.model import Table


def with_repeats_judged(table: Table, headers: Sequence[str], settings: ReadSettings) -> Table:
    """A column that only copies its namesake is incidental. Of two that differ, one is meant."""
    renamed = (old for olds in settings.rename.values() for old in olds)
    named = set(map(fold, (*settings.named_columns, *renamed)))
    firsts: dict[str, Column] = {}
    for repeat, header in zip(table.columns, headers, strict=True):
        if not header or (first := firsts.setdefault(fold(header), repeat)) is repeat:
            continue
        if first.values.equals(repeat.values) or repeat.blank.all():
            table = table.with_incidental([repeat.name])
        elif fold(repeat.name) not in named:
            table = table.with_doubts(*repeated_name(table, first, repeat))
    return table


@doubt("Two columns have the same header and different values.")
def repeated_name(table: Table, first: Column, repeat: Column) -> Doubt:
    return asking(
        f"The header {first.name!r} is repeated, over different values. "
        f"The later column is called {repeat.name!r}.",
        [
            option("use both as inputs", columns={first.name: "input", repeat.name: "input"}),
            option("use the first", columns={repeat.name: "skip"}),
            option("use the later one in its place", rename={first.name: [repeat.name]}),
        ],
        (
            {"place": table.place_at(at), "first": first.values[at], "later": repeat.values[at]}
            for at in (first.values != repeat.values).arg_true()
        ),
        [first.name, repeat.name],
    )
