"""A dataset's job, its schedule, and the sensor that watches its sources."""

import json
from hashlib import sha256
from typing import Any

import dagster as dg

from skynet_pipeline.cases.splits import SPLITS
from skynet_pipeline.errors import PipelineError, SpecError
from skynet_pipeline.orchestration.recorded import upstream_version
from skynet_pipeline.orchestration.specs import DatasetSetup
from skynet_pipeline.sources.finding import FileSource, content_digest, find_sources
from skynet_pipeline.spec import ASSET, DatasetSpec
from skynet_pipeline.store import files
from skynet_pipeline.store.library import Store

_WATCH_SECONDS = 15


def dataset_job(
    setup: DatasetSetup, assets: list[dg.AssetsDefinition], executor: dg.ExecutorDefinition | None
) -> Any:
    """Dagster does not export the type of a job that is not resolved yet."""
    selection: dg.AssetSelection = dg.AssetSelection.assets(*assets)
    if setup.variant_assets and any(setup.key("score") in asset.keys for asset in assets):
        selection |= _between_splits_and_score(setup)
    return dg.define_asset_job(
        setup.name("job"),
        selection=selection,
        description="Reads, splits, checks, publishes and exports the dataset.",
        # A process for each step would spend most of the run importing Dagster.
        executor_def=executor or dg.in_process_executor,
    )


def _between_splits_and_score(setup: DatasetSetup) -> dg.AssetSelection:
    """Without these, the job would give new cases to no variant, and so could never score them."""
    after_splits = dg.AssetSelection.assets(*map(setup.key, SPLITS)).downstream()
    before_score = dg.AssetSelection.assets(setup.key("score")).upstream()
    # One asset with partitions would make every run of the job ask for a partition.
    unpartitioned = dg.AssetSelection.from_string('partitions:"none"')
    return (after_splits & before_score & unpartitioned).materializable()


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
        description="Runs the dataset when a source or a result file has changed and come to rest.",
        minimum_interval_seconds=_WATCH_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def watch(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        try:
            return _look(context, setup)
        except PipelineError as error:
            return dg.SkipReason(str(error))

    return watch


def _result_files(spec: DatasetSpec) -> list[FileSource]:
    """One that is missing must not hold back the splits, from which it is yet to be made."""
    found = []
    for name, location in spec.variants.items():
        if not location.startswith(ASSET):
            with files.errors_prefixed_with(location):
                if (path := files.locate(location)).exists():
                    found.append(FileSource(name, location, path, is_test=False))
    return found


def _look(
    context: dg.SensorEvaluationContext, setup: DatasetSetup
) -> dg.RunRequest | dg.SkipReason:
    """The cursor holds the last stamp `seen`, the last one `read`, and the `content` then.

    A digest in the run key would do, but for a file that changes back to an earlier content.
    """
    cursor = json.loads(context.cursor or "{}")
    sources = find_sources(setup.spec, Store.at(setup.store), with_upstream=False)
    sources += _result_files(setup.spec)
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
