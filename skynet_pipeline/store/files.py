"""The few file operations that the store is built on, for a disk and for an object store."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex
from typing import Any

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError
from upath import UPath

from skynet_pipeline.doubts import DoubtError
from skynet_pipeline.errors import DataError, SpecError, StoreError
from skynet_pipeline.spec.locations import Location, from_home
from skynet_pipeline.wording import first_fault

DRAFT_PATTERN = r"\.draft-[0-9a-f]{12}"

_LOCATION = TypeAdapter(Location)
# Their errors for no credentials, no connection and a cut connection are not OSErrors.
_CLIENTS = ("botocore", "aiobotocore", "aiohttp")
_PUT_ATTEMPTS = 3


def locate(location: str | os.PathLike[str] | UPath) -> UPath:
    text = str(location)
    if "://" not in text:
        return UPath(from_home(text).absolute())
    try:
        _LOCATION.validate_python(text)
    except ValidationError as error:
        # The URL is not repeated, since it may hold a secret.
        raise SpecError(f"the store's URL: {first_fault(error)[1]}.") from None
    options: dict[str, Any] = dict(location.storage_options) if isinstance(location, UPath) else {}
    # A cached listing would hide the version that another machine has just published.
    options["use_listings_cache"] = False
    if text.startswith("s3"):
        # s3fs would else ask for each file's size before it reads it, which doubles the requests.
        options.setdefault("max_concurrency", 1)
    try:
        path: UPath = UPath(text, **options)
        path.fs  # noqa: B018
    except (ImportError, ValueError) as error:
        is_extra = text.startswith("s3") and isinstance(error, ImportError)
        hint = "Install the `s3` extra." if is_extra else "Check the address."
        raise StoreError(f"{text}: {error}. {hint}") from None
    return path


def on_disk(path: UPath) -> Path | None:
    return Path(path.path) if path.protocol in ("", "file", "local") else None


def cause_of(error: Exception) -> str | None:
    """What went wrong, if the error is a failure of the disk or the object store."""
    if isinstance(error, OSError) or type(error).__module__.partition(".")[0] in _CLIENTS:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        return cause.rstrip(".")
    return None


@contextmanager
def explaining_errors(path: UPath) -> Iterator[None]:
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


@contextmanager
def errors_prefixed_with(location: str) -> Iterator[None]:
    """Puts the file's name before whatever is wrong with it."""
    try:
        yield
    except DoubtError as error:
        raise DoubtError(
            error.doubt.model_copy(update={"message": f"{location}: {error}"})
        ) from None
    except DataError as error:
        raise type(error)(f"{location}: " + error.message) from None
    except FileNotFoundError:
        raise DataError(f"{location}: the file is not found. Check its path.") from None
    except Exception as error:
        if (cause := cause_of(error)) is None:
            raise
        raise DataError(f"{location}: {cause}. Check that it can be reached and read.") from None


@contextmanager
def if_possible() -> Iterator[None]:
    """For tidying up, whose failure must not hide the outcome of the work itself."""
    try:
        yield
    except Exception as error:
        if cause_of(error) is None:
            raise


def write(path: UPath, data: bytes, durable: bool = True) -> None:
    """Not atomic, so it is only for a file that no reader looks for yet."""
    local = on_disk(path)
    if local is None:
        path.fs.pipe_file(path.path, data)
        return
    make_folder(local.parent, durable)
    with local.open("wb") as file:
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())
    if durable:
        _sync_folder(local.parent)


def replace(path: UPath, data: bytes, durable: bool = True) -> None:
    """Readers see the old file or the new one, whole."""
    if (local := on_disk(path)) is None:
        write(path, data)
        return
    with _draft(path.parent, data, durable) as draft:
        draft.replace(local)
    if durable:
        _sync_folder(local.parent)


def create(path: UPath, data: bytes) -> bool:
    """Write the whole file unless there is one. True if the file now there holds `data`."""
    local = on_disk(path)
    # S3 may turn away every one of several simultaneous puts, and asks for another try.
    attempts = 1 if local else _PUT_ATTEMPTS
    while True:
        try:
            if local is None:
                path.fs.pipe_file(path.path, data, mode="create")
            else:
                with _draft(path.parent, data) as draft:
                    _link(draft, local)
                _sync_folder(local.parent)
            return True
        except Exception as error:
            if cause_of(error) is None:
                raise
            # Object stores report a lost race in different ways, and may fail a put that arrived.
            if (found := read_if_there(path)) is not None:
                return found == data
            if not (attempts := attempts - 1):
                raise


def hide_from_git(folder: UPath) -> None:
    """Keeps `git add` away from all that the folder holds. A user's own `.gitignore` stays."""
    if on_disk(folder) is not None and not (path := folder / ".gitignore").exists():
        replace(path, b"*\n")


def keep_from_others(path: UPath) -> None:
    """Leaves a file or folder to its owner alone, where it exists and the disk has permissions."""
    with if_possible():
        if (local := on_disk(path)) and (mode := local.stat().st_mode) & 0o077:
            local.chmod(mode & 0o700)


def read_if_there(path: UPath) -> bytes | None:
    """`read_bytes` asks an object store twice, and fails if the file is replaced in between."""
    try:
        return path.read_bytes() if on_disk(path) else bytes(path.fs.cat_file(path.path))
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_or_explain(path: UPath) -> bytes | None:
    with explaining_errors(path):
        return read_if_there(path)


def children(folder: UPath) -> list[UPath]:
    return [folder / name for name in names_in(folder)]


def names_in(folder: UPath) -> list[str]:
    try:
        names = {entry.rstrip("/") for entry in folder.fs.ls(folder.path, detail=False)}
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [name.rpartition("/")[2] for name in sorted(names - {folder.path.rstrip("/")})]


def files_under(folder: UPath) -> list[str]:
    """Paths relative to `folder`. The empty objects that mark folders on S3 are left out."""
    prefix = f"{folder.path}/"
    names = (name for name in _found(folder) if name.startswith(prefix) and not name.endswith("/"))
    return sorted(name.removeprefix(prefix) for name in names)


def last_written(path: UPath) -> datetime | None:
    """When anything at or under the path was last written. None if nothing is there."""
    on_a_disk = on_disk(path) is not None
    names = path.fs.find(path.path, withdirs=True) if on_a_disk else _found(path)
    return max((path.fs.modified(name).astimezone(UTC) for name in names), default=None)


def remove(path: UPath) -> None:
    if (local := on_disk(path)) is None:
        # fsspec's `rm` takes the path for a glob, and hides the files that it could not delete.
        for name in _found(path):
            with suppress(FileNotFoundError):
                path.fs.rm_file(name)
        return
    with suppress(FileNotFoundError, NotADirectoryError):
        if local.is_dir():
            shutil.rmtree(local)
        else:
            local.unlink()


def remove_file(path: UPath) -> None:
    """For a path that is no folder. It spares an object store the two requests that find out."""
    if on_disk(path):
        remove(path)
        return
    with suppress(FileNotFoundError):
        path.fs.rm_file(path.path)


def make_folder(folder: Path, durable: bool = True) -> None:
    """Syncs each new folder, because a power cut could else lose it with its files."""
    if folder.is_dir():
        return
    if not folder.parent.exists():
        make_folder(folder.parent, durable)
    folder.mkdir(exist_ok=True)
    if durable:
        _sync_folder(folder.parent)


def _found(path: UPath) -> list[str]:
    if on_disk(path) is not None:
        return list(path.fs.find(path.path))
    found = path.fs.find(path.path, detail=True)
    return [name for name, info in found.items() if info["type"] == "file"]


@contextmanager
def _draft(folder: UPath, data: bytes, durable: bool = True) -> Iterator[Path]:
    draft = folder / f".draft-{token_hex(6)}"
    try:
        write(draft, data, durable)
        yield Path(draft.path)
    finally:
        with if_possible():
            remove(draft)


def _link(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)
    except OSError as error:
        if error.errno != errno.EPERM and not _is_unsupported(error):
            raise
        # exFAT and some network shares have no hard links. A rename overwrites, so take turns.
        with FileLock(path.with_name(".lock")):
            if path.exists():
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST)) from None
            draft.rename(path)


def _is_unsupported(error: OSError) -> bool:
    """ENOTSUP and EOPNOTSUPP are one number on Linux, and two on macOS."""
    return error.errno in (errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EINVAL)


def _sync_folder(folder: Path) -> None:
    if os.name != "posix":
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some network file systems cannot sync a folder.
        if not _is_unsupported(error):
            raise
    finally:
        os.close(descriptor)
