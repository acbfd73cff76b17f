"""A model's reply, out of whatever its SDK put around it. `turns.py` reads the messages."""

from typing import Any

from skynet_pipeline.cases.shaping import gemini
from skynet_pipeline.cases.shaping.lists import opened
from skynet_pipeline.cases.shaping.turns import Turn, is_message, turns_of

_THOUGHTS = ("thinking", "redacted_thinking", "reasoning")
_CALLS_AND_RESULTS = ("tool_use", "tool_call", "tool_result")


def reply_in(value: Any) -> Turn | None:
    """The last text and all the calls of a message, of its parts, or of a whole completion.

    It is None for any other value. Parts that are neither text nor calls are passed over.
    """
    messages = _messages(opened(value))
    if not messages:
        return None
    try:
        turns = turns_of(messages, skips_odd_parts=True)
    except ValueError:
        return None
    if turns and all(turn.speaker != "assistant" for turn in turns):
        return None
    return reply_among(turns)


def reply_among(turns: list[Turn]) -> Turn:
    """What the assistant said and called after the user's last turn."""
    asked = max((at for at, turn in enumerate(turns) if turn.speaker == "user"), default=-1)
    own = [turn for turn in turns[asked + 1 :] if turn.speaker == "assistant"]
    texts = [turn.text for turn in own if turn.text]
    return Turn("assistant", texts[-1:], calls=[call for turn in own for call in turn.calls])


def _messages(value: Any) -> list[Any] | None:
    if isinstance(value, list):
        return _messages_of_list(value)
    if is_message(value) and (value.get("role") or not value.get("parts")):
        return [value]
    match value:
        case {"choices": [{"message": dict(message)}, *_]}:
            return [{"content": None} | message | {"role": "assistant"}]
        case {"object": "text_completion", "choices": [{"text": text}, *_]}:
            return [{"role": "assistant", "content": text}]
        case {"candidates": [{"content": {"parts": list(parts)}}, *_]}:
            return [{"role": "model", "parts": parts}]
        case {"candidates": [{"finishReason": _} | {"finish_reason": _}, *_]}:
            return [{"role": "model", "parts": []}]
        case {"output": list(items)} | {"messages": list(items)} if all(map(is_message, items)):
            return items
        case {"message": message} if is_message(message):
            return [message]
    return None


def _messages_of_list(items: list[Any]) -> list[Any] | None:
    if not items:
        return None
    if all(map(gemini.is_part, items)):
        return [{"role": "model", "parts": items}]
    if all(map(is_message, items)):
        return items
    if any(map(_is_block, items)) and all(isinstance(item, dict) for item in items):
        return [{"role": "assistant", "content": items}]
    return None


def _is_block(part: Any) -> bool:
    match part:
        case {"type": "text" | "output_text"}:
            return "text" in part
        case {"type": str(kind)}:
            return kind in _THOUGHTS or kind.endswith(_CALLS_AND_RESULTS)
    return False
