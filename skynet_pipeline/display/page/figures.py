"""The figures of `Scores`, in the rows that the page shows them in."""

from dataclasses import dataclass, replace

from markupsafe import Markup

from skynet_pipeline.display import sentences
from skynet_pipeline.display.decision import Decision, decision_of, in_plain_words
from skynet_pipeline.display.page import plots
from skynet_pipeline.display.page.subject import Subject
from skynet_pipeline.scoring.scores import Confusion, Estimate, Measured, Mismatch, Part, Scores
from skynet_pipeline.wording import shortened

_MOST_PARTS, _MOST_PART_CELLS, _MOST_MEASURES, _COLOURS = 200, 2_000, 30, 4
_OF_CLASSES = ("recall:", "precision:", "f1:")


@dataclass(frozen=True)
class Row:
    name: str
    estimate: Estimate
    #: Its CSS classes.
    kind: str
    remark: str = ""
    is_chosen: bool = False


@dataclass(frozen=True)
class PartRow:
    name: str
    #: Each variant's score on it.
    parts: list[Part | None]
    #: What the challenger gains on the first variant. Below zero it is worse.
    gain: float
    is_surely_worse: bool


@dataclass(frozen=True)
class Figures:
    decision: Decision
    #: The headline and the sentences after it, with the variants' names in bold.
    headline: Markup
    explanation: Markup
    rows: list[Row]
    plot: plots.Plot
    #: The least and the most that a bar stands for.
    scale: tuple[float, float]
    #: What the parts are values of.
    parted_by: str
    #: What got worse is first, or else what is worst.
    parts: list[PartRow]
    parts_left_out: int
    parts_worse: int
    measures: list[Measured]
    confusions: list[list[Confusion]]
    mismatches: list[Mismatch]


def colour_of(variant: int) -> str:
    return f"v{variant % _COLOURS}"


def figures_of(scores: Scores, subject: Subject) -> Figures:
    decision, name = decision_of(scores), subject.visibility.class_name
    rows, parts = _rows(scores, decision), _parts(scores, decision, subject)
    shown = parts[: min(_MOST_PARTS, _MOST_PART_CELLS // len(scores.results))]
    estimates = [each.estimate for each in rows] + [p for e in scores.results for p in e.by]
    # `format` escapes the names, and the other words are ours.
    bold = Markup("<b>{}</b>").format
    explanation = in_plain_words(scores, decision.comparison, bold) if decision.comparison else []
    measures = [each for each in scores.measures if not each.measure.name.startswith(_OF_CLASSES)]
    measures.sort(key=lambda each: all(c.verdict != "worse" for c in each.comparisons))
    return Figures(
        decision=decision,
        headline=Markup(decision_of(scores, bold).headline),
        explanation=Markup(" ".join(explanation)),
        rows=rows,
        plot=plots.intervals([(each.estimate, each.kind) for each in rows], scores.are_shares),
        scale=(0, 1) if scores.are_shares else plots.extent(estimates),
        parted_by=scores.by or subject.parted_by,
        parts=shown,
        parts_left_out=len(parts) - len(shown),
        parts_worse=sum(each.gain < 0 for each in parts),
        measures=measures[:_MOST_MEASURES],
        confusions=[
            [Confusion(name(e.expected), name(e.predicted), e.count) for e in each.confusions]
            for each in scores.results
        ],
        mismatches=[
            replace(each, expected=name(each.expected), given=name(each.given))
            for each in scores.mismatches
        ],
    )


def _rows(scores: Scores, decision: Decision) -> list[Row]:
    """The best is first."""
    results = list(enumerate(scores.results))
    if ranking := scores.ranking:
        results.sort(key=lambda pair: ranking.order.index(pair[1].variant))
    rows = []
    for at, result in results:
        remarks = [] if at or len(results) < 2 else ["the current one"]
        if result.on_val:
            remarks.append(f"{sentences.figure(scores.measure, result.on_val.mean)} on val")
        if result.unsure:
            at_best = sentences.figure(scores.measure, result.at_best)
            remarks.append(f"up to {at_best} if unsure replies are right")
        is_chosen = result.variant == decision.choice
        rows.append(Row(result.variant, result, colour_of(at), " · ".join(remarks), is_chosen))
        if clean := result.without_leaks:
            rows.append(Row(result.variant, clean, f"{colour_of(at)} faint", "without leaks"))
    if baseline := scores.baseline:
        remark = f"always “{shortened(baseline.answer, 30)}”"
        rows.append(Row("The commonest answer", baseline, "baseline", remark))
    return rows


def _parts(scores: Scores, decision: Decision, subject: Subject) -> list[PartRow]:
    by_value = [{part.value: part for part in result.by} for result in scores.results]
    values = list(dict.fromkeys(value for own in reversed(by_value) for value in own))
    # A lone class would only repeat the score.
    if len(values) < 2:
        return []
    comparison = decision.comparison
    challenger = scores.comparisons.index(comparison) + 1 if comparison else 0
    is_by_label = not scores.by and subject.parted_by == "class"
    worse_in = comparison.worse_in if comparison and is_by_label else []
    rows = []
    for value in values:
        parts = [own.get(value) for own in by_value]
        before, after = parts[0], parts[challenger]
        gain = scores.measure.sign * (after.mean - before.mean) if before and after else 0
        name = subject.visibility.class_name(value)
        rows.append(PartRow(name, parts, round(gain, 9), f"recall:{value}" in worse_in))
    return sorted(rows, key=lambda row: (not row.is_surely_worse, row.gain))
