"""Telling the folder of a live run from one that a dead run left.

On a disk a run holds a lock beside its folder, which the system frees when the process dies. An
object store has no locks, so a folder that has long been idle is taken for dead. That guess may be
wrong. So the run before it commits, and pruning before it removes, each claim the lease by a
conditional put, and only one of them goes on.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta

from filelock import FileLock, Timeout
from upath import UPath

from skynet_pipeline.errors import StoreError
from skynet_pipeline.store import files

SUFFIX = ".lease"

_COMMITTING, _PRUNING = b"committing", b"pruning"


def lease_of(folder: UPath) -> UPath:
    return folder.with_name(folder.name + SUFFIX)


@contextmanager
def leased(folder: UPath) -> Iterator[None]:
    """Held by a run while it writes the folder."""
    if (local := files.on_disk(folder)) is None:
        yield
        return
    files.make_folder(local.parent)
    try:
        with FileLock(lease_of(folder).path):
            yield
    finally:
        release(folder)


def claim(folder: UPath) -> bool:
    """Keep pruning away from here until `release`. False if pruning came first."""
    if files.on_disk(folder) is not None:
        return True
    if not files.create(lease_of(folder), _COMMITTING):
        return False
    # A server that ignores the condition would let racing runs overwrite each other's versions.
    if files.create(lease_of(folder), _PRUNING):
        raise StoreError(
            f"{folder}: this object store ignores conditional puts (If-None-Match), so racing "
            "runs could lose a version. Upgrade it, or use another store."
        )
    return True


def release(folder: UPath) -> None:
    with files.if_possible():
        files.remove_file(lease_of(folder))


@contextmanager
def seized(folder: UPath) -> Iterator[bool]:
    """Whether the lease could be taken. While it is, no run can commit the folder."""
    with ExitStack() as stack:
        if files.on_disk(folder) is None:
            is_ours = files.create(lease_of(folder), _PRUNING)
        else:
            try:
                is_ours = bool(stack.enter_context(FileLock(lease_of(folder).path, blocking=False)))
            except Timeout:
                is_ours = False
        yield is_ours
    if is_ours:
        release(folder)


def is_locked(folder: UPath) -> bool:
    """Whether a run is known to be writing the folder now, which only a disk can tell."""
    if files.on_disk(folder) is None or not lease_of(folder).exists():
        return False
    try:
        with FileLock(lease_of(folder).path, blocking=False):
            return False
    except Timeout:
        return True


def is_abandoned(folder: UPath, grace: timedelta) -> bool:
    """For a folder that is written under a lease."""
    if files.on_disk(folder) is not None:
        return not is_locked(folder)
    return is_idle(folder, grace) or (
        not files.files_under(folder) and is_idle(lease_of(folder), grace)
    )


def is_idle(path: UPath, grace: timedelta) -> bool:
    """Whether there is something at or under the path, and none of it is younger than `grace`."""
    try:
        written = files.last_written(path)
    except FileNotFoundError:
        return False
    return written is not None and written <= datetime.now(UTC) - grace
