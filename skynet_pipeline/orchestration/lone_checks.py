"""Checks that are run without their asset.

They judge the data that Dagster shows. But a refused run leaves the earlier data on show, so a
check that would block a run now fails, however sound that data is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import dagster as dg

from skynet_pipeline.cases.splits import in_source_order
from skynet_pipeline.checks.finding import Finding, failed
from skynet_pipeline.checks.registry import Stage, checks_of
from skynet_pipeline.errors import DataError, StoreError
from skynet_pipeline.orchestration.recorded import (
    DATA_VERSION_TAG,
    last_published,
    materializations,
    recorded_version,
)
from skynet_pipeline.orchestration.specs import DatasetSetup
from skynet_pipeline.pipeline.auditing import audit_of_saved
from skynet_pipeline.pipeline.build import build
from skynet_pipeline.pipeline.exporting import export_to_store
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.run_options import Run
from skynet_pipeline.spec import ExportFormat
from skynet_pipeline.store.last_run import last_run_of
from skynet_pipeline.store.library import SavedDataset, Store
from skynet_pipeline.store.version import Version


@dataclass(frozen=True)
class LoneChecks:
    instance: dg.DagsterInstance
    setup: DatasetSetup
    store: Store

    def of_stage(self, stage: Stage) -> list[Finding]:
        spec, checks = self.setup.spec, checks_of(stage)
        now = {each.name: each for each in self._now.findings}
        blocking = {e.name: now[e.name] for e in checks if e.name in now and now[e.name].blocks}
        if (shown := self._of_shown_data(stage)) is None and not blocking:
            raise DataError(
                f"the source has changed since `{stage}` was materialised. Materialise it again."
            )
        findings = {each.name: each for each in shown or ()} | blocking
        failure = self._now.failure or ""
        unreached = failed("Not judged, because a run stops before it: " + failure, 0)
        for check in checks:
            verdict = check.named(unreached).under(spec)
            if verdict.blocks and failure and check.name not in now:
                findings[check.name] = verdict
        return [findings[each.name] for each in checks if each.name in findings]

    def of_export(self, name: ExportFormat) -> Finding:
        spec, shown = self.setup.spec, self._shown_version(f"export/{name}")
        latest = export_to_store(self._dataset.open(), name, spec).finding
        return latest if latest.blocks else export_to_store(shown, name, spec).finding

    @property
    def _dataset(self) -> SavedDataset:
        return self.store.dataset(self.setup.spec.key)

    @cached_property
    def _now(self) -> BuildResult:
        """What a run would find now. Nothing is published."""
        recorded = last_published(self.instance, self._dataset)
        options = replace(self.setup.options, recorded=recorded)
        return build(self.setup.spec, self.store, options, "splits")

    def _shown_version(self, path: str) -> Version:
        """The version that the asset was last materialised from, or else the latest."""
        dataset = self._dataset
        recorded = recorded_version(self.instance, self.setup.key(path), dataset)
        version = dataset.open(recorded.number if recorded else None)
        if recorded and recorded.folder != version.manifest.folder:
            raise StoreError(f"the version that Dagster shows is no longer in {dataset.folder}.")
        return version

    def _of_shown_data(self, stage: Stage) -> Sequence[Finding] | None:
        """None if that data is gone. The findings may include those of other stages."""
        spec, dataset = self.setup.spec, self._dataset
        version = self._shown_version("test") if dataset.numbers() else None
        saved = [each.under(spec) for each in last_run_of(version).checks] if version else []
        if stage == "splits" and version:
            # The other checks need the history as it was. The audit's settings may have changed.
            return [*saved, *audit_of_saved(Run(spec, self.store, self.setup.options), version)]

        events = materializations(self.instance, self.setup.key(stage)).values()
        shown = next(((each.tags or {}).get(DATA_VERSION_TAG) for each in events), None)
        made = self._now.table if stage == "table" else self._now.cases
        if shown is None or (made is not None and shown == made.fingerprint):
            return self._now.findings
        if version is None:
            return None
        kept = version.table() if stage == "table" else in_source_order(version.splits())
        return saved if shown == kept.fingerprint else None
