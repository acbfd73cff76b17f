"""Verifying, renaming and deleting. Each can be cut short without tearing a version."""

import json
from contextlib import suppress

from skynet_pipeline.errors import DamageError, StoreError
from skynet_pipeline.store import files, leases
from skynet_pipeline.store.hiding import stop_hiding
from skynet_pipeline.store.library import SavedDataset
from skynet_pipeline.store.pruning import leased_folders, unleased_leftovers
from skynet_pipeline.store.running import dead_markers, is_running
from skynet_pipeline.store.scorings import Scorings
from skynet_pipeline.store.version import exports_folder


def verify(dataset: SavedDataset, numbers: list[int]) -> list[str]:
    """What is damaged in these versions."""
    faults = []
    for number in numbers:
        faults += dataset.damage(number)
        with suppress(DamageError):
            faults += dataset.version(number).strays()
    return list(dict.fromkeys(faults))


def lost_manifests(dataset: SavedDataset) -> list[str]:
    """Numbers are taken in order and their manifests are kept, so a gap is a loss."""
    numbers = dataset.numbers()
    gaps = set(range(1, max(numbers, default=0))) - set(numbers)
    with files.explaining_errors(dataset.manifests):
        present = {path.name for path in files.children(dataset.manifests)}
    paths = map(dataset.manifest_path, sorted(gaps))
    return [f"{path} is missing." for path in paths if path.name not in present]


def rename(dataset: SavedDataset, target: SavedDataset, name: str) -> None:
    """Manifests never change, so the new name stands beside them."""
    latest = dataset.open()
    with files.explaining_errors(dataset.folder):
        _require_no_run(dataset)
        if target != dataset:
            if not target.numbers():
                delete(target)
            elif target.open().manifest != latest.manifest:
                # A target with the same latest version is the copy from an unfinished rename.
                raise StoreError(
                    f"the key {target.key!r} belongs to {target.name()!r}. Choose another name."
                )
            _move(dataset, target)
        renaming = {"name": name, "up_to": target.numbers()[-1]}
        files.replace(target.name_path, json.dumps(renaming).encode())


def delete(dataset: SavedDataset) -> None:
    """Versions go before their files and the oldest first, so what is left is always whole.

    Files that the store did not write stay: it may share its folder with others.
    """
    dataset.require_known_format()
    with files.explaining_errors(dataset.folder):
        _require_no_run(dataset)
        for path in dataset.records() + Scorings.of(dataset).paths():
            files.remove_file(path)
        for folder in leased_folders(dataset):
            files.remove(folder)
            leases.release(folder)
        singles = [
            dataset.name_path,
            dataset.upstream_path,
            dataset.vectors_path,
            # Store format 2 may have this cache, which nothing writes any more.
            dataset.folder / "sketches.bin",
        ]
        for path in singles + unleased_leftovers(dataset) + dead_markers(dataset):
            files.remove(path)
        stop_hiding(dataset.folder)
    parts = (dataset.manifests, dataset.data, exports_folder(dataset.folder), dataset.runs)
    for local in filter(None, map(files.on_disk, (*parts, dataset.scorings, dataset.folder))):
        with suppress(OSError):
            local.rmdir()


def _require_no_run(dataset: SavedDataset) -> None:
    if is_running(dataset) or any(map(leases.is_locked, leased_folders(dataset))):
        raise StoreError(f"a run is writing to {dataset.folder}. Try again when it has finished.")


def _move(dataset: SavedDataset, target: SavedDataset) -> None:
    if (local := files.on_disk(dataset.folder)) is not None:
        if target.folder.exists():
            raise StoreError(f"{target.folder} holds other files. Choose another name.")
        local.rename(target.folder.path)
        return
    # An object store cannot rename. The records go last and the newest first, so that the copy is
    # never a version without its files, nor a history that has been set back.
    records = [path.relative_to(dataset.folder).as_posix() for path in dataset.records()]
    for name in sorted(set(files.files_under(dataset.folder)) - set(records)):
        dataset.folder.fs.cp_file((dataset.folder / name).path, (target.folder / name).path)
    for name in reversed(records):
        if not files.create(target.folder / name, (dataset.folder / name).read_bytes()):
            raise StoreError(f"a run has just published to {target.folder}. Choose another name.")
    if dataset.last_number() != target.last_number():
        raise StoreError(
            f"a run published to {dataset.folder} while it was being copied, so it is kept. "
            f"Delete the copy, {target.key!r}, and rename again."
        )
    delete(dataset)
