"""The turns of a conversation, from any of the forms in which programs log them.

The forms are those of OpenAI's Chat Completions and Responses, Anthropic, Gemini, ShareGPT and
LangChain. Chat logs and a model's replies are both read here.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from skynet_pipeline.cases.shaping import gemini
from skynet_pipeline.cases.shaping.lists import as_list
from skynet_pipeline.names import fold
from skynet_pipeline.table.column import as_text, parsed

_SPEAKERS = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "bot", "ai", "model"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function", "observation", "ipython", "tool_response"), "tool"),
    **dict.fromkeys(("function_call", "tool_call"), "call"),
}
#: What a model thought or was offered, which is no part of what was said.
_UNSAID = ("thinking", "redacted_thinking", "reasoning", "mcp_list_tools")
_CONTENT_KEYS = {"content", "value", "parts", "tool_calls", "function_call", "refusal"}
_ARGUMENT_KEYS = (
    "arguments",
    "args",
    "input",
    "action",
    "queries",
    "code",
    "operation",
    "parameters",
)


class NoCaseError(ValueError):
    """The conversation is understood, and no case can be made of it."""


@dataclass
class Call:
    name: str
    arguments: Any = None
    #: A custom tool takes free text, where a function takes JSON.
    is_custom: bool = False
    id: str | None = None


@dataclass
class Turn:
    speaker: str
    texts: list[str] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    #: The id of the call whose result a tool's turn is.
    call_id: str | None = None
    #: Why a part of it, such as audio, could not be kept.
    fault: NoCaseError | None = None

    @property
    def text(self) -> str:
        """A model's text is cut into blocks in mid-sentence, wherever it cites a source."""
        return ("" if self.speaker == "assistant" else "\n").join(self.texts)

    @property
    def is_only_text(self) -> bool:
        return not (self.images or self.calls or self.speaker == "tool")


def holds_turns(value: Any) -> bool:
    messages = list(map(_unwrapped, _messages(value) or []))
    return all(map(_is_turn, messages)) and any(_speaker(each) == "user" for each in messages)


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and _is_turn(_unwrapped(value))


def turns_of(value: Any, skips_odd_parts: bool = False) -> list[Turn]:
    """Raises ValueError with the reason that the value cannot be read."""
    if (messages := _messages(value)) is None:
        raise (ValueError if as_text(value).strip() else NoCaseError)("it is not a list of turns")
    turns: list[Turn] = []
    for turn in (turn for each in messages for turn in _plain(each) or _turns(_unwrapped(each))):
        if turn.fault and not skips_odd_parts:
            raise turn.fault
        # Some forms give each call of one reply as a message of its own.
        if turn.calls and not turn.text and turns and turns[-1].speaker == "assistant":
            turns[-1].calls += turn.calls
        else:
            turns.append(turn)
    return list(_with_calls_numbered(turns))


def text_of(content: Any) -> str:
    """The text of content that is given apart from any turn, as a system prompt may be."""
    turns = _content("system", content)
    for turn in turns:
        if turn.fault:
            raise turn.fault
    return "\n".join(turn.text for turn in turns)


def _messages(value: Any) -> list[Any] | None:
    found = as_list(value)
    # A trace holds the messages as a batch of one.
    is_batch = found and len(found) == 1 and isinstance(found[0], list) and not _is_pair(found[0])
    return found[0] if found and is_batch else found


def _is_pair(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and fold(str(value[0])) in _SPEAKERS


def _unwrapped(message: Any) -> Any:
    """LangChain saves a message as a pair, or with its fields under `data` or `kwargs`."""
    if _is_pair(message):
        return {"role": message[0], "content": message[1]}
    if not isinstance(message, dict) or message.get("role") or message.get("from"):
        return message
    kind = message.get("type")
    # Gemini takes content with no role for the user's.
    if not kind and isinstance(parts := message.get("parts"), list):
        is_content = parts and all(map(gemini.is_part, parts))
        return message | {"role": "user"} if is_content else message
    if kind == "constructor" and isinstance(path := message.get("id"), list) and path:
        kind = path[-1]
    fields = message.get("data") or message.get("kwargs") or message
    if not (isinstance(fields, dict) and "content" in fields):
        return message
    role = fields.get("role") or as_text(kind).removesuffix("Chunk").removesuffix("Message")
    if fold(str(role)) not in _SPEAKERS.keys() - {"function_call", "tool_call"}:
        return message
    more = fields.get("additional_kwargs")
    stated = {key: value for key, value in fields.items() if value or key == "content"}
    return (more if isinstance(more, dict) else {}) | stated | {"role": role}


def _is_turn(message: Any) -> bool:
    if not isinstance(message, dict):
        return False
    has_speaker = bool(message.keys() & {"role", "from"})
    return (has_speaker and bool(message.keys() & _CONTENT_KEYS)) or _is_item(message)


def _is_item(message: dict[str, Any]) -> bool:
    """In the Responses form, calls, results and reasoning stand among the messages."""
    kind = as_text(message.get("type"))
    is_known = kind in _UNSAID or kind.endswith(("_call", "_call_output"))
    return is_known and _speaker(message) is None


def _speaker(message: dict[str, Any]) -> str | None:
    return _SPEAKERS.get(fold(str(message.get("role") or message.get("from"))))


def _plain(message: Any) -> list[Turn] | None:
    """Most messages are only a role and a text, and need none of the other rules."""
    match message:
        case {"role": "user" | "assistant" | "system" as role, "content": str(text)}:
            return [Turn(role, [text])] if len(message) == 2 else None
    return None


def _turns(message: Any) -> list[Turn]:
    if not isinstance(message, dict):
        raise ValueError("a turn is not an object")
    if _is_item(message):
        return _item(message)
    if (speaker := _speaker(message)) is None:
        name = as_text(_first(message, "role", "from", "type"))[:30]
        raise ValueError(f"a turn is from {name!r}, and not from the user, assistant or system")
    if speaker == "user" and not message.keys() & _CONTENT_KEYS:
        raise ValueError("a turn has no `content`")
    content = _first(message, "content", "value")
    content = message if content is None and message.get("parts") else content
    if speaker == "call":
        return [Turn("assistant", calls=_calls(content))]
    if speaker == "tool" and content is message and any(map(_is_result, _parts(content))):
        return _content(speaker, content)
    if speaker == "tool":
        return [_result(content, message.get("tool_call_id"))]
    turns = _content(speaker, content or message.get("refusal") or content)
    # LangChain repeats in `tool_calls` the calls that the content has.
    if not any(turn.calls for turn in turns):
        turns[-1].calls += _calls(message.get("tool_calls") or message.get("function_call") or [])
    return turns


def _item(item: dict[str, Any]) -> list[Turn]:
    kind = item["type"]
    if kind in _UNSAID:
        return []
    if kind.endswith("_output"):
        return [_result(item.get("output"), _first(item, "call_id", "id"))]
    is_built_in = kind not in ("function_call", "custom_tool_call", "tool_call")
    call = _call(
        item | {"name": item.get("name") or kind.removesuffix("_call")} if is_built_in else item
    )
    turns = [Turn("assistant", calls=[call])]
    # A tool that the provider runs itself has its result in the same item.
    result = _first(item, "output", "outputs", "results")
    return turns if result is None else [*turns, _result(result, call.id)]


def _content(speaker: str, content: Any) -> list[Turn]:
    """Anthropic's form has a tool's result among the parts of a message, which it then divides."""
    turns: list[Turn] = []
    for part in _parts(content):
        if _is_result(part):
            call_id = _first(part, "tool_use_id", "tool_call_id")
            turns.append(_result(_first(part, "content", "output"), call_id))
            continue
        if not turns or turns[-1].speaker != speaker:
            turns.append(Turn(speaker))
        if _is_built_in_call(part):
            turns[-1].calls += _item(part)[0].calls
            continue
        try:
            _add_part(turns[-1], part)
        except NoCaseError as fault:
            turns[-1].fault = turns[-1].fault or fault
    return turns or [Turn(speaker)]


def _is_result(part: Any) -> bool:
    return isinstance(part, dict) and as_text(part.get("type")).endswith("tool_result")


def _is_built_in_call(part: Any) -> bool:
    """LangChain keeps an item of the Responses form, such as a web search, among the parts."""
    kind = as_text(part.get("type")) if isinstance(part, dict) else ""
    return kind.endswith("_call") and not kind.endswith(("tool_call", "function_call"))


def _parts(content: Any) -> list[Any]:
    if isinstance(content, dict) and isinstance(content.get("parts"), list):
        return list(map(gemini.typed, content["parts"]))
    return content if isinstance(content, list) else [] if content is None else [content]


def _result(content: Any, call_id: Any) -> Turn:
    """A tool may return any JSON, so what is no list of texts and images is kept as its text."""
    turn = Turn("tool", call_id=as_text(call_id) or None)
    parts = _parts(content)
    if not all(isinstance(part, dict) and "type" in part for part in parts):
        parts = [as_text(content)]
    for part in parts:
        try:
            _add_part(turn, part)
        except ValueError:
            turn.texts.append(as_text(part))
    return turn


def _add_part(turn: Turn, part: Any) -> None:
    if not isinstance(part, dict) or not part.keys() & {"type", "text"}:
        turn.texts.append(as_text(part))
        return
    match as_text(part.get("type")) or "text":
        case "text" | "input_text" | "output_text":
            turn.texts.append(as_text(part.get("text")))
        case "refusal":
            turn.texts.append(as_text(part.get("refusal")))
        case "image" | "image_url" | "input_image":
            turn.images.append(_image(part))
        case kind if kind.endswith(("tool_use", "tool_call", "function_call")):
            turn.calls.append(_call(part))
        case kind if kind not in _UNSAID:
            raise NoCaseError(f"it has a part of type {kind[:30]!r}, which no case can hold")


def _image(part: dict[str, Any]) -> str:
    found = next(filter(None, map(part.get, ("image_url", "image", "url", "source"))), part)
    if isinstance(found, dict):
        data, kind = _first(found, "data", "base64"), _first(found, "media_type", "mime_type")
        found = found.get("url") or (data and f"data:{kind};base64,{data}")
    if not isinstance(found, str):
        raise NoCaseError("it has an image part that holds no image")
    return found


def _calls(given: Any) -> list[Call]:
    return [_call(parsed(each)) for each in _parts(parsed(given))]


def _call(given: Any) -> Call:
    outer = given if isinstance(given, dict) else {}
    call = outer.get("function") or outer.get("custom") or outer
    if not (isinstance(call, dict) and isinstance(call.get("name"), str)):
        raise ValueError("it has a tool call with no name")
    is_custom = outer.get("type") in ("custom", "custom_tool_call")
    arguments = _first(call, *_ARGUMENT_KEYS)
    return Call(
        call["name"],
        arguments if is_custom else parsed(arguments),
        is_custom,
        as_text(_first(outer, "call_id", "id")) or None,
    )


def _first(fields: dict[str, Any], *keys: str) -> Any:
    """Parquet gives every message the keys of all the others, as nulls."""
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def _with_calls_numbered(turns: list[Turn]) -> Iterator[Turn]:
    """A provider's ids are random, and would hide that two conversations are the same.

    A result that names no call belongs to the first that is still waiting.
    """
    waiting: dict[str, str | None] = {}
    count = 0
    for at, turn in enumerate(turns):
        if turn.calls:
            waiting = {}
        for call in turn.calls:
            count += 1
            waiting[f"call_{count}"], call.id = call.id, f"call_{count}"
        if turn.speaker != "tool":
            yield turn
            continue
        is_last = all(each.speaker != "tool" for each in turns[at + 1 : at + 2])
        results = parsed(turn.text) if is_last and not turn.call_id else None
        if isinstance(results, list) and len(results) == len(waiting) > 1:
            # ShareGPT's form answers parallel calls with one list.
            for id_, result in zip(waiting, results, strict=True):
                yield Turn("tool", [as_text(result)], call_id=id_)
            waiting = {}
            continue
        named = [new for new, old in waiting.items() if old == turn.call_id]
        turn.call_id = next(iter(named or waiting), None)
        waiting.pop(turn.call_id or "", None)
        yield turn
