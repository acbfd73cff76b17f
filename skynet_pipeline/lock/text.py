"""A history as the text of a lock file. docs/store.md describes the format.

The lines are sorted and each stands alone, so git merges most changes by itself. A sealed lock has
the same lines as a plain one, each sealed by itself.
"""

import json
import re
import string
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import cast
from zlib import crc32

import numpy as np
import numpy.typing as npt
import polars as pl

from skynet_pipeline.arrays import Ints
from skynet_pipeline.cases.splits import SPLITS
from skynet_pipeline.errors import DamageError, StoreError
from skynet_pipeline.history.model import (
    CASE_BITS,
    CELL_BITS,
    GROUP_BITS,
    ID_BITS,
    INPUT_BITS,
    LINES,
    OUTPUT_BITS,
    History,
    HistoryHeader,
)
from skynet_pipeline.history.sketches import GRAM_BITS, LARGEST_SIZE, SKETCH_GRAMS
from skynet_pipeline.lock.sealing import SEALED_LINE, Key, KeyKind

_PLAIN_FORMAT, _SEALED_FORMAT = 1, 2
_KEY_LINE = "sealed with (secret|data) ([0-9a-f]{16})"
_TITLE = "# The splits of a skynet-pipeline dataset. Commit this file, and do not edit it."
_LAST_LINE = "end"
_CHECK_BITS = 12
_BATCH = 20_000

# In the order of their codes, so that numbers and their spellings sort alike.
_ALPHABET = np.frombuffer(
    f"+{string.digits}{string.ascii_uppercase}_{string.ascii_lowercase}".encode(), np.uint8
)
_VALUES = np.zeros(256, np.uint8)
_VALUES[_ALPHABET] = np.arange(64)

#: The words of a line that spell digests. A word is `-` where all of its digests are 0.
_WORDS = {
    "case": {"case": CASE_BITS},
    "input": {"input": INPUT_BITS},
    "output": {"output": OUTPUT_BITS},
    "given_id": {"given_id": ID_BITS},
    "group": {"group": GROUP_BITS},
    "cells": {"cell_1": CELL_BITS, "cell_2": CELL_BITS},
    "sketch": {"size": LARGEST_SIZE.bit_length(), "sketch": GRAM_BITS},
}
_WIDTHS = {
    word: sum(bits // 6 * (SKETCH_GRAMS if name == "sketch" else 1) for name, bits in parts.items())
    for word, parts in _WORDS.items()
}
#: Letters that may follow the position, each with a number where it is a count.
_FLAGS = {"gone": "g", "crossed": "x"}
_COUNTS = {"copy": "c", "retirements": "r", "resplits": "s", "time": "t"}
_CASE_LINE = (
    rf"^(?P<split>{'|'.join(SPLITS)}) (?P<position>[0-9]{{1,12}})"
    + "".join(f"(?P<{name}>{letter})?" for name, letter in _FLAGS.items())
    + "".join(f"(?:{letter}(?P<{name}>[0-9]{{1,12}}))?" for name, letter in _COUNTS.items())
    + "".join(f" (?P<{word}>[^ ]+)" for word in _WORDS)
    + " [^ ]+$"
)


def to_text(history: History, key: Key | None = None) -> bytes:
    lines = history.lines
    if key is None:
        lines = lines.sort("case", ~pl.col("present"), "input", maintain_order=True)
    header = json.dumps(history.header.model_dump(exclude_defaults=True))
    bodies = chain([pl.Series([f"history {header}"])], map(_bodies, lines.iter_slices(_BATCH)))
    checked = (batch + " " + _checks(batch) for batch in bodies)
    if key is None:
        opening = f"format {_PLAIN_FORMAT}"
        written = [batch.str.join("\n").item().encode() for batch in checked]
    else:
        opening = f"format {_SEALED_FORMAT}\nsealed with {key.kind} {key.id}"
        first, *others = (line for batch in checked for line in key.seal(_as_bytes(batch)))
        # The order of case numbers would tell something of the inputs that they come from.
        written = [first, *sorted(others)]
    return b"\n".join([f"{_TITLE}\n{opening}".encode(), *written, f"{_LAST_LINE}\n".encode()])


def count_of_forms(text: bytes, key: Key | None) -> int:
    """How many lines of a history `to_text` has spelt, without opening them."""
    framing = ["title", "format", "history", "end", *(["key"] if key else [])]
    return text.count(b"\n") - len(framing)


def keys_named_in(data: bytes) -> list[tuple[KeyKind, str]]:
    """The kind and the id of each key that is needed to read the lock."""
    named = re.findall(f"\n{_KEY_LINE}".encode(), data)
    if len(named) > 1 or (named and b"\n|||||||" in data):
        # The key of a conflict's common ancestor is not needed.
        sides = _numbered_lines(data).filter(pl.col("text").str.starts_with("sealed"))
        named = re.findall(_KEY_LINE.encode(), b"\n".join(_as_bytes(sides["text"])))
    return [(cast(KeyKind, kind.decode()), key_id.decode()) for kind, key_id in sorted(set(named))]


def forms_in(data: bytes, keys: Sequence[Key] = ()) -> pl.DataFrame:
    """The `case`, `input` and `present` of each line that the keys open. Nothing is checked."""
    lines = _numbered_lines(data)["text"]
    for key in keys:
        lines = _unsealed(lines, key)
    case, text = (f"(?P<{word}>[+0-9A-Z_a-z]{{{_WIDTHS[word]}}})" for word in ("case", "input"))
    start = f"^(?:{'|'.join(SPLITS)}) [0-9]+(?P<gone>{_FLAGS['gone']})?[^ ]* {case} {text} "
    words = lines.str.extract_groups(start).struct.unnest().drop_nulls("case")
    return words.select(
        case=_numbers(_digits(words, "case")),
        input=_numbers(_digits(words, "input")),
        present=pl.col("gone").is_null(),
    )


def _bodies(lines: pl.DataFrame) -> pl.Series:
    state = pl.concat_str(
        "position",
        pl.when(~pl.col("present")).then(pl.lit(_FLAGS["gone"])),
        pl.when("crossed").then(pl.lit(_FLAGS["crossed"])),
        *(
            pl.when(pl.col(name) > 0).then(pl.format(f"{c}{{}}", name))
            for name, c in _COUNTS.items()
        ),
        ignore_nulls=True,
    )
    words = [_spelled_word(lines, word) for word in _WORDS]
    split = pl.col("split").replace_strict(range(len(SPLITS)), SPLITS)
    return lines.select(pl.concat_str(split, state, *words, separator=" ")).to_series()


def from_text(data: bytes, place: object, keys: Sequence[Key] = ()) -> History:
    """Both sides of a git conflict are read, as the two histories that they are."""
    every = _numbered_lines(data)

    def damaged(number: int, cause: str) -> DamageError:
        return DamageError(f"{place} is damaged at line {number:,}: {cause}.")

    opening = re.fullmatch("format ([0-9]{1,9})", every["text"][0] if every.height else "")
    if opening is None:
        raise damaged(every["number"][0] if every.height else 1, "a lock begins with its format")
    if int(opening[1]) > _SEALED_FORMAT:
        raise StoreError(
            f"{place} has lock format {opening[1]}, which is newer than this release reads "
            f"({_SEALED_FORMAT}). Upgrade skynet-pipeline."
        )
    framing = f"^(format ({_PLAIN_FORMAT}|{_SEALED_FORMAT})|{_KEY_LINE}|{_LAST_LINE})$"
    checked = every.filter(~pl.col("text").str.contains(framing))
    for key in keys:
        checked = checked.with_columns(_unsealed(checked["text"], key))
    body = checked["text"].str.head(-(1 + _CHECK_BITS // 6))
    is_header = body.str.starts_with("history ")
    words = checked["text"].str.extract_groups(_CASE_LINE).struct.unnest()
    is_well_formed = words.select(
        pl.all_horizontal(
            pl.col(word).str.contains(f"^(-|[+0-9A-Z_a-z]{{{width}}})$").fill_null(False)
            for word, width in _WIDTHS.items()
        )
    ).to_series()
    is_sound = (checked["text"] == body + " " + _checks(body)) & (is_header | is_well_formed)
    if not is_sound.all():
        raise damaged(checked["number"].filter(~is_sound)[0], "it is not the line that was written")
    if every["text"][-1] != _LAST_LINE:
        raise damaged(every["number"][-1], "the file is cut short there")
    try:
        first, *others = (
            HistoryHeader.model_validate_json(line[8:]) for line in body.filter(is_header)
        )
    except ValueError:
        raise damaged(every["number"][1], "the `history` line should be there") from None
    history = History(first, _lines(words.filter(~is_header)))
    if others or history.lines.filter("present")["case"].is_duplicated().any():
        return History.merged([history, *(History(header, LINES.to_frame()) for header in others)])
    return history


def _numbered_lines(data: bytes) -> pl.DataFrame:
    text = pl.Series(data.decode("utf-8-sig", errors="replace").split("\n")).str.strip_chars()
    every = _without_git_markers(text.to_frame("text").with_row_index("number", 1))
    return every.filter(pl.col("text") != "", ~pl.col("text").str.starts_with("#"))


def _unsealed(lines: pl.Series, key: Key) -> pl.Series:
    """Other lines stay as they are: they are plain, another key's, or damaged."""
    sealed = lines.str.contains(SEALED_LINE).arg_true()
    batches = (lines[sealed[at : at + _BATCH]] for at in range(0, len(sealed) or 1, _BATCH))
    opened = pl.concat(
        pl.Series(key.unseal(_as_bytes(batch)), dtype=pl.Binary).cast(pl.String)
        for batch in batches
    )
    return lines.clone().scatter(sealed, opened.fill_null(lines[sealed]))


def _as_bytes(lines: pl.Series) -> list[bytes]:
    return lines.cast(pl.Binary).to_list()


def _without_git_markers(lines: pl.DataFrame) -> pl.DataFrame:
    """Also leaves out the common ancestor, which git's `diff3` style puts between the sides."""
    marker = pl.col("text").str.extract(r"^(<|\||=|>)[<|=>]{6,}( |$)")
    return lines.filter(marker.is_null(), marker.forward_fill().ne_missing("|"))


def _lines(words: pl.DataFrame) -> pl.DataFrame:
    digests = {}
    for word, parts in _WORDS.items():
        values = _digits(words, word)
        for name, bits in parts.items():
            if name == "sketch":
                digests[name] = _numbers(values.reshape(-1, bits // 6)).reshape(-1, SKETCH_GRAMS)
            else:
                digests[name], values = _numbers(values[:, : bits // 6]), values[:, bits // 6 :]
    lines = words.select(
        pl.col("split").replace_strict(SPLITS, range(len(SPLITS))),
        pl.col("position", *_COUNTS).cast(pl.Int64).fill_null(0),
        present=pl.col("gone").is_null(),
        crossed=pl.col("crossed").is_not_null(),
        row=None,
        **digests,
    )
    return lines.select(*LINES).cast(LINES)


def _digits(words: pl.DataFrame, word: str) -> npt.NDArray[np.uint8]:
    """A row for each line, with the value of each character of the word."""
    zeros = chr(_ALPHABET[0]) * _WIDTHS[word]
    joined = words[word].replace("-", zeros).str.join().item().encode()
    return _VALUES[np.frombuffer(joined, np.uint8)].reshape(-1, _WIDTHS[word])


def _numbers(digits: npt.NDArray[np.uint8]) -> Ints:
    numbers = np.zeros(len(digits), np.int64)
    for column in digits.T:
        numbers <<= 6
        numbers |= column
    return numbers


def _spelled_word(lines: pl.DataFrame, word: str) -> pl.Series:
    spelled = _spelled((lines[name].to_numpy(), bits) for name, bits in _WORDS[word].items())
    return spelled.set(spelled == chr(_ALPHABET[0]) * _WIDTHS[word], "-").alias(word)


def _spelled(columns: Iterable[tuple[Ints, int]]) -> pl.Series:
    """The numbers of each row side by side, six bits to a character."""
    letters = np.hstack(
        [_letters(numbers, bits).reshape(len(numbers), -1) for numbers, bits in columns]
    )
    return pl.Series(letters.view(f"S{letters.shape[1]}").ravel()).cast(pl.String)


def _letters(numbers: Ints, bits: int) -> npt.NDArray[np.uint8]:
    return np.stack([_ALPHABET.take(numbers >> at & 63) for at in range(bits - 6, -1, -6)], -1)


def _checks(lines: pl.Series) -> pl.Series:
    if lines.is_empty():
        return lines
    sums = np.fromiter(map(crc32, _as_bytes(lines)), np.int64, len(lines))
    return _spelled([(sums, _CHECK_BITS)])
