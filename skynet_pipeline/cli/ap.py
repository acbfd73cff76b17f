"""`ap template`, `ap merge` and `ap download`."""

from pathlib import Path

import click

from skynet_pipeline import ap_format
from skynet_pipeline.checks.export import Omission
from skynet_pipeline.cli.options import store_option
from skynet_pipeline.cli.output import print_line, print_warning
from skynet_pipeline.errors import DataError
from skynet_pipeline.exports import ap_editor
from skynet_pipeline.exports.ap import render_whole
from skynet_pipeline.exports.model import File
from skynet_pipeline.pipeline.exporting import export_input_of, with_places
from skynet_pipeline.readers.ap import ApFile, check_size, parse
from skynet_pipeline.readers.json.text import one_document
from skynet_pipeline.store import files
from skynet_pipeline.store.files import errors_prefixed_with
from skynet_pipeline.store.last_run import last_spec_of
from skynet_pipeline.store.library import SavedDataset, Store
from skynet_pipeline.store.version import Version
from skynet_pipeline.wording import counted

_FILE = click.Path(dir_okay=False, path_type=Path)
_folder_option = click.option(
    "--to",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    help="Default: here.",
)


@click.group()
def ap() -> None:
    """Work with ap-evaluation-dataset files."""


@ap.command()
@_folder_option
def template(folder: Path) -> None:
    """Write dataset-template.json: one valid case with every field."""
    file = ap_editor.template()
    path = folder / file.name
    with errors_prefixed_with(str(path)):
        if path.exists() and path.read_bytes() != file.data:
            raise DataError("it exists and has been edited. Move it, or pass another --to.")
    _write(path, file.data)
    print_line(str(path))


@ap.command()
@click.argument("sources", metavar="FILE...", nargs=-1, required=True, type=_FILE)
@click.option("--to", "target", type=_FILE, required=True, help="Appended to, if it exists.")
def merge(sources: tuple[Path, ...], target: Path) -> None:
    """Append files to a dataset as the platform's editor does, up to 500 cases."""
    existing = [_read(target)] if target.exists() else []
    if existing and existing[0].skipped:
        raise DataError(
            f"{target}: {existing[0].skipped[0]}. Merging would drop that case; correct it first."
        )
    added = [_read(path) for path in sources]
    before = sum(len(file.cases) for file in existing)
    with errors_prefixed_with(str(target)):
        merged = ap_editor.merge(existing + added, already_there=before)
    _write(target, merged.data)
    for skipped in (each for file in added for each in file.skipped):
        print_warning(f"{skipped.source}: {skipped}")
    if merged.left_out:
        left_out = counted(merged.left_out, "case")
        print_warning(f"{left_out} at the end left out: a dataset holds {ap_format.MAX_CASES}.")
    print_line(f"{target}: {counted(merged.cases, 'case')}, {merged.cases - before} of them added")


@ap.command()
@click.argument("name", metavar="NAME[@VERSION]")
@_folder_option
@store_option
def download(name: str, folder: Path, store: str | None) -> None:
    """Write a whole saved dataset, test included, in source order as one file."""
    version = Store.at(store).open(name)
    file, count, omissions = _whole(version)
    path = folder / file.name
    sources = version.manifest.table.info.sources
    if path.exists() and path.resolve() in {Path(each.location).resolve() for each in sources}:
        raise DataError(f"{path} is this dataset's source. Pass another --to.")
    with errors_prefixed_with(str(path)):
        there = path.read_bytes() if path.exists() else file.data
    if there != file.data and not _is_download(there, SavedDataset(version.dataset_folder)):
        raise DataError(
            f"{path} would be lost: it is no download of a saved version. "
            "Move it, or pass another --to."
        )
    _write(path, file.data)
    for omission in with_places(omissions, version):
        print_warning(str(omission))
    if count > ap_format.MAX_CASES or len(file.data) > ap_format.MAX_BYTES:
        print_warning(
            f"the file has {count:,} cases in {len(file.data):,} bytes, and the platform loads "
            f"{ap_format.MAX_CASES} cases and 50 MB. `export --format ap` writes parts that fit."
        )
    print_line(str(path))


def _whole(version: Version) -> tuple[File, int, list[Omission]]:
    return render_whole(export_input_of(version, last_spec_of(version)))


def _is_download(data: bytes, dataset: SavedDataset) -> bool:
    versions = map(dataset.version, reversed(dataset.numbers()))
    return any(_whole(version)[0].data == data for version in versions)


def _read(path: Path) -> ApFile:
    with errors_prefixed_with(str(path)):
        check_size(path.stat().st_size)
        data = path.read_bytes()
        return parse(one_document(data), len(data), path.name)


def _write(path: Path, data: bytes) -> None:
    with files.explaining_errors(target := files.locate(path)):
        files.replace(target, data)
