"""The last stage of a build: a checked split becomes a version, and the lock follows it."""

from dataclasses import dataclass, replace

from skynet_pipeline.errors import StoreError
from skynet_pipeline.lock.file import digest_of
from skynet_pipeline.pipeline.gathering import Gathered
from skynet_pipeline.pipeline.locking import lock_text_of, require_unchanged_lock, save_lock
from skynet_pipeline.pipeline.outlining import outlines_of
from skynet_pipeline.pipeline.reruns import rerun_after
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.pipeline.splitting import CheckedSplit
from skynet_pipeline.run_options import Run
from skynet_pipeline.store.last_run import save_last_run, save_rerun
from skynet_pipeline.store.manifest import ChangeRecord
from skynet_pipeline.store.publishing import NewVersion, pack, publish
from skynet_pipeline.threads import in_background


@dataclass(frozen=True)
class Publication:
    #: It has the version.
    result: BuildResult
    #: What the lock should hold, if there is one to write.
    lock_text: bytes | None


def published(run: Run, split: CheckedSplit, result: BuildResult) -> Publication | None:
    """The latest version if it is the same, else a new one. None if another run took its number."""
    run.progress("publishing")
    facts, last = split.facts, split.previous.last
    # Sealing the lock keeps Python busy, and the digests and Parquet files do not need it.
    sealing = in_background(lambda: lock_text_of(split.previous, facts.split))
    new = NewVersion(
        result.applied or run.spec,
        facts.table,
        facts.split,
        facts.leaks.pairs,
        result.findings,
        ChangeRecord(
            counts=facts.comparison.pairing.counts,
            since=result.since,
            accepted=facts.accepts_change,
        ),
    )
    same = last.latest if last.latest and new.equals(last.latest) else None
    contents = {} if same else pack(new)
    # The outlines will need this digest, which is cached.
    _ = facts.cases.fingerprint
    lock_text = sealing.result()
    lock_digest = digest_of(lock_text) if lock_text else None
    if run.options.frozen:
        require_unchanged_lock(split.previous.lock, facts.split, lock_text)
    if same:
        result = result.with_lasting_findings(same)
        result = replace(result, version=same.holding(facts.splits), status="unchanged")
    elif version := publish(run.dataset, new, contents, lock_digest, last.number + 1):
        result = replace(result, version=version.holding(facts.splits), status="published")
    else:
        return None
    return Publication(result, lock_text)


def finished(
    run: Run, gathered: Gathered, split: CheckedSplit, publication: Publication
) -> BuildResult:
    """Saves the lock, and what the next run needs. The version stands, whatever fails here."""
    result = publication.result
    version, facts, last_run = result.version, split.facts, None
    assert version is not None
    try:
        if result.status == "unchanged":
            spec = result.applied or run.spec
            last_run = save_last_run(version, spec, result.findings, facts.leaks.pairs)
        result = save_lock(result, split.previous, facts.split, publication.lock_text)
        result = replace(result, outlines=outlines_of(result))
        save_rerun(version, last_run, rerun_after(run, gathered, split, result))
    except Exception as error:
        raise StoreError(
            f"version {version.number} is in the store, but the run could not finish: "
            f"{str(error).rstrip('.') or type(error).__name__}. Run again."
        ) from error
    return result
