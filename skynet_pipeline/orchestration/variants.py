"""Getting the results that a spec's `variants` name: files, and the values of assets."""

from contextlib import suppress
from dataclasses import replace

import dagster as dg

from skynet_pipeline.errors import StoreError
from skynet_pipeline.orchestration.run_version import noted_version
from skynet_pipeline.orchestration.specs import asset_named
from skynet_pipeline.orchestration.upstream import awaits_first_run, load_asset
from skynet_pipeline.scoring.inputs.files import ResultsLike
from skynet_pipeline.scoring.inputs.predictions import InMemory, with_ids
from skynet_pipeline.scoring.options import ScoreOptions
from skynet_pipeline.spec import ASSET
from skynet_pipeline.store import files
from skynet_pipeline.store.library import SavedDataset
from skynet_pipeline.store.version import Version


def results_at(
    context: dg.AssetExecutionContext, location: str, version: Version
) -> ResultsLike | InMemory | None:
    """None if they have not been made yet."""
    if not location.startswith(ASSET):
        with files.errors_prefixed_with(location):
            return location if files.locate(location).exists() else None
    key = asset_named(location)
    if awaits_first_run(context, key):
        return None
    value, made_for = load_asset(context, key), _version_read_by(context.instance, key, version)
    with files.errors_prefixed_with(location):
        results: ResultsLike | InMemory = with_ids(value, made_for or version, ScoreOptions(), ())
    return replace(results, made_for=made_for) if isinstance(results, InMemory) else results


def _version_read_by(
    instance: dg.DagsterInstance, asset: dg.AssetKey, version: Version
) -> Version | None:
    """The version of the run that last made the asset, if that run had one that is still there."""
    for record in instance.fetch_materializations(asset, limit=1).records:
        with suppress(StoreError):
            return noted_version(instance, record.run_id, SavedDataset(version.dataset_folder))
    return None
