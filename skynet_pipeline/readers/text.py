"""Bytes to text."""

import codecs
import io

import chardet

from skynet_pipeline.doubts import Doubt, DoubtError, asking, doubt, option
from skynet_pipeline.errors import DataError
from skynet_pipeline.wording import setting

# These two spell other letters in plain ASCII, so a case with `~{ab~}` in it would pass for one.
_NEVER_GUESSED = ("hz", "utf-7")
# The library's confidence says how much the text is like a language that it knows. It gives right
# guesses for short tables as little as 0.02, and bytes that fit no encoding less than 0.01.
_LEAST_CONFIDENCE = 0.015
_FIX = "Save it as UTF-8, or set " + setting("encoding", where="") + "."


class EncodingError(DataError):
    """The bytes are no text in the encoding that was given, or in any."""


def choose_encoding(data: bytes, given: str | None) -> tuple[str, str]:
    encoding = codecs.lookup(given).name if given else _detected(data)
    shown = f"Windows-{encoding[2:]} ({encoding})" if encoding.startswith("cp125") else encoding
    return encoding, f"encoding {shown}"


def _detected(data: bytes) -> str:
    guess, *others = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) or 1,
        prefer_superset=True,
        exclude_encodings=_NEVER_GUESSED,
        no_match_encoding=None,
    )
    if guess["encoding"] is None:
        raise EncodingError("it does not look like text in any encoding. " + _FIX)
    encoding = codecs.lookup(guess["encoding"]).name
    if guess["confidence"] < _LEAST_CONFIDENCE:
        likeliest = [name for each in (guess, *others[:3]) if (name := each["encoding"])]
        raise DoubtError(*unsure_encoding(data, likeliest))
    # Only the name changes here. The library calls plain ASCII Windows-1252, and has a name of
    # its own for UTF-8 with a byte-order mark.
    is_utf_8 = encoding == "utf-8-sig" or (encoding == "cp1252" and data.isascii())
    return "utf-8" if is_utf_8 else encoding


@doubt("The bytes fit no encoding well.")
def unsure_encoding(data: bytes, encodings: list[str]) -> Doubt:
    line = next((line for line in data.splitlines() if not line.isascii()), data)[:200]
    names = list(dict.fromkeys(codecs.lookup(each).name for each in encodings))
    return asking(
        "Its encoding is in doubt.",
        [*(option(f"read it as {e}", encoding=e) for e in names), option("save it as UTF-8")],
        ({"place": f"as {each}", "text": line.decode(each, "replace")} for each in names),
    )


def open_text(data: bytes, encoding: str) -> io.TextIOWrapper:
    """The text after any byte-order mark, with its line ends untouched."""
    stream = io.TextIOWrapper(io.BytesIO(data), encoding=encoding, newline="")
    if stream.read(1) != "\ufeff":
        stream.seek(0)
    return stream


def undecodable(error: UnicodeError) -> DataError:
    encoding = getattr(error, "encoding", "in the given encoding")
    return EncodingError(f"it is not valid {encoding} text. " + _FIX)
