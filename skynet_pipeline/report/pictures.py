"""Images small enough for a page to hold many."""

import io
import re
from base64 import b64decode, b64encode
from contextlib import suppress

_DATA_URI = re.compile(r"(?i)data:(image/[\w.+-]+)(?:;[\w-]+=[^;,]*)*;base64,([\w+/=\s]+)")
#: In characters of base64: an image that is worth shrinking, and one that must be shrunk.
_LARGE, _TOO_LARGE = 30_000, 150_000
_SIZE, _MOST_PIXELS = (480, 480), 60_000_000


def embeddable(uri: str) -> str | None:
    """The data URI, or that of a smaller copy. None if it is no image, or stays too large."""
    if not (match := _DATA_URI.fullmatch(uri)):
        return None
    kind, data = match[1], "".join(match[2].split())
    if len(data) > _LARGE:
        # Pillow comes with matplotlib. Its decoders raise errors of many types on a broken file.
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
