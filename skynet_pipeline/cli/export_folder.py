"""Exporting into a user's folder, where only what an earlier export wrote may be replaced."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from upath import UPath

from skynet_pipeline.cases.shaping.paths import cells_at
from skynet_pipeline.cases.splits import SplitName, joined
from skynet_pipeline.errors import DataError
from skynet_pipeline.exports.model import Excerpt
from skynet_pipeline.pipeline.exporting import write_export
from skynet_pipeline.spec import ExportFormat
from skynet_pipeline.splits.sampling import sampled
from skynet_pipeline.store import files
from skynet_pipeline.store.exported import Receipt
from skynet_pipeline.store.last_run import last_spec_of
from skynet_pipeline.store.manifest import FileRecord
from skynet_pipeline.store.version import Version


def excerpt_of(version: Version, names: Sequence[SplitName], size: int | None) -> Excerpt | None:
    """The named splits, or a sample of each. None stands for the whole version."""
    if not names and size is None:
        return None
    if empty := [name for name in names if not version.manifest.counts[name]]:
        raise DataError(f"{version.name!r} has no {empty[0]} cases. Name another --split.")
    splits, classes = version.splits(), None
    if size is not None:
        if column := version.spec.stratify_by:
            rows = joined(list(splits.values())).frame["row"]
            classes = cells_at(version.table(), column, "`stratify_by`", rows)
        splits = sampled(splits, size, version.manifest.seed, classes)
    chosen = {name: cases for name, cases in splits.items() if not names or name in names}
    return Excerpt("part" if size is None else "sample", chosen)


def export_to_folder(
    version: Version, name: ExportFormat, folder: Path, excerpt: Excerpt | None = None
) -> Receipt:
    """Takes the place of an earlier export of this dataset, format and kind.

    A whole export, a part and a sample each have their own file names and their own list of them.
    """
    spec = last_spec_of(version)
    mark = f".{excerpt.kind}" if excerpt else ""
    file_list = folder / f".{version.dataset_folder.name}.{name}{mark}.files"
    with files.explaining_errors(UPath(folder)):
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".draft-") as draft:
            receipt = write_export(version, name, spec, Path(draft), excerpt)
            if receipt.check.under(spec).blocks:
                raise DataError(receipt.check.message)
            written = _entries(files.read_if_there(UPath(file_list)) or b"")
            current = {(record.sha256, file) for file, record in receipt.files.items()}
            known = written | current
            names = {file for _, file in known}
            there = sorted(path for path in folder.iterdir() if path.name in names)
            for path in there:
                if (FileRecord.of(path.read_bytes()).sha256, path.name) not in known:
                    raise DataError(
                        f"{path} would be lost: it has been edited, or no export wrote it. "
                        "Move it, or pass another --to."
                    )
            # The list grows first, so that a run after a kill still knows every file.
            files.replace(UPath(file_list), _listing(known))
            for file in receipt.files:
                (Path(draft) / file).replace(folder / file)
        for path in there:
            if path.name not in receipt.files:
                path.unlink()
        files.replace(UPath(file_list), _listing(current))
    return receipt


def _listing(entries: set[tuple[str, str]]) -> bytes:
    """The digest and name of each file that is ours to replace, as `sha256sum` lists them."""
    return "".join(f"{digest}  {file}\n" for digest, file in sorted(entries)).encode()


def _entries(file_list: bytes) -> set[tuple[str, str]]:
    lines = (line.partition("  ") for line in file_list.decode(errors="replace").split("\n"))
    return {(digest, file) for digest, _, file in lines if file}
