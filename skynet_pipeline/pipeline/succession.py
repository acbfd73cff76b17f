"""Which saved version a run follows, and what to do when it is damaged or another dataset's."""

from dataclasses import dataclass
from typing import Self

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.errors import DamageError, StoreError
from skynet_pipeline.names import fold, slug
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.assign import Split, split_cases
from skynet_pipeline.store.library import Store
from skynet_pipeline.store.version import Version
from skynet_pipeline.wording import listed


@dataclass(frozen=True)
class Succession:
    """One look at the store. A run that loses a race looks again."""

    spec: DatasetSpec
    resplit: bool
    #: The last version's number, or 0.
    number: int
    #: That version, unless there is none or `--resplit` passes over its damage.
    latest: Version | None
    #: Why the saved dataset with this key is another dataset, if it is.
    conflict: str | None

    @classmethod
    def of(cls, spec: DatasetSpec, store: Store, resplit: bool, anonymous: bool) -> Self:
        dataset = store.dataset(spec.key)
        number = dataset.last_number()
        try:
            latest = dataset.version(number) if number else None
        except DamageError as error:
            if not resplit:
                raise _without_history(spec, error) from None
            latest = None
        conflict = _conflict(spec, latest, store, anonymous) if latest else None
        return cls(spec, resplit, number, latest, conflict)

    @property
    def previous(self) -> Version | None:
        """The version whose history this run continues."""
        return None if self.conflict else self.latest

    def require_same_dataset(self) -> None:
        if self.conflict:
            raise StoreError(self.conflict)

    def split(self, cases: Cases, artifact: bytes) -> tuple[Split, str | None]:
        """The split, and what is wrong with the history if the split had to do without it."""
        try:
            history = self.previous.history() if self.previous else None
            return split_cases(cases, self.spec, artifact, history, self.resplit), None
        except DamageError as error:
            if self.spec.is_stable and not self.resplit:
                raise _without_history(self.spec, error) from None
            return split_cases(cases, self.spec, artifact, None), str(error)


def _without_history(spec: DatasetSpec, error: DamageError) -> DamageError:
    return DamageError(
        f"{error} The history of {spec.name!r} cannot be read without it. "
        "Restore the file from a backup, or start over with --resplit."
    )


def _conflict(spec: DatasetSpec, version: Version, store: Store, anonymous: bool) -> str | None:
    saved = version.spec
    origins = {each.location for each in version.manifest.table.reading.sources}
    if anonymous and spec.source != saved.source and set(spec.source) != origins:
        return (
            f"the dataset {saved.name!r} in {store.root} came from "
            f"{listed(saved.source)}, not from {listed(spec.source)}. Pass another --name, or "
            f"--name {saved.name!r} to make this file its next version."
        )
    if spec.key == slug(spec.name) == slug(saved.name) and fold(spec.name) != fold(saved.name):
        return (
            f"{spec.name!r} has the key {spec.key!r}, as the saved {saved.name!r} does. "
            "Use that name, rename it with `library rename`, or set another name or `key`."
        )
    return None
