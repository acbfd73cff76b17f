"""Running one dataset's job in this process, so that $DAGSTER_HOME records a run of the command."""

import dagster as dg
import yaml

from skynet_pipeline.errors import PipelineError, SpecError
from skynet_pipeline.orchestration.assets import dataset_assets
from skynet_pipeline.orchestration.automation import dataset_job
from skynet_pipeline.orchestration.config import RUN_SWITCHES
from skynet_pipeline.orchestration.resource import StoreDefinition
from skynet_pipeline.orchestration.specs import DatasetSetup, Listener
from skynet_pipeline.pipeline.exporting import ExportResult
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.run_options import Progress, RunOptions
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.store.library import Store


def run_job(
    spec: DatasetSpec, store: Store, options: RunOptions, progress: Progress
) -> list[BuildResult | ExportResult]:
    """The result of the build and of each export, and one for each step that an error stopped."""
    results: list[BuildResult | ExportResult] = []
    listener = Listener(progress, results.append)
    setup = DatasetSetup(spec, store.root, options, listener=listener)
    # An upstream asset lives in the host project, so its latest frame is read in its place.
    assets = dataset_assets(setup)[1 if setup.upstream else 0 :]
    resources = {setup.resource_key: StoreDefinition(setup)}
    definitions = dg.Definitions(
        assets, jobs=[dataset_job(setup, assets, None)], resources=resources
    )
    flags = {name: getattr(options, name) for name in RUN_SWITCHES}
    config = {
        "ops": {setup.name("splits"): {"config": flags}},
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
    }
    with _instance() as instance:
        # Dagster's docs use this method, and the one that is marked public warns against itself.
        job = definitions.resolve_job_def(setup.name("job"))
        events = job.execute_in_process(config, instance, raise_on_error=False).all_events
    # No public call gives the error of an event.
    for error in filter(
        None, (getattr(each.event_specific_data, "error", None) for each in events)
    ):
        if error.cls_name in ("DagsterExecutionInterruptedError", "KeyboardInterrupt"):
            raise KeyboardInterrupt
        if error.cls_name != "Failure":
            cause = PipelineError(f"a step failed: {(error.cause or error).message.strip()}")
            results.append(BuildResult(spec.name, error=cause))
    return results


def _instance() -> dg.DagsterInstance:
    try:
        return dg.DagsterInstance.get()
    except (dg.DagsterError, yaml.YAMLError) as error:
        raise SpecError(f"$DAGSTER_HOME cannot be used: {' '.join(str(error).split())}") from None
