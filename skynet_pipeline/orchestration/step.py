"""One Dagster step of a dataset: its inputs, and the results that it reports."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import dagster as dg

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.checks.finding import CHECKS, Finding, Stage
from skynet_pipeline.errors import PipelineError
from skynet_pipeline.orchestration.metadata import check_result
from skynet_pipeline.pipeline.report import BlockedError, Report
from skynet_pipeline.pipeline.steps import Steps
from skynet_pipeline.readers.table import Table
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.store.library import SavedDataset, Store, StoreLocation
from skynet_pipeline.store.version import Version
from skynet_pipeline.store.workspace import Workspace

Events = Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]


@dataclass(frozen=True)
class Binding:
    """A spec and its store, which is not reached until a step runs."""

    spec: DatasetSpec
    store: StoreLocation | None
    anonymous: bool = False
    #: The command line watches a run through this. No step reads anything from it.
    report: Report | None = None

    def key(self, path: str) -> dg.AssetKey:
        return dg.AssetKey([self.spec.key, *path.split("/")])

    def name(self, *path: str) -> str:
        """For an op, a job or a resource. Two underscores, because a derived key has only one."""
        return "__".join([self.spec.key, *path])


def version_seen_by(run: dg.DagsterRun, dataset: SavedDataset) -> Version:
    """The one version that all steps of a run see, and that a re-execution of it sees again."""
    workspace = Workspace(dataset, run.run_id)
    if version := workspace.pinned():
        return version
    earlier = run.parent_run_id and Workspace(dataset, run.parent_run_id).pinned()
    return workspace.pin((earlier or dataset.open()).number)


@dataclass(frozen=True)
class Step:
    context: dg.AssetExecutionContext
    steps: Steps
    workspace: Workspace

    @classmethod
    def of(
        cls, context: dg.AssetExecutionContext, binding: Binding, spec: DatasetSpec, resplit: bool
    ) -> Self:
        store = Store.at(binding.store)
        workspace = Workspace(store.dataset(spec.key), context.run.run_id)
        report = binding.report or Report(spec.name)
        return cls(
            context, Steps(spec, store, report, resplit, binding.anonymous, workspace), workspace
        )

    def table(self) -> Table:
        """This run's table. If the selection left that asset out, it is read and checked here."""
        if (staged := self.workspace.table()) is None:
            table = self.steps.table()
            # Handed on, so that the cases and the table of one version come from one reading.
            self.workspace.put_table(table, self.findings("table"))
            return table
        self.steps.record(staged[1])
        return staged[0]

    def cases(self, table: Table) -> Cases:
        if (staged := self.workspace.cases()) is None:
            return self.steps.cases(table)
        self.steps.record(staged[1])
        return staged[0]

    def is_followed_by(self, *keys: dg.AssetKey) -> bool:
        selection = self.context.run.asset_selection
        return selection is None or any(key in selection for key in keys)

    def version(self) -> Version:
        return version_seen_by(self.context.run, self.workspace.dataset)

    def findings(self, stage: Stage, export: str = "") -> list[Finding]:
        found = self.steps.report.findings
        return [found[name, export] for name in CHECKS[stage] if (name, export) in found]

    def check_results(self, stage: Stage, export: str = "") -> Iterator[dg.AssetCheckResult]:
        """Every check has run. Dagster takes the results of the selected ones only."""
        selected = {key.name: key.asset_key for key in self.context.selected_asset_check_keys}
        for finding in self.findings(stage, export):
            if finding.name in selected:
                yield check_result(finding, selected[finding.name])

    def failure(self, error: PipelineError) -> dg.Failure:
        if not isinstance(error, BlockedError):
            self.steps.report.errors.append(str(error))
        self.workspace.clear()
        # Running again cannot mend refused data, but it may find the store reachable.
        return dg.Failure(str(error), allow_retries=not isinstance(error, BlockedError))
