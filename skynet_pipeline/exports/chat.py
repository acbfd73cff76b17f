"""Fine-tuning: JSON Lines of `messages` that end in the answer, as OpenAI and TRL take them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from skynet_pipeline.cases.samples.model import Sample
from skynet_pipeline.cases.shaping.conversation import openai_message
from skynet_pipeline.cases.shaping.turns import Turn
from skynet_pipeline.checks.export import Omission
from skynet_pipeline.exports.json_files import LeftOutError, count_objects, sample_files
from skynet_pipeline.exports.model import ExportInput, File
from skynet_pipeline.table.column import find

_IMAGE_PART = r'"type":\s*"(?:image|image_url|input_image)"'


def render(dataset: ExportInput) -> Iterator[File | Omission]:
    roles = dataset.splits["train"].roles
    histories = (find(cases.fields("input"), "history") for cases in dataset.splits.values())
    has_images = any(name in roles.images for name in roles.having("input")) or any(
        each.text.str.contains(_IMAGE_PART).any() for each in histories if each
    )
    return sample_files(dataset, ".chat.jsonl", partial(_entries, has_images), is_scored=False)


def count_cases(file: File) -> int:
    return count_objects(file, lambda each: each["messages"][-1]["role"] == "assistant")


def openai_messages(sample: Sample) -> list[dict[str, Any]]:
    """Only the user's messages can have images."""
    return [
        openai_message(turn if turn.speaker == "user" else replace(turn, images=[]))
        for turn in sample.conversation(sample.prompt())
    ]


def openai_omissions(sample: Sample) -> Iterator[str]:
    if any(turn.images and turn.speaker != "user" for turn in sample.turns_before):
        yield "an image from a tool or the model is not in its messages"


def _entries(has_images: bool, sample: Sample) -> Iterator[dict[str, Any] | str]:
    answers = [each for each in sample.answers if each.strip()]
    has_arguments = all(call.arguments is not None for call in sample.tool_calls)
    # Between the calls and an answer stood the calls' results, which the case does not have.
    calls = sample.tool_calls if has_arguments and not answers else []
    if not ((answers or calls) and (sample.images or sample.prompt())):
        raise LeftOutError("it has no question and answer to learn from")
    unplaced = {
        "each accepted answer after the first": answers[1:] and not sample.choices,
        "a list of tool calls": sample.tool_calls and not calls,
        "a JSON schema": sample.json_schema is not None,
    }
    for part in filter(unplaced.get, unplaced):
        yield f"{part} is not in its messages"
    yield from openai_omissions(sample)
    earlier = sum(len(turn.calls) for turn in sample.turns_before)
    reply = Turn(
        "assistant",
        [", ".join(answers)] if sample.choices else answers[:1],
        calls=[replace(call, id=f"call_{at}") for at, call in enumerate(calls, earlier + 1)],
    )
    messages = [*openai_messages(sample), openai_message(reply)]
    if has_images:
        # Loaders that are built on Arrow need the content of every message to be of one type.
        messages = [each | {"content": _parts(each["content"])} for each in messages]
    yield {"messages": messages}


def _parts(content: Any) -> Any:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content
