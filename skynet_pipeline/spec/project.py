"""Finding the project's datasets folder and store from any folder inside the project."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from skynet_pipeline.spec.locations import from_home
from skynet_pipeline.spec.recognising import is_spec_file

_DATASETS, _STORE = "datasets", "skynet_store"


def datasets_folder() -> Path:
    if named := os.environ.get("SKYNET_PIPELINE_DATASETS"):
        return from_home(named).absolute()
    return (_folder_in_use() or Path.cwd()) / _DATASETS


def default_store() -> str | Path:
    """A project's first store goes to its root, where every folder of the project will find it."""
    if named := os.environ.get("SKYNET_PIPELINE_STORE"):
        return named
    if os.environ.get("SKYNET_PIPELINE_DATASETS"):
        return datasets_folder().parent / _STORE
    return (_folder_in_use() or _project_root() or Path.cwd()) / _STORE


def spec_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*") if not path.is_dir() and is_spec_file(path))


def _folder_in_use() -> Path | None:
    """The nearest with a store or a spec. Many a `datasets` folder holds only raw data."""
    for folder in _folders_upward():
        with suppress(OSError):
            if (folder / _STORE).is_dir() or spec_files(folder / _DATASETS):
                return folder
    return None


def _project_root() -> Path | None:
    """A home folder is no project, though some people keep their settings in git there."""
    for folder in _folders_upward():
        if folder != from_home("~") and (_has(folder, ".git") or _has(folder, "pyproject.toml")):
            return folder
    return None


def _folders_upward() -> list[Path]:
    """From the working folder to the root of its repository, or else of its Python project."""
    folders = [Path.cwd()]
    for parent in folders[0].parents:
        if _is_shared(parent):
            break
        folders.append(parent)
    for marker in (".git", "pyproject.toml"):
        for count, folder in enumerate(folders, 1):
            if _has(folder, marker):
                return folders[:count]
    return folders


def _is_shared(folder: Path) -> bool:
    """Whether it is like /tmp, where a store may be anyone's."""
    try:
        return bool(folder.stat().st_mode & stat.S_ISVTX)
    except OSError:
        return True


def _has(folder: Path, name: str) -> bool:
    return os.path.exists(folder / name)  # noqa: PTH110
