"""Hands a split to a downstream asset."""

import dagster as dg
import polars as pl

from skynet_pipeline.orchestration.step import Binding, version_seen_by
from skynet_pipeline.splits.model import View
from skynet_pipeline.store.library import Store

_VIEWS: dict[str, View] = {
    "train": "train",
    "val": "val",
    "test": "test",
    "contract_samples": "contract",
}


class SplitIOManager(dg.IOManager):
    def __init__(self, binding: Binding, run: dg.DagsterRun | None) -> None:
        self._binding, self._run = binding, run

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        """The step has published all three splits at once, so there is nothing left to write."""

    def load_input(self, context: dg.InputContext) -> pl.DataFrame | pl.LazyFrame:
        dataset = Store.at(self._binding.store).dataset(self._binding.spec.key)
        version = version_seen_by(self._run, dataset) if self._run else dataset.open()
        frame = version.view(_VIEWS[context.asset_key.path[-1]]).frame
        return frame.lazy() if context.dagster_type.typing_type is pl.LazyFrame else frame


def split_io_manager(binding: Binding) -> dg.IOManagerDefinition:
    @dg.io_manager(description="Gives train, val, test or the contract samples as a polars frame.")
    def splits(context: dg.InitResourceContext) -> SplitIOManager:
        return SplitIOManager(binding, context.run)

    return splits
