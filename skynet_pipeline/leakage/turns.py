"""An input that holds the earlier turns of a conversation, as a list or as a transcript."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, cycle
from typing import Any, NamedTuple, Self

import polars as pl

from skynet_pipeline.cases.shaping.lists import opened
from skynet_pipeline.cases.shaping.turns import turns_of
from skynet_pipeline.table.column import Column, as_text

_HISTORY_NAME = re.compile(r"history|conversation|dialog|turns|messages|transcript|chat", re.I)
_USERS, _ASSISTANTS = "user|human|customer|client", "assistant|agent|ai|bot|gpt|model"
_CAPTION = re.compile(rf"(?im)(?:^|(?<=[.!?|] ))[ \t]*({_USERS}|{_ASSISTANTS})[ \t]*:")
_SAMPLE = 20
#: The start of a turn is enough to know it by.
LONGEST_TURN = 300


class Said(NamedTuple):
    by_user: bool
    text: str


@dataclass(frozen=True)
class EarlierTurns:
    field: Column

    @classmethod
    def of(cls, field: Column) -> Self | None:
        """None unless most of the input's first values hold turns."""
        if field.values.dtype != pl.String:
            return None
        filled = field.values.filter(field.values.str.len_bytes() > 2).head(_SAMPLE)
        sample = Column(field.name, filled, field.is_json).decoded()
        with_turns = sum(bool(_said_in(value, field.name)) for value in sample)
        return cls(field) if 2 * with_turns > len(sample) else None

    @cached_property
    def turns(self) -> list[list[Said]]:
        """Those of each case."""
        return [_said_in(value, self.field.name) for value in self.field.decoded()]

    @cached_property
    def outlines(self) -> pl.Series:
        """For each case, what the user has said so far, and the last reply to it."""
        outlines = [
            " ".join(said.text for said in turns if said.by_user or said is turns[-1])
            for turns in self.turns
        ]
        outlines_read = pl.Series(outlines, dtype=pl.String)
        is_unread = (outlines_read == "") & (self.field.text != "[]")
        return self.field.text.zip_with(is_unread, outlines_read)


def _said_in(value: Any, name: str) -> list[Said]:
    """Bare texts may be options or passages, so they are turns only under a name that says so."""
    value, is_named = opened(value), bool(_HISTORY_NAME.search(name))
    if isinstance(value, str):
        turns = _of_transcript(value) if is_named else []
    elif not isinstance(value, list):
        turns = []
    elif all(map(_is_text_message, value)):
        turns = [
            Said(_is_user(message["role"]), message.get("content") or message.get("text") or "")
            for message in value
            if message["role"].lower() != "system"
        ]
    else:
        turns = _of_messages(value) or (_of_bare_texts(value) if is_named else [])
    return [Said(said.by_user, said.text[:LONGEST_TURN]) for said in turns if said.text.strip()]


def _is_text_message(message: Any) -> bool:
    """The commonest form, and that of the ap format."""
    if not (isinstance(message, dict) and isinstance(message.get("role"), str)):
        return False
    return isinstance(message.get("content", message.get("text")), str)


def _is_user(speaker: str) -> bool:
    return speaker.lower() in _USERS.split("|")


def _of_messages(messages: list[Any]) -> list[Said]:
    try:
        turns = turns_of(messages)
    except ValueError:
        return []
    spoken = (turn for turn in turns if turn.speaker in ("user", "assistant"))
    return [Said(turn.speaker == "user", turn.text) for turn in spoken]


def _of_bare_texts(texts: list[Any]) -> list[Said]:
    """They take turns, the user first. They may come in pairs."""
    flat = chain.from_iterable(text if isinstance(text, list) else [text] for text in texts)
    return list(map(Said, cycle([True, False]), map(as_text, flat)))


def _of_transcript(text: str) -> list[Said]:
    pieces = _CAPTION.split(text)
    return [
        Said(_is_user(speaker), said.strip())
        for speaker, said in zip(pieces[1::2], pieces[2::2], strict=True)
    ]
