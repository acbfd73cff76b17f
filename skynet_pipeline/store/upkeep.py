"""Verifying, renaming, deleting and pruning. Each can be cut short without tearing a version."""

import json
from dataclasses import dataclass
from datetime import timedelta

from upath import UPath

from skynet_pipeline.errors import DamageError, StoreError
from skynet_pipeline.store import files, leases
from skynet_pipeline.store.exported import DRAFT, exports_folder
from skynet_pipeline.store.library import SavedDataset
from skynet_pipeline.store.workspace import runs_folder


def verify(dataset: SavedDataset, numbers: list[int]) -> list[str]:
    """What is damaged in these versions."""
    faults = []
    for number in numbers:
        try:
            faults += dataset.version(number).damage()
        except DamageError as error:
            faults.append(str(error))
    return faults


def lost_manifests(dataset: SavedDataset) -> list[str]:
    """Numbers are taken in order and their manifests are kept, so a gap is a loss."""
    paths = map(dataset.manifest_path, range(1, max(dataset.numbers(), default=0)))
    with files.reaching(dataset.manifests):
        present = {path.name for path in files.children(dataset.manifests)}
    return [f"{path} is missing." for path in paths if path.name not in present]


def rename(dataset: SavedDataset, target: SavedDataset, name: str) -> None:
    """Manifests never change, so the new name stands beside them until the next version."""
    if target != dataset and target.numbers():
        raise StoreError(
            f"the key {target.key!r} belongs to {target.name()!r}. Choose another name."
        )
    dataset.open()
    with files.reaching(dataset.folder):
        if target != dataset:
            files.remove(target.folder)
            _move(dataset, target)
        files.replace(target.name_path, json.dumps({"name": name}).encode())


def _move(dataset: SavedDataset, target: SavedDataset) -> None:
    if (local := files.on_disk(dataset.folder)) is not None:
        local.rename(target.folder.path)
        return
    # An object store cannot rename. Manifests go last and the newest first, so that the copy is
    # never a version without its files, nor a history that has been set back.
    names = files.files_under(dataset.folder)[::-1]
    for name in sorted(names, key=lambda name: name.startswith(f"{dataset.manifests.name}/")):
        dataset.folder.fs.cp_file((dataset.folder / name).path, (target.folder / name).path)
    delete(dataset)


def delete(dataset: SavedDataset) -> None:
    """Manifests go first and the oldest first, so what is left at any moment is whole."""
    with files.reaching(dataset.folder):
        for path in files.children(dataset.manifests):
            files.remove(path)
        files.remove(dataset.folder)


@dataclass(frozen=True)
class Pruning:
    dataset: SavedDataset
    versions: list[int]
    leftovers: list[UPath]

    def carry_out(self) -> None:
        with files.reaching(self.dataset.folder):
            for number in self.versions:
                files.write(self.dataset.pruned_path(number), b"")
            for path in self.leftovers + _folders_of(self.dataset, self.versions):
                files.remove(path)
                files.remove(path.with_name(path.name + leases.SUFFIX))


def plan_pruning(dataset: SavedDataset, keep: int | None, grace: timedelta) -> Pruning:
    """All but the last `keep` versions, and what dead runs left.

    The latest version always stays, and with it the whole history that `stable` needs.
    """
    with files.reaching(dataset.folder):
        data = {
            path.with_name(path.name.removesuffix(leases.SUFFIX))
            for path in files.children(dataset.folder / "data")
            + files.children(exports_folder(dataset.folder))
        }
        # Looked at before the manifests: a run that commits in between is then seen to have.
        unused = [path for path in sorted(data, key=str) if leases.is_abandoned(path, grace)]
        idle = [
            path for path in files.children(runs_folder(dataset)) if leases.is_idle(path, grace)
        ]
    numbers = dataset.numbers()
    versions = numbers[:-keep] if keep else []
    if versions and (faults := verify(dataset, numbers[-1:])):
        raise DamageError(f"{faults[0]} Older versions are kept while the latest is damaged.")
    leftovers = [path for path in unused if not _is_needed(dataset, numbers, path.name)]
    return Pruning(dataset, versions, leftovers + idle)


def _is_needed(dataset: SavedDataset, numbers: list[int], folder: str) -> bool:
    number = folder.partition("-")[0]
    if not number.isdecimal():
        # Whatever else lies here is not ours to remove.
        return not folder.startswith(DRAFT)
    try:
        return int(number) in numbers and dataset.version(int(number)).manifest.folder == folder
    except DamageError:
        return True


def _folders_of(dataset: SavedDataset, numbers: list[int]) -> list[UPath]:
    folders = []
    for number in numbers:
        try:
            version = dataset.version(number)
        except DamageError:
            # Once it is marked as pruned, the next pruning takes its files for leftovers.
            continue
        folders += [version.folder, exports_folder(dataset.folder) / version.folder.name]
    return folders
