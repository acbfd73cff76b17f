"""Bytes to text."""

import codecs
import io

from charset_normalizer import from_bytes

from skynet_pipeline.errors import DataError
from skynet_pipeline.readers.table import Note

# Open-ended detection misreads short files, so the choice is among what Excel commonly saves.
_LIKELY = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1251", "cp1252"]
_FIX = "Save it as UTF-8, or set `encoding` (--encoding)."


def choose_encoding(data: bytes, given: str | None) -> tuple[str, Note]:
    found = given or (
        (match := from_bytes(data, cp_isolation=_LIKELY, preemptive_behaviour=False).best())
        and match.encoding
    )
    if not found:
        raise DataError(f"its encoding is not UTF-8, UTF-16, Windows-1251 or -1252. {_FIX}")
    encoding = codecs.lookup(found).name
    doubtful = not given and not encoding.startswith("utf")
    shown = f"Windows-{encoding[2:]} ({encoding})" if encoding.startswith("cp125") else encoding
    hint = " (set `encoding` if letters look wrong)" if doubtful else ""
    return encoding, Note(text=f"encoding {shown}{hint}", warns=doubtful)


def open_text(data: bytes, encoding: str) -> io.TextIOWrapper:
    """The text after any byte-order mark, with its line ends untouched."""
    stream = io.TextIOWrapper(io.BytesIO(data), encoding=encoding, newline="")
    if stream.read(1) != "\ufeff":
        stream.seek(0)
    return stream


def undecodable(error: UnicodeError) -> DataError:
    encoding = getattr(error, "encoding", "in the given encoding")
    return DataError(f"it is not valid {encoding} text. {_FIX}")
