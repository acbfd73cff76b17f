"""The audits that need more than a split: that for paraphrases, and that of a saved version."""

from dataclasses import replace

import polars as pl

from skynet_pipeline.cases.conversation_ids import with_conversations
from skynet_pipeline.cases.splits import TEST, Splits, in_source_order, split_numbers
from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.checks.leakage import AUDITS
from skynet_pipeline.checks.splits import AuditFacts
from skynet_pipeline.errors import DataError
from skynet_pipeline.leakage.audit import NO_LEAKS, Audit, Leaks
from skynet_pipeline.paraphrases.search import find_paraphrases
from skynet_pipeline.run_options import Run
from skynet_pipeline.sources.finding import read_artifact
from skynet_pipeline.store.version import Version


def audit_of_saved(run: Run, version: Version) -> list[Finding]:
    """What the audits find in a version with today's settings."""
    spec, splits = run.spec, version.splits()
    cases = with_conversations(in_source_order(splits), version.table)
    audit = Audit(cases, spec, read_artifact(spec))
    leaks = NO_LEAKS if spec.leakage == "off" else audit.leaks(split_numbers(splits))
    leaks = with_paraphrases(run, leaks, splits)
    facts = AuditFacts(spec, version.table(), splits, leaks)
    return [each(facts) for each in AUDITS]


def with_paraphrases(run: Run, leaks: Leaks, splits: Splits) -> Leaks:
    """A pair that is listed as another kind already is not listed again."""
    if not run.spec.paraphrases:
        return leaks
    cases, split = in_source_order(splits), split_numbers(splits)
    try:
        found = find_paraphrases(
            cases, split == TEST, run.spec, run.dataset, run.may_write, run.progress
        )
    except DataError as error:
        return replace(leaks, paraphrase_error=str(error))
    pairs = leaks.with_found(found.with_columns(kind=pl.lit("paraphrase")), cases, split).pairs
    is_new = pl.struct("test_row", "other_row").is_first_distinct()
    return replace(leaks, pairs=pairs.filter(is_new | (pl.col("kind") != "paraphrase")))
