"""The audits that need more than a split: that for paraphrases, and that of a saved version."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from skynet_pipeline.cases.splits import TEST, Splits, in_source_order, split_numbers
from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.checks.leakage import AUDITS
from skynet_pipeline.checks.splits import AuditFacts
from skynet_pipeline.errors import DataError
from skynet_pipeline.leakage.audit import NO_LEAKS, Audit, Leaks
from skynet_pipeline.paraphrases.search import find_paraphrases
from skynet_pipeline.pipeline.sources import read_artifact
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.store.library import SavedDataset
from skynet_pipeline.store.version import Version


def audit_of_saved(version: Version, spec: DatasetSpec, dataset: SavedDataset) -> list[Finding]:
    """What the audits find in a version with today's settings."""
    splits = version.splits()
    audit = Audit(in_source_order(splits), spec, read_artifact(spec))
    leaks = NO_LEAKS if spec.leakage == "off" else audit.leaks(split_numbers(splits))
    leaks = with_paraphrases(leaks, splits, spec, dataset, True, lambda work: None)
    facts = AuditFacts(spec, version.table(), splits, leaks)
    return [each(facts) for each in AUDITS]


def with_paraphrases(
    leaks: Leaks,
    splits: Splits,
    spec: DatasetSpec,
    dataset: SavedDataset,
    may_write: bool,
    progress: Callable[[str], None],
) -> Leaks:
    """A pair that is listed as another kind already is not listed again."""
    if not spec.paraphrases:
        return leaks
    cases, split = in_source_order(splits), split_numbers(splits)
    try:
        found = find_paraphrases(cases, split == TEST, spec, dataset, may_write, progress)
    except DataError as error:
        return replace(leaks, paraphrase_error=str(error))
    pairs = leaks.with_found(found.with_columns(kind=pl.lit("paraphrase")), cases, split).pairs
    is_new = pl.struct("test_row", "other_row").is_first_distinct()
    return replace(leaks, pairs=pairs.filter(is_new | (pl.col("kind") != "paraphrase")))
