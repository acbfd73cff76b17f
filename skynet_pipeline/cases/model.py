"""Cases, in the shape that they are stored in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Any, Literal, Self

import numpy as np
import numpy.typing as npt
import polars as pl
from pydantic import Field

from skynet_pipeline.cases.ids import combined
from skynet_pipeline.cases.roles import Mode, Roles
from skynet_pipeline.record import Record
from skynet_pipeline.table.column import BATCH, Column, rows_in_a_piece
from skynet_pipeline.table.model import TableInfo

Part = Literal["input", "expected", "metadata"]
PARTS: tuple[Part, ...] = ("input", "expected", "metadata")


class CaseInfo(Record):
    """All that is known of a set of cases beside their values."""

    roles: Roles
    #: The fields that are stored as JSON text.
    json_fields: tuple[str, ...]
    #: Its `skipped` also lists the rows that could be read but make no case.
    table: TableInfo = Field(alias="reading")
    #: In single mode, the rows after the first.
    unused: int = 0
    #: The columns or paths that tie rows into conversations.
    conversation_columns: tuple[str, ...] = Field((), exclude_if=lambda names: not names)


@dataclass(frozen=True)
class Cases:
    """`frame` has `id`, `row`, and a struct for each part that has fields."""

    frame: pl.DataFrame
    info: CaseInfo

    def __len__(self) -> int:
        return self.frame.height

    @property
    def roles(self) -> Roles:
        return self.info.roles

    @property
    def mode(self) -> Mode:
        return self.roles.mode

    @property
    def stored(self) -> pl.DataFrame:
        return self.frame.select("id", "row", *(part for part in PARTS if part in self.frame))

    def fields(self, part: Part) -> list[Column]:
        return list(self._fields.get(part, ()))

    @cached_property
    def _fields(self) -> dict[Part, list[Column]]:
        """They are kept because a `Column` works out its text only once."""
        return {
            part: [
                Column(values.name, values, values.name in self.info.json_fields)
                for values in self.frame[part].struct.unnest()
            ]
            for part in PARTS
            if part in self.frame
        }

    @property
    def output(self) -> Column | None:
        return next(iter(self.fields("expected")), None)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the cases in their order. It leaves out `row`, which other cases shift."""
        digest = sha256(Column("id", self.frame["id"]).fingerprint())
        for part in PARTS:
            digest.update(part.encode() + b"".join(e.fingerprint() for e in self.fields(part)))
        return digest.hexdigest()

    def take(self, positions: npt.NDArray[np.integer] | pl.Series | Sequence[int]) -> Self:
        return replace(self, frame=self.frame[pl.Series(positions, dtype=pl.Int64)])

    def where(self, keep: pl.Series) -> Self:
        return replace(self, frame=self.frame.filter(keep))

    def head(self, count: int) -> Self:
        return replace(self, frame=self.frame.head(count))

    def batches(self) -> Iterator[Self]:
        fitting = rows_in_a_piece(len(self), int(self.frame.estimated_size()))
        frames = self.frame.iter_slices(min(BATCH, fitting))
        return (replace(self, frame=frame) for frame in frames)

    def records(self) -> Iterator[dict[str, Any]]:
        """Each case as `id`, `input`, `expected` and, if there is any, `metadata`."""
        for batch in self.batches():
            parts = {part: _dicts(batch.fields(part)) for part in PARTS}
            for at, id_ in enumerate(batch.frame["id"]):
                yield {"id": id_, "input": None, "expected": None} | {
                    part: dicts[at] for part, dicts in parts.items() if dicts
                }

    def input_texts(self) -> pl.Series:
        """Each case's input as one text, for a person to recognise it by."""
        images = self.roles.images
        texts = [each.text for each in self.fields("input") if each.name not in images]
        if not texts:
            return pl.repeat("(image)", len(self), eager=True)
        named = pl.DataFrame({str(at): text.replace("", None) for at, text in enumerate(texts)})
        return named.select(pl.concat_str(pl.all(), separator=" | ", ignore_nulls=True)).to_series()


@dataclass(frozen=True)
class SourceCases(Cases):
    """Cases that were just built from a table, with working columns that are not stored.

    `source`, `case` and `line` place them. `digests` has a digest of each input field, and `output`
    one of the expected value. The text of each steering column stands under its setting's name.
    With a `time_column`, `time` has the moment that its cell names, or null. Where
    columns tie rows together, `conversation` has a number that the turns of one share.
    """

    @cached_property
    def digests(self) -> dict[str, pl.Series]:
        """Each input field's digests, by the field's folded name."""
        return {each.name: each.alias("") for each in self.frame["digests"].struct.unnest()}

    @cached_property
    def input_digests(self) -> pl.Series:
        return combined(self.digests.values())

    def places(self) -> list[str]:
        """Where a person finds each case in their file."""
        rows = self.frame.select("source", "case", "line").iter_rows()
        return [self.info.table.place(*row) for row in rows]


def as_struct(name: str, columns: Sequence[Column]) -> pl.Series:
    return pl.DataFrame([each.values.alias(each.name) for each in columns]).to_struct(name)


def _dicts(columns: Sequence[Column]) -> list[dict[str, Any]]:
    names = [column.name for column in columns]
    rows = zip(*(column.decoded() for column in columns), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows]
