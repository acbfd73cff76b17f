"""The last stage of a build: a checked split becomes a version, and the lock follows it."""

from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Literal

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
from skynet_pipeline.store.version import Version
from skynet_pipeline.table.model import Table
from skynet_pipeline.threads import in_background

Packing = Future[tuple[bytes, TableRecord]]


@dataclass(frozen=True)
class Publication:
    new: NewVersion
    version: Version
    status: Literal["published", "unchanged"]


def start_packing(table: Table, cases: SourceCases) -> Packing:
    """Makes the table's file, and two digests that are cached, while the cases are split."""

    def packed() -> tuple[bytes, TableRecord]:
        _ = table.fingerprint, cases.fingerprint
        return table_file(table)

    return in_background(packed)


def published(
    run: Run, split: CheckedSplit, result: BuildResult, packing: Packing
) -> Publication | None:
    """The latest version if it is the same, else a new one. None if another run took its number."""
    run.progress("publishing")
    facts, latest, lock_text = split.facts, split.previous.latest, split.lock_text
    if run.options.frozen:
        require_unchanged_lock(split.history.lock, facts.split, lock_text.result())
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
    if latest and new.equals(latest):
        return Publication(new, latest.holding(facts.splits), "unchanged")
    version = publish(run.store.dataset(run.spec.key), new, split.previous.number + 1)
    return Publication(new, version.holding(facts.splits), "published") if version else None


def finished(
    run: Run, gathered: Gathered, split: CheckedSplit, result: BuildResult, done: Publication
) -> BuildResult:
    """Saves the lock, and what the next run needs. The version stands, whatever fails here."""
    version, facts = done.version, split.facts
    try:
        last_run = save_last_run(version, done.new) if done.status == "unchanged" else None
        result = save_lock(
            result, split.history, facts.split, split.lock_text.result(), run.options
        )
        result = replace(result, outlines=outlines_of(result))
        save_rerun(version, last_run, rerun_after(run, gathered, split, result))
    except Exception as error:
        raise StoreError(
            f"version {version.number} is in the store, but the run could not finish: "
            f"{str(error).rstrip('.') or type(error).__name__}. Run again."
        ) from error
    return result
