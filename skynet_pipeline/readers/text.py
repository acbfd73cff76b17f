"""Bytes to text."""

import codecs
import io
from math import inf

from charset_normalizer import CharsetMatch, from_bytes

from skynet_pipeline.errors import DataError
from skynet_pipeline.readers.table import Note

# Open-ended detection misreads short files, so the choice is among what Excel commonly saves.
# With ASCII among them, the library stops at clean UTF-8 and does not decode the file twice more.
_LIKELY = ["ascii", "utf_8", "utf_16", "cp1251", "cp1252"]
_FIX = "Save it as UTF-8, or set `encoding` (--encoding)."


def choose_encoding(data: bytes, given: str | None) -> tuple[str, Note]:
    encoding = codecs.lookup(given or _likeliest(data)).name
    doubtful = not given and not encoding.startswith("utf")
    shown = f"Windows-{encoding[2:]} ({encoding})" if encoding.startswith("cp125") else encoding
    hint = " (set `encoding` if letters look wrong)" if doubtful else ""
    return encoding, Note(text=f"encoding {shown}{hint}", warns=doubtful)


def _likeliest(data: bytes) -> str:
    # Cases are full of symbols, which the library takes for noise: so no threshold on that, and
    # whatever is valid UTF-8 is UTF-8.
    matches = from_bytes(data, threshold=inf, cp_isolation=_LIKELY, preemptive_behaviour=False)
    best = min(matches, key=lambda each: not _is_utf_8(each), default=None)
    if best is None or (not best.bom and b"\0" in data[:8]):
        raise DataError(
            "its encoding is not UTF-8, UTF-16 with a byte-order mark, Windows-1251 or "
            f"Windows-1252. {_FIX}"
        )
    return "utf_8" if _is_utf_8(best) else best.encoding


def _is_utf_8(match: CharsetMatch) -> bool:
    return not {"ascii", "utf_8"}.isdisjoint(match.could_be_from_charset)


def open_text(data: bytes, encoding: str) -> io.TextIOWrapper:
    """The text after any byte-order mark, with its line ends untouched."""
    stream = io.TextIOWrapper(io.BytesIO(data), encoding=encoding, newline="")
    if stream.read(1) != "\ufeff":
        stream.seek(0)
    return stream


def undecodable(error: UnicodeError) -> DataError:
    encoding = getattr(error, "encoding", "in the given encoding")
    return DataError(f"it is not valid {encoding} text. {_FIX}")
