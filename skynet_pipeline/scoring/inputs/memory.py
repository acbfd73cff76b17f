"""Which version results in Python were made for. They have no date, as a file has.

So this process remembers which versions' cases it gave out, and which results it has scored.
"""

from collections import defaultdict, deque
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from skynet_pipeline.cases.splits import SplitName
from skynet_pipeline.store.version import Version

_MOST_REMEMBERED = 50


@dataclass(frozen=True)
class _Scored:
    #: The user's own object. Equal results in a new object may well be a new run's.
    results: object
    #: A list may be filled anew in place.
    digest: bytes
    version: Version


#: By the dataset's folder and the split, with the latest last.
_read: dict[tuple[str, SplitName], list[Version]] = defaultdict(list)
_scored: deque[_Scored] = deque(maxlen=_MOST_REMEMBERED)


def note_read(version: Version, split: SplitName) -> None:
    versions = _read[str(version.dataset_folder), split]
    versions[:] = [other for other in versions if other.folder != version.folder]
    versions.append(_without_cases(version))


def made_for(results: Any, content: bytes, version: Version, split: SplitName) -> Version:
    """The version that the results were likeliest made for. `content` is what they hold."""
    digest = sha256(content).digest()
    for scored in _scored:
        is_same = scored.results is results and scored.digest == digest
        if is_same and scored.version.dataset_folder == version.dataset_folder:
            return scored.version
    versions = _read[str(version.dataset_folder), split]
    if versions and all(other.folder != version.folder for other in versions):
        return versions[-1]
    _scored.append(_Scored(results, digest, _without_cases(version)))
    return version


def _without_cases(version: Version) -> Version:
    return Version(version.name, version.manifest, version.dataset_folder)
