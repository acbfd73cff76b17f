"""The audit: test cases that train, val or the artifact holds in some form."""

import re

import polars as pl

from skynet_pipeline.cases.ids import combined
from skynet_pipeline.checks.finding import MOST_ROWS, Finding, failed, passed
from skynet_pipeline.checks.registry import check
from skynet_pipeline.checks.splits import AuditFacts
from skynet_pipeline.readers.table import Table
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.leaks import side_by_side
from skynet_pipeline.splits.model import Splits, joined, names_of
from skynet_pipeline.wording import counted, listed, quoted

_ID_NAME = re.compile(r"(?i:(^|[\W_])(uu|gu)?id$)|[a-z]I[dD]$")
_NO_LEAK = "No test case has a near-duplicate in train or val."
_NO_OVERLAP = "No test case is repeated in part, or quoted, in train or val."
_NONE_IN_ARTIFACT = "No test case's input appears in the artifact."
_OFF = "Not audited: `leakage` is off."


@check("splits", _NO_LEAK)
def leakage(facts: AuditFacts) -> Finding:
    spec, leaks, pairs = facts.spec, facts.leaks, facts.leaks.of_kind("near-duplicate")
    if spec.leakage == "off":
        return passed(_OFF)
    if pairs.is_empty() and not leaks.unsure:
        return _hidden_by_ids(facts.splits, facts.table, spec) or passed(_NO_LEAK)
    unsure = f"{leaks.unsure:,} more resemble too many cases to be compared with them all. "
    retire = " and run once with --retire" * spec.stable
    fix = f"Set `leakage: prevent` (--leakage prevent){retire}"
    # An official test set cannot move, and the source's cases cannot join it.
    fix = "Set `leakage: drop` (--leakage drop)" if spec.test_source else fix
    advice = (
        f"{unsure * bool(leaks.unsure)}{fix}, or `compare` only the inputs that tell cases apart."
    )
    return _leaking(facts, pairs, ("has", "have"), "a near-duplicate in train or val", advice)


@check("splits", _NO_OVERLAP)
def partial_overlap(facts: AuditFacts) -> Finding:
    if facts.spec.leakage == "off":
        return passed(_OFF)
    if (pairs := facts.leaks.of_kind("repeated input", "quotation")).is_empty():
        return passed(_NO_OVERLAP)
    ways = {
        "repeated input": "repeated, in one input and the output,",
        "quotation": "quoted in a longer input",
    }
    how = " or ".join(text for kind, text in ways.items() if kind in pairs["kind"])
    return _leaking(facts, pairs, ("is", "are"), f"{how} in train or val", _retiring(facts.spec))


@check("splits", _NONE_IN_ARTIFACT)
def artifact_leakage(facts: AuditFacts) -> Finding:
    if facts.spec.leakage == "off":
        return passed(_OFF)
    if facts.spec.artifact is None:
        return passed("Not audited: the spec names no `artifact`.")
    if (pairs := facts.leaks.of_kind("artifact")).is_empty():
        return passed(_NONE_IN_ARTIFACT)
    advice = f"Take examples for a prompt from train only. {_retiring(facts.spec)}"
    return _leaking(facts, pairs, ("appears", "appear"), "in the artifact", advice)


@check("splits", "With `paraphrases` on, no test case looks like a rewording of another case.")
def paraphrases(facts: AuditFacts) -> Finding:
    if not facts.spec.paraphrases:
        return passed("Not audited: `paraphrases` is off.")
    if error := facts.leaks.paraphrase_error:
        return failed(f"Not audited: {error}", 0)
    if (pairs := facts.leaks.of_kind("paraphrase")).is_empty():
        return passed("The model sees no rewording of a test case in train or val.")
    advice = (
        "This is a model's guess. Review the pairs with `skynet-pipeline library show NAME "
        "--leakage`, and delete one case of each pair that is real."
    )
    return _leaking(facts, pairs, ("may be", "may be"), "reworded in train or val", advice)


AUDITS = (leakage, partial_overlap, artifact_leakage, paraphrases)


def _leaking(
    facts: AuditFacts, pairs: pl.DataFrame, verbs: tuple[str, str], what: str, advice: str
) -> Finding:
    count = pairs["test_row"].n_unique()
    rows = side_by_side(pairs.head(MOST_ROWS), facts.table.places_of)
    places = [row[side] for row in rows[:1] for side in ("test case", "found in")]
    example = " and ".join(each for each in places if each != "the artifact")
    message = (
        f"{count:,} of {counted(len(facts.splits['test']), 'test case')} {verbs[count != 1]} "
        f"{what}{f', such as {example}' * bool(rows)}. {advice}"
    )
    return failed(message, count, rows, all_rows=pairs.height)


def _retiring(spec: DatasetSpec) -> str:
    start = "Run" if spec.stable else "Set `stable: true` (--stable) and run"
    return f"{start} once with --retire to move these cases out of test for good."


def _hidden_by_ids(splits: Splits, table: Table, spec: DatasetSpec) -> Finding | None:
    """An id column that was taken for an input makes equal cases look unlike."""
    cases, is_test = joined(list(splits.values())), names_of(splits) == "test"
    ids = [name for name in cases.roles.having("input") if _ID_NAME.search(name)]
    others = [each for each in cases.fields("input") if each.name not in ids]
    if spec.compare or not (ids and others):
        return None
    digests = combined(each.digests() for each in others)
    repeats = cases.where(is_test & digests.is_in(digests.filter(~is_test).implode()))
    if not len(repeats):
        return None
    places = table.places_of(repeats.frame["row"])
    message = (
        f"But for {quoted(ids)}, train or val holds the input of "
        f"{counted(len(repeats), 'test case')}: {listed(places)}. Give a column that only "
        "numbers the rows the role `skip` (--skip), or name the inputs to `compare`."
    )
    rows = ({"place": at, "input": text} for at, text in zip(places, repeats.labels(), strict=True))
    return failed(message, len(repeats), rows)
