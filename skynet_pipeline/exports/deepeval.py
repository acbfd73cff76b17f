"""DeepEval: an array of single-turn goldens, for `add_goldens_from_json_file`."""

import re
from collections.abc import Iterator
from typing import Any

from skynet_pipeline.checks.export import Omission
from skynet_pipeline.exports.json_files import count_objects
from skynet_pipeline.exports.model import ExportInput, File
from skynet_pipeline.exports.samples import Sample, sample_files

# DeepEval loads the file or URL that such a marker names, and has no way to escape one.
_MARKER = re.compile(r"\[DEEPEVAL:(?:IMAGE|PDF):")
_NAMEABLE_IMAGE = re.compile(r"https?://[^\]\n]+")


def render(dataset: ExportInput) -> Iterator[File | Omission]:
    return sample_files(dataset, ".deepeval.json", _entries)


def count_cases(file: File) -> int:
    return count_objects(
        file,
        lambda each: all(
            isinstance(text, str) for text in (each["input"], each.get("expected_output", ""))
        ),
    )


def _entries(sample: Sample) -> Iterator[dict[str, Any] | Omission]:
    prompt = sample.prompt(with_contexts=False)
    if any(map(_MARKER.search, (prompt, *sample.passages, *sample.answers, *sample.instructions))):
        yield sample.omission("DeepEval would take its text for an image marker", whole_case=True)
        return
    embedded = {
        name: url for name, url in sample.images.items() if not _NAMEABLE_IMAGE.fullmatch(url)
    }
    # Conversational goldens have turns, but no expected output, and cannot share a dataset.
    unplaced = {
        "a chat history": sample.history,
        "an embedded image": embedded,
        "each accepted answer after the first": sample.answers[1:],
        "a JSON schema": sample.json_schema is not None,
    }
    for part in filter(unplaced.get, unplaced):
        yield sample.omission(f"{part} is only in `additional_metadata`")

    markers = [
        f"[DEEPEVAL:IMAGE:{url}]" for name, url in sample.images.items() if name not in embedded
    ]
    optional = {
        # The hallucination metric reads the first of these, and the RAG metrics the second.
        "context": sample.passages,
        "retrieval_context": sample.passages,
        "expected_tools": [{"name": call.name} for call in sample.tool_calls],
        "expectations": sample.instructions and {"must": sample.instructions},
        "additional_metadata": sample.details | embedded,
    }
    entry = {"name": sample.id, "input": "\n".join(filter(None, [prompt, *markers]))}
    if sample.answers:
        entry["expected_output"] = sample.answers[0]
    yield entry | {key: value for key, value in optional.items() if value}
