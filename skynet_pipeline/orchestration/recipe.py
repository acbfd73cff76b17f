"""From a step's work to a Dagster definition, and from its results to Dagster events.

Each check is declared on the step that computes its data, and always runs: Dagster would skip a
separate blocking check whenever a selection left it out. So a step can do more than a run selected.
It reports all of it, or the UI would go on showing what is no longer so.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import dagster as dg
import polars as pl

from skynet_pipeline.checks.finding import CHECKS, Stage, can_block
from skynet_pipeline.errors import PipelineError, SpecError
from skynet_pipeline.orchestration import metadata
from skynet_pipeline.orchestration.binding import Binding
from skynet_pipeline.orchestration.config import SplitConfig
from skynet_pipeline.orchestration.launchpad_words import in_launchpad_words
from skynet_pipeline.orchestration.step import Step
from skynet_pipeline.pipeline.report import BlockedError

DATA_VERSION_TAG = "dagster/data_version"

_Events = Iterator[
    dg.MaterializeResult[None]
    | dg.AssetMaterialization
    | dg.AssetCheckResult
    | dg.AssetCheckEvaluation
]

# Asks a host's IO manager for a polars frame, and leaves it to the step to refuse anything else.
_UPSTREAM_FRAME = dg.DagsterType(
    lambda _context, _value: True, name="SkynetSourceFrame", typing_type=pl.DataFrame
)


@dataclass(frozen=True)
class Made:
    #: The asset's path under the dataset's key.
    path: str
    #: Of its content alone. This is its data version.
    digest: str
    shown: metadata.Metadata


@dataclass(frozen=True)
class Recipe:
    name: str
    #: Takes the `Step`, and also the `frame` of an `upstream` or the `config` of the splits.
    work: Callable[..., list[Made]]
    #: Each asset's path and description. The checks are shown on the last.
    assets: Mapping[str, str]
    deps: tuple[str, ...] = ()
    upstream: dg.AssetKey | None = None
    stage: Stage | None = None
    export: str = ""
    kind: str | None = None
    gives_frames: bool = False

    def definition(self, binding: Binding) -> dg.AssetsDefinition:
        def compute(context: dg.AssetExecutionContext, **inputs: Any) -> _Events:
            yield from self._run(context, binding, **inputs)

        def compute_splits(context: dg.AssetExecutionContext, config: SplitConfig) -> _Events:
            yield from self._run(context, binding, config=config)

        spec = binding.spec
        outs = {
            path.replace("/", "_"): dg.AssetOut(
                key=binding.key(path),
                description=description,
                dagster_type=Any if self.gives_frames else dg.Nothing,
                io_manager_key=binding.io_manager_key,
                is_required=False,
                kinds={self.kind} if self.kind else None,
                metadata={"dataset": dg.MetadataValue.text(spec.name)},
            )
            for path, description in self.assets.items()
        }
        checks = [
            dg.AssetCheckSpec(
                name,
                asset=self._checked_asset(binding),
                description=meaning,
                blocking=can_block(name, spec),
            )
            for name, meaning in (CHECKS[self.stage].items() if self.stage else ())
        ]
        upstream = self.upstream and dg.AssetIn(self.upstream, dagster_type=_UPSTREAM_FRAME)
        return dg.multi_asset(
            name=binding.name(self.name),
            outs=outs,
            ins={"frame": upstream} if upstream else None,
            deps=[binding.key(path) for path in self.deps] or None,
            check_specs=checks,
            group_name=spec.key,
            can_subset=True,
        )(compute_splits if self.stage == "splits" else compute)

    def _checked_asset(self, binding: Binding) -> dg.AssetKey:
        return binding.key([*self.assets][-1])

    def _run(
        self, context: dg.AssetExecutionContext, binding: Binding, **inputs: object
    ) -> _Events:
        try:
            step = Step.start(self.name, context, binding)
        except PipelineError as error:
            raise _failure(error, binding) from None
        is_handed_on = False
        try:
            made = self.work(step, **inputs)
            is_handed_on = step.hands_on
        except PipelineError as error:
            yield from self._check_events(step)
            raise _failure(error, binding) from None
        finally:
            if not is_handed_on:
                step.workspace.clear()
        if context.selected_asset_keys:
            yield from _asset_events(step, made)
        yield from self._check_events(step)

    def _check_events(self, step: Step) -> _Events:
        if self.stage is None:
            return
        asset, selected = self._checked_asset(step.binding), step.context.selected_asset_check_keys
        for finding in step.findings(self.stage, self.export):
            is_selected = dg.AssetCheckKey(asset, finding.name) in selected
            # Dagster takes a result only for a selected check, but an evaluation for any.
            yield (dg.AssetCheckResult if is_selected else dg.AssetCheckEvaluation)(
                asset_key=asset,
                check_name=finding.name,
                passed=finding.passed,
                severity=dg.AssetCheckSeverity["ERROR" if finding.blocking else "WARN"],
                metadata=metadata.of_finding(finding),
            )
        for finding in step.unshown_faults(self.stage):
            step.context.log.warning(in_launchpad_words(f"{finding.name}: {finding.message}"))
        for note in step.pipeline.report.notes if self.stage == "splits" else ():
            step.context.log.warning(in_launchpad_words(note))


def _asset_events(step: Step, made: list[Made]) -> _Events:
    for each in made:
        key = step.binding.key(each.path)
        if key in step.context.selected_asset_keys:
            version = dg.DataVersion(each.digest)
            yield dg.MaterializeResult(
                asset_key=key, metadata=each.shown, data_version=version, value=None
            )
        else:
            yield dg.AssetMaterialization(
                key, metadata=each.shown, tags={DATA_VERSION_TAG: each.digest}
            )


def _failure(error: PipelineError, binding: Binding) -> dg.Failure:
    if binding.report and not isinstance(error, BlockedError):
        binding.report.errors.append(str(error))
    # Running again cannot mend refused data or settings, but it may find the store reachable.
    return dg.Failure(
        in_launchpad_words(str(error)),
        allow_retries=not isinstance(error, BlockedError | SpecError),
    )
