"""Writing a published version in an export format, and checking what was written."""

from pathlib import Path

from upath import UPath

from skynet_pipeline.exports.format_limits import format_limits
from skynet_pipeline.exports.model import File, Subject, format_named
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
