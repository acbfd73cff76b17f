"""Telling the folder of a live run from one that a dead run left."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

from filelock import FileLock, Timeout
from upath import UPath

from skynet_pipeline.store import files

SUFFIX = ".lease"


@contextmanager
def leased(folder: UPath) -> Iterator[None]:
    """On a disk, hold a lock beside the folder. The system frees it when its process dies."""
    if (local := files.on_disk(folder)) is None:
        yield
        return
    try:
        with FileLock(f"{local}{SUFFIX}"):
            yield
    finally:
        with suppress(OSError):
            files.remove(folder.with_name(folder.name + SUFFIX))


def is_abandoned(folder: UPath, grace: timedelta) -> bool:
    """For a folder that is written under a lease. Object stores have no locks, only ages."""
    if (local := files.on_disk(folder)) is None:
        return is_idle(folder, grace)
    try:
        with FileLock(f"{local}{SUFFIX}", blocking=False):
            return True
    except Timeout:
        return False


def is_idle(path: UPath, grace: timedelta) -> bool:
    """Whether nothing at or under the path has been written within `grace`."""
    since = datetime.now(UTC) - grace
    try:
        names = path.fs.find(path.path, withdirs=files.on_disk(path) is not None)
        return all(path.fs.modified(name).astimezone(UTC) < since for name in names)
    except FileNotFoundError:
        return False
