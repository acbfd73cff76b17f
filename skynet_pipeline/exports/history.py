"""A history that is more than text: tool calls, their results and images."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from skynet_pipeline.cases.shaping.turns import Turn, turns_of
from skynet_pipeline.readers.column import parsed

_CHAT_ROLES = ("user", "assistant", "tool")
_PORTABLE_IMAGE = re.compile(r"(?i)https?://|data:image/")


def chat_turns(history: Any) -> list[Turn] | None:
    """The turns of a history that is spelled as chat APIs spell it, and has more than text."""
    messages = parsed(history)
    if not isinstance(messages, list):
        return None
    if not all(isinstance(each, dict) and each.get("role") in _CHAT_ROLES for each in messages):
        return None
    if any(map(_is_more_than_text, messages)):
        with suppress(ValueError):
            return turns_of(messages)
    return None


def spoken(turns: list[Turn]) -> list[Turn]:
    """The turns in which the user or the model says something."""
    return [turn for turn in turns if turn.speaker != "tool" and turn.text]


def without_image_files(turns: list[Turn]) -> list[Turn]:
    """A tool would open a path on the machine where it runs."""
    return [
        replace(turn, images=list(filter(_PORTABLE_IMAGE.match, turn.images)))
        if turn.images
        else turn
        for turn in turns
    ]


def _is_more_than_text(message: dict[str, Any]) -> bool:
    has_parts = isinstance(message.get("content"), list)
    return has_parts or message["role"] == "tool" or "tool_calls" in message
