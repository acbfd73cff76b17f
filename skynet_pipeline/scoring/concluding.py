"""From graded cases to `Scores`."""

from dataclasses import replace

import numpy as np
import polars as pl

from skynet_pipeline.errors import DataError
from skynet_pipeline.leakage.visibility import Visibility
from skynet_pipeline.messages import NOT_SHOWN, Reader, Text, worded
from skynet_pipeline.names import fold
from skynet_pipeline.scoring import breakdowns
from skynet_pipeline.scoring.caveats import caveats_of
from skynet_pipeline.scoring.checking.correction import Correction, corrected
from skynet_pipeline.scoring.checking.sheet import read_marks, sheet_of
from skynet_pipeline.scoring.graded import GradedSplit
from skynet_pipeline.scoring.measures import SCORE, SHARE
from skynet_pipeline.scoring.measuring import Evidence, evidence_of, measured
from skynet_pipeline.scoring.ranking import ranking_of
from skynet_pipeline.scoring.scores import Comparison, Measured, Result, Scores
from skynet_pipeline.scoring.statistics import estimate, estimate_of
from skynet_pipeline.scoring.suspicions import longer_and_favoured
from skynet_pipeline.store.last_run import leaked_pairs
from skynet_pipeline.store.scorings import DIGEST_LENGTH
from skynet_pipeline.store.version import Version
from skynet_pipeline.wording import argument, listed, nearest

_SHOW_THEM = argument("show_test", True) + " shows them."
_MASKED = " that would give a test case away are named by a row that has them. " + _SHOW_THEM
_HIDDEN_REPLIES = "Replies to test cases are hidden. Add results for val to see an example, or "


def scores_of(
    version: Version,
    split: GradedSplit,
    on_val: GradedSplit | None,
    visibility: Visibility,
    reader: Reader,
) -> Scores:
    options, as_graded = split.grading.options, split
    sheet = None if options.ask_for is None else sheet_of(split, options.ask_for)
    correction = (
        None if options.marks is None else corrected(split, read_marks(options.marks, split))
    )
    split = correction.split if correction else split
    evidence = [own for own in evidence_of(split) if _may_show(own.measure.name, visibility)]
    if correction:
        evidence[0] = Evidence.of_correction(correction)
    deciding = _deciding(evidence, options.gate.metric)
    is_score = deciding is evidence[0]
    if correction and not is_score:
        raise DataError("a person's marks correct only the score. Leave out " + argument("metric"))
    of_val = _of_val(on_val, deciding, is_score)
    every = measured(evidence, deciding.measure.name)
    found = next(own for own in every if own.measure is deciding.measure)

    is_leaked = split.cases.frame["row"].is_in(leaked_pairs(version)["test_row"].implode())
    results = [_result(split, at, found, of_val, correction) for at in range(len(split.variants))]
    notes: list[Text] = []
    if is_score:
        results, notes = _with_breakdowns(results, split, is_leaked, visibility)
    mismatches = [
        breakdowns.mismatch_of(split, on_val, at, visibility) for at in range(len(results))
    ]
    if any(mismatch and mismatch.given == NOT_SHOWN for mismatch in mismatches):
        notes.append(_HIDDEN_REPLIES + _SHOW_THEM)
    if not correction and (longest := longer_and_favoured(split)):
        notes.append(_on_length(longest))
    comparisons = [
        _without_verdict(comparison)
        if mismatches[0] or mismatch
        else _after(correction, comparison)
        for comparison, mismatch in zip(found.comparisons, mismatches[1:], strict=True)
    ]
    # Val has only the grader's marks, so it cannot choose once a person has corrected that grader.
    picker = None if correction else of_val
    ranking = None if any(mismatches) else ranking_of(evidence, deciding, picker)
    if ranking:
        ranking = replace(ranking, lead=_after(correction, ranking.lead))
    selected = ranking.order[0] if ranking else results[0].variant
    caveats = caveats_of(
        version, visibility.spec, split.name, len(split.cases), int(is_leaked.sum())
    )
    warnings = [worded(warning, reader) for warning in (*caveats, *split.notes, *notes)]
    return Scores(
        dataset=version.name,
        version=version.number,
        split=split.name,
        held_out=split.name == "test",
        units=len(np.unique(split.units)),
        are_shares=found.measure.unit == SHARE,
        results=results,
        comparisons=comparisons,
        warnings=list(dict.fromkeys(warnings)),
        grader=", ".join(_graders_of(as_graded)) or None,
        selected=selected if picker and not any(mismatches) else None,
        baseline=breakdowns.baseline_of(split) if is_score else None,
        mismatches=[mismatch for mismatch in mismatches if mismatch],
        digest=version.manifest.content[split.name][:DIGEST_LENGTH],
        measure=found.measure,
        measures=[own for own in every if own is not found],
        marked_by=sorted(_markers_of(as_graded) | _markers_of(split)),
        suspects=breakdowns.suspects_of(split, on_val, version, visibility),
        ranking=ranking,
        dataset_cases=sum(version.manifest.counts.values()),
        by=options.by,
        sheet=sheet,
        details={graded.name: graded.details() for graded in (split, on_val) if graded},
    )


def _may_show(measure: str, visibility: Visibility) -> bool:
    kind, _, name = measure.partition(":")
    return kind not in ("recall", "precision", "f1") or visibility.class_name(name) != NOT_SHOWN


def _deciding(evidence: list[Evidence], metric: str | None) -> Evidence:
    by_name = {own.measure.name: own for own in evidence}
    by_folded_name = {SCORE: evidence[0]} | {fold(name): own for name, own in by_name.items()}
    if metric is None:
        return evidence[0]
    if found := by_name.get(metric) or by_folded_name.get(fold(metric)):
        return found
    others = nearest(metric, by_name) or f" They have {listed(by_name)}."
    raise DataError("the results lack the measure in " + argument("metric", metric) + f".{others}")


def _of_val(on_val: GradedSplit | None, deciding: Evidence, is_score: bool) -> Evidence | None:
    """None also if val lacks the measure, as it may a rare class."""
    if on_val is None:
        return None
    if is_score:
        return evidence_of(on_val, only_score=True)[0]
    found = (own for own in evidence_of(on_val) if own.measure.name == deciding.measure.name)
    return next(found, None)


def _result(
    split: GradedSplit,
    at: int,
    found: Measured,
    of_val: Evidence | None,
    correction: Correction | None,
) -> Result:
    variant, on_val = split.variants[at], None
    if of_val and of_val.measure.unit == found.measure.unit:
        on_val = estimate_of(of_val.at_worst[at], of_val.units, of_val.measure)
    return Result(
        **vars(found.estimates[at]),
        variant=variant.replies.variant,
        file=variant.replies.file,
        unanswered=variant.frame.filter(status="unanswered").height,
        on_val=on_val,
        by=[],
        confusions=[],
        without_leaks=None,
        unsure=correction.skipped[at]
        if correction
        else variant.grades.filter(status="unsure").height,
        at_best=found.at_best[at],
        agreement=correction.agreements[at] if correction else None,
    )


def _with_breakdowns(
    results: list[Result], split: GradedSplit, is_leaked: pl.Series, visibility: Visibility
) -> tuple[list[Result], list[Text]]:
    is_clean, fuller, notes = ~is_leaked.to_numpy(), [], list[Text]()
    parted = breakdowns.classes_of(split, visibility)
    variants = zip(results, split.variants, split.scores, parted, strict=True)
    for result, variant, values, (classes, hidden_column) in variants:
        if hidden_column:
            notes.append(f"Values of {hidden_column!r}" + _MASKED)
        without_leaks = None
        if is_clean.any() and not is_clean.all():
            without_leaks = estimate(values[is_clean], split.units[is_clean], split.measure, values)
        parts = [] if classes is None else breakdowns.parts_of(split, variant, classes)
        confusions = breakdowns.confusions_of(split, variant, visibility)
        fuller.append(replace(result, by=parts, confusions=confusions, without_leaks=without_leaks))
    return fuller, notes


def _on_length(longest: str) -> Text:
    said = f"The judge gives longer replies higher scores, and {longest} gives the longest. "
    fix = "To learn whether that decides the verdict, mark a few replies with "
    return said + fix + argument("ask", "check.xlsx") + "."


def _without_verdict(comparison: Comparison) -> Comparison:
    unclear = replace(comparison, verdict="unclear", overall="unclear", worse_in=[])
    return replace(unclear, unclear_because="mismatch", cases_needed=None)


def _after(correction: Correction | None, comparison: Comparison) -> Comparison:
    """More marks narrow an interval that a few marks gave, where more cases hardly would."""
    if correction and correction.at_worst[0].surprise and comparison.verdict == "unclear":
        return replace(comparison, cases_needed=None, unclear_because="marks")
    return comparison


def _graders_of(split: GradedSplit) -> list[str]:
    named = (split.grading.graders_in(variant.grades) for variant in split.variants)
    return sorted({name for names in named for name in names})


def _markers_of(split: GradedSplit) -> set[str]:
    return set(pl.concat(variant.grades["marked_by"] for variant in split.variants).unique())
