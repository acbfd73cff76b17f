"""What the steps of one run hand to each other, so that they can run on different machines."""

import io
import re
from dataclasses import dataclass

import polars as pl
from upath import UPath

from skynet_pipeline.cases.model import Cases, Description
from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.readers.table import Table
from skynet_pipeline.record import Record
from skynet_pipeline.store import files
from skynet_pipeline.store.library import SavedDataset
from skynet_pipeline.store.manifest import TableRecord
from skynet_pipeline.store.publishing import parquet_bytes
from skynet_pipeline.store.tables import packed, unpacked
from skynet_pipeline.store.version import Version


class _StagedTable(Record):
    table: TableRecord
    findings: tuple[Finding, ...]


class _StagedCases(Record):
    description: Description
    findings: tuple[Finding, ...]


def runs_folder(dataset: SavedDataset) -> UPath:
    return dataset.folder / "runs"


def run_paths(dataset: SavedDataset) -> list[UPath]:
    """Each run's pin and folders. Dagster's run ids are UUIDs, and a step may add its name."""
    pattern = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(\.version|-\w+)?"
    paths = files.children(runs_folder(dataset))
    return [path for path in paths if re.fullmatch(pattern, path.name)]


def upstream_path(dataset: SavedDataset) -> UPath:
    """The latest frame of the asset that the dataset's source names."""
    return dataset.folder / "upstream.parquet"


@dataclass
class Workspace:
    """Only data that has passed its blocking checks is put here."""

    dataset: SavedDataset
    run_id: str

    @property
    def _folder(self) -> UPath:
        return runs_folder(self.dataset) / self.run_id

    @property
    def _pin(self) -> UPath:
        return runs_folder(self.dataset) / f"{self.run_id}.version"

    def put_table(self, table: Table, findings: list[Finding]) -> None:
        frame, record = packed(table)
        with files.reaching(self._folder):
            # Cases from an earlier reading must not be published with this table.
            files.remove(self._folder / "cases.json")
        self._put("table", frame, _StagedTable(table=record, findings=tuple(findings)))

    def table(self) -> tuple[Table, tuple[Finding, ...]] | None:
        if (found := self._get("table")) is None:
            return None
        staged = _StagedTable.model_validate_json(found[1])
        return unpacked(found[0], staged.table), staged.findings

    def put_cases(self, cases: Cases, findings: list[Finding]) -> None:
        staged = _StagedCases(description=cases.description, findings=tuple(findings))
        self._put("cases", cases.frame, staged)

    def cases(self) -> tuple[Cases, tuple[Finding, ...]] | None:
        if (found := self._get("cases")) is None:
            return None
        staged = _StagedCases.model_validate_json(found[1])
        return Cases(found[0], staged.description), staged.findings

    def put_upstream(self, frame: pl.DataFrame) -> None:
        data = parquet_bytes(frame)
        with files.reaching(self._folder):
            files.replace(self._folder / "upstream.parquet", data, durable=False)
            files.replace(upstream_path(self.dataset), data)

    def upstream(self) -> UPath:
        """This run's frame, else the latest one."""
        own = self._folder / "upstream.parquet"
        with files.reaching(own):
            return own if own.exists() else upstream_path(self.dataset)

    def pin(self, version: Version) -> Version:
        """Make this the version that the run sees, unless the run has seen one already."""
        with files.reaching(self._pin):
            files.create(self._pin, str(version.number).encode())
            return self.dataset.open(int(self._pin.read_bytes()))

    def pinned(self) -> Version | None:
        with files.reaching(self._pin):
            number = files.read_if_there(self._pin)
        return self.dataset.open(int(number)) if number else None

    def clear(self) -> None:
        """The pin stays. What cannot be removed now is left for `library prune`."""
        with files.if_possible():
            files.remove(self._folder)

    def _put(self, name: str, frame: pl.DataFrame, record: Record) -> None:
        buffer = io.BytesIO()
        frame.write_ipc(buffer)
        with files.reaching(self._folder):
            files.remove(self._folder / f"{name}.json")
            files.replace(self._folder / f"{name}.arrow", buffer.getvalue(), durable=False)
            files.replace(self._folder / f"{name}.json", record.model_dump_json().encode(), False)

    def _get(self, name: str) -> tuple[pl.DataFrame, bytes] | None:
        with files.reaching(self._folder):
            record = files.read_if_there(self._folder / f"{name}.json")
            data = record and files.read_if_there(self._folder / f"{name}.arrow")
        return (pl.read_ipc(data), record) if record and data else None


@dataclass
class MemoryWorkspace(Workspace):
    """For a run that is known to stay in one process, where the files would only cost time."""

    _table: tuple[Table, tuple[Finding, ...]] | None = None
    _cases: tuple[Cases, tuple[Finding, ...]] | None = None
    _version: Version | None = None

    def put_table(self, table: Table, findings: list[Finding]) -> None:
        self._table, self._cases = (table, tuple(findings)), None

    def table(self) -> tuple[Table, tuple[Finding, ...]] | None:
        return self._table

    def put_cases(self, cases: Cases, findings: list[Finding]) -> None:
        self._cases = cases, tuple(findings)

    def cases(self) -> tuple[Cases, tuple[Finding, ...]] | None:
        return self._cases

    def pin(self, version: Version) -> Version:
        self._version = self._version or version
        return self._version

    def pinned(self) -> Version | None:
        return self._version

    def clear(self) -> None:
        self._table = self._cases = None
