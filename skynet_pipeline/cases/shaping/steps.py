"""The order of shaping: each source is renamed and its chat read, and then the whole is shaped."""

from collections.abc import Sequence
from dataclasses import replace

from skynet_pipeline.cases.outputs import with_one_output
from skynet_pipeline.cases.roles import Roles
from skynet_pipeline.cases.shaping.chat import with_chat_read
from skynet_pipeline.cases.shaping.combining import with_combined
from skynet_pipeline.cases.shaping.paths import missing, parent_of, reach
from skynet_pipeline.cases.shaping.rows import (
    with_matching_rows,
    with_odd_rows_judged,
    without_left_out,
)
from skynet_pipeline.cases.shaping.types import with_types_read
from skynet_pipeline.names import fold
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.table.appending import absent_column, append
from skynet_pipeline.table.column import Column, find
from skynet_pipeline.table.model import Table


def shaped(sources: Sequence[Table], settings: ReadSettings, previous: Roles | None) -> Table:
    """The sources as one table. `previous` are the roles of the last version."""
    # The cases of a review workbook were renamed, read and chosen before they were exported.
    tables = [_with_paths(each, settings) for each in sources if each.info.is_review]
    if others := [each for each in sources if not each.info.is_review]:
        tables.append(_selected(others, settings, previous))
    table = append(tables)
    table = _with_unsent_columns(table, settings) if table.info.is_review else table
    return with_types_read(table, settings, previous)


def _with_unsent_columns(table: Table, settings: ReadSettings) -> Table:
    """An empty column for each one that the spec skips, since a reviewer is not sent those."""
    skipped = [name for name, each in with_one_output(settings).items() if each.role == "skip"]
    steering = set(map(fold, settings.controls.values()))
    unsent = [
        Column.of(name, [None] * table.height)
        for name in skipped
        if fold(name) not in steering and find(table.columns, name) is None
    ]
    return table.with_columns(unsent)


def _selected(sources: Sequence[Table], settings: ReadSettings, previous: Roles | None) -> Table:
    renamed = [_renamed(each, settings) for each in sources]
    # A row that is left out need not be a conversation.
    chosen = (without_left_out(each, settings) for each in renamed)
    table = append([with_chat_read(each, settings, previous) for each in chosen], settings)
    for new, old in settings.rename.items():
        if not any(find(each.columns, new) for each in renamed):
            raise missing(table, old[0], "`rename`")
    if settings.chat and table.info.chat is None:
        raise missing(table, settings.chat, "`chat`")
    for key, cells in (("leave_out", settings.leave_out), ("keep", settings.keep)):
        for name in cells:
            if not any(parent_of(e.columns, name) for e in (table, *renamed)):
                raise missing(table, name, f"`{key}`")
    table = without_left_out(table, settings) if table.info.chat else table
    table = with_combined(table, settings)
    table = with_odd_rows_judged(
        with_matching_rows(_with_paths(table, settings), settings), settings
    )
    return _with_blanks_allowed(table, settings)


def _with_blanks_allowed(table: Table, settings: ReadSettings) -> Table:
    """A source may lack a column whose blank cells have a meaning, or change no case."""
    roles = {"metadata", "skip"} | (
        {"output"} if settings.skip_blank_outputs is not None else set()
    )
    given = {name for name, each in settings.columns.items() if each.role in roles}
    steering = {settings.split_column, settings.group_by, *settings.leave_out} - {*settings.columns}
    allowed = {fold(name) for name in given | steering if name} - set(map(fold, settings.where))
    doubts = (
        each
        for each in table.info.doubts
        if each.name != absent_column.name or fold(each.columns[0]) not in allowed
    )
    return table.with_info(doubts=tuple(doubts))


def _renamed(table: Table, settings: ReadSettings) -> Table:
    """All names change at once, so two columns can swap theirs. A path adds a column."""
    new_names: dict[str, str] = {}
    added: list[Column] = []
    parents: list[str] = []
    for new, candidates in settings.rename.items():
        found = next(filter(None, (reach(table.columns, old) for old in candidates)), None)
        if found is None:
            continue
        if found.name in table.names and found.name not in new_names:
            new_names[found.name] = new
        else:
            added.append(found.named(new))
            parents += _parent_names(table, found.name)
    if not (new_names or added):
        return table
    renamed = table.with_incidental(parents).with_renamed(new_names)
    return renamed.with_columns(added)


def _with_paths(table: Table, settings: ReadSettings) -> Table:
    """A column for each path that is named. No role is guessed for it, or for what holds it."""
    for name in settings.named_columns:
        if find(table.columns, name) is None and (column := reach(table.columns, name)):
            parents = _parent_names(table, name) if name in settings.columns else []
            table = replace(table, columns=(*table.columns, column))
            table = table.with_incidental([name, *parents])
    return table


def _parent_names(table: Table, path: str) -> list[str]:
    parent = None if path in table.names else parent_of(table.columns, path)
    return [parent.name] if parent else []
