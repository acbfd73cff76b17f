"""Materialising one dataset in this process, for the command line."""

import os
from uuid import uuid4

import dagster as dg
import yaml

from skynet_pipeline.errors import SpecError
from skynet_pipeline.orchestration.assets import dataset_assets
from skynet_pipeline.orchestration.automation import dataset_job
from skynet_pipeline.orchestration.binding import Binding
from skynet_pipeline.orchestration.io_manager import dataset_resources
from skynet_pipeline.pipeline.options import RunOptions
from skynet_pipeline.pipeline.report import Report
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.store.library import Store
from skynet_pipeline.store.workspace import MemoryWorkspace


def materialize(spec: DatasetSpec, store: Store, report: Report, options: RunOptions) -> None:
    """Run the dataset's job. What happens is written to `report`."""
    run_id = str(uuid4())
    memory = MemoryWorkspace(store.dataset(spec.key), run_id)
    binding = Binding(spec, store.root, options, report, memory)
    assets = dataset_assets(binding)
    # The upstream asset lives in the host project, so its latest frame is read in its place.
    assets = assets[1:] if binding.upstream else assets
    definitions = dg.Definitions(
        assets, jobs=[dataset_job(binding, assets, None)], resources=dataset_resources(binding)
    )
    config = {
        "ops": {
            binding.name("splits"): {
                "config": {"resplit": options.resplit, "retire": options.retire}
            }
        },
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
    }
    with _instance() as instance:
        result = definitions.resolve_job_def(binding.name("job")).execute_in_process(
            config, instance, raise_on_error=False, run_id=run_id
        )
    if not (result.success or report.has_failed):
        for event in result.get_step_failure_events():
            error = event.step_failure_data.error
            report.errors.append(f"{event.step_key}: {error and (error.cause or error).message}")
        report.errors = report.errors or ["the run was interrupted."]


def _instance() -> dg.DagsterInstance:
    if not os.environ.get("DAGSTER_HOME"):
        return dg.DagsterInstance.ephemeral(settings={"telemetry": {"enabled": False}})
    try:
        return dg.DagsterInstance.get()
    except (dg.DagsterError, yaml.YAMLError) as error:
        raise SpecError(f"$DAGSTER_HOME cannot be used: {' '.join(str(error).split())}") from None
