"""What explains a variant's score: its classes, its confusions, and a baseline to set it beside."""

from collections import Counter

import numpy as np
import polars as pl

from skynet_pipeline.cases.shaping.paths import cells_at, reach
from skynet_pipeline.scoring.graded import GradedSplit
from skynet_pipeline.scoring.graders.marking import marked
from skynet_pipeline.scoring.graders.model import Reply
from skynet_pipeline.scoring.graders.texts import loose
from skynet_pipeline.scoring.masking import Mask
from skynet_pipeline.scoring.measures import SCORE
from skynet_pipeline.scoring.metrics import GradedCases
from skynet_pipeline.scoring.scores import Baseline, Confusion, Mismatch, Part
from skynet_pipeline.scoring.statistics import estimate, is_right_or_wrong
from skynet_pipeline.splits.precision import effective_size
from skynet_pipeline.table.column import as_text
from skynet_pipeline.wording import argument, shortened

#: A part with fewer independent cases is marked as small.
_FEWEST_UNITS = 10
_MOST_CONFUSIONS = 5
#: Of at least this many graded replies, fewer than this share is almost nothing.
_FEWEST_REPLIES, _ALMOST_NOTHING = 5, 0.03


def classes_of(
    split: GradedSplit, variant: GradedCases, mask: Mask
) -> tuple[pl.Series | None, str | None]:
    """Each case's part, and the column's name if some of its values are hidden."""
    cases, by = split.cases, split.grading.options.by
    labels = cases.roles.output if split.grading.expectations.has_labels else None
    if (column := by or mask.spec.stratify_by or labels) is None:
        return None, None
    table = mask.version.table()
    own = reach(variant.replies.table.columns, by) if by else None
    if own and reach(table.columns, column) is None:
        written = own.text[variant.frame["at"]]
        shown = mask.results_values(written, cases)
    else:
        written = cells_at(table, column, argument("by"), cases.frame["row"])
        shown = mask.parts(column, written, cases)
    return shown, column if (shown != written).any() else None


def parts_of(split: GradedSplit, variant: GradedCases, classes: pl.Series) -> list[Part]:
    """The worst is first."""
    scores, units, measure = variant.frame[SCORE].to_numpy(), split.units, split.measure
    # What a score can be shows in its distinct values, and a part need not go through them all.
    distinct = np.unique(scores)
    scale = distinct[[0, len(distinct) // 2, -1]]
    members = classes.to_frame("value").with_row_index("at").group_by("value").agg("at")
    parts = [
        Part(
            **vars(estimate(scores[at], units[at], measure, scale)),
            value=value,
            small=effective_size(units[at]) < _FEWEST_UNITS,
        )
        for value, at in members.rows()
    ]
    return sorted(parts, key=lambda part: (measure.sign * part.mean, -part.cases, part.value))


def confusions_of(split: GradedSplit, variant: GradedCases, mask: Mask) -> list[Confusion]:
    mistakes = variant.frame.filter(pl.col(SCORE) == 0).select("id", "prediction").drop_nulls()
    has_labels, expected = split.grading.expectations.has_labels, split.grading.expected
    if not has_labels or mistakes.is_empty() or split.measure.is_lower_better:
        return []
    distinct = {case for case in expected.values() if case.answers}
    shown = mask.answer_among([*case.answers, as_text(case.value)] for case in distinct)
    pairs = Counter(
        (expected[id_].answers[0], said) for id_, said in mistakes.rows() if expected[id_].answers
    )
    counts = Counter[tuple[str, str]]()
    for (answer, said), count in pairs.items():
        counts[shown(answer), shown(said)] += count
    commonest = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return [Confusion(*pair, count) for pair, count in commonest[:_MOST_CONFUSIONS]]


def mismatch_of(split: GradedSplit, variant: GradedCases, mask: Mask) -> Mismatch | None:
    grading, graded = split.grading, variant.frame.filter(marked_by="rule")
    if callable(grading.grader) or graded.height < _FEWEST_REPLIES:
        return None
    if graded[SCORE].sum() >= _ALMOST_NOTHING * graded.height:
        return None
    train, has_labels = mask.version.split("train").output, grading.expectations.has_labels
    # A variant that gives the dataset's own labels is only weak.
    known = set(map(loose, train.text.unique())) if train and has_labels else set()
    if 2 * sum(loose(said) in known for said in graded["prediction"]) > graded.height:
        return None
    wrong = graded.filter(pl.col(SCORE) == 0).sort(pl.col("prediction") == "", maintain_order=True)
    id_, given = wrong["id", "prediction"].row(0)
    case = grading.expected[id_]
    expected = as_text(case.value or case.calls or case.schema or case.value)
    if not mask.shows_test and split.name == "test" and not has_labels:
        # An answer from train shows the form as well, and gives nothing away.
        expected = train.text[0] if train and len(train.text) else ""
    shown = mask.reply(shortened(given, 200))
    return Mismatch(variant.replies.variant, shortened(expected, 200), shown)


def baseline_of(split: GradedSplit) -> Baseline | None:
    """It makes sense where answers are labels or options, and scores are right or wrong."""
    grader, expectations = split.grading.grader, split.grading.expectations
    if callable(grader) or not (expectations.has_labels or expectations.has_choices):
        return None
    answers = Counter(
        as_text(case.value) if case.is_set else case.answers[0]
        for case in expectations.of(expectations.splits["train"])
        if case.answers
    )
    if not answers or split.measure.is_lower_better:
        return None
    if not is_right_or_wrong(np.concatenate(split.scores)):
        return None
    answer = min(answers, key=lambda text: (-answers[text], text))
    cases = split.variants[0].expected
    marks = {case: marked(case, Reply(answer, answer), grader) for case in set(cases)}
    scores = np.array([marks[case].score or 0.0 for case in cases])
    return Baseline(**vars(estimate(scores, split.units, split.measure)), answer=answer)
