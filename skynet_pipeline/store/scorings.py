"""The record of what was scored on a dataset's test. It holds no case, and is safe to delete.

Each set of replies has a file of its own, so racing scorers lose nothing. Its name has the time and
both digests, so counting needs only a listing and a small fingerprint of each test.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Self

import polars as pl
from upath import UPath

from skynet_pipeline.errors import DamageError
from skynet_pipeline.record import Record
from skynet_pipeline.store import files
from skynet_pipeline.store.library import SavedDataset
from skynet_pipeline.store.version import Version
from skynet_pipeline.table.column import Column

DIGEST_LENGTH = 12
_SCORING = re.compile(r"[0-9]{20}-(?P<test>[0-9a-f]{12})-(?P<replies>[0-9a-f]{12})\.json")
_FINGERPRINT = re.compile(r"test-(?P<test>[0-9a-f]{12})\.json")
_MOST_HASHES = 512


class Scoring(Record):
    """The first time that one set of replies was scored on one test."""

    scored_at: datetime
    version: int
    test_digest: str
    variant: str
    replies_digest: str
    cases: int
    measure: str
    mean: float


class _Fingerprint(Record):
    """The smallest hashes of a test's ids. They are a fair sample, which any two tests agree on."""

    hashes: frozenset[int]

    @classmethod
    def of(cls, version: Version) -> Self:
        hashes: pl.Series = Column("id", version.split("test").frame["id"]).digests() // 2**32
        return cls(hashes=frozenset(hashes.unique().bottom_k(_MOST_HASHES)))

    def is_mostly_in(self, other: Self) -> bool:
        sample = self.hashes
        if len(other.hashes) == _MOST_HASHES:
            # The other says nothing of the hashes above its last.
            last = max(other.hashes)
            sample = frozenset(own for own in sample if own <= last)
        return 2 * len(sample & other.hashes) > len(sample)


@dataclass(frozen=True)
class Scorings:
    """One listing of a dataset's records."""

    dataset: SavedDataset
    names: list[str]

    @classmethod
    def of(cls, dataset: SavedDataset) -> Self:
        return cls(dataset, files.names_in(dataset.scorings))

    def __len__(self) -> int:
        return len(self._matching(_SCORING))

    def paths(self) -> list[UPath]:
        found = self._matching(_SCORING) + self._matching(_FINGERPRINT)
        return [self.dataset.scorings / name.string for name in found]

    def newest_first(self) -> Iterator[Scoring]:
        """Each is read when it is asked for. A damaged one is left out."""
        for name in reversed(self._matching(_SCORING)):
            data = files.read_if_there(self.dataset.scorings / name.string)
            with suppress(ValueError):
                yield Scoring.model_validate_json(data or b"")

    def replies_tried_on(self, version: Version) -> set[str]:
        """The digests of the replies that were scored on most of this version's test cases."""
        tests = self._tests_like([version])
        return {name["replies"] for name in self._matching(_SCORING) if name["test"] in tests}

    def add(self, version: Version, scorings: Sequence[Scoring]) -> None:
        """Replies that were scored on this very test before keep their first record."""
        test, folder = digest_of_test(version), self.dataset.scorings
        known = {name["replies"] for name in self._matching(_SCORING) if name["test"] == test}
        new: dict[str, Record] = {}
        if self._fingerprint(test) is None:
            new[f"test-{test}.json"] = _Fingerprint.of(version)
        for scoring in scorings:
            if scoring.replies_digest not in known:
                known.add(scoring.replies_digest)
                name = f"{scoring.scored_at:%Y%m%d%H%M%S%f}-{test}-{scoring.replies_digest}.json"
                new[name] = scoring
        if new:
            self.dataset.protect()
        for name, record in new.items():
            files.replace(folder / name, record.model_dump_json().encode(), durable=False)

    def prune(self) -> None:
        """Removes the records that count for none of the versions that are left."""
        found = self._matching(_SCORING) + self._matching(_FINGERPRINT)
        if not found:
            return
        # A damaged version cannot say which records count for it, so all stay.
        with suppress(DamageError):
            kept = self._tests_like([self.dataset.version(n) for n in self.dataset.numbers()])
            for name in found:
                if name["test"] not in kept:
                    files.remove_file(self.dataset.scorings / name.string)

    def _matching(self, pattern: re.Pattern[str]) -> list[re.Match[str]]:
        return list(filter(None, map(pattern.fullmatch, self.names)))

    def _fingerprint(self, test: str) -> _Fingerprint | None:
        data = files.read_if_there(self.dataset.scorings / f"test-{test}.json")
        with suppress(ValueError):
            return _Fingerprint.model_validate_json(data or b"")
        return None

    def _tests_like(self, versions: Sequence[Version]) -> set[str]:
        """The digests of these versions' tests, and of those that had most of the cases of one."""
        by_test = {digest_of_test(version): version for version in versions}
        tests = set(by_test)
        if others := {name["test"] for name in self._matching(_FINGERPRINT)} - tests:
            wanted = [_Fingerprint.of(version) for version in by_test.values()]
            for test in others:
                found = self._fingerprint(test)
                if found and any(own.is_mostly_in(found) for own in wanted):
                    tests.add(test)
        return tests


def digest_of_test(version: Version) -> str:
    return version.manifest.content["test"][:DIGEST_LENGTH]
