"""One running step of a dataset, and where its inputs come from.

Steps may run on different machines, so they hand data on through a workspace alone. A step that is
handed nothing, because the run leaves out the step before it, works its input out from the source,
blocking checks included.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import dagster as dg

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.checks.finding import CHECKS, Finding, Stage
from skynet_pipeline.orchestration.binding import Binding
from skynet_pipeline.orchestration.config import SplitConfig
from skynet_pipeline.orchestration.recorded import recorded_version
from skynet_pipeline.pipeline.core import Pipeline
from skynet_pipeline.pipeline.report import Report
from skynet_pipeline.readers.table import Table
from skynet_pipeline.store.library import Store
from skynet_pipeline.store.version import Version
from skynet_pipeline.store.workspace import Workspace

#: Which step hands its data to which. Later steps read the published version.
_NEXT = {"source": "table", "table": "cases", "cases": "splits"}
_PREVIOUS = {after: before for before, after in _NEXT.items()}
_EARLIER: dict[Stage, tuple[Stage, ...]] = {"cases": ("table",), "splits": ("table", "cases")}


@dataclass(frozen=True)
class Step:
    context: dg.AssetExecutionContext
    binding: Binding
    pipeline: Pipeline
    workspace: Workspace
    #: Whether the next step is in this run, and waits for this one's data.
    hands_on: bool
    #: What came with the data, and has been reported by the step that found it.
    handed_findings: list[Finding] = field(default_factory=list)

    @classmethod
    def start(cls, name: str, context: dg.AssetExecutionContext, binding: Binding) -> Self:
        def is_in_run(other: str | None) -> bool:
            return other is not None and _has_step(context, binding.name(other))

        hands_on = bool(context.selected_asset_keys) and is_in_run(_NEXT.get(name))
        # A step with no neighbour may run beside the others, and must not clear their data.
        own = "" if hands_on or is_in_run(_PREVIOUS.get(name)) else f"-{name}"
        workspace = binding.workspace(context.run.run_id + own)
        pipeline = Pipeline(
            binding.spec,
            Store.at(binding.store),
            binding.report or Report(binding.spec.name),
            binding.options,
            workspace=workspace,
        )
        return cls(context, binding, pipeline, workspace, hands_on)

    def configured(self, config: SplitConfig) -> Self:
        spec = config.applied_to(self.pipeline.spec)
        recorded = recorded_version(
            self.context.instance, self.binding.key("test"), self.pipeline.dataset
        )
        options = replace(
            self.pipeline.options, resplit=config.resplit, retire=config.retire, recorded=recorded
        )
        return replace(self, pipeline=replace(self.pipeline, spec=spec, options=options))

    def table(self) -> Table:
        if (handed := self.workspace.table()) is None:
            return self.pipeline.table()
        self._accept(handed[1])
        return handed[0]

    def cases(self, table: Table) -> Cases:
        if (handed := self.workspace.cases()) is None:
            return self.pipeline.cases(table)
        self._accept(handed[1])
        return handed[0]

    def version(self) -> Version:
        return version_seen_by(self.context.run, self.binding)

    def pin(self, version: Version) -> None:
        self.binding.workspace(self.context.run.run_id).pin(version)

    def findings(self, stage: Stage, export: str = "") -> list[Finding]:
        found = self.pipeline.report.findings
        return [found[name, export] for name in CHECKS[stage] if (name, export) in found]

    def unshown_faults(self, stage: Stage) -> list[Finding]:
        """Failed checks of earlier assets, which this step ran in their place, or ran again."""
        found = (finding for each in _EARLIER.get(stage, ()) for finding in self.findings(each))
        return [each for each in found if not each.passed and each not in self.handed_findings]

    def _accept(self, findings: tuple[Finding, ...]) -> None:
        self.handed_findings.extend(findings)
        self.pipeline.record(findings)


def version_seen_by(run: dg.DagsterRun, binding: Binding) -> Version:
    """The one version that all steps of a run see, and that a re-execution of it sees again."""
    workspace = binding.workspace(run.run_id)
    if version := workspace.pinned():
        return version
    earlier = (binding.workspace(id_) for id_ in (run.parent_run_id, run.root_run_id) if id_)
    inherited = next(filter(None, (each.pinned() for each in earlier)), None)
    return workspace.pin(inherited or workspace.dataset.open())


def _has_step(context: dg.AssetExecutionContext, name: str) -> bool:
    """The run's job holds only what was selected, and a re-execution may narrow that again."""
    narrowed = context.run.step_keys_to_execute
    return name in narrowed if narrowed else context.job_def.has_node(name)
