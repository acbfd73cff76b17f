"""The last stage of a build: a checked split becomes a version, and the lock follows it."""

from concurrent.futures import Future
from dataclasses import replace

from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.errors import StoreError
from skynet_pipeline.pipeline.gathering import Gathered
from skynet_pipeline.pipeline.locking import require_unchanged_lock, save_lock
from skynet_pipeline.pipeline.options import Run
from skynet_pipeline.pipeline.outlining import outlines_of
from skynet_pipeline.pipeline.reruns import rerun_after
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.pipeline.splitting import CheckedSplit
from skynet_pipeline.store.last_run import save_last_run, save_rerun
from skynet_pipeline.store.manifest import ChangeRecord, TableRecord
from skynet_pipeline.store.publishing import NewVersion, publish, table_file
from skynet_pipeline.table.model import Table
from skynet_pipeline.threads import in_background

Packing = Future[tuple[bytes, TableRecord]]


def start_packing(table: Table, cases: SourceCases) -> Packing:
    """Makes the table's file, and two digests that are cached, while the cases are split."""

    def packed() -> tuple[bytes, TableRecord]:
        _ = table.fingerprint, cases.fingerprint
        return table_file(table)

    return in_background(packed)


def published(
    run: Run, split: CheckedSplit, result: BuildResult, packing: Packing
) -> BuildResult | None:
    """The latest version if it is the same, else a new one. None if another run took its number."""
    run.progress("publishing")
    facts, last, lock_text = split.facts, split.previous.last, split.lock_text
    if run.options.frozen:
        require_unchanged_lock(split.previous.lock, facts.split, lock_text.result())
    new = NewVersion(
        result.applied or run.spec,
        facts.table,
        packing.result(),
        facts.split,
        facts.leaks.pairs,
        result.findings,
        ChangeRecord(
            counts=facts.comparison.pairing.counts,
            since=result.since,
            accepted=facts.accepts_change,
        ),
        lock_text,
    )
    if last.latest and new.equals(last.latest):
        result = result.with_lasting_findings(last.latest)
        return replace(result, version=last.latest.holding(facts.splits), status="unchanged")
    if version := publish(run.dataset, new, last.number + 1):
        return replace(result, version=version.holding(facts.splits), status="published")
    return None


def finished(run: Run, gathered: Gathered, split: CheckedSplit, result: BuildResult) -> BuildResult:
    """Saves the lock, and what the next run needs. The version stands, whatever fails here."""
    version, facts, last_run = result.version, split.facts, None
    assert version is not None
    try:
        if result.status == "unchanged":
            spec = result.applied or run.spec
            last_run = save_last_run(version, spec, result.findings, facts.leaks.pairs)
        result = save_lock(result, split.previous, facts.split, split.lock_text.result())
        result = replace(result, outlines=outlines_of(result))
        save_rerun(version, last_run, rerun_after(run, gathered, split, result))
    except Exception as error:
        raise StoreError(
            f"version {version.number} is in the store, but the run could not finish: "
            f"{str(error).rstrip('.') or type(error).__name__}. Run again."
        ) from error
    return result
