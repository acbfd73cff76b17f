"""The version that a Dagster run sees. It is noted in the store, which all its workers share."""

import re

from upath import UPath

from skynet_pipeline.store import files
from skynet_pipeline.store.library import SavedDataset
from skynet_pipeline.store.version import Version


def version_of_run(dataset: SavedDataset, run_id: str) -> Version | None:
    with files.explaining_errors(path := dataset.runs / f"{run_id}.version"):
        number = files.read_if_there(path)
    return dataset.open(int(number)) if number else None


def note_version_of_run(dataset: SavedDataset, run_id: str, version: Version) -> Version:
    """The first version that is noted stays the run's, and is returned."""
    with files.explaining_errors(path := dataset.runs / f"{run_id}.version"):
        is_first = files.create(path, str(version.number).encode())
        return version if is_first else dataset.open(int(path.read_bytes()))


def run_paths(dataset: SavedDataset) -> list[UPath]:
    """Those notes, and the folders in which the steps of format 1 passed their data on."""
    pattern = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(\.version|-\w+)?"
    return [path for path in files.children(dataset.runs) if re.fullmatch(pattern, path.name)]
