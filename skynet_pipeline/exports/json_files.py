"""Files of JSON objects, one on each line: JSON Lines, or an array."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import polars as pl
from pydantic_core import from_json, to_json

from skynet_pipeline.cases.samples.model import Sample, samples_of
from skynet_pipeline.checks.export import Omission
from skynet_pipeline.exports.model import ExportInput, File

#: JSON allows these unescaped, but readers that split on every Unicode line break would cut here.
_LINE_BREAKS = {each.encode(): b"\\u%04x" % ord(each) for each in "\u0085\u2028\u2029"}
_PORTABLE_IMAGE = re.compile(r"(?i)https?://|data:image/")

#: Yields the reason for each part of a sample that a format cannot hold, then the sample's object.
Entries = Callable[[Sample], Iterator[dict[str, Any] | str]]


class LeftOutError(Exception):
    """Raised by `Entries` with the reason that the format cannot hold the sample at all."""


def sample_files(
    dataset: ExportInput, suffix: str, entries: Entries, is_scored: bool = True
) -> Iterator[File | Omission]:
    """A JSON file for each split."""
    columns = dataset.sample_columns()
    for stem, cases in dataset.filled_splits():
        samples = samples_of(cases, columns)
        yield from json_file(stem + suffix, _items(samples, entries, is_scored))


def _items(
    samples: Iterable[Sample], entries: Entries, is_scored: bool
) -> Iterator[dict[str, Any] | Omission]:
    for sample in samples:
        if reason := sample.malformation():
            yield Omission.of(sample, reason, whole_case=True)
            continue
        for reason in sample.caveats(is_scored):
            yield Omission.of(sample, reason)
        if sample.turns_before and _drop_image_files(sample):
            reason = "an image in its history is a file's path, and is not in its messages"
            yield Omission.of(sample, reason)
        try:
            for item in entries(sample):
                yield Omission.of(sample, item) if isinstance(item, str) else item
        except LeftOutError as error:
            yield Omission.of(sample, str(error), whole_case=True)


def _drop_image_files(sample: Sample) -> bool:
    """Says whether there were any. A tool would open a path on the machine where it runs."""
    given = sample.turns_before
    sample.turns_before = [
        replace(turn, images=list(filter(_PORTABLE_IMAGE.match, turn.images))) for turn in given
    ]
    return sample.turns_before != given


def json_text(value: pl.Expr) -> pl.Expr:
    return pl.struct(v=value).struct.json_encode().str.strip_prefix('{"v":').str.strip_suffix("}")


def with_line_breaks_escaped(data: bytes) -> bytes:
    for character, escape in _LINE_BREAKS.items():
        # One byte is far quicker to look for than several.
        if character[-1] in data:
            data = data.replace(character, escape)
    return data


def json_file(name: str, items: Iterable[dict[str, Any] | Omission]) -> Iterator[File | Omission]:
    """The omissions, then the objects as the file that the name says, unless there are none."""
    start, between, end = (b"", b"\n", b"\n") if _is_lines(name) else (b"[\n", b",\n", b"\n]\n")
    buffer = io.BytesIO()
    for item in items:
        if isinstance(item, Omission):
            yield item
            continue
        buffer.write((between if buffer.tell() else start) + to_json(item))
    if buffer.tell():
        buffer.write(end)
        yield File(name, with_line_breaks_escaped(buffer.getvalue()))


def count_objects(file: File, is_valid: Callable[[dict[str, Any]], object]) -> int:
    try:
        found = map(from_json, io.BytesIO(file.data)) if _is_lines(file.name) else _array(file)
        verdicts = [isinstance(each, dict) and bool(is_valid(each)) for each in found]
    except (ValueError, LookupError, TypeError) as error:
        raise ValueError(f"is not valid: {error!r}") from None
    if not all(verdicts):
        raise ValueError(f"has an invalid case (number {verdicts.index(False) + 1})")
    return len(verdicts)


def _array(file: File) -> list[Any]:
    if not isinstance(document := from_json(file.data), list):
        raise ValueError("not an array")
    return document


def _is_lines(name: str) -> bool:
    return name.endswith(".jsonl")
