"""Inspect AI: JSON Lines of `id`, `input`, `target` and `metadata`, for `json_dataset`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from skynet_pipeline.cases.samples.columns import instruction_column
from skynet_pipeline.cases.samples.model import Sample
from skynet_pipeline.cases.shaping.turns import Call, Turn
from skynet_pipeline.checks.export import Omission
from skynet_pipeline.exports.json_files import LeftOutError, count_objects, sample_files
from skynet_pipeline.exports.model import ExportInput, File


def render(dataset: ExportInput) -> Iterator[File | Omission]:
    entries = partial(_entries, instruction_column(dataset.splits["train"]))
    return sample_files(dataset, ".inspect.jsonl", entries)


def count_cases(file: File) -> int:
    return count_objects(file, lambda each: isinstance(each["input"], str | list) and each["input"])


def _entries(instruction_key: str, sample: Sample) -> Iterator[dict[str, Any] | str]:
    # Inspect's `multiple_choice` solver letters the options itself.
    prompt = sample.prompt(with_choices=False) or "Choose an option." * bool(sample.choices)
    messages = _messages(sample.conversation(prompt))
    if not messages:
        raise LeftOutError("it has no input to ask")
    criteria = {
        "a judge's instruction": sample.instructions,
        "a JSON schema": sample.json_schema is not None,
        "a list of tool calls": sample.tool_calls,
    }
    for criterion in filter(criteria.get, criteria):
        yield f"{criterion} is no target, and is only in `metadata`"
    entry: dict[str, Any] = {
        "id": sample.id,
        "input": messages if sample.history or sample.images else prompt,
    }
    if sample.choices:
        entry["choices"] = sample.choices
    if sample.answers:
        entry["target"] = sample.answers if len(sample.answers) > 1 else sample.answers[0]
    if details := sample.details(instruction_key):
        entry["metadata"] = details
    yield entry


def _messages(turns: list[Turn]) -> list[dict[str, Any]]:
    functions = {call.id: call.name for turn in turns for call in turn.calls}
    messages = []
    for turn in turns:
        message: dict[str, Any] = {"role": turn.speaker, "content": turn.text}
        if turn.images:
            text = [{"type": "text", "text": turn.text}] if turn.text else []
            message["content"] = text + [{"type": "image", "image": url} for url in turn.images]
        if turn.calls:
            message["tool_calls"] = list(map(_call, turn.calls))
        if turn.call_id:
            message |= {"tool_call_id": turn.call_id, "function": functions[turn.call_id]}
        messages.append(message)
    return messages


def _call(call: Call) -> dict[str, Any]:
    """Inspect's arguments are always an object, which has a custom tool's text as `input`."""
    arguments = {} if call.arguments is None else call.arguments
    return {
        "id": call.id,
        "function": call.name,
        "arguments": arguments if isinstance(arguments, dict) else {"input": arguments},
        "type": "custom" if call.is_custom else "function",
    }
