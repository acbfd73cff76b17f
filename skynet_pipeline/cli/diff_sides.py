"""The sides of a diff: a saved version, or what a spec would publish."""

from contextlib import suppress
from dataclasses import replace

from skynet_pipeline.errors import DataError
from skynet_pipeline.history.diff import Side
from skynet_pipeline.pipeline.build import build
from skynet_pipeline.pipeline.previous import PreviousHistory
from skynet_pipeline.run_options import Goal, Progress, Run, RunOptions
from skynet_pipeline.sources.finding import read_artifact
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.assign import split_cases
from skynet_pipeline.store.library import Store
from skynet_pipeline.store.version import Version


def saved_side(version: Version) -> Side:
    name = f"{version.name}@{version.number}"
    return Side(name, version.splits(), version.history(), version.places_of, version.table)


def unpublished_side(
    name: str,
    spec: DatasetSpec,
    store: Store,
    options: RunOptions,
    progress: Progress,
    follows: Side | None = None,
) -> Side:
    """No warning, large change or leak stops it. With no history, it follows the other side."""

    def side_of(spec: DatasetSpec) -> Side:
        other = follows if spec.stable else None
        previous = PreviousHistory.of(Run(spec, store, options, progress, "splits"))
        borrowed = other if previous.merged is None else None
        goal: Goal = "cases" if borrowed else "splits"
        result = build(spec, store, replace(options, accept=True), goal, progress)
        split = result.split
        if borrowed and result.cases is not None and not result.failure:
            history = replace(borrowed.history, latest_cases=lambda: borrowed.cases)
            split = split_cases(result.cases, spec, read_artifact(spec), history)
        if result.doubts or split is None or result.table is None:
            raise result.error or DataError(f"{name}: " + (result.failure or ""))
        continues = other if other and _is_latest(other, previous) else borrowed
        table = result.table
        return Side(name, split.splits, split.history, table.places_of, lambda: table, continues)

    lenient = spec.model_copy(update={"fail_on": (), "paraphrases": False})
    with suppress(DataError):
        return side_of(lenient)
    return side_of(lenient.model_copy(update={"leakage": "off"}))


def _is_latest(side: Side, previous: PreviousHistory) -> bool:
    """Whether the history that a run follows is that of this side."""
    return previous.merged is not None and side.history.lines.equals(previous.merged.lines)
