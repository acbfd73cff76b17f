"""What a check found."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Self

import polars as pl
from pydantic import Field, field_serializer

from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.doubts import Doubt, Option
from skynet_pipeline.leakage.visibility import Visibility
from skynet_pipeline.legacy.findings import message_of, with_quotations
from skynet_pipeline.messages import (
    Message,
    Part,
    Quotation,
    Text,
    as_message,
    worded,
)
from skynet_pipeline.record import Record
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.spec.files import as_yaml
from skynet_pipeline.wording import listed, shortened

MOST_ROWS = 20
_LONGEST_CELL = 200


class Finding(Record):
    name: str
    passed: bool
    #: Whether a failure stops the run.
    blocking: bool
    count: int
    #: In the command line's words. `said` is for any other reader, and for building on.
    message: str
    #: The fields of the message. Earlier releases saved none.
    parts: tuple[Part, ...] | None = Field(None, exclude_if=lambda parts: parts is None)
    #: What some of them saved instead: the message for Python and for Dagster.
    wordings: dict[str, str] = Field({}, exclude_if=lambda wordings: not wordings)
    #: The first rows at fault, as text. A case's values are hidden until it is `revealed`.
    rows: tuple[dict[str, str], ...] = ()
    #: How many rows there are in all.
    all_rows: int = 0
    #: The failure only reports what a person asked for. `fail_on` would leave no way forward.
    is_asked_for: bool = False
    #: `test_history` passed with nothing left that cannot be told. Older stores do not say.
    is_certain: bool = Field(False, exclude_if=lambda is_certain: not is_certain)
    #: It passed only because it had nothing to look at.
    is_idle: bool = Field(False, exclude_if=lambda is_idle: not is_idle)
    #: The doubts that it stands for. Data that has one is never published, so none is saved.
    doubts: tuple[Doubt, ...] = Field((), exclude=True)
    #: The rows with their quotations, until `revealed` has settled them.
    quoted_rows: tuple[dict[str, Text], ...] = Field((), exclude=True)

    @field_serializer("parts")
    def _without_quotations(self, parts: tuple[Part, ...] | None) -> tuple[Part, ...] | None:
        """What has not been revealed is not saved either."""
        if parts is None:
            return None
        return tuple(part.instead if isinstance(part, Quotation) else part for part in parts)

    @property
    def has_run(self) -> bool:
        """Older stores show it only in the message."""
        return not (self.is_idle or self.message.startswith("Not audited"))

    @property
    def said(self) -> Message:
        if self.parts is None:
            return message_of(self.message, self.wordings)
        return Message(self.parts)

    def saying(self, text: Text) -> Self:
        changes = {"message": worded(text), "parts": as_message(text).parts, "wordings": {}}
        return self.model_copy(update=changes)

    def revealed(self, visibility: Visibility) -> Self:
        """This finding with the values that may be shown."""
        said = with_quotations(self.message) if self.parts is None else self.said
        cells = [cell for row in self.quoted_rows for cell in row.values()]
        message, *shown = visibility.all_revealed([said, *cells])
        texts = map(worded, shown)
        rows = tuple({key: next(texts) for key in row} for row in self.quoted_rows)
        changes = {"rows": rows or self.rows, "quoted_rows": ()}
        return self.saying(message).model_copy(update=changes)

    def without_cells_in_doubt(self) -> Self:
        """The rows of its doubts give only their places."""
        if not self.doubts:
            return self
        bare = in_doubt([doubt.without_cells() for doubt in self.doubts])
        return self.model_copy(update={"doubts": bare.doubts, "rows": bare.rows})

    @property
    def blocks(self) -> bool:
        return self.blocking and not self.passed

    def under(self, spec: DatasetSpec) -> Self:
        """This finding with the spec's `fail_on` applied."""
        is_named = self.name in spec.fail_on and not self.is_asked_for
        return self.model_copy(update={"blocking": self.blocking or is_named})


def idle(message: Text, count: int = 0) -> Finding:
    return passed(message, count).model_copy(update={"is_idle": True})


def passed(message: Text, count: int = 0) -> Finding:
    """The registry adds the name, and whether the check blocks."""
    return Finding(name="", passed=True, blocking=True, count=count, message="").saying(message)


def failed(
    message: Text, count: int = 1, rows: Iterable[Mapping[str, object]] = (), all_rows: int = 0
) -> Finding:
    first = tuple(
        {key: _as_cell(value) for key, value in row.items()} for row in islice(rows, MOST_ROWS)
    )
    has_quotations = any(isinstance(cell, Message) for row in first for cell in row.values())
    changes = {
        "passed": False,
        "rows": tuple({key: worded(cell) for key, cell in row.items()} for row in first),
        "quoted_rows": first if has_quotations else (),
        "all_rows": all_rows or count,
    }
    return passed(message, count).model_copy(update=changes)


def _as_cell(value: object) -> Text:
    return value if isinstance(value, Message) else shortened(str(value), _LONGEST_CELL)


def in_doubt(doubts: Sequence[Doubt]) -> Finding:
    """Its message gives each option as keys of the spec."""
    sentences = (
        text for each in doubts for text in (each.message, *map(_as_sentence, each.options))
    )
    rows = [
        {"doubt": each.name, "place": place, "cells": " | ".join(cells)}
        for each in doubts
        for place, *cells in map(dict.values, each.rows)
    ]
    finding = failed(" ".join(sentences), len(doubts), rows, len(rows))
    return finding.model_copy(update={"doubts": tuple(doubts)})


def _as_sentence(option: Option) -> str:
    if not option.keys:
        return f"You can {option.says}."
    keys = " and ".join(f"`{as_yaml(key, value)}`" for key, value in option.keys.items())
    return f"To {option.says}, set {keys} in the spec."


def only_warning(finding: Finding) -> Finding:
    """For the lesser fault of a check that can also block."""
    return finding.model_copy(update={"blocking": False})


def asked_for(finding: Finding, is_asked_for: bool = True) -> Finding:
    return finding.model_copy(update={"is_asked_for": is_asked_for})


def rows_of(
    cases: SourceCases, output: pl.Series | None = None, **more: pl.Series
) -> list[dict[str, Text]]:
    """The first cases, as rows that a person can go and fix. `more` holds none of their values."""
    first = cases.head(MOST_ROWS)
    columns: dict[str, Iterable[Text]] = {"place": first.places()}
    for name, values in (("input", first.input_texts()), ("output", output)):
        if values is not None:
            columns[name] = map(_cell_of_case, values, first.frame["row"])
    columns |= {name: values.head(MOST_ROWS) for name, values in more.items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _cell_of_case(value: object, row: int) -> Message:
    return Message((Quotation(shortened(str(value), _LONGEST_CELL), rows=(row,)),))


def cell_of_earlier_case(value: str) -> Message:
    """It has no `row` here, and a test case may have taken its text."""
    return Message((Quotation(shortened(value, _LONGEST_CELL), (value,)),))


def places_of(cases: SourceCases) -> str:
    return listed(cases.head(5).places()) + (f" and {len(cases) - 5:,} more" * (len(cases) > 5))
