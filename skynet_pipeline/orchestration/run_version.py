"""The one version of a dataset that every step of a Dagster run reads.

The choice is a note in the run's log. Dagster has no public calls for the steps of a job, or for
what a step has read, so pyproject.toml allows only the minor release that is tested.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import dagster as dg

from skynet_pipeline.cases.splits import SPLITS
from skynet_pipeline.orchestration.run_notes import read_notes, write_note
from skynet_pipeline.orchestration.specs import DatasetSetup
from skynet_pipeline.orchestration.waiting import wait_for
from skynet_pipeline.record import Record
from skynet_pipeline.store.library import SavedDataset
from skynet_pipeline.store.version import Version

Step = dg.OpExecutionContext

# Dagster has no public name for its other way of re-executing from a failure.
_FROM_ASSET_FAILURE = "dagster/is_asset_resume_retry"


class VersionNote(Record):
    dataset: str
    number: int
    folder: str
    #: Whether the run's own build gave the version. If not, the run only reads it.
    is_built: bool


def current_step() -> Step | None:
    with suppress(dg.DagsterInvariantViolationError):
        return dg.OpExecutionContext.get()
    return None


def note_built(step: Step, version: Version, is_new: bool) -> None:
    _note(step, "publishes" if is_new else "finds nothing new, and keeps", version, is_built=True)


def version_for(step: Step, dataset: SavedDataset, setup: DatasetSetup | None) -> Version:
    """There is a `setup` if the dataset's assets are defined in this code location."""
    if setup and (publisher := _publishing_step(step, setup)):
        before = _steps_before(step.job_def, publisher)
        if step.op_handle.root.name in before:
            # The new version is made from this step's output, so it can only mean the one before.
            return dataset.open()
        wait_for(step, publisher, before, setup.spec.key)
    version = noted_version(step.instance, step.run_id, dataset)
    if version is None:
        earlier = (noted_version(step.instance, each, dataset) for each in _runs_resumed(step))
        choice = next(filter(None, earlier), None) or dataset.open()
        _note(step, "reads", choice, is_built=False)
        # Another worker may have chosen in the meantime.
        version = noted_version(step.instance, step.run_id, dataset) or choice
    _record_as_read(step, version)
    return version


def _note(step: Step, verb: str, version: Version, is_built: bool) -> None:
    key, number, folder = version.dataset_folder.name, version.number, version.manifest.folder
    note = VersionNote(dataset=key, number=number, folder=folder, is_built=is_built)
    write_note(step, f"This run {verb} version {number} of '{key}' ({folder}).", note)


def noted_version(
    instance: dg.DagsterInstance, run_id: str, dataset: SavedDataset
) -> Version | None:
    """What the run built last or, if it built nothing, what it read first."""
    notes = read_notes(instance, run_id, VersionNote)
    built = [note for note in reversed(notes) if note.is_built]
    for note in built + notes:
        # A dataset in another store may have the same key, but its folders have other names.
        is_here = note.dataset == dataset.key and dataset.manifest_path(note.number).exists()
        if is_here and dataset.version(note.number).manifest.folder == note.folder:
            return dataset.open(note.number)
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


def _record_as_read(step: Step, version: Version) -> None:
    """Dagster takes a step to have read the latest materialisation, and would call it in sync."""
    inputs: Any = step.get_step_execution_context().input_asset_records
    for asset, known in inputs.items():
        key, name = "/".join(asset.path[-2:-1]).lower(), asset.path[-1]
        if known and key == version.dataset_folder.name and name in (*SPLITS, "contract_samples"):
            digest = version.manifest.content.get(name) or version.view("contract").fingerprint
            inputs[asset] = replace(known, data_version=dg.DataVersion(digest))
