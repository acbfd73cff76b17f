"""Asking git what it holds. Nothing here changes a repository."""

import os
import subprocess
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self
from unicodedata import normalize

#: How the index has a file. `promised` is a name without content, as `git add -N` leaves it.
#: `overlooked` is a file with changes that git was told not to see, as by `--skip-worktree`.
Tracking = Literal["tracked", "promised", "overlooked"]

#: The names of the empty file in a repository that uses SHA-1, and in one that uses SHA-256.
_EMPTY_BLOBS = (
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
)


class GitError(Exception):
    """git is not installed, or it refuses the repository."""


@dataclass(frozen=True)
class Repository:
    root: Path

    @classmethod
    def around(cls, path: Path) -> Self | None:
        """The nearest one, so a file in a submodule is not in the repository above it."""
        return next((cls(each) for each in path.parents if os.path.exists(each / ".git")), None)  # noqa: PTH110

    def tracking(self, paths: Collection[Path]) -> dict[Path, Tracking]:
        """For those of the files that the index has."""
        alike = defaultdict(list)
        for path in paths:
            alike[_loosely(path)].append(path)
        # A glob may match more files than a command can name.
        folders = self._names({path.parent for path in paths})
        listed = self._git("--literal-pathspecs", "ls-files", "-z", "-v", "--stage", "--", *folders)
        found = {}
        for entry in _fields(listed):
            details, _, name = entry.partition("\t")
            tag, _, blob, _ = details.split()
            for path in alike.get(_loosely(self.root / name), ()):
                if _is_same_file(self.root / name, path):
                    found[path] = self._tracking_of(path, tag, blob)
        return found

    def ignored(self, paths: Iterable[Path]) -> set[Path]:
        """Those that a pattern matches. Ask only about files that are not tracked."""
        names = self._names(paths)
        # check-ignore exits with 1 when nothing is ignored.
        listed = self._git("check-ignore", "-z", "--stdin", given=names, exits=(0, 1))
        return {names[name] for name in _fields(listed)}

    def filtered(self, paths: Iterable[Path]) -> set[Path]:
        """Those that git stores in another form, as with git-crypt. LFS hides nothing."""
        names = self._names(paths)
        found = _fields(self._git("check-attr", "-z", "--stdin", "filter", given=names))
        return {
            names[name]
            for name, value in zip(found[::3], found[2::3], strict=True)
            if value not in ("unspecified", "unset", "lfs")
        }

    def commits_changing(self, paths: Iterable[Path], most: int) -> list[str]:
        """The latest first, on any branch or in a merge that is under way. A stash is none."""
        starts = ("--ignore-missing", "HEAD", "MERGE_HEAD", "--branches", "--remotes", "--tags")
        options = ("--full-history", f"--max-count={most}", *starts)
        listed = self._git("--literal-pathspecs", "rev-list", *options, "--", *self._names(paths))
        return listed.decode().split()

    def content(self, commit: str, path: Path) -> bytes | None:
        for name in self._names([path]):
            with suppress(GitError):
                return self._git("cat-file", "--filters", f"{commit}:{name}")
        return None

    def is_shallow(self) -> bool:
        with suppress(GitError):
            return self._git("rev-parse", "--is-shallow-repository").strip() == b"true"
        return False

    def _tracking_of(self, path: Path, tag: str, blob: str) -> Tracking:
        # `ls-files -v` tags `--skip-worktree` with S, and `--assume-unchanged` with a small letter.
        if tag == "S" or tag.islower():
            is_as_staged = self._git("hash-object", "--", str(path)).decode().strip() == blob
            return "tracked" if is_as_staged else "overlooked"
        return "promised" if blob in _EMPTY_BLOBS else "tracked"

    def _names(self, paths: Iterable[Path]) -> dict[str, Path]:
        """What git may call each path. On macOS it joins letters and their accents into one."""
        names = {}
        for path in paths:
            name = f"./{path.relative_to(self.root).as_posix()}"
            names[name] = path
            names.setdefault(normalize("NFC", name), path)
        return names

    def _git(
        self, *arguments: str, given: Iterable[str] = (), exits: tuple[int, ...] = (0,)
    ) -> bytes:
        # In a hook, git sets these to paths that hold only for the folder that the hook began in.
        of_hook = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=self.root,
                env={name: value for name, value in os.environ.items() if name not in of_hook},
                input=b"".join(os.fsencode(name) + b"\0" for name in given),
                capture_output=True,
                check=False,
            )
        except OSError as error:
            raise GitError from error
        # On a Mac without the developer tools, `git` is a stub that always exits with 1.
        if done.returncode not in exits:
            raise GitError
        return done.stdout


def _loosely(path: Path) -> str:
    return normalize("NFC", str(path)).casefold()


def _is_same_file(listed: Path, path: Path) -> bool:
    """Two spellings of a name are one file on a Mac's disk, and may be two files elsewhere."""
    try:
        return listed.samefile(path)
    except OSError:
        return normalize("NFC", str(listed)) == normalize("NFC", str(path))


def _fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]
