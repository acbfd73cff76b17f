"""What explains a variant's score: its classes, its confusions, and a baseline to set it beside."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

import numpy as np
import polars as pl

from skynet_pipeline.cases.shaping.paths import cells_at, reach
from skynet_pipeline.leakage.visibility import Visibility
from skynet_pipeline.messages import NOT_SHOWN
from skynet_pipeline.scoring.graded import GradedSplit
from skynet_pipeline.scoring.graders.marking import marked
from skynet_pipeline.scoring.graders.model import Reply
from skynet_pipeline.scoring.graders.texts import loose
from skynet_pipeline.scoring.measures import SCORE
from skynet_pipeline.scoring.metrics import GradedCases
from skynet_pipeline.scoring.scores import Baseline, Confusion, Mismatch, Part, Suspect, Suspects
from skynet_pipeline.scoring.statistics import estimate, is_right_or_wrong
from skynet_pipeline.scoring.suspicions import against_the_label
from skynet_pipeline.splits.precision import effective_size
from skynet_pipeline.store.version import Version
from skynet_pipeline.table.column import as_text
from skynet_pipeline.wording import argument, shortened

#: A part with fewer independent cases is marked as small.
_FEWEST_UNITS = 10
_MOST_CONFUSIONS, _MOST_SUSPECTS = 5, 100
#: How many cases are tried for an example that may show.
_MOST_EXAMPLES = 50
#: Of at least this many graded replies, fewer than this share is almost nothing.
_FEWEST_REPLIES, _ALMOST_NOTHING = 5, 0.03


def classes_of(
    split: GradedSplit, visibility: Visibility
) -> list[tuple[pl.Series | None, str | None]]:
    """For each variant: each case's part, and the column's name if some values are hidden."""
    cases, by = split.cases, split.grading.options.by
    labels = cases.roles.output if split.grading.expectations.has_labels else None
    if (column := by or visibility.spec.stratify_by or labels) is None:
        return [(None, None)] * len(split.variants)
    table = visibility.table()

    @cache
    def of_dataset() -> tuple[pl.Series, pl.Series]:
        written = cells_at(table, column, argument("by"), cases.frame["row"])
        return written, visibility.column_values(column, written, cases)

    found: list[tuple[pl.Series | None, str | None]] = []
    for variant in split.variants:
        own = reach(variant.replies.table.columns, by) if by else None
        if own and reach(table.columns, column) is None:
            written = own.text[variant.frame["at"]]
            shown = visibility.results_values(written, cases)
        else:
            written, shown = of_dataset()
        found.append((shown, column if (shown != written).any() else None))
    return found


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


def confusions_of(
    split: GradedSplit, variant: GradedCases, visibility: Visibility
) -> list[Confusion]:
    mistakes = variant.frame.filter(pl.col("at_best") == 0)
    mistakes = mistakes.select("id", pl.coalesce("found", "prediction")).drop_nulls()
    has_labels, expected = split.grading.expectations.has_labels, split.grading.expected
    if not has_labels or mistakes.is_empty() or split.measure.is_lower_better:
        return []
    distinct = {case for case in expected.values() if case.answers}
    shown = visibility.answer_among([*case.answers, as_text(case.value)] for case in distinct)
    pairs = Counter(
        (expected[id_].answers[0], said) for id_, said in mistakes.rows() if expected[id_].answers
    )
    counts = Counter[tuple[str, str]]()
    for (answer, said), count in pairs.items():
        counts[shown(answer), shown(said)] += count
    commonest = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return [Confusion(*pair, count) for pair, count in commonest[:_MOST_CONFUSIONS]]


def mismatch_of(
    split: GradedSplit, on_val: GradedSplit | None, at: int, visibility: Visibility
) -> Mismatch | None:
    """For the variant at this position, with an example if almost none of its replies match."""
    variant, train = split.variants[at], visibility.splits["train"].output
    grading, graded = split.grading, variant.frame.filter(marked_by="rule")
    if callable(grading.grader) or graded.height < _FEWEST_REPLIES:
        return None
    if graded["at_best"].sum() >= _ALMOST_NOTHING * graded.height:
        return None
    # A variant that gives the dataset's own labels is only weak.
    has_labels = grading.expectations.has_labels
    known = set(map(loose, train.text.unique())) if train and has_labels else set()
    if 2 * sum(loose(said) in known for said in graded["prediction"]) > graded.height:
        return None
    example = _open_example(split, at, visibility)
    if example is None and on_val:
        example = _open_example(on_val, at, visibility)
    if example is None:
        # An answer from train shows the form as well.
        rows = visibility.splits["train"].frame["row"].head(_MOST_EXAMPLES)
        answers: Iterable[str] = (
            train.text.head(len(rows)).filter(~visibility.hides(rows)) if train else []
        )
        reply = visibility.stock_reply(_mistakes(split, at)["prediction"])
        example = next(iter(answers), NOT_SHOWN), NOT_SHOWN if reply is None else reply
    expected, given = example
    return Mismatch(variant.replies.variant, shortened(expected, 200), shortened(given, 200))


def _mistakes(split: GradedSplit, at: int) -> pl.DataFrame:
    """The cases that a rule has marked wrong, with their `row`. Blank replies are last."""
    cases = split.variants[at].frame.with_columns(split.cases.frame["row"])
    wrong = cases.filter(pl.col(SCORE) == 0, marked_by="rule")
    return wrong.sort(pl.col("prediction") == "", maintain_order=True)


def _open_example(split: GradedSplit, at: int, visibility: Visibility) -> tuple[str, str] | None:
    """What one case expects and the wrong reply to it, if any such case may show."""
    wrong = _mistakes(split, at).head(_MOST_EXAMPLES)
    shown = wrong.filter(~visibility.hides_with_replies(wrong["row"], [wrong["prediction"]]))
    if shown.is_empty():
        return None
    id_, given = shown["id", "prediction"].row(0)
    case = split.grading.expected[id_]
    return as_text(case.value or case.calls or case.schema or case.value), given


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


def suspects_of(
    split: GradedSplit, on_val: GradedSplit | None, version: Version, visibility: Visibility
) -> Suspects | None:
    """Those of test are only counted, and those of val are shown in their place."""
    found = against_the_label(split)
    shown_split = split
    if split.name == "test" and not visibility.shows_test:
        shown_split = on_val or split
    listed = found if shown_split is split else against_the_label(shown_split)
    if found.is_empty() and listed.is_empty():
        return None
    listed = listed.head(_MOST_SUSPECTS)
    listed = listed.filter(~visibility.hides_with_replies(listed["row"], [listed["answer"]]))
    expected = [as_text(shown_split.grading.expected[id_].value) for id_ in listed["id"]]
    places = version.places_of(listed["row"].to_list())
    shown = [
        Suspect(place, shortened(label, 200), shortened(answer, 200))
        for place, label, answer in zip(places, expected, listed["answer"], strict=True)
    ]
    return Suspects(found.height, shown, shown_split.name)
