"""From a spec to a published version. The assets, `preview` and `cases` all call `build`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal

from skynet_pipeline.cases.build import build_cases
from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.cases.roles import Roles, assign_roles
from skynet_pipeline.checks.cases import CaseFacts, mode_rules, skipped_cases
from skynet_pipeline.checks.change import large_change
from skynet_pipeline.checks.history import test_history
from skynet_pipeline.checks.registry import run_checks
from skynet_pipeline.checks.splits import SplitFacts, test_isolation
from skynet_pipeline.checks.table import TableFacts, source_limits
from skynet_pipeline.errors import PipelineError, StoreError
from skynet_pipeline.pipeline.auditing import audited_split, with_paraphrases
from skynet_pipeline.pipeline.image_files import ImageFiles
from skynet_pipeline.pipeline.locking import notes_on_history, require_unchanged_lock, save_lock
from skynet_pipeline.pipeline.options import RunOptions
from skynet_pipeline.pipeline.previous import PreviousHistory, PreviousVersion, previous_cases
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.pipeline.sources import (
    find_sources,
    read_artifact,
    read_sources,
)
from skynet_pipeline.readers.table import Table
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.precision import margin_of_error
from skynet_pipeline.splits.similarity.inputs import compared_fields
from skynet_pipeline.store.files import errors_prefixed_with
from skynet_pipeline.store.last_run import save_last_run
from skynet_pipeline.store.library import SavedDataset, Store
from skynet_pipeline.store.manifest import ChangeRecord
from skynet_pipeline.store.publishing import NewVersion, publish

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
    result = BuildResult(spec.name)
    try:
        for result in _results_so_far(spec, store, options, goal, progress):
            if result.failure:
                break
    except PipelineError as error:
        return result.stopped_by(error)
    return result


def _results_so_far(
    spec: DatasetSpec, store: Store, options: RunOptions, goal: Goal, progress: Progress
) -> Iterator[BuildResult]:
    """Yields after each stage, so that `build` can stop before the next."""
    progress("reading")
    earlier_cases = previous_cases(spec, store, options)
    earlier_roles = earlier_cases.info.roles if earlier_cases else None
    with source_limits.failed_by_errors():
        table = read_sources(find_sources(spec, store), spec, earlier_roles)
        artifact = b"" if goal in ("table", "cases") else read_artifact(spec)
    result = BuildResult(spec.name, table=table)
    yield (result := result.with_findings(run_checks("table", TableFacts(spec, table))))
    if goal == "table":
        return

    progress(f"making {table.height:,} cases")
    cases = _cases_of(table, spec, store, earlier_roles)
    findings = run_checks("cases", CaseFacts(spec, cases, earlier_cases, options.allows_few))
    yield (result := replace(result, cases=cases).with_findings(findings))
    if goal == "cases":
        return

    # A run that loses its version number to another run splits again, after the winner.
    for _ in range(_MOST_LOST_RACES):
        progress("splitting")
        with test_history.failed_by_errors():
            previous = PreviousVersion.of(spec, store, options)
            earlier = PreviousHistory.of(spec, store, previous, options)
        if previous.conflict and goal == "version":
            raise StoreError(previous.conflict)
        facts = _split(table, cases, artifact, earlier, options)
        dataset, may_write = store.dataset(spec.key), goal == "version"
        leaks = with_paraphrases(facts.leaks, facts.splits, spec, dataset, may_write, progress)
        facts = replace(facts, leaks=leaks)
        progress("checking the splits")
        # The split can skip cases too, and a racing run may have published other roles.
        again = CaseFacts(spec, replace(cases, info=facts.splits["train"].info), previous.cases)
        checked = replace(
            result.with_findings(
                [mode_rules(again), skipped_cases(again), *run_checks("splits", facts)]
            ),
            split=facts.split,
            margin_of_error=margin_of_error(facts.splits["test"], spec, lambda: table),
            changes=(changes := facts.comparison.pairing.counts),
            since=facts.comparison.since,
            history="continued" if facts.split.recognition and not options.resplit else "new",
            notes=tuple(notes_on_history(earlier, facts.split, options)),
        )
        yield checked
        if goal == "splits":
            return

        progress("publishing")
        require_unchanged_lock(earlier, facts.split, options)
        is_large = any(e.name == large_change.name and not e.passed for e in checked.findings)
        change = ChangeRecord(
            counts=changes, since=checked.since, accepted=options.accept and is_large
        )
        new = NewVersion(facts.spec, table, facts.split, leaks.pairs, checked.findings, change)
        if published := _publish(checked, new, dataset, previous):
            yield save_lock(published, earlier, facts.split, options)
            return
    raise StoreError(f"other runs keep publishing {spec.name!r} first. Run again later.")


def _cases_of(table: Table, spec: DatasetSpec, store: Store, earlier: Roles | None) -> SourceCases:
    with mode_rules.failed_by_errors(), errors_prefixed_with(table.info.title):
        roles = assign_roles(table, spec, earlier)
        cases = build_cases(table, roles, spec, ImageFiles(spec, store).read)
        compared_fields(cases, spec)
    return cases


def _split(
    table: Table, cases: SourceCases, artifact: bytes, earlier: PreviousHistory, options: RunOptions
) -> SplitFacts:
    spec = earlier.spec
    with test_isolation.failed_by_errors(), errors_prefixed_with(table.info.title):
        split, leaks = audited_split(cases, spec, artifact, earlier.merged, options)
    with test_history.failed_by_errors():
        loss = earlier.unexplained_loss(split, options)
    return SplitFacts(
        spec=spec,
        table=table,
        splits=split.splits,
        leaks=leaks,
        cases=cases,
        split=split,
        comparison=earlier.compared_with(split),
        is_resplit=options.resplit or earlier.lock_lead > 0,
        loss=loss,
        accepts_change=options.accept,
    )


def _publish(
    result: BuildResult, new: NewVersion, dataset: SavedDataset, previous: PreviousVersion
) -> BuildResult | None:
    """None if another run has taken the version's number."""
    if previous.latest and new.equals(previous.latest):
        save_last_run(previous.latest, new)
        return replace(result, version=previous.latest, status="unchanged")
    version = publish(dataset, new, previous.number + 1)
    return None if version is None else replace(result, version=version, status="published")
