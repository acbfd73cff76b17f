"""What a check found."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Self

import polars as pl
from pydantic import Field

from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.doubts import Doubt, Option
from skynet_pipeline.legacy.findings import message_of
from skynet_pipeline.messages import (
    Message,
    Part,
    Text,
    as_message,
    worded,
)
from skynet_pipeline.record import Record
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.spec.files import as_yaml
from skynet_pipeline.wording import listed, shortened

MOST_ROWS = 20
HIDDEN = "(not shown)"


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
    #: The first rows at fault, as text.
    rows: tuple[dict[str, str], ...] = ()
    #: How many rows there are in all.
    all_rows: int = 0
    #: The failure only reports what a person asked for. `fail_on` would leave no way forward.
    is_asked_for: bool = False
    #: `test_history` passed with nothing left that cannot be told. Older stores do not say.
    is_certain: bool = Field(False, exclude_if=lambda is_certain: not is_certain)
    #: The doubts that it stands for. Data that has one is never published, so none is saved.
    doubts: tuple[Doubt, ...] = Field((), exclude=True)
    #: Where the message quotes labels: one that does not, and the `row` of each case that has them.
    discreet: tuple[str, frozenset[int]] | None = Field(None, exclude=True)

    @property
    def said(self) -> Message:
        if self.parts is None:
            return message_of(self.message, self.wordings)
        return Message(self.parts)

    def saying(self, text: Text) -> Self:
        changes = {"message": worded(text), "parts": as_message(text).parts, "wordings": {}}
        return self.model_copy(update=changes)

    @property
    def blocks(self) -> bool:
        return self.blocking and not self.passed

    def under(self, spec: DatasetSpec) -> Self:
        """This finding with the spec's `fail_on` applied."""
        is_named = self.name in spec.fail_on and not self.is_asked_for
        return self.model_copy(update={"blocking": self.blocking or is_named})


def passed(message: Text, count: int = 0) -> Finding:
    """The registry adds the name, and whether the check blocks."""
    return Finding(name="", passed=True, blocking=True, count=count, message="").saying(message)


def failed(
    message: Text, count: int = 1, rows: Iterable[Mapping[str, object]] = (), all_rows: int = 0
) -> Finding:
    shown = tuple(
        {key: shortened(str(value), 200) for key, value in row.items()}
        for row in islice(rows, MOST_ROWS)
    )
    changes = {"passed": False, "rows": shown, "all_rows": all_rows or count}
    return passed(message, count).model_copy(update=changes)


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


def rows_of(cases: SourceCases, **more: pl.Series) -> list[dict[str, str]]:
    """The first cases, as rows that a person can go and fix."""
    first = cases.head(MOST_ROWS)
    columns = {"place": first.places(), "input": first.input_texts()} | {
        name: values.head(MOST_ROWS) for name, values in more.items()
    }
    return pl.DataFrame(columns).to_dicts()


def without_values(finding: Finding, places: Mapping[str, int]) -> Finding:
    """The finding with no input or output of some cases. `places` gives the `row` of each."""
    rows = tuple(
        row | dict.fromkeys(row.keys() & {"input", "output"}, HIDDEN)
        if row.get("place") in places
        else row
        for row in finding.rows
    )
    message, quoted = finding.discreet or (finding.said, frozenset())
    said = finding.said if quoted.isdisjoint(places.values()) else message
    return finding.saying(said).model_copy(update={"rows": rows, "discreet": None})


def places_of(cases: SourceCases) -> str:
    return listed(cases.head(5).places()) + (f" and {len(cases) - 5:,} more" * (len(cases) > 5))
