"""Writing a published version in an export format, and checking what was written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from upath import UPath

from skynet_pipeline.checks.export import ExportFacts, Omission, format_limits
from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.exports.model import Excerpt, ExportInput, File, format_named
from skynet_pipeline.leakage.audit import side_by_side
from skynet_pipeline.spec import DatasetSpec, ExportFormat
from skynet_pipeline.store import files
from skynet_pipeline.store.exported import Export, Receipt
from skynet_pipeline.store.last_run import last_run_of, leaked_pairs
from skynet_pipeline.store.manifest import FileRecord
from skynet_pipeline.store.version import Version
from skynet_pipeline.threads import in_threads


@dataclass(frozen=True)
class ExportResult:
    format: ExportFormat
    folder: UPath
    receipt: Receipt
    finding: Finding


def export_to_store(version: Version, name: ExportFormat, spec: DatasetSpec) -> ExportResult:
    """Files that this release has written already are kept. Those that fail the check are not."""
    export = Export(version, name, spec)
    if (receipt := export.receipt()) is None:
        with export.drafting() as draft:
            receipt = write_export(version, name, spec, draft)
            if not receipt.check.under(spec).blocks:
                export.publish(draft, receipt)
    return ExportResult(name, export.folder, receipt, receipt.check.under(spec))


def export_input_of(version: Version, spec: DatasetSpec) -> ExportInput:
    def leaks() -> list[dict[str, str]]:
        return side_by_side(leaked_pairs(version), version.places_of)

    return ExportInput(
        version.name,
        version.splits(),
        spec.ap,
        last_run_of(version).checks,
        leaks,
        spec=spec,
        table=version.table,
    )


def write_export(
    version: Version,
    name: ExportFormat,
    spec: DatasetSpec,
    folder: Path,
    excerpt: Excerpt | None = None,
) -> Receipt:
    """Write the files into a draft folder. The receipt's check says whether they may leave it."""
    omissions, format_ = list[Omission](), format_named(name)
    dataset = export_input_of(version, spec)
    if excerpt is not None:
        # The findings and the leaked pairs quote cases of every split.
        dataset = replace(dataset, excerpt=excerpt, findings=(), leaks=list)

    def rendered_files() -> Iterator[File]:
        for item in format_.render(dataset):
            if isinstance(item, File):
                yield item
            else:
                omissions.append(item)

    def save(file: File) -> tuple[str, FileRecord, int | ValueError]:
        files.write(UPath(path := folder / file.name), file.data, durable=False)
        try:
            count: int | ValueError = format_.count_cases(File(file.name, path.read_bytes()))
        except ValueError as error:
            count = error
        return file.name, FileRecord.of(file.data), count

    with format_limits.failed_by_errors():
        # Checking a file takes several times its size in memory, and files with images are large.
        has_images = bool(version.manifest.cases.roles.images)
        rendered = rendered_files()
        saved = list(map(save, rendered) if has_images else in_threads(save, rendered))
    records = {file: record for file, record, _ in saved}
    counts = {file: count for file, _, count in saved}
    placed, cases = with_places(omissions, version), sum(map(len, dataset.written.values()))
    # The receipt outlasts this run's `fail_on`, so that is applied when the receipt is read.
    finding = format_limits.judge(ExportFacts(spec, name, counts, placed, cases))
    return Receipt(files=records, check=format_limits.named(finding), omissions=placed)


def with_places(omissions: Sequence[Omission], version: Version) -> tuple[Omission, ...]:
    places = version.places_of([each.row for each in omissions])
    names_file = len(version.manifest.table.info.sources) > 1
    return tuple(
        each.model_copy(update={"place": place, "place_names_file": names_file})
        for each, place in zip(omissions, places, strict=True)
    )
