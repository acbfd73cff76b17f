"""Export files in the store. They lie outside the manifest, and can always be made again."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory

from upath import UPath

from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.errors import DamageError
from skynet_pipeline.exports.model import Omission
from skynet_pipeline.record import Record
from skynet_pipeline.spec import ApOptions
from skynet_pipeline.store import files
from skynet_pipeline.store.leases import leased
from skynet_pipeline.store.manifest import FileRecord
from skynet_pipeline.store.version import Version

DRAFT = "draft-"


class Receipt(Record):
    """Written beside an export's folder once all of its files are there."""

    files: dict[str, FileRecord]
    check: Finding
    omissions: tuple[Omission, ...]


def exports_folder(dataset_folder: UPath) -> UPath:
    return dataset_folder / "exports"


def _options_path(version: Version) -> UPath:
    return exports_folder(version.dataset_folder) / version.manifest.folder / "options.json"


def options_of(version: Version) -> ApOptions:
    """Those of the last run that gave this version. New options alone make no new version."""
    with files.reaching(path := _options_path(version)):
        data = files.read_if_there(path)
    try:
        return version.spec.ap if data is None else ApOptions.model_validate_json(data)
    except ValueError:
        raise DamageError(f"{path} is damaged. Delete it, and run the dataset again.") from None


def save_options(version: Version, options: ApOptions) -> None:
    with files.reaching(path := _options_path(version)):
        if options == version.spec.ap:
            files.remove(path)
        else:
            files.replace(path, options.model_dump_json().encode())


@dataclass(frozen=True)
class Export:
    """One version in one format. Other options give another folder, so none is ever rewritten."""

    version: Version
    format: str
    options: ApOptions

    @property
    def folder(self) -> UPath:
        options = sha256((self.version.name + self.options.model_dump_json()).encode()).hexdigest()
        of_version = exports_folder(self.version.dataset_folder) / self.version.manifest.folder
        return of_version / f"{self.format}-{options[:6]}"

    @property
    def receipt_path(self) -> UPath:
        return self.folder.with_name(f"{self.folder.name}.receipt")

    def receipt(self) -> Receipt | None:
        """The receipt, if the folder holds exactly the files that it lists."""
        with files.reaching(self.folder), suppress(ValueError):
            receipt = Receipt.model_validate_json(files.read_if_there(self.receipt_path) or b"")
            return receipt if self._holds(receipt) else None
        return None

    @contextmanager
    def drafting(self) -> Iterator[Path]:
        """A folder on disk to write the files in. It is removed unless they are published."""
        draft = exports_folder(self.version.dataset_folder) / f"{DRAFT}{token_hex(4)}"
        with files.reaching(self.folder):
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
                # A racing run got there first, with the same bytes, or the folder is damaged.
                if not self._holds(receipt):
                    files.remove(self.folder)
                    draft.rename(local)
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
