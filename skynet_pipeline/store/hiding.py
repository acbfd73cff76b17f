"""Keeping `git add` away from a store, and from nothing else.

A folder that holds only a store is ignored whole. A store may also share a folder with the user's
own files, and even a dataset's folder may. Then each dataset ignores only the names that we write.
"""

from fnmatch import fnmatchcase
from pathlib import Path

from upath import UPath

from skynet_pipeline.store import files

_NUMBER, _SUFFIX = "[0-9]" * 6, "[0-9a-f]" * 8
_FOLDERS = ("versions", "data", "exports", "runs", "scorings")
#: All that a run writes into a dataset's folder, as patterns that git and fnmatch read alike.
_WRITTEN = (
    f"versions/{_NUMBER}.json",
    f"versions/{_NUMBER}.pruned",
    "versions/.lock",
    "versions/.draft-*",
    f"data/{_NUMBER}-{_SUFFIX}*",
    f"data/{_NUMBER}.published",
    f"exports/{_NUMBER}-{_SUFFIX}*",
    f"exports/draft-{_SUFFIX}*",
    f"runs/{_SUFFIX}-????-????-????-*",
    f"scorings/{_NUMBER}*-{_SUFFIX}*.json",
    f"scorings/test-{_SUFFIX}*.json",
    "scorings/.draft-*",
    ".draft-*",
    "running-*.lease",
    "name.json",
    "upstream.parquet",
    "vectors.bin",
    "sketches.bin",
)
_PATTERNS = "".join(
    ["# The files of a skynet-pipeline store.\n", *(f"/{each}\n" for each in _WRITTEN)]
).encode()
_WHOLE_FILE = _PATTERNS + b"/.gitignore\n"
#: macOS leaves these in any folder that it shows or copies.
_OF_FINDER = (".DS_Store", "._*")


def hide_store(dataset_folder: UPath) -> None:
    """For a run that writes to this dataset. A store that cannot be written to is left as it is."""
    if (own := files.on_disk(dataset_folder)) is None:
        return
    root, ignore_file = own.parent, dataset_folder.parent / ".gitignore"
    with files.if_possible():
        found = files.read_if_there(ignore_file)
        if found is not None and found.strip() == b"*":
            return
        files.make_folder(root)
        if found is None and _holds_only_a_store(root):
            files.hide_from_git(dataset_folder.parent)
            return
        _hide_dataset(own)
        for manifest in root.glob("*/versions/000001.json"):
            _hide_dataset(manifest.parents[1])


def stop_hiding(dataset_folder: UPath) -> None:
    """For a dataset that has been deleted. A `.gitignore` with the user's own lines stays."""
    path = dataset_folder / ".gitignore"
    found = files.read_if_there(path) if files.on_disk(path) else None
    if found and _is_all_ours(found):
        files.remove_file(path)


def _hide_dataset(folder: Path) -> None:
    found = files.read_if_there(path := UPath(folder / ".gitignore"))
    if found is None:
        files.replace(path, _WHOLE_FILE)
        return
    present = set(found.splitlines())
    if lacking := [line for line in _PATTERNS.splitlines() if line not in present]:
        files.replace(path, b"\n".join([found, *lacking, b""]))


def _is_all_ours(text: bytes) -> bool:
    """An earlier release wrote fewer lines."""
    lines, ours = text.splitlines(), _WHOLE_FILE.splitlines()
    return lines[0] == ours[0] and set(lines) <= {*ours, b""}


def _holds_only_a_store(root: Path) -> bool:
    # The folder that someone works in will get files of theirs, even if it has none yet.
    if Path.cwd().is_relative_to(root.resolve()):
        return False
    others = (each for each in _entries(root) if not each.match(".draft-*"))
    return all(each.name == ".secrets" or _holds_only_a_dataset(each) for each in others)


def _holds_only_a_dataset(folder: Path) -> bool:
    if not folder.is_dir():
        return False
    paths = []
    for entry in _entries(folder):
        paths += _entries(entry) if entry.name in _FOLDERS and entry.is_dir() else [entry]
    names = (path.relative_to(folder).as_posix() for path in paths)
    return all(any(fnmatchcase(name, pattern) for pattern in _WRITTEN) for name in names)


def _entries(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if not any(map(path.match, _OF_FINDER))]
