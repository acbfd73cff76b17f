"""The work behind a dataset's assets: observe the source, build, take samples, export, score.

Each check belongs to the op that computes its data, and always runs. Dagster would skip a separate
blocking check whenever a selection left it out.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from hashlib import sha256
from typing import Any

import dagster as dg

from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.checks.registry import CHECKS, CheckError, Stage
from skynet_pipeline.checks.table import source_limits
from skynet_pipeline.errors import DataError, PipelineError, SpecError
from skynet_pipeline.messages import (
    worded,
)
from skynet_pipeline.orchestration import metadata
from skynet_pipeline.orchestration.config import (
    RUN_SWITCHES,
    SPLIT_CONFIG,
    switches_in,
    with_config,
)
from skynet_pipeline.orchestration.lone_checks import LoneChecks
from skynet_pipeline.orchestration.recorded import last_published, version_tags
from skynet_pipeline.orchestration.resource import StoreResource
from skynet_pipeline.orchestration.specs import GATE, STAGE_ASSETS, DatasetSetup
from skynet_pipeline.orchestration.switches import Switches
from skynet_pipeline.orchestration.upstream import save_upstream
from skynet_pipeline.pipeline.build import build
from skynet_pipeline.pipeline.exporting import export_to_store
from skynet_pipeline.pipeline.outlining import open_rows, outlines_of
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.run_options import Goal, RecordedVersion
from skynet_pipeline.sources.finding import content_digest, find_sources
from skynet_pipeline.spec import ExportFormat
from skynet_pipeline.store.outlines import Outline

Events = Iterator[Any]

# A reader that starts before the run has published has to wait and start again.
_GOES_FIRST = {"dagster/priority": "1"}


def dataset_assets(setup: DatasetSetup) -> list[dg.AssetsDefinition]:
    """In the order of the graph, the source first."""
    exports = [_export(setup, name) for name in setup.spec.exports]
    return [_source(setup), _build(setup), _samples(setup), *exports]


def _source(setup: DatasetSetup) -> dg.AssetsDefinition:
    @_op(setup, "source", ["source"], op_tags=_GOES_FIRST)
    def source(context: dg.AssetExecutionContext) -> Events:
        with _store_for(context, setup) as resource:
            try:
                with source_limits.failed_by_errors():
                    if setup.upstream:
                        save_upstream(context, setup.upstream, resource.dataset)
                    sources = find_sources(setup.spec, resource.store)
                    digest = content_digest(sources)
            except CheckError as error:
                # The step that owns this check will not start, so it could not give the cause.
                yield from _evaluated(context, setup, setup.key("table"), [error.finding])
                raise
            shown = metadata.of_sources([each.location for each in sources])
            yield _materialized(context, setup, "source", digest, shown)

    return source


def _build(setup: DatasetSetup) -> dg.AssetsDefinition:
    def splits(context: dg.AssetExecutionContext) -> Events:
        with _store_for(context, setup) as resource:
            keys = context.selected_asset_keys
            made = [at for at, paths in STAGE_ASSETS.items() if keys & set(map(setup.key, paths))]
            recorded = last_published(context.instance, resource.dataset)
            result = _built(context, setup, resource, made[-1], recorded) if made else None
            outlines = outlines_of(result) if result else {}
            lone = LoneChecks(context.instance, setup, resource.store)
            for stage, paths in STAGE_ASSETS.items():
                asset = setup.key(paths[-1])
                if result and stage in made:
                    for path in filter(outlines.get, paths):
                        shown = metadata.of_asset(path, outlines[path], result, setup.key, recorded)
                        yield _materialized(context, setup, path, outlines[path].digest, shown)
                    own = (each for each in result.findings if CHECKS[each.name].stage == stage)
                    yield from _evaluated(context, setup, asset, own)
                elif any(each.asset_key == asset for each in context.selected_asset_check_keys):
                    yield from _evaluated(context, setup, asset, lone.of_stage(stage))
        if result:
            unshown = (each for each in result.findings if CHECKS[each.name].stage not in made)
            warnings = [f"{each.name}: " + each.said for each in unshown if not each.passed]
            for text in (*warnings, *result.notes):
                context.log.warning(worded(text, "dagster"))
            if result.failure:
                raise _failure(result.error or DataError(result.failure))

    paths = [path for paths in STAGE_ASSETS.values() for path in paths]
    checks = [spec for at, own in STAGE_ASSETS.items() for spec in setup.check_specs(at, own[-1])]
    return _op(
        setup, "splits", paths, check_specs=checks, config_schema=SPLIT_CONFIG, op_tags=_GOES_FIRST
    )(splits)


def _built(
    context: dg.AssetExecutionContext,
    setup: DatasetSetup,
    resource: StoreResource,
    last_stage: Stage,
    recorded: RecordedVersion | None,
) -> BuildResult:
    step, store = context.op_execution_context, resource.store
    spec, given = with_config(setup.spec, step.op_config), switches_in(step.op_config)
    goal: Goal = last_stage if last_stage in ("table", "cases") else "version"
    # Only the splits heed a switch. And a flag of the command is typed anew for each run.
    may_be_left_over = goal == "version" and not setup.listener
    switches = Switches(step, spec, store, setup.key("test"), given if may_be_left_over else {})
    counting = switches.use() if may_be_left_over else set(given)
    flags: dict[str, Any] = {name: name in counting for name in RUN_SWITCHES}
    options = replace(setup.options, recorded=recorded, **flags)
    progress = setup.listener.progress if setup.listener else context.log.debug
    result = build(spec, store, options, goal, progress)
    switches.note_requests(result)
    if setup.listener:
        setup.listener.result(result)
    if result.version:
        resource.keep_to(result.version, step, is_new=result.status == "published")
    return switches.explained(result)


def _samples(setup: DatasetSetup) -> dg.AssetsDefinition:
    @_op(setup, "contract_samples", ["contract_samples"])
    def samples(context: dg.AssetExecutionContext) -> Events:
        with _store_for(context, setup) as resource:
            cases = (version := resource.version()).view("contract")
            outline = Outline.of_cases(cases, cases.fingerprint, open_rows(version))
        lineage = metadata.lineage_from_cases(outline, setup.key("train"), setup.key("val"))
        shown = metadata.of_version(version) | metadata.of_outline(outline) | lineage
        yield _materialized(context, setup, "contract_samples", outline.digest, shown)

    return samples


def _export(setup: DatasetSetup, name: ExportFormat) -> dg.AssetsDefinition:
    path = f"export/{name}"

    @_op(setup, f"export_{name}", [path], check_specs=setup.check_specs("export", path))
    def export(context: dg.AssetExecutionContext) -> Events:
        if setup.listener:
            setup.listener.progress(f"exporting {name}")
        with _store_for(context, setup) as resource:
            if not context.selected_asset_keys:
                lone = LoneChecks(context.instance, setup, resource.store)
                yield from _evaluated(context, setup, setup.key(path), [lone.of_export(name)])
                return
            result = export_to_store(version := resource.version(), name, setup.spec)
        if setup.listener:
            setup.listener.result(result)
        if not result.finding.blocks:
            digest = sha256(result.receipt.model_dump_json(include={"files"}).encode()).hexdigest()
            shown = metadata.of_version(version) | metadata.of_path(result.folder)
            yield _materialized(
                context, setup, path, digest, shown | {"files": len(result.receipt.files)}
            )
        yield from _evaluated(context, setup, setup.key(path), [result.finding])
        if result.finding.blocks:
            raise _failure(DataError(result.finding.said))

    return export


def score_asset(setup: DatasetSetup) -> dg.AssetsDefinition:
    description = "The scores meet the spec's `require`, `no_worse_than` and other limits."
    gate = dg.AssetCheckSpec(GATE, asset=setup.key("score"), description=description, blocking=True)

    @_op(setup, "score", ["score"], check_specs=[gate])
    def score(context: dg.AssetExecutionContext) -> Events:
        # scipy and the template engine are slow to import, and no other step needs them.
        from skynet_pipeline.orchestration.scoring import score_events

        with _store_for(context, setup) as resource:
            yield from score_events(context, setup, resource.version())

    return score


def _op(
    setup: DatasetSetup, name: str, paths: Iterable[str], **more: Any
) -> Callable[[Callable[..., Events]], dg.AssetsDefinition]:
    specs, resources = list(map(setup.asset_spec, paths)), {setup.resource_key}
    return dg.multi_asset(
        name=setup.name(name),
        specs=specs,
        required_resource_keys=resources,
        can_subset=True,
        **more,
    )


@contextmanager
def _store_for(context: dg.AssetExecutionContext, setup: DatasetSetup) -> Iterator[StoreResource]:
    """Turns our errors into Dagster's failures."""
    try:
        if setup.error:
            raise SpecError(setup.error)
        yield getattr(context.resources, setup.resource_key)
    except PipelineError as error:
        if setup.listener:
            setup.listener.result(BuildResult(setup.spec.name).stopped_by(error))
        raise _failure(error) from None


def _failure(error: PipelineError) -> dg.Failure:
    # Running again cannot mend refused data or settings, but it may find the store reachable.
    may_pass = not isinstance(error, DataError | SpecError)
    return dg.Failure(worded(error.message, "dagster"), allow_retries=may_pass)


def _materialized(
    context: dg.AssetExecutionContext,
    setup: DatasetSetup,
    path: str,
    digest: str,
    shown: metadata.Metadata,
) -> dg.MaterializeResult[None] | dg.AssetMaterialization:
    """The three splits are published together, so each is reported even if it was not selected."""
    if (key := setup.key(path)) in context.selected_asset_keys:
        version = dg.DataVersion(digest)
        return dg.MaterializeResult(asset_key=key, metadata=shown, data_version=version, value=None)
    tags = version_tags(context.instance, setup.asset_spec(path), digest)
    return dg.AssetMaterialization(key, metadata=shown, tags=tags)


def _evaluated(
    context: dg.AssetExecutionContext,
    setup: DatasetSetup,
    asset: dg.AssetKey,
    findings: Iterable[Finding],
) -> Events:
    for finding in findings:
        is_selected = dg.AssetCheckKey(asset, finding.name) in context.selected_asset_check_keys
        # An evaluation is not marked public, but a result is taken only for a selected check.
        yield (dg.AssetCheckResult if is_selected else dg.AssetCheckEvaluation)(
            asset_key=asset,
            check_name=finding.name,
            passed=finding.passed,
            severity=dg.AssetCheckSeverity["ERROR" if finding.blocking else "WARN"],
            metadata=metadata.of_finding(finding, setup.spec.key),
        )
