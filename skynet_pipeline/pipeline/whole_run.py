"""A whole run without Dagster: the build, and then each export."""

from collections.abc import Sequence
from dataclasses import replace

from skynet_pipeline.errors import PipelineError
from skynet_pipeline.pipeline.build import build
from skynet_pipeline.pipeline.exporting import ExportResult, export_to_store
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.run_options import Progress, RunOptions
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.store.library import Store
from skynet_pipeline.store.running import running


def run_dataset(
    spec: DatasetSpec, store: Store, options: RunOptions, progress: Progress
) -> list[BuildResult | ExportResult]:
    """The result of the build and of each export. An export that fails does not stop the others."""
    with running(store.dataset(spec.key)):
        built = build(spec, store, options, "version", progress)
        results: list[BuildResult | ExportResult] = [built]
        if built.version is None or built.failure:
            return results
        version = built.version
        for name in spec.exports:
            progress(f"exporting {name}")
            try:
                results.append(export_to_store(version, name, spec))
            except PipelineError as error:
                results.append(BuildResult(spec.name).stopped_by(error))
    return results


def outcome_of(results: Sequence[BuildResult | ExportResult]) -> BuildResult:
    """The build's result, with the findings and the first error of the exports."""
    built, *failed = (each for each in results if isinstance(each, BuildResult))
    findings = [finding for each in (built, *failed) for finding in each.findings]
    findings += [each.finding for each in results if isinstance(each, ExportResult)]
    error = next((each.error for each in (built, *failed) if each.error), None)
    return replace(built, findings=tuple(findings), error=error)
