"""One published version. Every file is checked against the manifest as it is read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import polars as pl
from upath import UPath

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.splits import (
    CONTRACT_SAMPLES,
    SPLITS,
    SplitName,
    Splits,
    SplitSizes,
    View,
    joined,
)
from skynet_pipeline.checks.registry import CHECKS
from skynet_pipeline.errors import DamageError
from skynet_pipeline.history.model import History
from skynet_pipeline.legacy.history import from_format_1
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.spec.files import lenient_spec
from skynet_pipeline.store import files
from skynet_pipeline.store.manifest import FileRecord, Manifest
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.model import PLACES, Table

TABLE = "table.parquet"
HISTORY = "history.parquet"
LEAKAGE = "leakage.parquet"


def exports_folder(dataset_folder: UPath) -> UPath:
    return dataset_folder / "exports"


def split_file(split: SplitName) -> str:
    # Hugging Face finds a split by the file's name, and polars and DuckDB by the folder's.
    return f"splits/split={split}/{split}-00000.parquet"


@dataclass(frozen=True)
class Version:
    #: The dataset's name today, which a rename may have changed since the manifest was written.
    name: str
    manifest: Manifest
    dataset_folder: UPath
    _held: Splits = field(default_factory=dict, compare=False, repr=False)

    @property
    def number(self) -> int:
        return self.manifest.version

    @property
    def folder(self) -> UPath:
        return self.dataset_folder / "data" / self.manifest.folder

    @property
    def splits_path(self) -> UPath:
        return self.folder / "splits"

    @property
    def sizes(self) -> SplitSizes:
        return SplitSizes(self.manifest.counts)

    @property
    def spec(self) -> DatasetSpec:
        return self.spec_from(self.manifest.spec)

    @property
    def exports_folder(self) -> UPath:
        return exports_folder(self.dataset_folder) / self.manifest.folder

    def spec_from(self, saved: dict[str, Any]) -> DatasetSpec:
        """A later release may have saved keys that this one lacks. Its data opens all the same."""
        names = {"name": self.name, "key": self.dataset_folder.name}
        spec = lenient_spec(saved | names, source="unknown")
        known_checks = tuple(name for name in spec.fail_on if name in CHECKS)
        return spec.model_copy(update={"fail_on": known_checks})

    def read(self, name: str) -> bytes:
        path = self.folder / name
        if (data := files.read_or_explain(path)) is None:
            raise DamageError(f"{path} is missing: it was deleted, or its version was pruned.")
        if FileRecord.of(data) != self.manifest.files[name]:
            raise DamageError(f"{path} is damaged: it is not the file that its manifest records.")
        return data

    def damage(self) -> list[str]:
        faults = []
        for name in self.manifest.files:
            try:
                self.read(name)
            except DamageError as error:
                faults.append(str(error))
        return faults

    def strays(self) -> list[str]:
        """Files that a tool which reads the whole of `splits_path` would take for cases."""
        with files.explaining_errors(self.folder):
            names = set(files.files_under(self.folder)) - set(self.manifest.files)
        return [
            f"{self.folder / name} is not in its manifest. Move it out of the store."
            for name in sorted(names)
            if name.startswith("splits/") and name.endswith(".parquet")
        ]

    def loaded(self) -> Self:
        """This version with its splits read once, for several steps to share."""
        return self.holding(self.splits())

    def holding(self, splits: Splits) -> Self:
        """This version with the splits that it was made from, so that they need not be read."""
        held = {name: Cases(each.stored, self.manifest.cases) for name, each in splits.items()}
        return replace(self, _held=held)

    def split(self, name: SplitName, most: int | None = None) -> Cases:
        if name in self._held:
            return self._held[name] if most is None else self._held[name].head(most)
        frame = pl.read_parquet(self.read(split_file(name)), n_rows=most)
        return Cases(frame, self.manifest.cases)

    def splits(self) -> Splits:
        return {name: self.split(name) for name in SPLITS}

    def view(self, name: View) -> Cases:
        most = CONTRACT_SAMPLES if name == "contract" else None
        return self.sizes.view(name, lambda split: self.split(split, most))

    def table(self) -> Table:
        frame, record = pl.read_parquet(self.read(TABLE)), self.manifest.table
        columns = tuple(
            Column(values.name, values, values.name in record.json_fields)
            for values in frame["cells"].struct.unnest()
        )
        return Table(columns, frame.drop("cells"), record.info)

    def places_of(self, rows: Sequence[int]) -> list[str]:
        """Where a person finds these rows in the files that the version was read from."""
        if not rows:
            return []
        places = pl.read_parquet(self.read(TABLE), columns=list(PLACES))
        return self.manifest.table.info.places_of(rows, places)

    def history(self) -> History:
        lines = pl.read_parquet(self.read(HISTORY))

        def cases() -> Cases:
            return joined(list(self.splits().values()))

        if self.manifest.history is None:
            return from_format_1(lines, cases(), self.manifest.seed, self.spec)
        return History(self.manifest.history, lines, cases)
