"""The store as a Dagster resource. It also hands a split to a downstream asset."""

from collections.abc import Iterator
from contextlib import nullcontext, suppress
from functools import cached_property
from typing import get_args

import dagster as dg
import polars as pl

from skynet_pipeline.errors import PipelineError
from skynet_pipeline.orchestration.specs import DatasetSetup
from skynet_pipeline.splits.model import SPLITS, View
from skynet_pipeline.store.library import SavedDataset, Store
from skynet_pipeline.store.run_versions import note_version_of_run, version_of_run
from skynet_pipeline.store.running import running
from skynet_pipeline.store.version import Version

_VIEWS: dict[str, View] = {**{name: name for name in SPLITS}, "contract_samples": "contract"}
# Dagster has no public name for its other way of re-executing from a failure.
_FROM_ASSET_FAILURE = "dagster/is_asset_resume_retry"


class StoreResource(dg.IOManager):
    def __init__(self, setup: DatasetSetup, context: dg.InitResourceContext) -> None:
        self._setup, self._run, self._instance = setup, context.run, context.instance
        self._version: Version | None = None

    @cached_property
    def store(self) -> Store:
        return Store.at(self._setup.store)

    @property
    def dataset(self) -> SavedDataset:
        return self.store.dataset(self._setup.spec.key)

    def version(self) -> Version:
        """The one version that every step of this run sees."""
        if self._version is None:
            seen = (version_of_run(self.dataset, run_id) for run_id in self._runs_continued())
            return self.keep_to(next(filter(None, seen), None) or self.dataset.open())
        return self._version

    def keep_to(self, version: Version) -> Version:
        """Makes this the run's version, unless the run has seen another already."""
        # The command line runs every step in this process, so it need not tell the store.
        if self._run and not self._setup.listener:
            version = note_version_of_run(self.dataset, self._run.run_id, version)
        self._version = version
        return version

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        """The step has published all three splits at once, so there is nothing left to write."""

    def load_input(self, context: dg.InputContext) -> pl.DataFrame | pl.LazyFrame:
        name = "/".join(context.asset_key.path)
        if (view := _VIEWS.get(context.asset_key.path[-1])) is None:
            raise dg.Failure(
                f"{name} gives no frame. Name it in `deps`, or take one of {', '.join(_VIEWS)}.",
                allow_retries=False,
            )
        version = self.version()
        if self._run:
            context.log.info(f"Reading {name} from version {version.number}.")
        # It is read whole even for a lazy frame, so that the file is checked against its manifest.
        frame = version.view(view).frame
        wanted = context.dagster_type.typing_type
        return frame.lazy() if pl.LazyFrame in (wanted, *get_args(wanted)) else frame

    def _runs_continued(self) -> Iterator[str]:
        """This run, and each failed run that it resumes. "Re-execute all" resumes none."""
        run = self._run
        while run:
            yield run.run_id
            parent, root = self._run_with(run.parent_run_id), self._run_with(run.root_run_id)
            is_tagged = run.is_resume_retry or run.tags.get(_FROM_ASSET_FAILURE) == "true"
            # `execute_job` sets no tag when it resumes a run, and only leaves steps out.
            steps, all_steps = (
                set((each and each.step_keys_to_execute) or ()) for each in (run, root)
            )
            is_partial = parent and not parent.is_success and set() < steps < all_steps
            run = parent if is_tagged or is_partial else None

    def _run_with(self, run_id: str | None) -> dg.DagsterRun | None:
        return self._instance.get_run_by_id(run_id) if self._instance and run_id else None


def store_resource(setup: DatasetSetup) -> dg.IOManagerDefinition:
    def open_store(context: dg.InitResourceContext) -> Iterator[StoreResource]:
        resource, marker = StoreResource(setup, context), nullcontext()
        # A store that cannot be opened fails this dataset's steps, and not the whole run.
        with suppress(PipelineError):
            marker = running(resource.dataset) if context.run else marker  # type: ignore[assignment]
        with marker:
            yield resource

    description = "Gives train, val, test or the contract samples as a polars frame."
    # Any resource may be a generator, though the annotations of this class do not say so.
    return dg.IOManagerDefinition(open_store, description=description)  # type: ignore[arg-type]
