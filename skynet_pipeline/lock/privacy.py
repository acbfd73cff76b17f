"""Choosing whether a lock is sealed, and with which key. docs/store.md has the rules as a table."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Literal, Self

from skynet_pipeline.errors import PipelineError
from skynet_pipeline.history.model import History
from skynet_pipeline.lock.file import Lock
from skynet_pipeline.lock.keys import Keyring
from skynet_pipeline.lock.repository import GitError, Repository
from skynet_pipeline.lock.sealing import Key, key_from
from skynet_pipeline.run_options import Run
from skynet_pipeline.sources.finding import find_sources
from skynet_pipeline.spec import ASSET, LIBRARY
from skynet_pipeline.store.files import errors_prefixed_with
from skynet_pipeline.store.library import Store

#: Whether the repository that holds the lock holds the data too. `not yet` is for files that may
#: still be either added or ignored, and `unknown` for a lock that git has nothing to say about.
DataInGit = Literal["yes", "no", "not yet", "unknown"]

#: How far back git's history is searched.
MOST_COMMITS = 30


@dataclass(frozen=True)
class LockPrivacy:
    """Where a lock and its data stand towards git."""

    store: Store
    path: Path
    #: The source files. It is empty if any source is not a file on this machine.
    sources: tuple[Path, ...]
    data_in_git: DataInGit

    @classmethod
    def of(cls, run: Run) -> Self | None:
        """None if the run keeps no lock."""
        spec, store, path = run.spec, run.store, run.lock_path
        if path is None:
            return None
        locations = spec.source + spec.test_source
        if all(_is_own_version(location, run) for location in locations):
            return cls(store, path, (), "unknown")
        are_files = not any(
            location.startswith((ASSET, LIBRARY)) or "://" in location for location in locations
        )
        found = find_sources(spec, store) if are_files else []
        sources = tuple(Path(source.location).resolve() for source in found)
        return cls(store, path, sources, _data_in_git(path.resolve(), sources))

    @property
    def keyring(self) -> Keyring:
        return Keyring(self.store, self.path, self._data_digests)

    @cached_property
    def repository(self) -> Repository | None:
        return Repository.around(self.path.resolve())

    @property
    def sources_in_repository(self) -> list[Path]:
        if self.repository is None:
            return []
        return [source for source in self.sources if source.is_relative_to(self.repository.root)]

    def contents_at(self, commit: str) -> Iterator[bytes]:
        """Those of the source files that the commit has."""
        for path in self.sources_in_repository:
            if self.repository and (content := self.repository.content(commit, path)) is not None:
                yield content

    def data_key_at(self, commit: str) -> Key:
        return key_from(_digest_of_files(self.contents_at(commit)), "data")

    def key_for(self, lock: Lock, history: History) -> Key | None:
        """The key that the lock of this history needs, or None if it can be plain."""
        secret = next((key for key in lock.keys if key.kind == "secret"), None)
        if self.data_in_git == "yes":
            # Lines of cases that are gone may be of data that was never committed, and a plain
            # lock would have to do without them.
            if secret and not history.lines["present"].all():
                return secret
            # The lock that was committed with the data is left alone until the data changes.
            return self._data_key if lock.keys and lock.keys == (self._data_key,) else None
        if self.data_in_git == "no" or secret:
            return secret or self._usual_key
        if self.data_in_git == "unknown" and lock.is_plain:
            return None
        if self.sources:
            return self._data_key
        return lock.keys[0] if lock.keys else self._usual_key

    @cached_property
    def _usual_key(self) -> Key:
        return self.keyring.usual_key()

    @cached_property
    def _data_key(self) -> Key:
        return key_from(_digest_of_files(map(_content_of, self.sources)), "data")

    def _data_digests(self) -> Iterator[str]:
        if not self.sources:
            return
        yield self._data_key.secret
        if self.repository is None:
            return
        paths = [self.path.resolve(), *self.sources_in_repository]
        with suppress(GitError):
            for commit in self.repository.commits_changing(paths, MOST_COMMITS):
                yield _digest_of_files(self.contents_at(commit))


def _data_in_git(lock: Path, sources: tuple[Path, ...]) -> DataInGit:
    if (repository := Repository.around(lock)) is None:
        return "unknown"
    if not sources or any(Repository.around(source) != repository for source in sources):
        return "no"
    try:
        tracking = repository.tracking([lock, *sources])
        states = {tracking.get(source) for source in sources}
        if "overlooked" in states:
            return "no"
        if states == {"tracked"}:
            return "no" if repository.filtered(sources) else "yes"
        ignored = repository.ignored({lock, *sources} - tracking.keys())
    except GitError:
        return "unknown"
    if lock in ignored:
        return "unknown"
    # Someone who has added the lock and none of the data has chosen to keep the data out.
    return "no" if ignored or tracking.keys() == {lock} else "not yet"


def _is_own_version(location: str, run: Run) -> bool:
    """A dataset that is run again from its saved table tells its lock nothing new."""
    if location.startswith(LIBRARY):
        with suppress(PipelineError):
            return run.store.open(location).folder.parent == run.dataset.data
    return False


def _content_of(path: Path) -> bytes:
    with errors_prefixed_with(str(path)):
        return path.read_bytes()


def _digest_of_files(contents: Iterable[bytes]) -> str:
    """It depends on neither names nor line ends, and no published checksum of a file gives it."""
    digests = []
    for content in contents:
        (digest := sha256(b"skynet-pipeline lock")).update(content.replace(b"\r\n", b"\n"))
        digests.append(digest.digest())
    return sha256(b"".join(sorted(digests))).hexdigest()
