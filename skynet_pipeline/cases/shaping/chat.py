"""A column of conversations as the columns `question` and `answer`, and what goes with them."""

from typing import Any

import polars as pl

from skynet_pipeline.cases.column_names import answer_rank, is_question
from skynet_pipeline.cases.roles import Roles
from skynet_pipeline.cases.shaping.paths import parent_of, reach
from skynet_pipeline.cases.shaping.turns import Conversation, conversation_of, holds_turns
from skynet_pipeline.names import fold
from skynet_pipeline.readers.column import Column
from skynet_pipeline.readers.table import Note, Table
from skynet_pipeline.spec import DatasetSpec, Role
from skynet_pipeline.wording import counted, listed, quoted

_SAMPLE_ROWS = 20
_ROLES: dict[str, Role] = {"answer": "output", "expectedToolCalls": "metadata"}


def with_chat_read(table: Table, spec: DatasetSpec, earlier: Roles | None) -> Table:
    """The table of one source. `earlier` are the roles of the previous version."""
    if spec.chat:
        column = reach(table.columns, spec.chat)
        return table if column is None else _expanded(table, column)
    found = _unclaimed_chat_columns(table, spec)
    if not found:
        return table
    name = found[0].name
    if len(found) > 1:
        names = quoted(each.name for each in found)
        return table.with_notes(Note(text=f"{names} hold conversations (`chat` reads one of them)"))
    if earlier and fold(name) in {fold(each) for each in earlier.used}:
        text = f"{name!r} is kept whole, as it was published (`chat: {name}` reads its turns)"
        return table.with_notes(Note(text=text))
    return _expanded(table, found[0])


def _unclaimed_chat_columns(table: Table, spec: DatasetSpec) -> list[Column]:
    """The columns of turns, unless the table or the spec has a question and answer without them."""
    names = table.names
    has_own = any(map(is_question, names)) and any(answer_rank(name) is not None for name in names)
    used = [name for name, column in spec.columns.items() if column.role != "skip"]
    parents = [parent_of(table.columns, name) for name in used]
    has_inputs = any(spec.columns[name].role == "input" for name in used) and all(parents)
    if has_own or has_inputs or table.info.roles:
        return []
    claimed = {"history", *(fold(each.name) for each in parents if each)}
    return [each for each in table.columns if fold(each.name) not in claimed and _is_chat(each)]


def _is_chat(column: Column) -> bool:
    if column.values.dtype != pl.String:
        return False
    sample = Column("", column.values.drop_nulls().head(_SAMPLE_ROWS), column.is_json).decoded()
    return 2 * sum(map(holds_turns, sample)) > len([value for value in sample if value])


def _expanded(table: Table, column: Column) -> Table:
    talks, reasons = list[Conversation](), list[str | None]()
    for value in column.decoded():
        try:
            talk, reason = conversation_of(value), None
        except ValueError as error:
            talk, reason = Conversation(), f"the conversation in {column.name!r}: {error}"
        talks.append(talk)
        reasons.append(reason)
    images: dict[str, list[Any]] = {
        f"image_{at + 1}" if at else "image": [(*each.images[at:], None)[0] for each in talks]
        for at in range(max((len(each.images) for each in talks), default=0))
    }
    values: dict[str, list[Any]] = {
        "system": [each.system for each in talks],
        "history": [each.history for each in talks],
        "question": [each.question for each in talks],
        **images,
        "answer": [each.answer for each in talks],
        "expectedToolCalls": [each.calls for each in talks],
    }
    # Replies that only call tools are judged by those calls, beside a blank answer.
    always = ("question", "answer") if any(each.calls for each in talks) else ("question",)
    made = [Column.of(name, each) for name, each in values.items() if name in always or any(each)]

    notes = [Note(text=f"conversations in {column.name!r}", warns=False)]
    if rows := table.places["row"].filter([each.has_lossy_history for each in talks]).to_list():
        text = (
            f"the history of {counted(len(rows), 'conversation')} has only the text of its turns, "
            f"without their tool calls, results and images ({listed(table.places_of(rows), 3)})"
        )
        notes.append(Note(text=text))
    table = table.with_columns(made).with_notes(*notes)
    roles = {each.name: _ROLES.get(each.name, "input") for each in made}
    return table.with_info(
        chat=column.name,
        incidental=tuple(name for name in table.names if name not in roles),
        suggested_roles=roles,
        suggested_types=dict.fromkeys(images, "image"),
    ).skipping(pl.Series(reasons, dtype=pl.String))
