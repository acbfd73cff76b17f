"""The one version of a dataset that every step of a Dagster run reads.

The choice is written in the run's event log, which all its workers share and `prune` cannot reach.
Dagster has no public calls for that log, for the steps of a job, or for what a step has read.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import dagster as dg

from skynet_pipeline.cases.splits import SPLITS
from skynet_pipeline.orchestration.specs import DatasetSetup
from skynet_pipeline.store.library import SavedDataset
from skynet_pipeline.store.version import Version

Step = dg.OpExecutionContext

_NOTE = re.compile(r"This run (publishes|reads) version (\d+) of '(.+)' \((.+)\)\.")
# Dagster has no public name for its other way of re-executing from a failure.
_FROM_ASSET_FAILURE = "dagster/is_asset_resume_retry"
#: Together they come to about a day.
_LONGEST_WAIT_SECONDS, _MOST_WAITS = 30, 3_000


def current_step() -> Step | None:
    with suppress(dg.DagsterInvariantViolationError):
        return dg.OpExecutionContext.get()
    return None


def note_published(step: Step, version: Version) -> None:
    _note(step, "publishes", version)


def version_for(step: Step, dataset: SavedDataset, setup: DatasetSetup | None) -> Version:
    """There is a `setup` if the dataset's assets are defined in this code location."""
    if setup and (publisher := _publishing_step(step, setup)):
        before = _steps_before(step.job_def, publisher)
        if step.op_handle.root.name in before:
            # The new version is made from this step's output, so it can only mean the one before.
            return dataset.open()
        _wait_for(step, publisher, before, setup.spec.key)
    version = _noted(step.instance, step.run_id, dataset)
    if version is None:
        earlier = (_noted(step.instance, each, dataset) for each in _runs_resumed(step))
        _note(step, "reads", choice := next(filter(None, earlier), None) or dataset.open())
        # Another worker may have chosen in the meantime.
        version = _noted(step.instance, step.run_id, dataset) or choice
    _record_as_read(step, version)
    return version


def _note(step: Step, verb: str, version: Version) -> None:
    key, folder = version.dataset_folder.name, version.manifest.folder
    text = f"This run {verb} version {version.number} of '{key}' ({folder})."
    step.instance.report_engine_event(text, step.run)


def _noted(instance: dg.DagsterInstance, run_id: str, dataset: SavedDataset) -> Version | None:
    """What the run published last or, if it published nothing, what it read first."""
    events = instance.all_logs(run_id, of_type=dg.DagsterEventType.ENGINE_EVENT)
    notes = [found.groups() for each in events if (found := _NOTE.fullmatch(each.message))]
    published = [each for each in reversed(notes) if each[0] == "publishes"]
    for _, number, key, folder in published + notes:
        # A dataset in another store may have the same key, but its folders have other names.
        is_here = key == dataset.key and dataset.manifest_path(int(number)).exists()
        if is_here and dataset.version(int(number)).manifest.folder == folder:
            return dataset.open(int(number))
    return None


def _runs_resumed(step: Step) -> Iterator[str]:
    """Each failed run that this one resumes, the latest first. "Re-execute all" resumes none."""
    run, find = step.run, step.instance.get_run_by_id
    while run.parent_run_id and (parent := find(run.parent_run_id)):
        root = find(run.root_run_id) if run.root_run_id else None
        is_tagged = run.is_resume_retry or run.tags.get(_FROM_ASSET_FAILURE) == "true"
        # `execute_job` sets no tag when it resumes a run, and only leaves steps out.
        steps, all_steps = (set((each and each.step_keys_to_execute) or ()) for each in (run, root))
        if not (is_tagged or (not parent.is_success and set() < steps < all_steps)):
            return
        yield parent.run_id
        run = parent


def _publishing_step(step: Step, setup: DatasetSetup) -> str | None:
    """The step of this run that materialises a split of the dataset, if there is one."""
    assets, planned = step.job_def.asset_layer, step.run.step_keys_to_execute
    for split in map(setup.key, SPLITS):
        if split in assets.selected_asset_keys:
            name = assets.get_op_output_handle(split).node_handle.root.name
            return name if planned is None or name in planned else None
    return None


def _steps_before(job: dg.JobDefinition, name: str) -> set[str]:
    found, waiting = set[str](), [name]
    while waiting:
        outputs = job.dependency_structure.all_upstream_outputs_from_node(waiting.pop())
        waiting += (new := {each.node_name for each in outputs} - found)
        found |= new
    return found


def _wait_for(step: Step, publisher: str, before: set[str], key: str) -> None:
    """Dagster orders a reader after the publisher only if the split that it reads is selected.

    The reader is put back in the queue, because sleeping could hold the only worker.
    """
    kinds = dg.DagsterEventType
    ends = {kinds.STEP_SUCCESS, kinds.STEP_FAILURE, kinds.STEP_SKIPPED}
    ended = {
        each.step_key: each.dagster_event_type
        for each in step.instance.all_logs(step.run_id, of_type=ends)
        if each.step_key
    }
    if ended.get(publisher) in (kinds.STEP_SUCCESS, kinds.STEP_SKIPPED):
        return
    # A step inside a graph has the key `GRAPH.OP`. A step that follows a failure gets no event.
    for name, end in ended.items():
        if end == kinds.STEP_FAILURE and name.partition(".")[0] in {publisher, *before}:
            raise dg.Failure(
                f"This run was to publish {key}, but {name} failed. Mend that, and re-execute.",
                allow_retries=False,
            )
    seconds = min(2**step.retry_number, _LONGEST_WAIT_SECONDS)
    step.log.info(f"This step will start again when {publisher} has published {key}.")
    raise dg.RetryRequested(max_retries=_MOST_WAITS, seconds_to_wait=seconds)


def _record_as_read(step: Step, version: Version) -> None:
    """Dagster takes a step to have read the latest materialisation, and would call it in sync."""
    inputs: Any = step.get_step_execution_context().input_asset_records
    for asset, known in inputs.items():
        key, name = "/".join(asset.path[-2:-1]).lower(), asset.path[-1]
        if known and key == version.dataset_folder.name and name in (*SPLITS, "contract_samples"):
            digest = version.manifest.content.get(name) or version.view("contract").fingerprint
            inputs[asset] = replace(known, data_version=dg.DataVersion(digest))
