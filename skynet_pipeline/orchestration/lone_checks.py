"""Checks that are run without their asset. They judge what Dagster shows, not the source now."""

from collections.abc import Sequence

import dagster as dg

from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.checks.leakage import AUDITS
from skynet_pipeline.checks.registry import Stage
from skynet_pipeline.checks.splits import AuditFacts
from skynet_pipeline.errors import DataError, StoreError
from skynet_pipeline.orchestration.recorded import (
    DATA_VERSION_TAG,
    materializations,
    recorded_version,
)
from skynet_pipeline.orchestration.specs import DatasetSetup
from skynet_pipeline.pipeline.auditing import with_paraphrases
from skynet_pipeline.pipeline.build import build
from skynet_pipeline.pipeline.sources import read_artifact
from skynet_pipeline.splits.leaks import find_leaks
from skynet_pipeline.splits.model import in_source_order
from skynet_pipeline.store.last_run import last_run_of
from skynet_pipeline.store.library import SavedDataset, Store
from skynet_pipeline.store.version import Version


def shown_version(
    instance: dg.DagsterInstance, asset: dg.AssetKey, dataset: SavedDataset
) -> Version:
    """The version that the asset was last materialised from, or else the latest."""
    recorded = recorded_version(instance, asset, dataset)
    version = dataset.open(recorded.number if recorded else None)
    if recorded and recorded.folder != version.manifest.folder:
        raise StoreError(f"the version that Dagster shows is no longer in {dataset.folder}.")
    return version


def lone_findings(
    stage: Stage, instance: dg.DagsterInstance, setup: DatasetSetup, store: Store
) -> Sequence[Finding]:
    """The findings may include those of other stages."""
    spec, dataset = setup.spec, store.dataset(setup.spec.key)
    version = shown_version(instance, setup.key("test"), dataset) if dataset.numbers() else None
    saved = [each.under(spec) for each in last_run_of(version).checks] if version else []
    if stage == "splits" and version:
        # The other checks need the history as it was then. The audit's settings may have changed.
        splits = version.splits()
        leaks = find_leaks(splits, spec, read_artifact(spec))
        leaks = with_paraphrases(leaks, splits, spec, dataset, True, lambda work: None)
        facts = AuditFacts(spec, version.table(), splits, leaks)
        return [*saved, *(audit(facts) for audit in AUDITS)]

    now = build(spec, store, setup.options, "splits" if stage == "export" else stage)
    events = materializations(instance, setup.key(stage)).values()
    shown = next(((each.tags or {}).get(DATA_VERSION_TAG) for each in events), None)
    made = now.table if stage == "table" else now.cases
    if shown is None or (made is not None and shown == made.fingerprint):
        if now.failure and not any(each.blocks for each in now.findings):
            raise DataError(now.failure)
        return now.findings
    if (
        version
        and shown
        == (version.table() if stage == "table" else in_source_order(version.splits())).fingerprint
    ):
        return saved
    raise DataError(
        f"the source has changed since `{stage}` was materialised. Materialise it again."
    )
