"""The store as a Dagster resource. It also hands a split to a downstream asset, and to `load`."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from functools import cached_property
from typing import get_args

import dagster as dg
import polars as pl

import skynet_pipeline
from skynet_pipeline.cases.splits import SPLITS, View
from skynet_pipeline.errors import PipelineError
from skynet_pipeline.names import fold
from skynet_pipeline.orchestration.run_version import current_step, note_built, version_for
from skynet_pipeline.orchestration.specs import DatasetSetup
from skynet_pipeline.store.library import SavedDataset, Store, StoreLocation
from skynet_pipeline.store.running import running
from skynet_pipeline.store.version import Version

_VIEWS: dict[str, View] = {**{name: name for name in SPLITS}, "contract_samples": "contract"}


class StoreResource(dg.IOManager):
    def __init__(self, setup: DatasetSetup) -> None:
        self._setup = setup
        self._published: Version | None = None

    @cached_property
    def store(self) -> Store:
        return Store.at(self._setup.store)

    @property
    def dataset(self) -> SavedDataset:
        return self.store.dataset(self._setup.spec.key)

    def version(self) -> Version:
        """The one version that every step of this run sees. Outside a run it is the latest."""
        step, published = current_step(), self._published
        if step is None:
            return self.dataset.open()
        version = version_for(step, self.dataset, self._setup)
        # One that this process has published holds its splits, so they need not be read again.
        return published if published == version else version

    def keep_to(self, published: Version, step: dg.OpExecutionContext, is_new: bool) -> None:
        """Makes this the version that the rest of the run sees."""
        note_built(step, published, is_new)
        self._published = published

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        """The step has published all three splits at once, so there is nothing left to write."""

    def load_input(self, context: dg.InputContext) -> object:
        name = "/".join(context.asset_key.path)
        if (view := _VIEWS.get(context.asset_key.path[-1])) is None:
            raise dg.Failure(
                f"{name} gives no frame. Name it in `deps`, or take one of {', '.join(_VIEWS)}.",
                allow_retries=False,
            )
        version = self.version()
        if step := current_step():
            step.log.info(f"Reading {name} from version {version.number}.")
        annotation = context.dagster_type.typing_type
        wanted = (annotation, *get_args(annotation))
        # `Dataset` is built on this package, so it is looked up only once a step asks.
        if skynet_pipeline.Dataset in wanted:
            return skynet_pipeline.Dataset(version)
        # It is read whole even for a lazy frame, so that the file is checked against its manifest.
        frame = version.view(view).frame
        if (pandas := sys.modules.get("pandas")) and pandas.DataFrame in wanted:
            return frame.to_pandas()
        return frame.lazy() if pl.LazyFrame in wanted else frame


class StoreDefinition(dg.IOManagerDefinition):
    """It keeps its setup, so that `load` can find the datasets of the job that calls it."""

    def __init__(self, setup: DatasetSetup) -> None:
        def open_store(context: dg.InitResourceContext) -> Iterator[StoreResource]:
            resource, marker = StoreResource(setup), nullcontext()
            # A store that cannot be opened fails this dataset's steps, and not the whole run.
            with suppress(PipelineError):
                marker = running(resource.dataset) if context.run else marker  # type: ignore[assignment]
            with marker:
                yield resource

        description = "Gives train, val, test or the contract samples as a frame or a Dataset."
        # Any resource may be a generator, though the annotations of this class do not say so.
        super().__init__(open_store, description=description)  # type: ignore[arg-type]
        self.setup = setup


def version_in_step(name: str, number: int | None, store: StoreLocation | None) -> Version | None:
    """What `load` gives inside a step. It is None outside one."""
    if (step := current_step()) is None:
        return None
    resources = step.job_def.resource_defs.values()
    setups = [each.setup for each in resources if isinstance(each, StoreDefinition)]
    named = [each for each in setups if each.spec.key == name.lower()]
    named += [each for each in setups if fold(each.spec.name) == fold(name)]
    for setup in named:
        if store is None or str(Store.at(store).root) == str(Store.at(setup.store).root):
            dataset, own = Store.at(setup.store).dataset(setup.spec.key), setup
            break
    else:
        dataset, own = Store.at(store).find(name), None
    return version_for(step, dataset, own) if number is None else dataset.open(number)
