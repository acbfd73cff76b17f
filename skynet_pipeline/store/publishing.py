"""Publishing a version: the files first, in a folder of their own, and then the manifest.

The manifest is written only if its number is free. That one write is the commit, so a run that
dies before it leaves no version, and of two racing runs only one takes the number.
"""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from secrets import token_hex
from typing import Any

import polars as pl
from upath import UPath

from skynet_pipeline.cases.model import as_struct
from skynet_pipeline.cases.splits import sizes_of
from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.errors import StoreError
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.assign import SplitResult
from skynet_pipeline.store import files, leases
from skynet_pipeline.store.library import SavedDataset
from skynet_pipeline.store.manifest import ChangeRecord, FileRecord, Manifest, TableRecord
from skynet_pipeline.store.version import HISTORY, LEAKAGE, TABLE, Version, split_file
from skynet_pipeline.table.model import Table
from skynet_pipeline.threads import in_threads

# Fixed, because polars would otherwise cut row groups by the chunks that a frame happens to have.
_ROW_GROUP = 32_768


@dataclass(frozen=True)
class NewVersion:
    """All that a version holds."""

    spec: DatasetSpec
    table: Table
    split: SplitResult
    leakage: pl.DataFrame
    findings: tuple[Finding, ...]
    change: ChangeRecord

    @cached_property
    def content(self) -> dict[str, str]:
        splits = {name: each.fingerprint for name, each in self.split.splits.items()}
        return {"table": self.table.fingerprint} | splits

    def equals(self, version: Version) -> bool:
        """A resplit or a retirement makes a new version even where it moves no case."""
        resplits = version.manifest.history.resplits if version.manifest.history else 0
        if resplits != self.split.history.header.resplits or any(
            each.frame["retired_now"].any() for each in self.split.splits.values()
        ):
            return False
        # Times are compared as they are spelt: Python holds none in a repeated hour equal to any.
        ours, theirs = (
            {name: each.model_dump_json() for name, each in periods.items()}
            for periods in (self.split.periods, version.manifest.periods)
        )
        if ours != theirs:
            return False
        now, before = self.split.splits["train"].roles, version.manifest.cases.roles
        same_types = all(before.columns.get(name) == now.columns[name] for name in now.used)
        return same_types and self.content == version.manifest.content and not version.damage()


def pack(new: NewVersion) -> dict[str, bytes]:
    """The version's files, by name. It also makes the digests of `content`, which are cached."""
    _ = new.content
    frames = {
        # `Version.table` reads it back.
        TABLE: new.table.places.with_columns(as_struct("cells", new.table.columns)),
        **{split_file(name): cases.stored for name, cases in new.split.splits.items()},
        HISTORY: new.split.history.stored,
        LEAKAGE: new.leakage,
    }
    return {name: parquet_bytes(frame) for name, frame in frames.items()}


def publish(
    dataset: SavedDataset,
    new: NewVersion,
    contents: Mapping[str, bytes],
    lock_digest: str | None,
    number: int,
) -> Version | None:
    """The new version, or None if another run has taken the number. `pack` gives `contents`."""
    folder = dataset.data / f"{number:06}-{token_hex(4)}"
    dataset.protect()
    with files.explaining_errors(dataset.folder), leases.leased(folder):
        try:
            manifest = _write_files(new, contents, lock_digest, folder, number)
            is_whole = leases.claim(folder) and {*files.files_under(folder)} >= {*manifest.files}
            # A dataset that was deleted or renamed meanwhile has no version for this to follow.
            follows = dataset.last_number() == number - 1
            if follows and not is_whole:
                raise StoreError(f"{folder} was removed while it was being written. Run again.")
            if follows and number == 1:
                files.remove(dataset.name_path)
        except BaseException:
            _abandon(folder)
            raise
        # Should this write fail, the files stay: it may have reached the store all the same.
        if not (follows and files.create(dataset.manifest_path(number), manifest.encode())):
            _abandon(folder)
            return None
        with files.if_possible():
            files.write(dataset.published_marker_path(number), b"")
        leases.release(folder)
    return Version(manifest.name, manifest, dataset.folder)


def as_saved(spec: DatasetSpec) -> dict[str, Any]:
    return spec.model_dump(mode="json", exclude_defaults=True)


def parquet_bytes(frame: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    frame.rechunk().write_parquet(buffer, row_group_size=_ROW_GROUP, compression_level=1)
    return buffer.getvalue()


def _abandon(folder: UPath) -> None:
    with files.if_possible():
        files.remove(folder)
        leases.release(folder)


def _write_files(
    new: NewVersion,
    contents: Mapping[str, bytes],
    lock_digest: str | None,
    folder: UPath,
    number: int,
) -> Manifest:
    def write(name: str) -> FileRecord:
        files.write(folder / name, contents[name])
        return FileRecord.of(contents[name])

    records = dict(zip(contents, in_threads(write, contents), strict=True))
    splits = new.split.splits
    json_fields = tuple(column.name for column in new.table.columns if column.is_json)
    return Manifest(
        name=new.spec.name,
        version=number,
        created_at=datetime.now(UTC),
        folder=folder.name,
        spec=as_saved(new.spec),
        seed=new.split.seed,
        counts=dict(sizes_of(splits).counts),
        periods=new.split.periods,
        repeats_kept_out=new.split.placement.repeats_kept_out,
        table=TableRecord(info=new.table.info, json_fields=json_fields),
        cases=splits["train"].info,
        content=new.content,
        history=new.split.history.header,
        change=new.change,
        lock_digest=lock_digest,
        checks=new.findings,
        files=records,
    )
