"""The middle of a build: the cases are split, and the split is checked. Nothing is written."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import polars as pl

from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.checks.case_facts import CaseFacts
from skynet_pipeline.checks.cases import conflicting_outputs, skipped_cases
from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.checks.history import test_history
from skynet_pipeline.checks.registry import run_checks
from skynet_pipeline.checks.roles import mode_rules
from skynet_pipeline.checks.splits import SplitFacts, test_isolation
from skynet_pipeline.errors import DamageError, StoreError
from skynet_pipeline.history.model import History
from skynet_pipeline.messages import Text
from skynet_pipeline.pipeline.auditing import with_paraphrases
from skynet_pipeline.pipeline.comparing import compared_with
from skynet_pipeline.pipeline.locking import notes_on_lock
from skynet_pipeline.pipeline.overruling import overruled_settings
from skynet_pipeline.pipeline.previous import PreviousHistory
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.run_options import Run
from skynet_pipeline.splits.assign import split_cases
from skynet_pipeline.splits.precision import margin_of_error
from skynet_pipeline.store.files import errors_prefixed_with
from skynet_pipeline.store.last_run import last_spec_of, leaked_pairs
from skynet_pipeline.table.model import Table
from skynet_pipeline.wording import spec_key


@dataclass(frozen=True)
class CheckedSplit:
    previous: PreviousHistory
    facts: SplitFacts
    findings: Sequence[Finding]


def checked_split(run: Run, table: Table, cases: SourceCases, artifact: bytes) -> CheckedSplit:
    spec, options = run.spec, run.options
    run.progress("splitting")
    with test_history.failed_by_errors():
        previous = PreviousHistory.of(run)
    if previous.last.conflict and run.may_write:
        raise StoreError(previous.last.conflict)
    with test_isolation.failed_by_errors(), errors_prefixed_with(table.info.title):
        history = _with_audit_noted(previous)
        split = split_cases(
            cases, spec, artifact, history, options.resplit, options.retire, options.accept
        )
    with test_history.failed_by_errors():
        loss = previous.unexplained_loss(split)

    comparison = compared_with(previous, split)
    accepts_change = options.accept and bool(comparison.turnover.excesses(spec.max_change))
    header = comparison.turnover.noted_in(split.history.header, accepts_change)
    split = replace(split, history=replace(split.history, header=header))
    leaks = with_paraphrases(run, split.placement.leaks, split.splits)

    run.progress("checking the splits")
    facts = SplitFacts(
        spec=spec,
        table=table,
        splits=split.splits,
        leaks=leaks,
        cases=cases,
        split=split,
        comparison=comparison,
        margin_of_error=margin_of_error(split.splits, spec, lambda: table),
        is_resplit=options.resplit or previous.lock_lead > 0,
        loss=loss,
        accepts_change=accepts_change,
    )
    # The split can skip cases too, and a racing run may have published other roles.
    again = CaseFacts(spec, replace(cases, info=split.splits["train"].info), previous.last.cases)
    again = replace(again, copies=split.placement.copies)
    findings = [mode_rules(again), skipped_cases(again), conflicting_outputs(again)]
    findings += run_checks("splits", facts)
    return CheckedSplit(previous, facts, findings)


def _with_audit_noted(previous: PreviousHistory) -> History | None:
    """The history, with word of whether the store's latest version was found free of leaks."""
    history, version = previous.merged, previous.last.version
    if history is None or version is None:
        return history
    with suppress(DamageError):
        if last_spec_of(version).leakage != "off":
            leaks = leaked_pairs(version).filter(pl.col("kind") != "paraphrase")
            return replace(history, has_passed_audit=leaks.is_empty())
    return history


def with_checked_split(result: BuildResult, split: CheckedSplit, run: Run) -> BuildResult:
    spec, options, facts, version = run.spec, run.options, split.facts, split.previous.last.version
    overruled = overruled_settings(spec, facts.split, last_spec_of(version) if version else None)
    notes: list[Text] = [*notes_on_lock(split.previous), *(each.note for each in overruled)]
    if options.retire and not spec.stable:
        unstable = spec_key("stable", False)
        notes.append("nothing is retired with " + unstable + ", as no case keeps its split.")
    findings = result.with_findings(split.findings).findings
    return replace(
        result,
        findings=tuple(finding.revealed(facts.visibility) for finding in findings),
        split=facts.split,
        applied=spec.model_copy(update={each.key: each.kept for each in overruled}),
        margin_of_error=facts.margin_of_error,
        changes=facts.comparison.pairing.counts,
        since=facts.comparison.since,
        history="continued" if facts.split.recognition and not options.resplit else "new",
        notes=tuple(notes),
    )
