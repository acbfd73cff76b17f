"""Export files in the store. They lie outside the manifest, and can always be made again."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory

from upath import UPath

from skynet_pipeline.checks.export import Omission
from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.record import Record
from skynet_pipeline.release import release_digest
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.store import files
from skynet_pipeline.store.last_run import last_run_of
from skynet_pipeline.store.leases import leased
from skynet_pipeline.store.manifest import FileRecord
from skynet_pipeline.store.version import Version, exports_folder

DRAFT = "draft-"


class Receipt(Record):
    """Written beside an export's folder once all of its files are there."""

    files: dict[str, FileRecord]
    check: Finding
    omissions: tuple[Omission, ...]
    #: See `Export.basis`.
    basis: str = ""


@dataclass(frozen=True)
class Export:
    """One version in one format. Other `ap` options give another folder."""

    version: Version
    format: str
    spec: DatasetSpec

    @property
    def folder(self) -> UPath:
        options = sha256((self.version.name + self.spec.ap.model_dump_json()).encode()).hexdigest()
        return self.version.exports_folder / f"{self.format}-{options[:6]}"

    @property
    def basis(self) -> str:
        """A digest of what else the files depend on: the release, the findings and some keys."""
        verdicts = [
            (each.name, each.passed, each.count) for each in last_run_of(self.version).checks
        ]
        # A workbook has the columns that steer the split, and records the source's sheets.
        keys = (self.spec.controls, self.spec.sheets)
        return sha256(f"{release_digest()} {verdicts} {keys}".encode()).hexdigest()

    @property
    def receipt_path(self) -> UPath:
        return self.folder.with_name(f"{self.folder.name}.receipt")

    def receipt(self) -> Receipt | None:
        """The receipt, if it is up to date and the folder holds exactly the files that it lists."""
        with files.explaining_errors(self.folder), suppress(ValueError):
            receipt = Receipt.model_validate_json(files.read_if_there(self.receipt_path) or b"")
            return receipt if receipt.basis == self.basis and self._holds(receipt) else None
        return None

    @contextmanager
    def drafting(self) -> Iterator[Path]:
        """A folder on disk to write the files in. It is removed unless they are published."""
        draft = exports_folder(self.version.dataset_folder) / f"{DRAFT}{token_hex(4)}"
        with files.explaining_errors(self.folder):
            if (local := files.on_disk(draft)) is None:
                with TemporaryDirectory() as temporary:
                    yield Path(temporary)
                return
            with leased(draft):
                try:
                    local.mkdir()
                    yield local
                finally:
                    with files.if_possible():
                        files.remove(draft)

    def publish(self, draft: Path, receipt: Receipt) -> None:
        if (local := files.on_disk(self.folder)) is None:
            for name in receipt.files:
                files.write(self.folder / name, (draft / name).read_bytes())
        else:
            local.parent.mkdir(exist_ok=True)
            try:
                draft.rename(local)
            except OSError:
                # A racing run got there first, or the folder is out of date or damaged.
                if not self._holds(receipt):
                    files.remove(self.folder)
                    draft.rename(local)
        receipt = receipt.model_copy(update={"basis": self.basis})
        files.replace(self.receipt_path, receipt.model_dump_json(indent=1).encode())
        for name in set(files.files_under(self.folder)) - set(receipt.files):
            files.remove(self.folder / name)
        for path in files.children(self.folder.parent):
            if path.name.startswith(f"{self.format}-") and path.stem != self.folder.name:
                files.remove(path)

    def _holds(self, receipt: Receipt) -> bool:
        return set(files.files_under(self.folder)) == set(receipt.files) and all(
            (data := files.read_if_there(self.folder / name)) is not None
            and FileRecord.of(data) == record
            for name, record in receipt.files.items()
        )
