"""The store: a folder for each dataset, with a manifest for each of its versions."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from upath import UPath

from skynet_pipeline.errors import DamageError, StoreError
from skynet_pipeline.names import KEY_PATTERN, fold, slug
from skynet_pipeline.spec.locations import parse_reference
from skynet_pipeline.spec.project import default_store
from skynet_pipeline.store import files
from skynet_pipeline.store.hiding import hide_store
from skynet_pipeline.store.manifest import Manifest
from skynet_pipeline.store.version import Version
from skynet_pipeline.wording import listed, quoted

StoreLocation = str | os.PathLike[str] | UPath

_RECORD_PATTERN = r"[0-9]{6,}\.(json|published|pruned)"


@dataclass(frozen=True)
class SavedDataset:
    """A dataset's folder, which may hold no version yet."""

    folder: UPath

    @property
    def key(self) -> str:
        return self.folder.name

    @property
    def manifests(self) -> UPath:
        return self.folder / "versions"

    @property
    def data(self) -> UPath:
        return self.folder / "data"

    @property
    def name_path(self) -> UPath:
        return self.folder / "name.json"

    @property
    def runs(self) -> UPath:
        return self.folder / "runs"

    @property
    def upstream_path(self) -> UPath:
        """The latest frame of the asset that the dataset's source names."""
        return self.folder / "upstream.parquet"

    @property
    def vectors_path(self) -> UPath:
        """The vectors that the last search for paraphrases used. It is safe to delete."""
        return self.folder / "vectors.bin"

    @property
    def scorings(self) -> UPath:
        """The record of what was scored on test. It is safe to delete."""
        return self.folder / "scorings"

    def manifest_path(self, number: int) -> UPath:
        return self.manifests / f"{number:06}.json"

    def pruned_path(self, number: int) -> UPath:
        """Marks a version as pruned. Its manifest stays, so its number is never taken again."""
        return self.manifests / f"{number:06}.pruned"

    def published_marker_path(self, number: int) -> UPath:
        """Written after the manifest, so that a lost manifest is not taken for a run that died."""
        return self.data / f"{number:06}.published"

    def protect(self) -> None:
        """Keeps the store out of git and its secret from other users, whoever made the store."""
        hide_store(self.folder)
        files.keep_from_others(Store(self.folder.parent).secret_path)

    def records(self) -> list[UPath]:
        """The files that say which versions there are, in an order that is safe for removal."""
        with files.explaining_errors(self.folder):
            paths = files.children(self.data) + files.children(self.manifests)
        return [path for path in paths if re.fullmatch(_RECORD_PATTERN, path.name)]

    def numbers(self) -> list[int]:
        """The versions that were published and not pruned, oldest first."""
        records = self.records()
        pruned = {int(path.stem) for path in records if path.suffix == ".pruned"}
        return sorted({int(path.stem) for path in records} - pruned)

    def last_number(self) -> int:
        """The number that the next version follows: 0 before the first."""
        return max(self.numbers(), default=0)

    def version(self, number: int) -> Version:
        """A version whose number is known to exist."""
        path = self.manifest_path(number)
        with files.explaining_errors(path):
            data, renamed = files.read_if_there(path), files.read_if_there(self.name_path)
        if data is None:
            raise DamageError(f"{path} is missing.")
        manifest = Manifest.decode(data, path)
        if manifest.version != number:
            raise DamageError(f"{path} is damaged: it records version {manifest.version}.")
        try:
            renaming = json.loads(b'{"up_to": 0}' if renamed is None else renamed)
            name = renaming["name"] if number <= renaming["up_to"] else manifest.name
        except (ValueError, KeyError, TypeError):
            raise DamageError(f"{self.name_path} is damaged. Delete it.") from None
        return Version(name, manifest, self.folder)

    def open(self, number: int | None = None) -> Version:
        """The latest version, unless another is named."""
        return self.version(self.resolve(number))

    def resolve(self, number: int | None) -> int:
        numbers = self.numbers()
        if not numbers:
            raise StoreError(f"{self.key!r} has no version in {self.folder.parent}. Run it first.")
        if number is not None and number not in numbers:
            state = "was pruned" if 0 < number < numbers[-1] else "does not exist"
            raise StoreError(
                f"version {number} of {self.key!r} {state}. "
                f"Its versions are {listed(reversed(numbers), 10)}."
            )
        return number or numbers[-1]

    def damage(self, number: int) -> list[str]:
        try:
            return self.version(number).damage()
        except DamageError as error:
            return [str(error)]

    def require_known_format(self) -> None:
        """Raises if a newer release has written to the dataset, so that nothing is removed."""
        for number in self.numbers()[-1:]:
            with suppress(DamageError):
                self.version(number)

    def name(self) -> str:
        """The key, if the name cannot be read. One damaged dataset must not break a listing."""
        try:
            return self.open().name
        except StoreError:
            return self.key


@dataclass(frozen=True)
class Store:
    root: UPath

    @classmethod
    def at(cls, location: StoreLocation | None = None) -> Self:
        return cls(files.locate(location or default_store()))

    @property
    def secret_path(self) -> UPath:
        """The secrets of sealed locks. They outlast the renaming or deleting of any dataset."""
        return self.root / ".secrets" / "lock"

    def dataset(self, key: str) -> SavedDataset:
        # Lower case, so that a store means the same on a file system that ignores case.
        return SavedDataset(self.root / key.lower())

    def datasets(self) -> list[SavedDataset]:
        """Those with at least one version."""
        return [dataset for dataset in self.folders() if dataset.numbers()]

    def folders(self) -> list[SavedDataset]:
        with files.explaining_errors(self.root):
            children = files.children(self.root)
        return [SavedDataset(path) for path in children if re.fullmatch(KEY_PATTERN, path.name)]

    def find(self, name: str) -> SavedDataset:
        """By its key, else by its name."""
        if re.fullmatch(KEY_PATTERN, name) and self.dataset(name).numbers():
            return self.dataset(name)
        likely = self.dataset(slug(name))
        if likely.numbers() and fold(likely.name()) in (fold(name), likely.key):
            return likely
        names = {dataset: dataset.name() for dataset in self.datasets()}
        found = [dataset for dataset, known in names.items() if fold(known) == fold(name)]
        if len(found) > 1:
            keys = quoted(each.key for each in found)
            raise StoreError(f"several datasets are named {name!r}. Use one of the keys {keys}.")
        if not found:
            holds = f"It holds {quoted(names.values())}." if names else "It is empty."
            raise StoreError(f"the store {self.root} has no dataset {name!r}. {holds}")
        return found[0]

    def open(self, reference: str) -> Version:
        """`NAME` or `NAME@VERSION`, with or without `library:` before it."""
        name, number = parse_reference(reference)
        return self.find(name).open(number)
