"""A run that has nothing new to read reports what the last one found.

A run saves its findings with the digest of what it leaves behind. A later run that comes to the
same digest has no work to do.
"""

from contextlib import suppress

from skynet_pipeline.checks.change import large_change, no_large_change
from skynet_pipeline.checks.history import history_so_far, passed_for_certain, test_history
from skynet_pipeline.errors import PipelineError
from skynet_pipeline.history.changes import NO_CHANGES
from skynet_pipeline.lock.file import Lock, clear_drafts_beside
from skynet_pipeline.lock.privacy import LockPrivacy
from skynet_pipeline.pipeline.gathering import Gathered, run_digest
from skynet_pipeline.pipeline.previous import lost_version
from skynet_pipeline.pipeline.result import BuildResult, SavedLock
from skynet_pipeline.pipeline.splitting import CheckedSplit
from skynet_pipeline.run_options import Run
from skynet_pipeline.sources.finding import source_digests
from skynet_pipeline.sources.image_files import ImageFiles
from skynet_pipeline.store import files
from skynet_pipeline.store.last_run import Rerun, last_run_of, leaked_pairs, write_last_run
from skynet_pipeline.store.version import Version


def unchanged_result(run: Run, gathered: Gathered) -> BuildResult | None:
    """The result, if the digest is the same. Any fault is left for the build to report."""
    options, path = run.options, run.lock_path
    version = gathered.previous.version if gathered.previous else None
    if version is None or options.resplit or options.retire:
        return None
    with suppress(PipelineError):
        rerun = last_run_of(version).rerun
        if rerun is None or lost_version(run):
            return None
        if options.frozen and not rerun.keeps_lock:
            return None
        lock = Lock.unopened(path).digest if path else None
        privacy = LockPrivacy.of(run)
        sources = source_digests(gathered.sources)
        images = ImageFiles(run.spec, run.store).digests_of(rerun.images)
        digest = run_digest(run, gathered.artifact, sources, images, lock, privacy)
        if digest != rerun.digest or version.damage():
            return None
        leaked_pairs(version)
        kept = SavedLock(path, lock, "unchanged") if path and lock and rerun.keeps_lock else None
        return _unchanged(run, version, rerun, kept)
    return None


def _unchanged(run: Run, version: Version, rerun: Rerun, lock: SavedLock | None) -> BuildResult:
    """Two checks speak of what has changed, so they are answered anew: nothing has."""
    since = f"version {version.number}"
    answered = [large_change.named(no_large_change(since))]
    if rerun.history_so_far:
        answered.append(test_history.named(passed_for_certain(rerun.history_so_far)))
    result = BuildResult(
        run.spec.name,
        findings=rerun.checks,
        notes=rerun.notes,
        margin_of_error=rerun.margin_of_error,
        history="continued",
        changes=NO_CHANGES,
        since=since,
        version=version,
        status="unchanged",
        lock=lock,
        outlines=rerun.outlines,
    ).with_findings(each.under(run.spec) for each in answered)
    return result.with_lasting_findings(version)


def note_rerun(result: BuildResult) -> None:
    """The library shows the findings of the latest run, which this one now is."""
    if result.lock:
        clear_drafts_beside(result.lock.path)
    if result.version and (last := last_run_of(result.version)).checks != result.findings:
        with files.if_possible():
            write_last_run(result.version, last.model_copy(update={"checks": result.findings}))


def rerun_after(
    run: Run, gathered: Gathered, split: CheckedSplit, result: BuildResult
) -> Rerun | None:
    """What this run found, unless only doing the work again can tell whether that still holds."""
    options, previous, lock = run.options, split.previous, result.lock
    history_passed = any(e.name == test_history.name and e.passed for e in result.findings)
    has_written = result.status == "published" or (lock is not None and lock.state == "changed")
    if (
        options.resplit
        or options.retire
        or previous.loss
        or split.facts.leaks.paraphrase_error
        or (lock and lock.state == "not written")
        # --frozen leaves a seal as it is, where the next run might change it.
        or (options.frozen and (not lock or (previous.lock and previous.lock.keys)))
        # A remark may have been about the change that this run made.
        or (has_written and (result.notes or not history_passed))
    ):
        return None
    left = lock or previous.lock
    lock_digest = left.digest if left else None
    return Rerun(
        digest=run_digest(
            run, gathered.artifact, result.sources, result.images, lock_digest, previous.privacy
        ),
        images=tuple(result.images),
        keeps_lock=lock is not None,
        checks=result.findings,
        notes=result.notes,
        margin_of_error=result.margin_of_error,
        history_so_far=history_so_far(split.facts.split) if history_passed else None,
        outlines=dict(result.outlines),
    )
