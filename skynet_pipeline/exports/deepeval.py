"""DeepEval: an array of single-turn goldens, for `add_goldens_from_json_file`."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from skynet_pipeline.cases.samples.columns import instruction_column
from skynet_pipeline.cases.samples.model import Sample
from skynet_pipeline.checks.export import Omission
from skynet_pipeline.exports.json_files import LeftOutError, count_objects, sample_files
from skynet_pipeline.exports.model import ExportInput, File

# DeepEval loads the file or URL that such a marker names, and has no way to escape one.
_MARKER = re.compile(r"\[DEEPEVAL:(?:IMAGE|PDF):")
_NAMEABLE_IMAGE = re.compile(r"https?://[^\]\n]+")


def render(dataset: ExportInput) -> Iterator[File | Omission]:
    entries = partial(_entries, instruction_column(dataset.splits["train"]))
    return sample_files(dataset, ".deepeval.json", entries)


def count_cases(file: File) -> int:
    return count_objects(
        file,
        lambda each: all(
            isinstance(text, str) for text in (each["input"], each.get("expected_output", ""))
        ),
    )


def _entries(instruction_key: str, sample: Sample) -> Iterator[dict[str, Any] | str]:
    prompt = sample.prompt(with_contexts=False)
    passages, images, answers = sample.passages, sample.images, sample.answers
    if any(map(_MARKER.search, (prompt, *passages, *answers, *sample.instructions))):
        raise LeftOutError("DeepEval would take its text for an image marker")
    embedded = {name: url for name, url in images.items() if not _NAMEABLE_IMAGE.fullmatch(url)}
    # Conversational goldens have turns, but no expected output, and cannot share a dataset.
    unplaced = {
        "a chat history": sample.history,
        "an embedded image": embedded,
        "each accepted answer after the first": answers[1:],
        "a JSON schema": sample.json_schema is not None,
    }
    for part in filter(unplaced.get, unplaced):
        yield f"{part} is only in `additional_metadata`"

    markers = [f"[DEEPEVAL:IMAGE:{url}]" for name, url in images.items() if name not in embedded]
    optional = {
        # The hallucination metric reads the first of these, and the RAG metrics the second.
        "context": passages,
        "retrieval_context": passages,
        "expected_tools": [{"name": call.name} for call in sample.tool_calls],
        "expectations": sample.instructions and {"must": sample.instructions},
        "additional_metadata": sample.details(instruction_key) | embedded,
    }
    entry = {"name": sample.id, "input": "\n".join(filter(None, [prompt, *markers]))}
    if answers:
        entry["expected_output"] = answers[0]
    yield entry | {key: value for key, value in optional.items() if value}
