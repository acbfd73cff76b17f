"""A conversation as a question, what came before it and the reply to it."""

from dataclasses import dataclass
from typing import Any

from skynet_pipeline.cases.shaping.replies import reply_among
from skynet_pipeline.cases.shaping.turns import Call, NoCaseError, Turn, text_of, turns_of
from skynet_pipeline.table.column import as_text


@dataclass(frozen=True)
class Conversation:
    question: str | None = None
    answer: str | None = None
    system: str | None = None
    #: The earlier turns, as the messages of OpenAI's Chat Completions.
    history: list[dict[str, Any]] | None = None
    images: tuple[str, ...] = ()
    #: The calls that the reply makes.
    calls: list[dict[str, Any]] | None = None


def conversation_of(value: Any, system: Any = None) -> Conversation:
    """`system` is a prompt from beside the turns. Raises ValueError if there is no case."""
    turns = turns_of(value)
    asked = [at for at, turn in enumerate(turns) if turn.speaker == "user"]
    if not asked:
        raise NoCaseError("it has no user turn")
    earlier, question, reply = turns[: asked[-1]], turns[asked[-1]], reply_among(turns)
    prompts = [turn.text for turn in turns if turn.speaker == "system"]
    if (beside := text_of(system)).strip() and beside not in prompts:
        prompts.insert(0, beside)
    history = [
        openai_message(turn)
        for turn in earlier
        if turn.speaker != "system" and (turn.text or not turn.is_only_text)
    ]
    return Conversation(
        question=question.text,
        answer=reply.text or None,
        system="\n\n".join(prompts) or None,
        history=history or None,
        images=tuple(question.images),
        calls=[_expected(call) for call in reply.calls] or None,
    )


def openai_message(turn: Turn) -> dict[str, Any]:
    message: dict[str, Any] = {"role": turn.speaker, "content": turn.text}
    if turn.images:
        text = [{"type": "text", "text": turn.text}] if turn.text else []
        images = [{"type": "image_url", "image_url": {"url": url}} for url in turn.images]
        message["content"] = [*text, *images]
    if turn.calls:
        message["content"] = message["content"] or None
        message["tool_calls"] = list(map(_openai_call, turn.calls))
    if turn.call_id:
        message["tool_call_id"] = turn.call_id
    return message


def _openai_call(call: Call) -> dict[str, Any]:
    kind, key = ("custom", "input") if call.is_custom else ("function", "arguments")
    arguments = as_text(call.arguments) or ("" if call.is_custom else "{}")
    return {"id": call.id, "type": kind, kind: {"name": call.name, key: arguments}}


def _expected(call: Call) -> dict[str, Any]:
    arguments = {} if call.arguments is None else {"arguments": call.arguments}
    return {"name": call.name} | arguments | ({"type": "custom"} if call.is_custom else {})
