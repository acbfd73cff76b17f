"""A dataset as Dagster knows it: its spec, its store, and the names of its definitions."""

from dataclasses import dataclass, field

import dagster as dg

from skynet_pipeline.pipeline.options import RunOptions
from skynet_pipeline.pipeline.report import Report
from skynet_pipeline.spec import ASSET, DatasetSpec
from skynet_pipeline.store.library import SavedDataset, Store, StoreLocation
from skynet_pipeline.store.workspace import MemoryWorkspace, Workspace


@dataclass(frozen=True)
class Binding:
    spec: DatasetSpec
    #: Not reached until a step runs, so that loading definitions reads no data.
    store: StoreLocation | None
    options: RunOptions = field(default_factory=RunOptions)
    #: The command line watches a run through this. No step reads anything from it.
    report: Report | None = None
    #: The command line runs every step in its own process.
    memory: MemoryWorkspace | None = None

    def key(self, path: str) -> dg.AssetKey:
        return dg.AssetKey([self.spec.key, *path.split("/")])

    def name(self, part: str) -> str:
        """For an op, a job, a schedule or a sensor. A derived key never has two underscores."""
        return f"{self.spec.key}__{part}"

    @property
    def io_manager_key(self) -> str:
        # The key goes last: it may begin with a digit, and a resource's name may not.
        return f"skynet_splits__{self.spec.key}"

    @property
    def upstream(self) -> dg.AssetKey | None:
        """The asset that an `asset:` source names."""
        for source in self.spec.source + self.spec.test_source:
            if source.startswith(ASSET):
                return dg.AssetKey.from_user_string(source.removeprefix(ASSET))
        return None

    def dataset(self) -> SavedDataset:
        return Store.at(self.store).dataset(self.spec.key)

    def workspace(self, run_id: str) -> Workspace:
        return self.memory or Workspace(self.dataset(), run_id)
