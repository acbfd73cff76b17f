"""One conversation, in OpenAI's form or ShareGPT's, as a question and the reply to it."""

from dataclasses import dataclass, field
from typing import Any

from skynet_pipeline.cases.shaping.lists import as_list
from skynet_pipeline.names import fold
from skynet_pipeline.readers.column import as_text, parsed

_SPEAKERS = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "bot", "ai", "model"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function", "observation", "ipython"), "tool"),
    "function_call": "call",
}


@dataclass
class Turn:
    speaker: str
    texts: list[str] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    calls: list[dict[str, Any]] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.texts)


@dataclass(frozen=True)
class Conversation:
    question: str | None = None
    answer: str | None = None
    system: str | None = None
    history: list[dict[str, str]] | None = None
    images: tuple[str, ...] = ()
    #: The calls that the reply makes.
    calls: list[dict[str, Any]] | None = None
    #: Whether earlier turns had calls, results or images, which a history of texts cannot hold.
    has_lossy_history: bool = False


def holds_turns(value: Any) -> bool:
    turns = as_list(value) or []
    return all(map(_is_turn, turns)) and any(_speaker(turn) == "user" for turn in turns)


def conversation_of(value: Any) -> Conversation:
    """Raises ValueError with the reason that the value makes no case."""
    if (given := as_list(value)) is None:
        raise ValueError("it is not a list of turns")
    turns = list(map(_turn, given))
    asked = [at for at, turn in enumerate(turns) if turn.speaker == "user"]
    if not asked:
        raise ValueError("it has no user turn")
    earlier, question, later = turns[: asked[-1]], turns[asked[-1]], turns[asked[-1] + 1 :]
    replies = [turn for turn in later if turn.speaker == "assistant"]
    history = [
        {"role": turn.speaker, "content": turn.text}
        for turn in earlier
        if turn.speaker in ("user", "assistant") and turn.text
    ]
    return Conversation(
        question=question.text,
        answer=next((turn.text for turn in reversed(replies) if turn.text), None),
        system="\n\n".join(turn.text for turn in turns if turn.speaker == "system") or None,
        history=history or None,
        images=tuple(question.images),
        calls=[call for turn in replies for call in turn.calls] or None,
        has_lossy_history=any(
            turn.calls or turn.images or turn.speaker == "tool" for turn in earlier
        ),
    )


def _is_turn(value: Any) -> bool:
    forms = ({"role", "content"}, {"role", "tool_calls"}, {"from", "value"})
    return isinstance(value, dict) and any(value.keys() >= form for form in forms)


def _speaker(turn: dict[str, Any]) -> str | None:
    return _SPEAKERS.get(fold(str(turn.get("role") or turn.get("from"))))


def _turn(given: Any) -> Turn:
    if not isinstance(given, dict):
        raise ValueError("a turn is not an object")
    if (speaker := _speaker(given)) is None:
        name = as_text(given.get("role") or given.get("from"))[:30]
        raise ValueError(f"a turn is from {name!r}, and not from the user, assistant or system")
    content = given.get("content", given.get("value"))
    if speaker == "call":
        return Turn("assistant", calls=[_call(parsed(content))])
    turn = Turn(speaker)
    if speaker == "tool":
        return turn
    parts = content if isinstance(content, list) else [] if content is None else [content]
    for part in parts:
        _add_part(turn, part)
    # Anthropic's form hands a tool's result back in a user turn.
    if parts and all(
        isinstance(part, dict) and part.get("type") == "tool_result" for part in parts
    ):
        return Turn("tool")
    calls = given.get("tool_calls") or given.get("function_call") or []
    turn.calls += map(_call, calls if isinstance(calls, list) else [calls])
    return turn


def _add_part(turn: Turn, part: Any) -> None:
    if not isinstance(part, dict) or not part.keys() & {"type", "text"}:
        turn.texts.append(as_text(part))
        return
    match part.get("type") or "text":
        case "text" | "input_text" | "output_text":
            turn.texts.append(as_text(part.get("text")))
        case "refusal":
            turn.texts.append(as_text(part.get("refusal")))
        case "image" | "image_url" | "input_image":
            turn.images.append(_image(part))
        case "tool_use":
            turn.calls.append(_call(part | {"arguments": part.get("input")}))
        case "tool_result" | "thinking" | "reasoning":
            pass
        case other:
            raise ValueError(
                f"it has a part of type {as_text(other)[:30]!r}, which no case can hold"
            )


def _image(part: dict[str, Any]) -> str:
    found = next(filter(None, map(part.get, ("image_url", "image", "url", "source"))), None)
    if isinstance(found, dict):
        encoded = found.get("data") and f"data:{found.get('media_type')};base64,{found['data']}"
        found = found.get("url") or encoded
    if not isinstance(found, str):
        raise ValueError("it has an image part that holds no image")
    return found


def _call(given: Any) -> dict[str, Any]:
    call = (given.get("function") or given) if isinstance(given, dict) else None
    if not (isinstance(call, dict) and isinstance(call.get("name"), str)):
        raise ValueError("it has a tool call with no name")
    arguments = parsed(call.get("arguments"))
    return {"name": call["name"]} | ({} if arguments is None else {"arguments": arguments})
