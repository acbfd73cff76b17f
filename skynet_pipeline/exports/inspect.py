"""Inspect AI: JSON Lines of `id`, `input`, `target` and `metadata`, for `json_dataset`."""

from collections.abc import Iterator
from typing import Any

from skynet_pipeline.checks.export import Omission
from skynet_pipeline.exports.json_files import count_objects
from skynet_pipeline.exports.model import ExportInput, File
from skynet_pipeline.exports.samples import Sample, sample_files


def render(dataset: ExportInput) -> Iterator[File | Omission]:
    return sample_files(dataset, ".inspect.jsonl", _entries)


def count_cases(file: File) -> int:
    return count_objects(file, lambda each: isinstance(each["input"], str | list) and each["input"])


def _entries(sample: Sample) -> Iterator[dict[str, Any] | Omission]:
    # Inspect's `multiple_choice` solver letters the options itself.
    prompt = sample.prompt(with_choices=False) or "Choose an option." * bool(sample.choices)
    messages = sample.messages(lambda url: {"type": "image", "image": url}, prompt)
    if not messages:
        yield sample.omission("it has no input to ask", whole_case=True)
        return
    criteria = {
        "a judge's instruction": sample.instructions,
        "a JSON schema": sample.json_schema is not None,
        "a list of tool calls": sample.tool_calls,
    }
    for criterion in filter(criteria.get, criteria):
        yield sample.omission(f"{criterion} is no target, and is only in `metadata`")
    entry: dict[str, Any] = {
        "id": sample.id,
        "input": messages if sample.history or sample.images else prompt,
    }
    if sample.choices:
        entry["choices"] = sample.choices
    if sample.answers:
        entry["target"] = sample.answers if len(sample.answers) > 1 else sample.answers[0]
    if sample.details:
        entry["metadata"] = sample.details
    yield entry
