"""The middle of a build: the cases are split, and the split is checked. Nothing is written."""

from dataclasses import replace

from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.checks.cases import CaseFacts, mode_rules, skipped_cases
from skynet_pipeline.checks.history import test_history
from skynet_pipeline.checks.registry import run_checks
from skynet_pipeline.checks.splits import SplitFacts, test_isolation
from skynet_pipeline.pipeline.auditing import audited_split
from skynet_pipeline.pipeline.comparing import compared_with
from skynet_pipeline.pipeline.locking import notes_on_lock
from skynet_pipeline.pipeline.options import RunOptions
from skynet_pipeline.pipeline.previous import PreviousHistory, PreviousVersion
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.readers.table import Table
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.precision import margin_of_error
from skynet_pipeline.store.files import errors_prefixed_with


def split_facts(
    table: Table,
    cases: SourceCases,
    artifact: bytes,
    earlier: PreviousHistory,
    options: RunOptions,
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
        comparison=compared_with(earlier, split),
        is_resplit=options.resplit or earlier.lock_lead > 0,
        loss=loss,
        accepts_change=options.accept,
    )


def with_checked_split(
    result: BuildResult,
    facts: SplitFacts,
    spec: DatasetSpec,
    previous: PreviousVersion,
    earlier: PreviousHistory,
    options: RunOptions,
) -> BuildResult:
    # The split can skip cases too, and a racing run may have published other roles.
    again = CaseFacts(spec, replace(facts.cases, info=facts.splits["train"].info), previous.cases)
    findings = [mode_rules(again), skipped_cases(again), *run_checks("splits", facts)]
    return replace(
        result.with_findings(findings),
        split=facts.split,
        margin_of_error=margin_of_error(facts.splits["test"], spec, lambda: facts.table),
        changes=facts.comparison.pairing.counts,
        since=facts.comparison.since,
        history="continued" if facts.split.recognition and not options.resplit else "new",
        notes=tuple(notes_on_lock(earlier, options)),
    )
