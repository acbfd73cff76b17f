"""Hands a split to a downstream asset."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import get_args

import dagster as dg
import polars as pl

from skynet_pipeline.orchestration.binding import Binding
from skynet_pipeline.orchestration.step import version_seen_by
from skynet_pipeline.splits.model import View
from skynet_pipeline.store.running import running

_VIEWS: dict[str, View] = {
    "train": "train",
    "val": "val",
    "test": "test",
    "contract_samples": "contract",
}


class _SplitIOManager(dg.IOManager):
    def __init__(self, binding: Binding, run: dg.DagsterRun | None) -> None:
        self._binding, self._run = binding, run

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        """The step has published all three splits at once, so there is nothing left to write."""

    def load_input(self, context: dg.InputContext) -> pl.DataFrame | pl.LazyFrame:
        if (view := _VIEWS.get(context.asset_key.path[-1])) is None:
            raise dg.Failure(
                f"{context.asset_key.to_user_string()} gives no frame. Name it in `deps`, "
                f"or take one of {', '.join(_VIEWS)}.",
                allow_retries=False,
            )
        binding, run = self._binding, self._run
        version = version_seen_by(run, binding) if run else binding.dataset().open()
        # Read whole even for a lazy frame, so that the file is checked against its manifest.
        frame = version.view(view).frame
        wanted = context.dagster_type.typing_type
        return frame.lazy() if pl.LazyFrame in (wanted, *get_args(wanted)) else frame


def dataset_resources(binding: Binding) -> dict[str, dg.IOManagerDefinition]:
    def splits(context: dg.InitResourceContext) -> Iterator[_SplitIOManager]:
        # Dagster keeps a resource for as long as the run works in this process.
        with running(binding.dataset()) if context.run else nullcontext():
            yield _SplitIOManager(binding, context.run)

    description = "Gives train, val, test or the contract samples as a polars frame."
    manager = dg.IOManagerDefinition(splits, description=description)  # type: ignore[arg-type]
    return {binding.io_manager_key: manager}
