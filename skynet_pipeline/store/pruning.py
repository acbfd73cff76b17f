"""Removing old versions, and what dead runs left. Only names that the store gives are touched."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from upath import UPath

from skynet_pipeline.errors import DamageError
from skynet_pipeline.store import files, leases
from skynet_pipeline.store.exported import DRAFT
from skynet_pipeline.store.library import SavedDataset
from skynet_pipeline.store.manifest import FOLDER_PATTERN
from skynet_pipeline.store.running import dead_markers, is_running
from skynet_pipeline.store.scorings import Scorings
from skynet_pipeline.store.version import exports_folder

#: While a run is under way, anything younger than this may be its work.
_LONGEST_WRITE = timedelta(hours=24)
#: A note of the version that a Dagster run saw, or a folder in which its steps passed data on.
_RUN_PATTERN = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(\.version|-\w+)?"


@dataclass(frozen=True)
class Pruning:
    dataset: SavedDataset
    versions: list[int]
    grace: timedelta

    def carry_out(self) -> int:
        """Gives the number of leftovers removed. They are found now, not when it was planned."""
        dataset = self.dataset
        with files.explaining_errors(dataset.folder):
            for number in self.versions:
                _prune_version(dataset, number)
            if self.versions:
                Scorings.of(dataset).prune()
            # A run sets its marker before it writes, so one that starts later owns none of these.
            folders, singles = leased_folders(dataset), unleased_leftovers(dataset)
            grace = max(self.grace, _LONGEST_WRITE) if is_running(dataset) else self.grace
            removed = sum(self._remove_if_dead(folder, grace) for folder in folders)
            for path in singles:
                if leases.is_idle(path, grace):
                    files.remove(path)
                    removed += 1
            for path in dead_markers(dataset):
                files.remove(path)
        return removed

    def _remove_if_dead(self, folder: UPath, grace: timedelta) -> bool:
        dataset = self.dataset
        if _is_needed(dataset, folder):
            if leases.is_idle(leases.lease_of(folder), grace):
                leases.release(folder)
            return False
        if not leases.is_abandoned(folder, grace):
            return False
        with leases.seized(folder) as is_ours:
            # Once another folder has this version's number, no run can commit this one.
            is_settled = is_ours or _is_taken(dataset, folder)
            # A run may have committed the folder before we took the lease, so look again.
            if not is_settled or _is_needed(dataset, folder):
                return False
            files.remove(folder)
        leases.release(folder)
        return True


def plan_pruning(
    dataset: SavedDataset, keep: int | None, grace: timedelta, in_use: Collection[int] = ()
) -> Pruning:
    """All but the last `keep` versions and those `in_use`.

    The latest version always stays, and with it the whole history that `stable` needs. While a
    run is under way every version stays, since the run may be reading any of them.
    """
    dataset.require_known_format()
    numbers = dataset.numbers()
    versions = [number for number in numbers[:-keep] if number not in in_use] if keep else []
    if versions and is_running(dataset):
        versions = []
    if versions and (faults := dataset.damage(numbers[-1])):
        raise DamageError(f"{faults[0]} Older versions are kept while the latest is damaged.")
    return Pruning(dataset, versions, grace)


def leased_folders(dataset: SavedDataset) -> list[UPath]:
    """The folders of versions and exports, and those of which only the lease is left."""
    paths = files.children(dataset.data) + files.children(exports_folder(dataset.folder))
    folders = {path.with_name(path.name.removesuffix(leases.SUFFIX)): None for path in paths}
    pattern = f"{FOLDER_PATTERN}|{DRAFT}[0-9a-f]{{8}}"
    return [folder for folder in folders if re.fullmatch(pattern, folder.name)]


def unleased_leftovers(dataset: SavedDataset) -> list[UPath]:
    """What earlier releases kept in `runs/`, and files that never got their final names."""
    left = [path for path in files.children(dataset.runs) if re.fullmatch(_RUN_PATTERN, path.name)]
    if files.on_disk(dataset.folder) is None:
        return left
    paths = (dataset.folder / name for name in files.files_under(dataset.folder))
    return left + [path for path in paths if re.fullmatch(files.DRAFT_PATTERN, path.name)]


def _number_of(folder: UPath) -> int | None:
    return None if folder.name.startswith(DRAFT) else int(folder.name.partition("-")[0])


def _is_taken(dataset: SavedDataset, folder: UPath) -> bool:
    number = _number_of(folder)
    return number is not None and dataset.manifest_path(number).exists()


def _is_needed(dataset: SavedDataset, folder: UPath) -> bool:
    number = _number_of(folder)
    if number is None or number not in dataset.numbers():
        return False
    try:
        return dataset.version(number).manifest.folder == folder.name
    except DamageError:
        return True


def _prune_version(dataset: SavedDataset, number: int) -> None:
    files.write(dataset.pruned_path(number), b"")
    try:
        version = dataset.version(number)
    except DamageError:
        # Now that it is marked as pruned, its files count as leftovers.
        return
    files.remove(version.folder)
    files.remove(version.exports_folder)
