"""The middle of a build: the cases are split, and the split is checked. Nothing is written."""

from dataclasses import replace

import polars as pl

from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.checks.case_facts import CaseFacts
from skynet_pipeline.checks.cases import skipped_cases
from skynet_pipeline.checks.finding import without_values
from skynet_pipeline.checks.history import test_history
from skynet_pipeline.checks.registry import run_checks
from skynet_pipeline.checks.roles import mode_rules
from skynet_pipeline.checks.splits import SplitFacts, test_isolation
from skynet_pipeline.pipeline.comparing import compared_with
from skynet_pipeline.pipeline.locking import notes_on_lock
from skynet_pipeline.pipeline.options import RunOptions
from skynet_pipeline.pipeline.overruling import overruled_settings
from skynet_pipeline.pipeline.previous import PreviousHistory, PreviousVersion
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.readers.table import Table
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.assign import split_cases
from skynet_pipeline.splits.precision import margin_of_error
from skynet_pipeline.store.files import errors_prefixed_with
from skynet_pipeline.store.last_run import last_spec_of


def split_facts(
    table: Table,
    cases: SourceCases,
    artifact: bytes,
    earlier: PreviousHistory,
    options: RunOptions,
) -> SplitFacts:
    spec = earlier.spec
    with test_isolation.failed_by_errors(), errors_prefixed_with(table.info.title):
        split = split_cases(
            cases, spec, artifact, earlier.merged, options.resplit, options.retire, options.accept
        )
    with test_history.failed_by_errors():
        loss = earlier.unexplained_loss(split, options)
    comparison = compared_with(earlier, split, options)
    is_accepted = options.accept and bool(comparison.turnover.excesses(spec.max_change))
    header = comparison.turnover.noted_in(split.history.header, is_accepted)
    split = replace(split, history=replace(split.history, header=header))
    return SplitFacts(
        spec=spec,
        table=table,
        splits=split.splits,
        leaks=split.placement.leaks,
        cases=cases,
        split=split,
        comparison=comparison,
        margin_of_error=margin_of_error(split.splits, spec, lambda: table),
        is_resplit=options.resplit or earlier.lock_lead > 0,
        loss=loss,
        accepts_change=is_accepted,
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
    last = last_spec_of(earlier.version) if earlier.version else None
    overruled = overruled_settings(spec, facts.split, last)
    notes = [*notes_on_lock(earlier, options), *(each.note for each in overruled)]
    if options.retire and not spec.stable:
        notes.append("nothing is retired with `stable: false`, as no case keeps its split.")
    return replace(
        _with_test_hidden(result.with_findings(findings), facts),
        split=facts.split,
        applied=spec.model_copy(update={each.key: each.kept for each in overruled}),
        margin_of_error=facts.margin_of_error,
        changes=facts.comparison.pairing.counts,
        since=facts.comparison.since,
        history="continued" if facts.split.recognition and not options.resplit else "new",
        notes=tuple(notes),
    )


def _with_test_hidden(result: BuildResult, facts: SplitFacts) -> BuildResult:
    """No row of a finding shows a test case, or a case that gives one away."""
    if not any(each.rows for each in result.findings):
        return result
    rows = pl.concat([facts.splits["test"].frame["row"], facts.leaks.pairs["other_row"]])
    hidden = rows.drop_nulls()
    places = dict(zip(facts.table.places_of(hidden), hidden, strict=True))
    return result.with_findings(without_values(each, places) for each in result.findings)
