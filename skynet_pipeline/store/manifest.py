"""The record of a version. A version exists once its manifest does."""

import json
from datetime import datetime
from hashlib import sha256
from typing import Any, Self

from pydantic import Field

from skynet_pipeline.cases.model import CaseInfo
from skynet_pipeline.cases.splits import SplitName
from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.errors import DamageError, StoreError
from skynet_pipeline.history.changes import Changes
from skynet_pipeline.history.model import HistoryHeader
from skynet_pipeline.record import Record
from skynet_pipeline.splits.timeline import Period
from skynet_pipeline.table.model import TableInfo

FORMAT_VERSION = 2
FOLDER_PATTERN = r"[0-9]{6,}-[0-9a-f]{8}"


class FileRecord(Record):
    sha256: str
    size: int

    @classmethod
    def of(cls, data: bytes) -> Self:
        return cls(sha256=sha256(data).hexdigest(), size=len(data))


class TableRecord(Record):
    info: TableInfo = Field(alias="reading")
    json_fields: tuple[str, ...]


class ChangeRecord(Record):
    """How a version differs from what came before it."""

    counts: Changes
    since: str | None
    #: Whether it is a large change that the run was told to let through.
    accepted: bool


class Manifest(Record):
    format_version: int = FORMAT_VERSION
    name: str
    version: int
    created_at: datetime
    #: The folder under data/ that holds the files.
    folder: str = Field(pattern=f"^{FOLDER_PATTERN}$")
    spec: dict[str, Any]
    seed: int
    counts: dict[SplitName, int]
    #: Empty unless the cases are split by time. A split that has no case with a time has none.
    periods: dict[SplitName, Period] = Field({}, exclude_if=lambda periods: not periods)
    #: How many cases a plain split would test on, but that are kept out as repeats.
    repeats_kept_out: int = Field(0, exclude_if=lambda count: not count)
    table: TableRecord
    cases: CaseInfo
    #: Digests of the content of the table and of each split, free of Parquet's encoding.
    content: dict[str, str]
    #: Format 1 has none of these three.
    history: HistoryHeader | None = None
    change: ChangeRecord | None = None
    #: The digest of the lock that spells exactly this version's history, if it has a lock.
    lock_digest: str | None = None
    checks: tuple[Finding, ...]
    files: dict[str, FileRecord]

    def encode(self) -> bytes:
        fields = self.model_dump(mode="json")
        sealed = fields | {"sha256": _seal(fields)}
        return json.dumps(sealed, ensure_ascii=False, indent=1).encode() + b"\n"

    @classmethod
    def decode(cls, data: bytes, place: object) -> Self:
        try:
            fields = dict(json.loads(data))
            if fields["format_version"] > FORMAT_VERSION:
                raise StoreError(
                    f"{place} has store format {fields['format_version']}, which is newer than "
                    f"this release reads ({FORMAT_VERSION}). Upgrade skynet-pipeline."
                )
            if fields.pop("sha256") != _seal(fields):
                raise ValueError
            return cls.model_validate(fields)
        except (ValueError, KeyError, TypeError):
            raise DamageError(
                f"{place} is damaged: it is not the manifest that was written."
            ) from None


def _seal(fields: dict[str, Any]) -> str:
    """The digest that a manifest holds of itself, so that damage to it is noticed."""
    return sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
