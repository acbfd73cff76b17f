"""Scoring results against a saved version. `score` and `Dataset.score` both call this.

Files become `Replies`, a grader or a judge's scores make grades of those, a reducer gives each case
one value, and each metric gives a measure with its interval and its comparisons.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from skynet_pipeline.cases.splits import SplitName
from skynet_pipeline.errors import DataError
from skynet_pipeline.leakage.visibility import Visibility
from skynet_pipeline.messages import (
    NOT_SHOWN,
    Message,
    Reader,
    Text,
    worded,
)
from skynet_pipeline.scoring import breakdowns
from skynet_pipeline.scoring.caveats import caveats_of
from skynet_pipeline.scoring.checking.correction import corrected
from skynet_pipeline.scoring.checking.sheet import read_marks, sheet_of
from skynet_pipeline.scoring.coverage import Coverage
from skynet_pipeline.scoring.graded import GradedSplit
from skynet_pipeline.scoring.graders.expectations import Expectations
from skynet_pipeline.scoring.graders.model import require_known_grader
from skynet_pipeline.scoring.grading import Grading
from skynet_pipeline.scoring.inputs.files import ResultsLike, read_replies
from skynet_pipeline.scoring.measures import SCORE, SHARE
from skynet_pipeline.scoring.measuring import measured, measured_by_person
from skynet_pipeline.scoring.metrics import GradedCases, tallies_of
from skynet_pipeline.scoring.options import ScoreOptions
from skynet_pipeline.scoring.scores import Comparison, Result, Scores
from skynet_pipeline.scoring.statistics import estimate
from skynet_pipeline.scoring.suspicions import longer_and_favoured
from skynet_pipeline.scoring.tables import Replies
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.store.last_run import last_spec_of, leaked_pairs, visibility_of
from skynet_pipeline.store.version import Version
from skynet_pipeline.wording import argument, passage

_SHOW_THEM = argument("show_test", True) + " shows them."
_MASKED = " that would give a test case away are named by a row that has them. " + _SHOW_THEM
_HIDDEN_REPLIES = "Replies to test cases are hidden. Add results for val to see an example, or "
_DIGEST_LENGTH = 12
#: A variant's name, if it has one, and its results.
Variant = tuple[str | None, ResultsLike]


def score_results(
    version: Version,
    given: Sequence[Variant],
    options: ScoreOptions,
    spec: DatasetSpec | None = None,
    reader: Reader = "command",
) -> Scores:
    """`spec` is the dataset's spec file, whose `grader` need not wait for a run."""
    version, saved = version.loaded(), last_spec_of(version)
    visibility = visibility_of(version, options.show_test)
    name = version.sizes.split_for(options.split)
    if not version.manifest.counts[name]:
        fix = "Name another " + argument("split")
        raise DataError(f"{version.name!r} has no {name} cases. " + fix + ".")
    expectations = Expectations(saved, version.splits())
    grader = options.grader or (spec or saved).grader
    require_known_grader(grader)

    def graded(split: SplitName, variants: list[Replies], uses_val: bool) -> GradedSplit:
        grading = Grading(version.split(split), expectations, grader, options)
        return GradedSplit.of(variants, grading, Coverage(version, split, options, uses_val), saved)

    try:
        variants = _replies_in(given, options)
        uses_val = name == "test" and _cover_val(version, variants)
        scored = graded(name, variants, uses_val)
        on_val = graded("val", variants, True) if uses_val else None
        return _scores(version, scored, on_val, visibility, reader)
    except DataError as error:
        raise DataError(visibility.revealed(error.message)) from None


def _replies_in(given: Sequence[Variant], options: ScoreOptions) -> list[Replies]:
    try:
        return [
            replies
            for number, (label, results) in enumerate(given, 1)
            for replies in read_replies(results, label, number, options)
        ]
    except DataError as error:
        # A reader quotes the cells that it stumbles on, and knows nothing of test cases.
        raise DataError(passage(error.message)) from None


def _cover_val(version: Version, variants: list[Replies]) -> bool:
    ids = version.split("val").frame["id"]
    return len(ids) > 0 and all(ids.is_in(replies.ids.implode()).all() for replies in variants)


def _scores(
    version: Version,
    split: GradedSplit,
    on_val: GradedSplit | None,
    visibility: Visibility,
    reader: Reader,
) -> Scores:
    options, graders = split.grading.options, _graders_of(split)
    markers = set(pl.concat(variant.grades["marked_by"] for variant in split.variants).unique())
    sheet = None if options.ask_for is None else sheet_of(split, options.ask_for)
    correction = None
    if options.marks is not None:
        correction = corrected(split, read_marks(options.marks, split))
        split = correction.split
    deciding, *others = (measured(split, tallies) for tallies in tallies_of(split.variants))
    if correction:
        deciding = measured_by_person(correction)

    cases, units, measure = split.cases, split.units, split.measure
    is_leaked = cases.frame["row"].is_in(leaked_pairs(version)["test_row"].implode()).to_numpy()
    results = []
    masked: list[Message] = []
    for at, (variant, values) in enumerate(zip(split.variants, split.scores, strict=True)):
        classes, hidden_column = breakdowns.classes_of(split, variant, visibility)
        if hidden_column:
            masked.append(f"Values of {hidden_column!r}" + _MASKED)
        without_leaks = None
        if is_leaked.any() and not is_leaked.all():
            without_leaks = estimate(values[~is_leaked], units[~is_leaked], measure, values)
        results.append(
            Result(
                **vars(deciding.estimates[at]),
                variant=variant.replies.variant,
                file=variant.replies.file,
                unanswered=variant.frame.filter(status="unanswered").height,
                on_val=estimate(on_val.scores[at], on_val.units, on_val.measure)
                if on_val
                else None,
                by=[] if classes is None else breakdowns.parts_of(split, variant, classes),
                confusions=breakdowns.confusions_of(split, variant, visibility),
                without_leaks=without_leaks,
                unsure=correction.skipped[at] if correction else _unsure_in(variant),
                at_best=deciding.at_best[at],
                agreement=correction.agreements[at] if correction else None,
            )
        )

    mismatches = [
        breakdowns.mismatch_of(split, on_val, at, visibility) for at in range(len(results))
    ]
    if any(mismatch and mismatch.given == NOT_SHOWN for mismatch in mismatches):
        masked.append(_HIDDEN_REPLIES + _SHOW_THEM)
    comparisons = [
        _without_verdict(comparison) if mismatches[0] or mismatch else comparison
        for comparison, mismatch in zip(deciding.comparisons, mismatches[1:], strict=True)
    ]
    caveats = caveats_of(version, visibility.spec, split.name, len(cases), int(is_leaked.sum()))
    warnings: list[Text] = [*caveats, *split.notes, *masked]
    if not correction and (longest := longer_and_favoured(split)):
        warnings.append(
            f"The judge gives longer replies higher scores, and {longest} gives the longest. "
            "To learn whether that decides the verdict, mark a few replies with "
            + argument("ask", "check.xlsx")
            + "."
        )
    return Scores(
        dataset=version.name,
        version=version.number,
        split=split.name,
        held_out=split.name == "test",
        units=len(np.unique(units)),
        are_shares=measure.unit == SHARE,
        results=results,
        comparisons=comparisons,
        warnings=list(dict.fromkeys(worded(warning, reader) for warning in warnings)),
        grader=", ".join(sorted(graders)) or None,
        selected=None if any(mismatches) else _selected(on_val),
        baseline=breakdowns.baseline_of(split),
        mismatches=[mismatch for mismatch in mismatches if mismatch],
        digest=version.manifest.content[split.name][:_DIGEST_LENGTH],
        measure=measure,
        measures=others,
        marked_by=sorted(markers | ({"person"} if correction else set())),
        suspects=breakdowns.suspects_of(split, on_val, version, visibility),
        sheet=sheet,
        details={graded.name: graded.details() for graded in (split, on_val) if graded},
    )


def _without_verdict(comparison: Comparison) -> Comparison:
    return replace(comparison, verdict="unclear", unclear_because="mismatch", cases_needed=None)


def _selected(on_val: GradedSplit | None) -> str | None:
    """An unsure reply counts as half right here, to favour neither terse nor chatty variants."""
    if on_val is None:
        return None
    middle = on_val.measure.sign * (pl.col(SCORE) + pl.col("at_best")).mean()
    return max(
        on_val.variants, key=lambda variant: variant.frame.select(middle).item()
    ).replies.variant


def _unsure_in(variant: GradedCases) -> int:
    return variant.grades.filter(status="unsure").height


def _graders_of(split: GradedSplit) -> set[str]:
    return {name for variant in split.variants for name in split.grading.graders_in(variant.grades)}
