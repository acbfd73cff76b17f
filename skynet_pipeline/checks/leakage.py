"""The audit: test cases that train, val or the artifact holds in some form."""

import polars as pl

from skynet_pipeline.checks.finding import MOST_ROWS, Finding, failed, idle, passed
from skynet_pipeline.checks.registry import check
from skynet_pipeline.checks.splits import AuditFacts
from skynet_pipeline.leakage.audit import side_by_side
from skynet_pipeline.messages import Message, Text
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.wording import counted, setting, spec_key

_NO_LEAK = "No test case has a near-duplicate in train or val."
_NO_OVERLAP = "No test case is asked again or quoted in train or val, or has a turn there."
_NONE_IN_ARTIFACT = "No test case's input appears in the artifact."
_OFF = "Not audited: `leakage` is off."


@check("splits", _NO_LEAK)
def leakage(facts: AuditFacts) -> Finding:
    spec, leaks, pairs = facts.spec, facts.leaks, facts.leaks.of_kind("near-duplicate")
    if spec.leakage == "off":
        return idle(_OFF)
    unsure = (
        f"{counted(leaks.unsure, 'test case')} resemble too many cases to be compared with them "
        "all. Name the inputs that tell cases apart with " + setting("compare") + "."
    )
    if pairs.is_empty():
        return failed(unsure, 0) if leaks.unsure else passed(_NO_LEAK)
    advice = _preventing(spec) + (" " + unsure if leaks.unsure else "")
    return _leaking(facts, pairs, ("has", "have"), "a near-duplicate in train or val", advice)


@check("splits", _NO_OVERLAP)
def partial_overlap(facts: AuditFacts) -> Finding:
    if facts.spec.leakage == "off":
        return idle(_OFF)
    if (pairs := facts.leaks.of_kind("repeated input", "quotation", "conversation")).is_empty():
        return passed(_NO_OVERLAP)
    ways = {
        "repeated input": "asked again",
        "quotation": "quoted in a longer input",
        "conversation": "tied to another turn of the conversation",
    }
    how = " or ".join(text for kind, text in ways.items() if kind in pairs["kind"])
    return _leaking(facts, pairs, ("is", "are"), f"{how} in train or val", _preventing(facts.spec))


@check("splits", _NONE_IN_ARTIFACT)
def artifact_leakage(facts: AuditFacts) -> Finding:
    if facts.spec.leakage == "off":
        return idle(_OFF)
    if facts.spec.artifact is None:
        return idle("Not audited: the spec names no `artifact`.")
    if (pairs := facts.leaks.of_kind("artifact")).is_empty():
        return passed(_NONE_IN_ARTIFACT)
    advice = "Take examples for a prompt from train only. " + _preventing(facts.spec)
    return _leaking(facts, pairs, ("appears", "appear"), "in the artifact", advice)


@check("splits", "With `paraphrases` on, no test case looks like a rewording of another case.")
def paraphrases(facts: AuditFacts) -> Finding:
    if not facts.spec.paraphrases:
        return idle("Not audited: `paraphrases` is off.")
    if error := facts.leaks.paraphrase_error:
        return failed(f"Not audited: {error}", 0)
    if (pairs := facts.leaks.of_kind("paraphrase")).is_empty():
        return passed("The model sees no rewording of a test case in train or val.")
    advice = (
        "This is a model's guess. Review the pairs with `skynet-pipeline library show "
        f"{facts.spec.key} --leakage`, and delete one case of each pair that is real."
    )
    return _leaking(facts, pairs, ("may be", "may be"), "reworded in train or val", advice)


AUDITS = (leakage, partial_overlap, artifact_leakage, paraphrases)


def _leaking(
    facts: AuditFacts, pairs: pl.DataFrame, verbs: tuple[str, str], what: str, advice: Text
) -> Finding:
    count = pairs["test_row"].n_unique()
    rows = side_by_side(pairs.head(MOST_ROWS), facts.table.places_of)
    places = [row[side] for row in rows[:1] for side in ("test case", "found in")]
    example = " and ".join(each for each in places if each != "the artifact")
    message = (
        f"{count:,} of {counted(len(facts.splits['test']), 'test case')} {verbs[count != 1]} "
        f"{what}{f', such as {example}' * bool(rows)}. " + advice
    )
    # The texts are those of test cases, which `library show --leakage` gives when it is asked.
    keys = ("kind", "similarity", "test case", "found in")
    return failed(message, count, ({key: e[key] for key in keys} for e in rows), pairs.height)


def _preventing(spec: DatasetSpec) -> Message:
    take = "Take " + spec_key("leakage", spec.leakage)
    return take + " out of the spec, and a run prevents this, or stops and gives the choices."
