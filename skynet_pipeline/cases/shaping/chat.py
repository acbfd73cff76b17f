"""A column of conversations as the columns `question` and `answer`, and what goes with them."""

from dataclasses import replace
from typing import Any

import polars as pl

from skynet_pipeline.cases.roles import Roles
from skynet_pipeline.cases.shaping.conversation import Conversation, conversation_of
from skynet_pipeline.cases.shaping.paths import parent_of, reach
from skynet_pipeline.cases.shaping.turns import NoCaseError, holds_turns
from skynet_pipeline.doubts import Doubt, asking, doubt, option
from skynet_pipeline.names import fold
from skynet_pipeline.spec import CaseSettings, Role
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.column_names import ANSWERS, Kind, kind_of
from skynet_pipeline.table.model import Table
from skynet_pipeline.wording import counted, quoted

_SAMPLE_ROWS = 20
#: Past both of these, the conversations that make no case are more than a few strays.
_MOST_STRAYS, _MOST_STRAY_SHARE = 2, 0.1
_ROLES: dict[str, Role] = {"answer": "output", "expectedToolCalls": "metadata"}


def with_chat_read(table: Table, settings: CaseSettings, previous: Roles | None) -> Table:
    """The table of one source. `previous` are the roles of the last version."""
    if settings.chat:
        column = reach(table.columns, settings.chat)
        return table if column is None else _expanded(table, column, settings)
    found = _unclaimed_chat_columns(table, settings)
    if not found:
        return table
    published = {fold(each) for each in previous.used} if previous else set()
    if kept := [each.name for each in found if fold(each.name) in published]:
        text = f"{kept[0]!r} is kept whole, as it was published (`chat: {kept[0]}` reads its turns)"
        return table.with_notes(text)
    found.sort(key=lambda each: "rejected" in fold(each.name))
    return _expanded(table.with_doubts(*which_conversation(table, found)), found[0], settings)


@doubt("Several columns hold conversations, and a case is made of one.")
def which_conversation(table: Table, found: list[Column]) -> Doubt | None:
    if len(found) < 2:
        return None
    names = [each.name for each in found]
    return asking(
        f"{quoted(names)} each hold conversations, and a case is made of one.",
        [
            *(option(f"make the cases of {name!r}", chat=name) for name in names),
            option("keep them whole, as inputs", columns=dict.fromkeys(names, "input")),
        ],
        [{"place": table.place_at(0)} | {each.name: each.head(1).text[0] for each in found}],
    )


@doubt("Some conversations cannot be read, or many make no case.")
def unread_conversations(
    table: Table, column: Column, faults: dict[int, ValueError], settings: CaseSettings
) -> Doubt | None:
    """`faults` are by position. If no conversation is left, there is nothing to choose."""
    is_broken = not all(isinstance(each, NoCaseError) for each in faults.values())
    are_many = len(faults) > max(_MOST_STRAYS, _MOST_STRAY_SHARE * table.height)
    if settings.error_cells == "skip" or len(faults) == table.height or not (is_broken or are_many):
        return None
    return asking(
        f"No case can be made of {len(faults):,} of the {counted(table.height, 'conversation')} "
        f"in {column.name!r}.",
        [option("leave those rows out", error_cells="skip"), option("correct those conversations")],
        ({"place": table.place_at(at), "fault": why} for at, why in faults.items()),
    )


def _unclaimed_chat_columns(table: Table, settings: CaseSettings) -> list[Column]:
    """The columns of turns, unless the table or the spec has a question and answer without them."""
    kinds = set(map(kind_of, table.names))
    has_own = Kind.QUESTION in kinds and not kinds.isdisjoint(ANSWERS)
    used = [name for name, column in settings.columns.items() if column.role != "skip"]
    parents = [parent_of(table.columns, name) for name in used]
    has_inputs = any(settings.columns[name].role == "input" for name in used) and all(parents)
    if has_own or has_inputs or table.info.roles:
        return []
    claimed = {"history", *(fold(each.name) for each in parents if each)}
    return [each for each in table.columns if fold(each.name) not in claimed and _is_chat(each)]


def _is_chat(column: Column) -> bool:
    if column.values.dtype != pl.String:
        return False
    sample = Column("", column.values.drop_nulls().head(_SAMPLE_ROWS), column.is_json).decoded()
    return 2 * sum(map(holds_turns, sample)) > len([value for value in sample if value])


def _system_beside(table: Table, chat: Column, settings: CaseSettings) -> Column | None:
    """Some requests have the system prompt in a field next to the turns."""
    prefix, dot, key = (
        ("", "", chat.name) if chat.name in table.names else chat.name.rpartition(".")
    )
    # Only beside `input`, as in a Responses request, are `instructions` surely for the model.
    keys = ["system", "system_prompt", "systemInstruction", "system_instruction"]
    keys += ["instructions"] * (fold(key) == "input")
    named = {fold(name) for name in settings.columns} - {"system"}
    paths = [prefix + dot + each for each in keys if fold(prefix + dot + each) not in named]
    return next(filter(None, (reach(table.columns, path) for path in paths)), None)


def _expanded(table: Table, column: Column, settings: CaseSettings) -> Table:
    beside = _system_beside(table, column, settings)
    prompts = beside.decoded() if beside else [None] * table.height
    talks, faults = list[Conversation](), dict[int, ValueError]()
    for at, (value, prompt) in enumerate(zip(column.decoded(), prompts, strict=True)):
        try:
            talks.append(conversation_of(value, prompt))
        except ValueError as error:
            talks.append(Conversation())
            faults[at] = error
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

    reasons = [
        f"the conversation in {column.name!r}: {faults[at]}" if at in faults else None
        for at in range(table.height)
    ]
    # The new `system` holds all of the file's own, which stays only for a spec that names it.
    is_taken_in = beside and fold(beside.name) == "system" and any(values["system"])
    if is_taken_in and "system_2" not in map(fold, settings.named_columns):
        table = replace(table, columns=tuple(each for each in table.columns if each is not beside))
    table = (
        table.with_doubts(*unread_conversations(table, column, faults, settings))
        .with_columns(made)
        .with_notes(f"conversations in {column.name!r}")
    )
    roles = {each.name: _ROLES.get(each.name, "input") for each in made}
    return table.with_info(
        chat=column.name,
        incidental=tuple(name for name in table.names if name not in roles),
        suggested_roles=roles,
        suggested_types=dict.fromkeys(images, "image"),
    ).skipping(pl.Series(reasons, dtype=pl.String), settings.error_cells == "skip")
