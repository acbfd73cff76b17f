"""What a run is told beside its spec."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.store.library import SavedDataset, Store

#: Is told of each piece of work as it starts.
Progress = Callable[[str], None]
#: How far a run goes. `splits` is a preview.
Goal = Literal["table", "cases", "splits", "version"]


@dataclass(frozen=True)
class RecordedVersion:
    """The last version that a Dagster instance saw published in this store."""

    number: int
    folder: str
    #: The digest of the lock that belongs to that version, if it has one.
    lock_digest: str | None


@dataclass(frozen=True)
class RunOptions:
    resplit: bool = False
    retire: bool = False
    #: Let a change through that `large_change` would block, or a retirement that empties test.
    accept: bool = False
    #: Refuse to change the lock.
    frozen: bool = False
    #: The cases are only listed, so there cannot be too few of them.
    allows_few: bool = False
    #: The source is a data file given without a name, so its dataset is only a guess.
    anonymous: bool = False
    #: The file that the spec is in, for the commands that messages give.
    spec_path: Path | None = None
    #: Where the lock of the spec is. A spec that is in no file has none.
    lock_path: Path | None = None
    #: The spec is being run under another name. That follows its lock, and must not change it.
    borrows_lock: bool = False
    recorded: RecordedVersion | None = None


@dataclass(frozen=True)
class Run:
    """What every stage of one run is given."""

    spec: DatasetSpec
    store: Store
    options: RunOptions
    progress: Progress = lambda work: None
    goal: Goal = "version"

    @property
    def dataset(self) -> SavedDataset:
        return self.store.dataset(self.spec.key)

    @property
    def lock_path(self) -> Path | None:
        """None where the spec has no place for a lock, or turns it off."""
        return self.options.lock_path if self.spec.lock else None

    @property
    def must_follow_history(self) -> bool:
        return self.spec.stable and not self.options.resplit

    @property
    def may_write(self) -> bool:
        return self.goal == "version"
