"""Telling whether a run of a dataset is under way, so that upkeep leaves its files alone.

On a disk a run holds a lock, which the system frees when the process dies. An object store has no
locks, so there a run writes its marker again and again, and a marker that has gone stale is void.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from fnmatch import fnmatchcase
from itertools import takewhile
from secrets import token_hex
from threading import Event, Thread

from upath import UPath

from skynet_pipeline.store import files, leases
from skynet_pipeline.store.library import SavedDataset

_PREFIX = "running-"
_REFRESH, _STALE = timedelta(seconds=15), timedelta(seconds=60)


@contextmanager
def running(dataset: SavedDataset) -> Iterator[None]:
    """A store that cannot be written to is no error here: the run will say so if it matters."""
    marker = dataset.folder / f"{_PREFIX}{token_hex(4)}"
    with ExitStack() as stack:
        stack.callback(_protect_what_is_left, dataset)
        with files.if_possible():
            hold = _locked if files.on_disk(marker) else _refreshed
            stack.enter_context(hold(marker))
        yield


def is_running(dataset: SavedDataset) -> bool:
    dead = dead_markers(dataset)
    return any(each not in dead for each in _markers(dataset))


def dead_markers(dataset: SavedDataset) -> list[UPath]:
    if files.on_disk(dataset.folder) is None:
        return [each for each in _markers(dataset) if leases.is_idle(each, _STALE)]
    return [each for each in _markers(dataset) if not leases.is_locked(each.with_suffix(""))]


def _protect_what_is_left(dataset: SavedDataset) -> None:
    """A run that publishes nothing may have saved a frame, or found an older release's store."""
    with files.if_possible():
        if files.on_disk(dataset.folder) and dataset.folder.exists():
            dataset.protect()


def _markers(dataset: SavedDataset) -> list[UPath]:
    children = files.children(dataset.folder)
    return [each for each in children if fnmatchcase(each.name, f"{_PREFIX}*.lease")]


@contextmanager
def _locked(marker: UPath) -> Iterator[None]:
    missing = list(takewhile(lambda folder: not folder.exists(), marker.parents))
    try:
        with leases.leased(marker):
            yield
    finally:
        # A run that is refused leaves no empty folders behind.
        with suppress(OSError):
            for folder in filter(None, map(files.on_disk, missing)):
                folder.rmdir()


@contextmanager
def _refreshed(marker: UPath) -> Iterator[None]:
    has_ended = Event()

    def refresh() -> None:
        while not has_ended.wait(_REFRESH.total_seconds()):
            with files.if_possible():
                files.write(leases.lease_of(marker), b"")

    files.write(leases.lease_of(marker), b"")
    (thread := Thread(target=refresh, daemon=True)).start()
    try:
        yield
    finally:
        has_ended.set()
        thread.join()
        leases.release(marker)
