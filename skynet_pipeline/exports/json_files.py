"""Files of JSON objects, one on each line: JSON Lines, or an array."""

import io
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pydantic_core import from_json, to_json

from skynet_pipeline.checks.export import Omission
from skynet_pipeline.exports.model import File

#: JSON allows these unescaped, but readers that split on every Unicode line break would cut here.
_LINE_BREAKS = {each.encode(): b"\\u%04x" % ord(each) for each in "\u0085\u2028\u2029"}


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
