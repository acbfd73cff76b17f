"""A run from top to bottom, up to the exports. The commands, `split` and the assets all call it."""

from dataclasses import replace

from skynet_pipeline.errors import PipelineError, StoreError
from skynet_pipeline.pipeline.gathering import gather
from skynet_pipeline.pipeline.publishing import finished, published
from skynet_pipeline.pipeline.reading import made_cases, read_table
from skynet_pipeline.pipeline.reruns import note_rerun, unchanged_result
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.pipeline.splitting import checked_split, with_checked_split
from skynet_pipeline.run_options import Goal, Progress, Run, RunOptions
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.store.library import Store

_MOST_LOST_RACES = 100


def build(
    spec: DatasetSpec,
    store: Store,
    options: RunOptions,
    goal: Goal = "version",
    progress: Progress = lambda work: None,
) -> BuildResult:
    """Works towards the goal until a check blocks or an error occurs. Only `version` writes."""
    run = Run(spec, store, options, progress, goal)
    result = _as_far_as_it_goes(run)
    if result.doubts and _may_have_test_cases(run):
        return result.with_findings(found.without_cells_in_doubt() for found in result.findings)
    return result


def _may_have_test_cases(run: Run) -> bool:
    """Whether any row may be a test case already. A reading in doubt cannot tell which."""
    if run.spec.test_source or run.spec.split_column or (run.lock_path and run.lock_path.exists()):
        return True
    try:
        return run.dataset.last_number() > 0
    except StoreError:
        return True


def _as_far_as_it_goes(run: Run) -> BuildResult:
    spec, goal, result = run.spec, run.goal, BuildResult(run.spec.name)
    try:
        gathered = gather(run)
        if run.may_write and (same := unchanged_result(run, gathered)):
            note_rerun(same)
            return same

        read = read_table(run, gathered)
        result = replace(result, table=read.table, sources=read.digests)
        result = result.with_findings(read.findings)
        # A doubt does not stop the likeliest reading yet, so that all are asked at once.
        if result.is_refused or goal == "table":
            return result

        made = made_cases(run, read)
        result = replace(result, cases=made.cases, images=made.image_digests)
        result = result.with_findings(made.findings)
        if result.is_refused or goal == "cases" or (result.doubts and run.may_write):
            return result

        with_cases = result
        # A run that loses its version number to another run splits again, after the winner.
        for _ in range(_MOST_LOST_RACES):
            split = checked_split(run, read.table, made.cases, gathered.artifact)
            result = with_checked_split(with_cases, split, run)
            if result.failure or not run.may_write:
                return result

            if publication := published(run, split, result):
                result = publication.result
                return finished(run, gathered, split, publication)
        raise StoreError(f"other runs keep publishing {spec.name!r} first. Run again later.")
    except PipelineError as error:
        return result.stopped_by(error)
