"""A dataset's job, its schedule, and the sensor that watches its sources."""

import json
from hashlib import sha256
from typing import Any

import dagster as dg

from skynet_pipeline.errors import PipelineError, SpecError
from skynet_pipeline.orchestration.recorded import upstream_version
from skynet_pipeline.orchestration.specs import DatasetSetup
from skynet_pipeline.sources.finding import content_digest, find_sources
from skynet_pipeline.store.library import Store

_WATCH_SECONDS = 15


def dataset_job(
    setup: DatasetSetup, assets: list[dg.AssetsDefinition], executor: dg.ExecutorDefinition | None
) -> Any:
    """Dagster does not export the type of a job that is not resolved yet."""
    return dg.define_asset_job(
        setup.name("job"),
        selection=assets,
        description="Reads, splits, checks, publishes and exports the dataset.",
        # A process for each step would spend most of the run importing Dagster.
        executor_def=executor or dg.in_process_executor,
    )


def dataset_schedule(setup: DatasetSetup, job: Any) -> dg.ScheduleDefinition:
    spec = setup.spec
    try:
        return dg.ScheduleDefinition(
            name=setup.name("schedule"),
            job=job,
            cron_schedule=spec.schedule,
            execution_timezone=spec.timezone,
            default_status=dg.DefaultScheduleStatus.RUNNING,
        )
    except dg.DagsterInvalidDefinitionError:
        raise SpecError(
            f"{spec.name}: schedule: {spec.schedule!r} is not a cron expression such as 0 3 * * *."
        ) from None


def watch_sensor(setup: DatasetSetup, job: Any) -> dg.SensorDefinition:
    @dg.sensor(
        name=setup.name("watch"),
        job=job,
        description="Runs the dataset when the content of a source has changed and come to rest.",
        minimum_interval_seconds=_WATCH_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def watch(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        try:
            return _look(context, setup)
        except PipelineError as error:
            return dg.SkipReason(str(error))

    return watch


def _look(
    context: dg.SensorEvaluationContext, setup: DatasetSetup
) -> dg.RunRequest | dg.SkipReason:
    """The cursor holds the last stamp `seen`, the last one `read`, and the `content` then.

    A digest in the run key would do, but for a file that changes back to an earlier content.
    """
    cursor = json.loads(context.cursor or "{}")
    sources = find_sources(setup.spec, Store.at(setup.store), with_upstream=False)
    frame = upstream_version(context.instance, setup.upstream) if setup.upstream else ""
    stamp = sha256(" ".join([frame, *(each.stamp() for each in sources)]).encode()).hexdigest()

    if stamp != cursor.get("seen"):
        context.update_cursor(json.dumps(cursor | {"seen": stamp}))
        return dg.SkipReason("A source was just written. Waiting to see that it is complete.")
    if stamp == cursor.get("read"):
        return dg.SkipReason("No source has changed.")
    content = frame + content_digest(sources)
    context.update_cursor(json.dumps({"seen": stamp, "read": stamp, "content": content}))
    if content == cursor.get("content"):
        return dg.SkipReason("A source was saved again with the same content.")
    return dg.RunRequest()
