"""Telling what a value is, so that the page can show it as that: a conversation, calls or JSON."""

import io
import json
import re
from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from skynet_pipeline.cases.shaping.turns import holds_turns, turns_of
from skynet_pipeline.scoring.graders.structures import are_calls, calls_in
from skynet_pipeline.table.column import as_text, parsed
from skynet_pipeline.wording import counted, shortened

_LONGEST_TEXT, _LONGEST_LINE, _MOST_PARTS = 30_000, 60, 20
_CALL_KEYS = {"id", "call_id", "type", "name", "function", "arguments", "args", "input"}
_DATA_URI = re.compile(r"(?i)data:(image/[\w.+-]+)(?:;[\w-]+=[^;,]*)*;base64,([\w+/=\s]+)")
#: In characters of base64: an image that is worth shrinking, and one that must be shrunk.
_LARGE, _TOO_LARGE = 30_000, 150_000
_SIZE, _MOST_PIXELS = (480, 480), 60_000_000


@dataclass(frozen=True)
class Cell:
    """The text of an `image` is its data URI, of a `turn` its speaker, and of a `call` its tool."""

    kind: Literal["text", "json", "image", "turn", "call", "list", "remark"]
    text: str = ""
    parts: tuple["Cell", ...] = ()
    #: What is left out of it.
    cut: str = ""


def cell_of(value: Any, is_image: bool = False) -> Cell:
    if isinstance(value, str) and value and (is_image or value.startswith("data:image/")):
        return _image(value)
    if not isinstance(value, str):
        return _structure(value) if isinstance(value, dict | list) else _text(as_text(value))
    # A reply that also calls tools has the calls on its last line.
    words, _, last = value.rpartition("\n")
    if words and _are_only_calls(calls := parsed(last)):
        return Cell("list", parts=(_text(words), _structure(calls)))
    return _structure(found) if isinstance(found := parsed(value), dict | list) else _text(value)


def _structure(value: dict[str, Any] | list[Any]) -> Cell:
    if _are_only_calls(value):
        calls = calls_in(value)
        parts = [_call(each["name"], each.get("arguments")) for each in calls[:_MOST_PARTS]]
        return Cell("list", parts=tuple(parts), cut=_more(len(calls) - _MOST_PARTS, "call"))
    if isinstance(value, list) and value:
        if all(isinstance(each, str) and each.startswith("data:image/") for each in value):
            images = tuple(map(_image, value[:_MOST_PARTS]))
            return Cell("list", parts=images, cut=_more(len(value) - _MOST_PARTS, "image"))
        if holds_turns(value):
            with suppress(ValueError):
                return _conversation(value)
    return _json(value)


def _are_only_calls(value: Any) -> bool:
    """The definition of a tool, or a message with calls, has more to show than a call has."""
    items = value if isinstance(value, list) else [value]
    if not are_calls(value):
        return False
    inner = [each["function"] for each in items if isinstance(each.get("function"), dict)]
    return all(each.keys() <= _CALL_KEYS for each in (*items, *inner))


def _conversation(value: list[Any]) -> Cell:
    """Raises ValueError if it is none. Of a long one, the end is what a reply answers."""
    if not (turns := turns_of(value)):
        raise ValueError
    parts = [Cell("remark", _more(len(turns) - _MOST_PARTS, "earlier turn"))]
    for turn in turns[-_MOST_PARTS:]:
        data = parsed(turn.text)
        text = _json(data) if isinstance(data, dict | list) else _text(turn.text)
        said = [text] if turn.text else []
        said += map(_image, list(turn.images)[:_MOST_PARTS])
        said += (_call(each.name, each.arguments) for each in list(turn.calls)[:_MOST_PARTS])
        parts.append(Cell("turn", turn.speaker, tuple(said)))
    return Cell("list", parts=tuple(each for each in parts if each.text))


def _call(name: str, arguments: Any) -> Cell:
    return Cell("call", shortened(name), () if arguments is None else (_json(parsed(arguments)),))


def _json(value: Any) -> Cell:
    line = json.dumps(value, ensure_ascii=False)
    is_short = len(line) <= _LONGEST_LINE
    return _text(line if is_short else json.dumps(value, ensure_ascii=False, indent=2), "json")


def _text(text: str, kind: Literal["text", "json"] = "text") -> Cell:
    if not text.strip():
        return Cell("remark", "(blank)")
    if len(text) <= _LONGEST_TEXT:
        return Cell(kind, text)
    # A reply's answer is at its end, so it is the middle that goes.
    half, cut = _LONGEST_TEXT // 2, _more(len(text) - _LONGEST_TEXT, "character")
    return Cell(kind, f"{text[:half]}\n[…]\n{text[-half:]}", cut=cut)


def _image(value: str) -> Cell:
    if not value.lower().startswith("data:"):
        return Cell("text", shortened(value, 200), cut="The page does not fetch this image.")
    uri = _embeddable(value)
    return Cell("image", uri) if uri else Cell("remark", "An image that the page cannot hold.")


def _more(count: int, noun: str) -> str:
    return f"{counted(count, noun)} left out." if count > 0 else ""


def _embeddable(uri: str) -> str | None:
    """The data URI, or that of a smaller copy. None if it is no image, or stays too large."""
    if not (match := _DATA_URI.fullmatch(uri)):
        return None
    kind, data = match[1], "".join(match[2].split())
    if len(data) > _LARGE:
        # Pillow's decoders raise errors of many types on a broken file.
        with suppress(Exception):
            if len(small := b64encode(_shrunk(b64decode(data))).decode()) < len(data):
                kind, data = "image/webp", small
    return f"data:{kind};base64,{data}" if len(data) <= _TOO_LARGE else None


def _shrunk(data: bytes) -> bytes:
    from PIL import Image, ImageOps

    with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP")) as image:
        if image.width * image.height > _MOST_PIXELS:
            return data
        image.thumbnail(_SIZE)
        ImageOps.exif_transpose(image).convert("RGBA").save(small := io.BytesIO(), "WEBP")
    return small.getvalue()
