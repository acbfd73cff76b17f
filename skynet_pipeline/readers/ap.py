"""An ap-evaluation-dataset file as a table whose columns are the case fields."""

import re
from dataclasses import dataclass
from itertools import chain
from typing import Any

import polars as pl
from pydantic import ValidationError

from skynet_pipeline import ap_format
from skynet_pipeline.errors import DataError, LimitError
from skynet_pipeline.readers import limits
from skynet_pipeline.spec import ColumnSpec, ReadSettings
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.model import Skipped, Source, Table, name_columns
from skynet_pipeline.wording import quoted, shortened, spec_key

_MARKER = re.compile(rb'"format"\s*:\s*"%s"' % ap_format.FORMAT.encode())
_FIELDS = tuple(ap_format.Case.model_fields)


@dataclass(frozen=True)
class ApFile:
    header: ap_format.Header
    #: The valid cases, by their number in the file.
    cases: dict[int, dict[str, Any]]
    skipped: list[Skipped]


def check_size_early(data: bytes) -> None:
    if len(data) > ap_format.MAX_BYTES and _MARKER.search(data):
        check_size(len(data))


def check_size(size: int) -> None:
    if size > ap_format.MAX_BYTES:
        raise LimitError(f"it has {size:,} bytes, past the format's limit of 50 MB. Split it.")


def is_ap(document: Any, settings: ReadSettings) -> bool:
    """Whether the document is meant as such a file, even if it is not a valid one."""
    if not isinstance(document, dict):
        return False
    if str(document.get("format")).lower().startswith("ap-"):
        return True
    if settings.records or "cases" not in document:
        return False
    cases = document["cases"] if isinstance(document["cases"], list) else []
    keys = {key for case in cases if isinstance(case, dict) for key in case}
    # Many a file of people's own has a `version`, and `cases` with a `question`.
    has_only_its_fields = "version" in document and keys <= ap_format.Case.model_fields.keys()
    return "format" in document or (
        "question" in keys and (ap_format.OUTPUT_FIELD in keys or has_only_its_fields)
    )


def parse(document: Any, size: int, name: str) -> ApFile:
    check_size(size)
    fields = document if isinstance(document, dict) else {}
    for key, right in (("format", ap_format.FORMAT), ("version", ap_format.VERSION)):
        if (given := fields.get(key)) != right or isinstance(given, bool):
            state = shortened(repr(given)) if key in fields else "missing"
            raise DataError(
                f"`{key}` is {state}, and must be {right!r} in an {ap_format.FORMAT} file. Correct "
                "it, or read the file as plain JSON with " + spec_key("records", "cases") + "."
            )
    if not isinstance(fields.get("cases"), list):
        raise DataError("it has no `cases` array. Add one; `ap template` writes an example.")
    try:
        header = ap_format.Header.model_validate(fields)
    except ValidationError as error:
        raise DataError(f"{ap_format.reason_of(error)}. Correct it.") from None

    cases, skipped = {}, []
    for number, given in enumerate(fields["cases"], 1):
        try:
            cases[number] = ap_format.checked_case(given)
        except ValueError as error:
            skipped.append(Skipped(source=name, case=number, reason=str(error)))
    return ApFile(header, cases, skipped)


def read(document: Any, size: int, source: Source, notes: list[str]) -> Table:
    file = parse(document, size, source.name)
    cases = list(file.cases.values())
    # Every field is a column even where no case has it, so that ids survive its first use.
    keys = list(dict.fromkeys(chain(_FIELDS, *cases)))
    limits.check_shape(len(cases), len(keys))
    names, _ = name_columns(enumerate(keys, 1))
    notes = [*notes, ap_format.FORMAT]
    if unknown := keys[len(_FIELDS) :]:
        notes.append(f"not fields of the format, kept as metadata: {quoted(unknown)}")
    roles = {name: ColumnSpec(role=ap_format.ROLES.get(name, "metadata")) for name in names}
    return Table.of(
        source,
        (
            Column.of(name, [case.get(key) for case in cases])
            for name, key in zip(names, keys, strict=True)
        ),
        records=len(document["cases"]),
        cases=pl.Series(list(file.cases), dtype=pl.Int64),
        notes=notes,
        skipped=file.skipped,
        roles=roles,
        ap=file.header,
    )
