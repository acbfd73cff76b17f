"""Writing a published version in an export format, and checking what was written."""

from pathlib import Path
from tempfile import TemporaryDirectory

from upath import UPath

from skynet_pipeline.errors import DataError
from skynet_pipeline.exports.model import File, Subject, format_named
from skynet_pipeline.exports.verdict import format_limits
from skynet_pipeline.spec import ApOptions, ExportFormat
from skynet_pipeline.store import files
from skynet_pipeline.store.exported import Receipt
from skynet_pipeline.store.manifest import FileRecord
from skynet_pipeline.store.version import Version


def subject_of(version: Version, options: ApOptions) -> Subject:
    return Subject(version.name, version.splits(), options, version.manifest.checks)


def write_export(subject: Subject, name: ExportFormat, folder: Path) -> Receipt:
    """Write the files into a draft folder. The receipt's check says whether they may leave it."""
    records, omissions = {}, []
    for item in format_named(name).render(subject):
        if isinstance(item, File):
            files.write(UPath(folder / item.name), item.data, durable=False)
            records[item.name] = FileRecord.of(item.data)
        else:
            omissions.append(item)
    written = (File(file, (folder / file).read_bytes()) for file in records)
    check = format_limits(name, written, omissions, sum(map(len, subject.splits.values())))
    return Receipt(files=records, check=check, omissions=tuple(omissions))


def export_to_folder(version: Version, name: ExportFormat, folder: Path) -> Receipt:
    """Write into a user's folder, in place of an earlier export of this dataset and format."""
    ledger = folder / f".{version.dataset_folder.name}.{name}.files"
    with files.reaching(UPath(folder)):
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".draft-") as draft:
            receipt = write_export(subject_of(version, version.spec.ap), name, Path(draft))
            if receipt.check.under(version.spec).blocks:
                raise DataError(receipt.check.message)
            # Only listed files are ours to remove. The list grows first, in case of a kill.
            earlier = (files.read_if_there(UPath(ledger)) or b"").decode().split("\n")
            files.replace(UPath(ledger), "\n".join([*earlier, *receipt.files]).encode())
            for file in receipt.files:
                (Path(draft) / file).replace(folder / file)
        for stale in {path.name for path in folder.iterdir()} & {*earlier} - {*receipt.files}:
            (folder / stale).unlink()
        files.replace(UPath(ledger), "\n".join(receipt.files).encode())
    return receipt
