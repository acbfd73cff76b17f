"""A column of the user's values."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Any, Self

import numpy as np
import polars as pl

from skynet_pipeline.names import fold

_SCALARS: dict[type, type[pl.DataType]] = {
    str: pl.String,
    int: pl.Int64,
    float: pl.Float64,
    bool: pl.Boolean,
}
_AS_GIVEN = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))
_CANONICAL = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":"))
#: How many values leave polars at a time, where a Python loop over them is needed.
BATCH = 5_000
#: How much text is copied at a time, and what Python needs beside each value.
_PIECE_BYTES, _BYTES_A_VALUE = 2**22, 40


@dataclass(frozen=True)
class Column:
    """Values of one scalar type, or JSON text when they are nested or of several types.

    The name is kept apart from the series: polars takes a name such as `*` for a pattern.
    """

    name: str
    values: pl.Series
    is_json: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", self.values.alias(""))

    @classmethod
    def of(cls, name: str, values: Sequence[Any]) -> Self:
        """The column that holds these JSON values exactly."""
        types = set(map(type, values)) - {type(None)} or {str}
        fits = types != {int} or all(-(2**63) <= value < 2**63 for value in values if value)
        if len(types) == 1 and fits and (dtype := _SCALARS.get(types.pop())):
            return cls(name, pl.Series(values, dtype=dtype))
        texts = [None if value is None else _AS_GIVEN.encode(value) for value in values]
        return cls(name, pl.Series(texts, dtype=pl.String), is_json=True)

    @classmethod
    def joined(cls, name: str, parts: Sequence["Column"]) -> Self:
        """The parts end to end, with no value retyped."""
        typed = [part for part in parts if part.values.count()] or parts[:1]
        if len({(part.values.dtype, part.is_json) for part in typed}) > 1:
            return cls.of(name, [value for part in parts for value in part.decoded()])
        dtype = typed[0].values.dtype
        return cls(name, pl.concat(part.values.cast(dtype) for part in parts), typed[0].is_json)

    @property
    def is_text(self) -> bool:
        return self.values.dtype == pl.String and not self.is_json

    def named(self, name: str) -> Self:
        return replace(self, name=name)

    def where(self, keep: pl.Series) -> Self:
        return self if keep.all() else replace(self, values=self.values.filter(keep))

    def head(self, count: int) -> Self:
        return replace(self, values=self.values.head(count))

    def decoded(self) -> list[Any]:
        values = self.values.to_list()
        return [text and json.loads(text) for text in values] if self.is_json else values

    @cached_property
    def text(self) -> pl.Series:
        """Each value as a spreadsheet cell would spell it, whatever file it came from."""
        if self.is_text:
            return self.values.fill_null("") if self.values.has_nulls() else self.values
        if self.values.dtype in (pl.Int64, pl.Boolean):
            return self.values.cast(pl.String).fill_null("")
        return pl.Series([as_text(value, _CANONICAL) for value in self.decoded()], dtype=pl.String)

    @cached_property
    def blank(self) -> pl.Series:
        """Null or white space. `0`, `false` and `[]` are values."""
        return ~self.text.str.contains(r"\S")

    def digests(self) -> pl.Series:
        """64 bits of the SHA-256 of each value's text, salted with the column's name.

        polars' own hash would be faster, but it changes between versions.
        """
        salt, texts = fold(self.name).encode() + b"\0", self.text
        if (texts.approx_n_unique() or 0) * 2 >= len(texts):  # type: ignore[operator]
            return _digests(salt, texts)
        distinct = texts.unique()
        return texts.replace_strict(distinct, _digests(salt, distinct))

    def fingerprint(self) -> bytes:
        """A digest of the name, the type and the exact values, free of any file format."""
        digest = sha256(json.dumps([self.name, self.is_json, self.is_text]).encode())
        texts = self.values if self.values.dtype == pl.String else self.text
        lengths = np.nan_to_num(texts.str.len_bytes().to_numpy(), nan=-1)
        digest.update(lengths.astype("<i8").tobytes())
        for piece in _pieces(texts):
            digest.update(piece.str.join().cast(pl.Binary).item())
        return digest.digest()


def rows_in_a_piece(rows: int, total_bytes: int) -> int:
    return max(1, rows * _PIECE_BYTES // max(total_bytes, 1))


def _pieces(texts: pl.Series) -> Iterator[pl.Series]:
    """Slices of about `_PIECE_BYTES`, however long the texts are."""
    weight = int(texts.str.len_bytes().cast(pl.Int64).sum()) + _BYTES_A_VALUE * len(texts)
    count = rows_in_a_piece(len(texts), weight)
    return (texts[at : at + count] for at in range(0, len(texts), count))


def _digests(salt: bytes, texts: pl.Series) -> pl.Series:
    # Copying a hash costs less than starting one.
    salted, digests = sha256(salt).copy, bytearray()
    for piece in _pieces(texts):
        for cell in piece.cast(pl.Binary).to_list():
            (digest := salted()).update(cell)
            digests += digest.digest()
    return pl.Series(np.frombuffer(digests, ">u8")[::4].astype(np.uint64))


def as_text(value: Any, encoder: json.JSONEncoder = _AS_GIVEN) -> str:
    """Text as it is, null as nothing, and any other value as JSON."""
    if value is None:
        return ""
    return value if isinstance(value, str) else encoder.encode(value)


def parsed(value: Any) -> Any:
    """A spreadsheet holds an array or an object as JSON text. Any other value stays as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            found = json.loads(value)
            _AS_GIVEN.encode(found).encode()
            return found
    return value


def find(columns: Sequence[Column], name: str) -> Column | None:
    wanted = fold(name)
    return next((column for column in columns if fold(column.name) == wanted), None)
