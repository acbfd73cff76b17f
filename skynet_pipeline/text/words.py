"""Texts as runs of hashed words, whatever their letter case, punctuation and escapes."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
import numpy.typing as npt
import polars as pl

from skynet_pipeline.arrays import Flags, Floats, Hashes, Ints

MIX = np.uint64(0x9E3779B97F4A7C15)
_OTHER_MIX = np.uint64(0xC2B2AE3D27D4EB4F)
_ASCII = bytes(ord(chr(at).lower()) if at < 128 and chr(at).isalnum() else 0 for at in range(256))
_FIRST_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)
#: The scripts that are written without spaces, and how much of a word each character is worth.
_UNSPACED = (
    (0x0E00, 0x0FFF, 0.25),  # Thai, Lao and Tibetan
    (0x1000, 0x109F, 0.25),  # Burmese
    (0x1780, 0x17FF, 0.25),  # Khmer
    (0x3040, 0x30FF, 0.5),  # Kana
    (0x3400, 0x9FFF, 0.6),  # Han
)
_CODE_ESCAPES = r"(?:\\+u[0-9a-fA-F]{4})+|\\+x[0-9a-fA-F]{2}|\\+U000[0-9a-fA-F]{5}"
_JSON_KEYS = r'"(?:role|from|type)": ?"\w+"|"\w+":'


def plain(texts: pl.Series) -> pl.Series:
    """The texts with their escapes undone, however often they were escaped, and no JSON keys."""
    texts = _changed(texts, _CODE_ESCAPES, _decoded)
    texts = _changed(texts, r"\\", lambda these: these.str.replace_all(r"\\+[nrtNRT]", "\n"))
    texts = _changed(texts, r"^[\[{]", lambda these: these.str.replace_all(_JSON_KEYS, ""))
    return _changed(texts, r"[\p{M}\u1100-\u11ff]", lambda these: these.str.normalize("NFC"))


def _changed(texts: pl.Series, sign: str, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Few texts need a change, and the pattern `sign` finds those at little cost."""
    at = np.flatnonzero(texts.str.contains(sign).to_numpy())
    return texts.clone().scatter(at, change(texts[at])) if len(at) else texts


def _decoded(texts: pl.Series) -> pl.Series:
    return pl.Series([re.sub(_CODE_ESCAPES, _characters, text) for text in texts])


def _characters(escapes: re.Match[str]) -> str:
    codes = re.findall(r"[0-9a-fA-F]+", escapes[0])
    halves = "".join(chr(int(code, 16)) for code in codes)
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


@cache
def _alphabet() -> tuple[npt.NDArray[np.uint8], Floats]:
    """For each character, a byte that is 0 outside words, and its worth if it stands alone."""
    letters, worth = np.zeros(2**16, np.uint8), np.zeros(2**16)
    for code in range(2**16):
        if unicodedata.category(chr(code))[0] in "LMN":
            folded = ord(unicodedata.normalize("NFKC", chr(code)).casefold()[0])
            letters[code] = folded if folded < 128 else 128 + folded % 128
    for first, last, share in _UNSPACED:
        worth[first : last + 1] = share * (letters[first : last + 1] > 0)
    return letters, worth


@dataclass(frozen=True)
class Words:
    """The words of some texts, end to end. Each character of an unspaced script is one."""

    hashes: Hashes
    #: How much each counts towards the length of its text.
    worth: Floats
    #: Where each starts and ends, and where each text starts, in the joined texts.
    starts: Ints
    ends: Ints
    text_starts: Ints
    #: Each text's first word, and last the number of words.
    offsets: Ints

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        joined = " " + texts.str.join(" ").item() + " " * 8
        if joined.isascii():
            data = joined.encode().translate(_ASCII)
            inside = np.frombuffer(data, np.uint8) > 0
            edges = np.flatnonzero(inside[1:] != inside[:-1]) + 1
            starts, ends = edges[::2], edges[1::2]
            hashes, worth = _hashed(data, starts, ends), np.broadcast_to(1.0, len(starts))
        else:
            points = np.minimum(np.frombuffer(joined.encode("utf-32-le"), "<u4"), 2**16 - 1)
            letter_of, worth_of = _alphabet()
            letters, alone = letter_of.take(points), (worth_of > 0).take(points)
            inside = letters > 0
            breaks = (inside[1:] != inside[:-1]) | alone[1:] | alone[:-1]
            starts = np.flatnonzero(breaks & inside[1:]) + 1
            ends = np.flatnonzero(breaks & inside[:-1]) + 1
            hashes = _hashed(letters.tobytes(), starts, ends)
            hashes += points[starts] * alone[starts] * _OTHER_MIX
            worth = np.where(alone[starts], worth_of[points[starts]], 1.0)
        text_starts = np.cumsum(np.append(0, texts.str.len_chars().to_numpy()) + 1, dtype=np.int64)
        return cls(hashes, worth, starts, ends, text_starts, np.searchsorted(starts, text_starts))

    @cached_property
    def owners(self) -> Ints:
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def runs(self, width: int) -> Hashes:
        """A hash of the `width` words from each word on, or 0 where its text ends sooner."""
        runs = self.hashes.copy()
        for step in range(1, width):
            runs *= MIX
            runs[:-step] += self.hashes[step:]
        if len(runs):
            runs[np.maximum(0, self.offsets[1:, None] - np.arange(1, width))] = 0
        return runs

    def runs_among(self, counted: Flags, width: int) -> tuple[Hashes, Ints]:
        """The runs of which every word is counted, and where they start."""
        runs = self.runs(width)
        whole = counted & (runs > 0)
        for step in range(1, width):
            whole[:-step] &= counted[step:]
        return runs[whole], np.flatnonzero(whole)

    def lengths(self, counted: Flags) -> Floats:
        """Each text's length in the words that are counted."""
        sums = np.bincount(self.owners, self.worth * counted, len(self.offsets) - 1)
        return sums.astype(np.float64)


def _hashed(data: bytes, starts: Ints, ends: Ints) -> Hashes:
    """A word is known by its length and its first and last eight letters."""
    eights = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    sizes = ends - starts
    hashes: Hashes = eights[starts] & _FIRST_BYTES.take(sizes, mode="clip")
    long = np.flatnonzero(sizes > 8)
    hashes[long] += (eights[ends[long] - 8] + sizes[long].astype(np.uint64)) * MIX
    hashes *= _OTHER_MIX
    hashes ^= hashes >> np.uint64(29)
    return hashes
