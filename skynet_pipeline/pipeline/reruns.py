"""A run that has nothing new to read reports what the last one saved for it.

All that a build reads goes into one digest, its basis. A run saves its findings with the basis that
it leaves behind, and a later run that comes to the same basis has no work to do.
"""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256

from skynet_pipeline.checks.change import large_change, no_large_change
from skynet_pipeline.checks.history import test_history, unchanged_history
from skynet_pipeline.errors import PipelineError
from skynet_pipeline.history.changes import NO_CHANGES
from skynet_pipeline.paraphrases.model_files import digest_of_folder
from skynet_pipeline.pipeline.image_files import ImageFiles, ImageName
from skynet_pipeline.pipeline.lock_privacy import LockPrivacy
from skynet_pipeline.pipeline.options import RunOptions
from skynet_pipeline.pipeline.outlining import outlines_of
from skynet_pipeline.pipeline.previous import PreviousHistory, PreviousVersion, lost_version
from skynet_pipeline.pipeline.result import BuildResult, SavedLock
from skynet_pipeline.pipeline.sources import find_sources, read_artifact, source_digests
from skynet_pipeline.release import libraries, release_digest
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.store import files
from skynet_pipeline.store.last_run import Rerun, last_run_of, leaked_pairs, write_last_run
from skynet_pipeline.store.library import Store
from skynet_pipeline.store.lock_file import clear_drafts_beside, digest_at, digest_of


def unchanged_result(spec: DatasetSpec, store: Store, options: RunOptions) -> BuildResult | None:
    """What a build would give, if that is known. Any fault is left for the build to report."""
    if options.resplit or options.retire:
        return None
    with suppress(PipelineError):
        version = PreviousVersion.of(spec, store, options).version
        if version is None or (rerun := last_run_of(version).rerun) is None:
            return None
        if lost_version(store.dataset(spec.key), options.recorded) or (
            options.frozen and not rerun.keeps_lock
        ):
            return None
        path = options.lock_path if spec.lock else None
        lock = digest_at(path) if path else None
        sources, images = source_digests(find_sources(spec, store)), ImageFiles(spec, store)
        privacy = LockPrivacy.of(spec, store, path) if path else None
        digests, artifact = images.digests_of(rerun.images), read_artifact(spec)
        basis = _basis(spec, options, sources, digests, artifact, lock, privacy)
        if basis != rerun.basis or version.damage():
            return None
        leaked_pairs(version)
        return BuildResult(
            spec.name,
            findings=rerun.checks,
            notes=rerun.notes,
            margin_of_error=rerun.margin_of_error,
            history="continued",
            changes=rerun.changes,
            since=rerun.since,
            version=version,
            status="unchanged",
            lock=SavedLock(path, lock, "unchanged") if path and lock and rerun.keeps_lock else None,
            outlines=rerun.outlines,
        )
    return None


def note_rerun(result: BuildResult) -> None:
    """The library shows the findings of the latest run, which this one now is."""
    if result.lock:
        clear_drafts_beside(result.lock.path)
    if result.version and (last := last_run_of(result.version)).checks != result.findings:
        with files.if_possible():
            write_last_run(result.version, last.model_copy(update={"checks": result.findings}))


def rerun_after(
    result: BuildResult,
    spec: DatasetSpec,
    options: RunOptions,
    artifact: bytes,
    earlier: PreviousHistory,
) -> Rerun | None:
    """What the same run would report next time, unless only doing the work again can tell."""
    lock = result.lock
    if options.resplit or options.retire or earlier.loss or (lock and lock.state == "not written"):
        return None
    # --frozen leaves a seal as it is, where the next run might change it.
    if options.frozen and (not lock or (earlier.lock and earlier.lock.keys)):
        return None
    if (again := _as_next_time(result, earlier.spec)) is None:
        return None
    found = earlier.lock.text if earlier.lock else None
    lock_digest = lock.digest if lock else None if found is None else digest_of(found)
    return Rerun(
        basis=_basis(
            spec, options, result.sources, result.images, artifact, lock_digest, earlier.privacy
        ),
        images=tuple(result.images),
        keeps_lock=lock is not None,
        checks=again.findings,
        notes=again.notes,
        margin_of_error=again.margin_of_error,
        changes=again.changes,
        since=again.since,
        outlines=dict(outlines_of(result)),
    )


def _as_next_time(result: BuildResult, spec: DatasetSpec) -> BuildResult | None:
    """Two checks speak of what has changed, and by the next run nothing has."""
    if result.version is None or result.split is None:
        return None
    findings = {each.name: each for each in result.findings}
    wrote_nothing = result.status == "unchanged" and not (
        result.lock and result.lock.state == "changed"
    )
    if wrote_nothing and findings[large_change.name].passed:
        return result
    if result.notes or not findings[test_history.name].passed:
        return None
    since = f"version {result.version.number}"
    settled = (
        test_history.named(unchanged_history(result.split)).under(spec),
        large_change.named(no_large_change(since)).under(spec),
    )
    return replace(result, changes=NO_CHANGES, since=since).with_findings(settled)


def _basis(
    spec: DatasetSpec,
    options: RunOptions,
    sources: Iterable[str],
    images: Mapping[ImageName, str],
    artifact: bytes,
    lock_digest: str | None,
    privacy: LockPrivacy | None,
) -> str:
    parts = [
        [release_digest(), libraries()],
        [spec.model_dump(mode="json"), options.allows_few, options.borrows_lock],
        [list(sources), list(images.values()), sha256(artifact).hexdigest()],
        [str(options.lock_path), lock_digest, privacy.data_in_git if privacy else None],
        digest_of_folder(spec.paraphrase_model) if spec.paraphrases else None,
    ]
    return sha256(json.dumps(parts).encode()).hexdigest()
