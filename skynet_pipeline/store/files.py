"""The few file operations that the store is built on, for a disk and for an object store."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import Any

from upath import UPath

from skynet_pipeline.errors import StoreError


def locate(location: str | os.PathLike[str] | UPath) -> UPath:
    text = str(location)
    if "://" not in text:
        return UPath(Path(text).expanduser().absolute())
    options: dict[str, Any] = dict(location.storage_options) if isinstance(location, UPath) else {}
    # A cached listing would hide the version that another machine has just published.
    options["use_listings_cache"] = False
    try:
        path: UPath = UPath(text, **options)
        path.fs  # noqa: B018
    except (ImportError, ValueError) as error:
        hint = "Install the `s3` extra." if text.startswith("s3") else "Check the address."
        raise StoreError(f"{text}: {error}. {hint}") from None
    return path


def on_disk(path: UPath) -> Path | None:
    return Path(path.path) if path.protocol in ("", "file", "local") else None


def cause_of(error: Exception) -> str | None:
    """What went wrong, if the error is a failure of the disk or the object store."""
    # botocore's errors for no credentials and no connection are not OSErrors.
    if isinstance(error, OSError) or type(error).__module__.startswith("botocore"):
        return getattr(error, "strerror", None) or str(error) or type(error).__name__
    return None


@contextmanager
def reaching(path: UPath) -> Iterator[None]:
    """Turns a failure of the disk or the object store into an error that a user can act on."""
    try:
        yield
    except Exception as error:
        if (cause := cause_of(error)) is None:
            raise
        raise StoreError(
            f"{path}: {cause}. Check that it can be reached, and has space and the right "
            "permissions; then run again."
        ) from error


def write(path: UPath, data: bytes, durable: bool = True) -> None:
    """For a file that no reader looks for yet. Every write of the store ends up here."""
    local = on_disk(path)
    if local is None:
        path.fs.pipe_file(path.path, data)
        return
    local.parent.mkdir(parents=True, exist_ok=True)
    with local.open("wb") as file:
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())
    if durable:
        _sync_folder(local.parent)


def replace(path: UPath, data: bytes) -> None:
    """Readers see the old file or the new one, whole."""
    if (local := on_disk(path)) is None:
        write(path, data)
        return
    with _draft(path.parent, data) as draft:
        draft.replace(local)


def create(path: UPath, data: bytes, drafts: UPath) -> bool:
    """Write the whole file unless there is one. True if the file now there holds `data`."""
    try:
        if (local := on_disk(path)) is None:
            path.fs.pipe_file(path.path, data, mode="create")
        else:
            with _draft(drafts, data) as draft:
                local.parent.mkdir(parents=True, exist_ok=True)
                os.link(draft, local)
            _sync_folder(local.parent)
    except OSError:
        # Object stores report a lost race in different ways, and may fail a put that arrived.
        if (found := read_if_there(path)) is None:
            raise
        return found == data
    return True


def read_if_there(path: UPath) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def children(folder: UPath) -> list[UPath]:
    try:
        names = {entry.rstrip("/") for entry in folder.fs.ls(folder.path, detail=False)}
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [folder / name.rpartition("/")[2] for name in sorted(names - {folder.path.rstrip("/")})]


def files_under(folder: UPath) -> list[str]:
    """Paths relative to `folder`."""
    return sorted(name.removeprefix(f"{folder.path}/") for name in folder.fs.find(folder.path))


def remove(path: UPath) -> None:
    with suppress(FileNotFoundError):
        local = on_disk(path)
        if local is None:
            path.fs.rm(path.path, recursive=True)
        elif local.is_dir():
            shutil.rmtree(local)
        else:
            local.unlink()


@contextmanager
def _draft(folder: UPath, data: bytes) -> Iterator[Path]:
    draft = folder / f".draft-{token_hex(6)}"
    try:
        write(draft, data)
        yield Path(draft.path)
    finally:
        remove(draft)


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
