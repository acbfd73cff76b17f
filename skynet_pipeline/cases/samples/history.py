"""What was said before the question: a `history` column, or an input that lists several turns."""

import re
from contextlib import suppress
from typing import Any

from skynet_pipeline import ap_format
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.shaping.lists import as_list
from skynet_pipeline.cases.shaping.turns import Turn, turns_of
from skynet_pipeline.table.column import as_text

_TURNS = re.compile(r"(?i)turns|questions|prompts?|queries|utterances")


def rich_turns(history: Any) -> list[Turn]:
    """The turns of a history that is spelled as chat APIs spell it, if it has more than text."""
    is_chat = isinstance(history, list) and all(
        isinstance(each, dict) and each.get("role") in ("user", "assistant", "tool")
        for each in history
    )
    if is_chat and any(map(_is_more_than_text, history)):
        with suppress(ValueError):
            return turns_of(history)
    return []


def respelled(history: Any) -> Any:
    """A history of text, with `role` and `text` where a turn has a chat's `role` and `content`."""
    if not isinstance(history, list):
        return history
    return [
        {"role": ap_format.AUTHORS[turn["role"]], "text": turn["content"]}
        if isinstance(turn, dict)
        and turn.keys() == {"role", "content"}
        and turn["role"] in ("user", "assistant")
        else turn
        for turn in history
    ]


def column_of_turns(cases: Cases, excluded: list[str]) -> str | None:
    """An input that lists user turns, if the output lists as many references in every case."""
    output = cases.output
    if output is None or not output.is_json:
        return None
    references = output.decoded()
    for column in cases.fields("input"):
        if not column.is_json or column.name in excluded:
            continue
        pairs = [
            (turns, refs) for turns, refs in zip(column.decoded(), references, strict=True) if refs
        ]
        if not all(are_texts(a) and are_texts(b) and len(a) == len(b) for a, b in pairs):
            continue
        texts = [text for turns, _ in pairs for text in turns]
        # Tokens and their tags are two lists of one length too.
        are_sentences = sum(len(text.split()) for text in texts) >= 3 * len(texts)
        if len(texts) > len(pairs) and (are_sentences or _TURNS.search(column.name)):
            return column.name
    return None


def as_conversation(turns: Any, references: Any) -> tuple[list[Turn], Any, Any]:
    """The history, the question and its answer. Each earlier turn has its reference as reply."""
    if not (asked := as_list(turns)):
        return [], None, None
    replies = references or [None] * len(asked)
    history = [
        Turn(speaker, [as_text(text)])
        for pair in zip(asked[:-1], replies, strict=False)
        for speaker, text in zip(("user", "assistant"), pair, strict=True)
        if text
    ]
    return history, asked[-1], replies[-1]


def are_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


def _is_more_than_text(message: dict[str, Any]) -> bool:
    has_parts = isinstance(message.get("content"), list)
    return has_parts or message["role"] == "tool" or "tool_calls" in message
