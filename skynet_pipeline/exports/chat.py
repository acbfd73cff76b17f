"""Fine-tuning: JSON Lines of `messages` that end in the answer, as OpenAI and TRL take them."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from skynet_pipeline.checks.export import Omission
from skynet_pipeline.exports.json_files import count_objects
from skynet_pipeline.exports.model import ExportInput, File
from skynet_pipeline.exports.samples import Sample, openai_image, sample_files


def render(dataset: ExportInput) -> Iterator[File | Omission]:
    roles = dataset.splits["train"].roles
    has_images = any(name in roles.images for name in roles.having("input"))
    return sample_files(dataset, ".chat.jsonl", partial(_entries, has_images), scores=False)


def count_cases(file: File) -> int:
    return count_objects(file, lambda each: each["messages"][-1]["role"] == "assistant")


def _entries(has_images: bool, sample: Sample) -> Iterator[dict[str, Any] | Omission]:
    answers = [each for each in sample.answers if each.strip()]
    if not (answers and (sample.images or sample.prompt())):
        yield sample.omission("it has no question and answer to learn from", whole_case=True)
        return
    unplaced = {
        "each accepted answer after the first": answers[1:] and not sample.choices,
        "a list of tool calls": sample.tool_calls,
        "a JSON schema": sample.json_schema is not None,
    }
    for part in filter(unplaced.get, unplaced):
        yield sample.omission(f"{part} is not in its messages")
    reply = {"role": "assistant", "content": ", ".join(answers) if sample.choices else answers[0]}
    messages = [*sample.messages(openai_image, sample.prompt()), reply]
    if has_images:
        # Loaders that are built on Arrow need the content of every message to be of one type.
        messages = [each | {"content": _parts(each["content"])} for each in messages]
    yield {"messages": messages}


def _parts(content: Any) -> Any:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content
