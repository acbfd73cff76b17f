"""Asking git what it holds. Nothing here changes a repository."""

import os
import subprocess
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self


class GitError(Exception):
    """git is not installed, or it refuses the repository."""


@dataclass(frozen=True)
class Repository:
    root: Path

    @classmethod
    def around(cls, path: Path) -> Self | None:
        """The nearest one, so a file in a submodule is not in the repository above it."""
        return next((cls(each) for each in path.parents if os.path.exists(each / ".git")), None)  # noqa: PTH110

    def tracked(self, paths: Collection[Path]) -> set[Path]:
        # A glob may match more files than a command can name.
        folders = self._names({path.parent for path in paths})
        listed = self._git("--literal-pathspecs", "ls-files", "-z", "--", *folders)
        return {self.root / name for name in _fields(listed)} & {*paths}

    def ignored(self, paths: Iterable[Path]) -> set[Path]:
        """A tracked file is never among them, whatever the patterns say."""
        listed = self._git("check-ignore", "-z", "--stdin", given=self._names(paths))
        return {self.root / name for name in _fields(listed)}

    def filtered(self, paths: Iterable[Path]) -> set[Path]:
        """Those that git stores in another form, as with git-crypt. LFS hides nothing."""
        found = _fields(
            self._git("check-attr", "-z", "--stdin", "filter", given=self._names(paths))
        )
        return {
            self.root / name
            for name, value in zip(found[::3], found[2::3], strict=True)
            if value not in ("unspecified", "unset", "lfs")
        }

    def commits_changing(self, paths: Iterable[Path], most: int) -> list[str]:
        """The latest first, on any branch."""
        options = ("--all", "--full-history", f"--max-count={most}")
        listed = self._git("--literal-pathspecs", "rev-list", *options, "--", *self._names(paths))
        return listed.decode().split()

    def content(self, commit: str, path: Path) -> bytes | None:
        try:
            return self._git("cat-file", "--filters", f"{commit}:{self._names([path])[0]}")
        except GitError:
            return None

    def _names(self, paths: Iterable[Path]) -> list[str]:
        return [f"./{path.relative_to(self.root).as_posix()}" for path in paths]

    def _git(self, *arguments: str, given: Iterable[str] = ()) -> bytes:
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
        # check-ignore exits with 1 when nothing is ignored.
        if done.returncode not in (0, 1):
            raise GitError
        return done.stdout


def _fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]
