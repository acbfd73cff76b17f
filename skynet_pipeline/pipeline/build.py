"""From a spec to a published version. The assets, `preview` and `cases` all call `build`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Literal

from skynet_pipeline.cases.build import build_cases
from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.cases.roles import assign_roles
from skynet_pipeline.checks.case_facts import CaseFacts
from skynet_pipeline.checks.history import test_history
from skynet_pipeline.checks.registry import run_checks
from skynet_pipeline.checks.roles import mode_rules
from skynet_pipeline.checks.table import TableFacts, source_limits
from skynet_pipeline.errors import DataError, PipelineError, StoreError
from skynet_pipeline.pipeline.auditing import with_paraphrases
from skynet_pipeline.pipeline.image_files import ImageFiles
from skynet_pipeline.pipeline.line_breaks import read_as_before
from skynet_pipeline.pipeline.locking import (
    lock_text_of,
    require_unchanged_lock,
    save_lock,
)
from skynet_pipeline.pipeline.options import RunOptions
from skynet_pipeline.pipeline.outlining import outlines_of
from skynet_pipeline.pipeline.previous import PreviousHistory, PreviousVersion, previous_cases
from skynet_pipeline.pipeline.reruns import note_rerun, rerun_after, unchanged_result
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.pipeline.sources import (
    find_sources,
    read_artifact,
    source_digests,
)
from skynet_pipeline.pipeline.splitting import split_facts, with_checked_split
from skynet_pipeline.readers.table import Table
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.similarity.inputs import compared_fields
from skynet_pipeline.store.files import errors_prefixed_with
from skynet_pipeline.store.last_run import save_last_run, save_rerun
from skynet_pipeline.store.library import SavedDataset, Store
from skynet_pipeline.store.lock_file import digest_of
from skynet_pipeline.store.manifest import ChangeRecord, TableRecord
from skynet_pipeline.store.publishing import NewVersion, publish, table_file
from skynet_pipeline.store.version import Version
from skynet_pipeline.threads import in_background

Goal = Literal["table", "cases", "splits", "version"]
#: Is told of each piece of work as it starts.
Progress = Callable[[str], None]

_MOST_LOST_RACES = 100


def build(
    spec: DatasetSpec,
    store: Store,
    options: RunOptions,
    goal: Goal = "version",
    progress: Progress = lambda work: None,
) -> BuildResult:
    """Works towards the goal until a check blocks or an error occurs. Only `version` writes."""
    if goal == "version" and (same := unchanged_result(spec, store, options)):
        note_rerun(same)
        return same
    result = BuildResult(spec.name)
    try:
        with source_limits.failed_by_errors():
            artifact = b"" if goal in ("table", "cases") else read_artifact(spec)
        for result in _read(spec, store, options, progress):
            # The likeliest reading goes on, so that every doubt is asked at once.
            if result.is_refused or goal == "table":
                return result
        if goal == "cases" or (result.doubts and goal == "version"):
            return result
        read = result
        for result in _split_and_published(read, artifact, spec, store, options, goal, progress):
            if result.failure:
                break
    except PipelineError as error:
        return result.stopped_by(error)
    return result


def _read(
    spec: DatasetSpec, store: Store, options: RunOptions, progress: Progress
) -> Iterator[BuildResult]:
    """Yields with the table and again with the cases, so that `build` can stop in between."""
    progress("reading")
    earlier_cases = previous_cases(spec, store, options)
    earlier_roles = earlier_cases.info.roles if earlier_cases else None
    with source_limits.failed_by_errors():
        sources = find_sources(spec, store)
        table = read_as_before(sources, spec, store, options, earlier_roles)
        result = BuildResult(spec.name, table=table, sources=source_digests(sources, table))
    # Trouble in a column that is not used is no doubt, so the table's checks need the roles.
    roles = None
    with suppress(DataError):
        roles = assign_roles(table, spec, earlier_roles)
    yield (result := result.with_findings(run_checks("table", TableFacts(spec, table, roles))))

    progress(f"making {table.height:,} cases")
    images = ImageFiles(spec, store)
    with mode_rules.failed_by_errors(), errors_prefixed_with(table.info.title):
        roles = roles or assign_roles(table, spec, earlier_roles)
        cases = build_cases(table, roles, spec, images.read)
        compared_fields(cases, spec)
    findings = run_checks("cases", CaseFacts(spec, cases, earlier_cases, options.allows_few))
    yield replace(result, cases=cases, images=images.digests).with_findings(findings)


def _split_and_published(
    result: BuildResult,
    artifact: bytes,
    spec: DatasetSpec,
    store: Store,
    options: RunOptions,
    goal: Goal,
    progress: Progress,
) -> Iterator[BuildResult]:
    """Yields with the checked split and again with the version."""
    table, cases = result.table, result.cases
    if table is None or cases is None:
        return
    dataset, may_write = store.dataset(spec.key), goal == "version"
    packing = in_background(lambda: _packed(table, cases)) if may_write else None
    # A run that loses its version number to another run splits again, after the winner.
    for _ in range(_MOST_LOST_RACES):
        progress("splitting")
        with test_history.failed_by_errors():
            previous = PreviousVersion.of(spec, store, options)
            earlier = PreviousHistory.of(spec, store, previous, options)
        if previous.conflict and goal == "version":
            raise StoreError(previous.conflict)
        facts = split_facts(table, cases, artifact, earlier, options)
        spelling = in_background(partial(lock_text_of, earlier, facts.split)) if may_write else None
        leaks = with_paraphrases(facts.leaks, facts.splits, spec, dataset, may_write, progress)
        facts = replace(facts, leaks=leaks)
        progress("checking the splits")
        yield (checked := with_checked_split(result, facts, spec, previous, earlier, options))
        if packing is None or spelling is None:
            return

        progress("publishing")
        lock_text = spelling.result()
        if options.frozen:
            require_unchanged_lock(earlier.lock, facts.split, lock_text)
        change = ChangeRecord(
            counts=facts.comparison.pairing.counts,
            since=checked.since,
            accepted=facts.accepts_change,
        )
        new = NewVersion(
            checked.applied or spec,
            table,
            packing.result(),
            facts.split,
            leaks.pairs,
            checked.findings,
            change,
            digest_of(lock_text) if lock_text else None,
        )
        if version := _version_of(new, dataset, previous):
            is_same = version is previous.latest
            done = replace(
                checked,
                version=version.holding(facts.splits),
                status="unchanged" if is_same else "published",
            )
            yield done
            with _after_commit(version):
                last_run = save_last_run(version, new) if is_same else None
                done = save_lock(done, earlier, facts.split, lock_text, options)
                done = replace(done, outlines=outlines_of(done))
                # A search that could not be made is tried again by the next run.
                if not leaks.paraphrase_error:
                    rerun = rerun_after(done, spec, options, artifact, earlier)
                    save_rerun(version, last_run, rerun)
            yield done
            return
    raise StoreError(f"other runs keep publishing {spec.name!r} first. Run again later.")


@contextmanager
def _after_commit(version: Version) -> Iterator[None]:
    """The version stands, whatever goes wrong from here, and the error must say so."""
    try:
        yield
    except Exception as error:
        raise StoreError(
            f"version {version.number} is in the store, but the run could not finish: "
            f"{str(error).rstrip('.') or type(error).__name__}. Run again."
        ) from error


def _packed(table: Table, cases: SourceCases) -> tuple[bytes, TableRecord]:
    """The table's file, and two digests that are cached. The split does not wait for these."""
    _ = table.fingerprint, cases.fingerprint
    return table_file(table)


def _version_of(
    new: NewVersion, dataset: SavedDataset, previous: PreviousVersion
) -> Version | None:
    """The latest version if it is the same, else a new one. None if another run took its number."""
    if previous.latest and new.equals(previous.latest):
        return previous.latest
    return publish(dataset, new, previous.number + 1)
