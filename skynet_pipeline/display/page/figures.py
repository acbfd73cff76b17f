"""The figures of `Scores`, in the rows that the page shows them in."""

from dataclasses import dataclass, replace

from markupsafe import Markup

from skynet_pipeline.display import sentences
from skynet_pipeline.display.page import plots
from skynet_pipeline.display.page.subject import Subject
from skynet_pipeline.scoring.scores import Confusion, Estimate, Mismatch, Part, Scores
from skynet_pipeline.wording import shortened

_MOST_PARTS, _MOST_PART_CELLS, _COLOURS = 200, 2_000, 4


@dataclass(frozen=True)
class Row:
    name: str
    estimate: Estimate
    #: Its CSS classes.
    kind: str
    remark: str = ""


@dataclass(frozen=True)
class Figures:
    rows: list[Row]
    plot: plots.Plot | None
    #: The least and the most that a bar stands for.
    scale: tuple[float, float]
    #: Each class with every variant's score on it. The last variant's worst is first.
    parts: list[tuple[str, list[Part | None]]]
    parts_left_out: int
    confusions: list[list[Confusion]]
    mismatches: list[Mismatch]
    verdict: Markup


def colour_of(variant: int) -> str:
    return f"v{variant % _COLOURS}"


def figures_of(scores: Scores, subject: Subject) -> Figures:
    rows, name = _rows(scores), subject.visibility.class_name
    by_value = [{part.value: part for part in each.by} for each in scores.results]
    values = list(dict.fromkeys(value for each in reversed(by_value) for value in each))
    # A lone class would only repeat the score.
    values = values if values[1:] else []
    shown = values[: min(_MOST_PARTS, _MOST_PART_CELLS // len(by_value))]
    estimates = [each.estimate for each in rows] + [p for e in scores.results for p in e.by]
    # Val's choice has a line of its own. `format` escapes the names, and the other words are ours.
    verdict = sentences.verdict(replace(scores, selected=None), Markup("<b>{}</b>").format)
    return Figures(
        rows=rows,
        plot=plots.intervals([(each.estimate, each.kind) for each in rows], scores.are_shares),
        scale=(0, 1) if scores.are_shares else plots.extent(estimates),
        parts=[(name(value), [each.get(value) for each in by_value]) for value in shown],
        parts_left_out=len(values) - len(shown),
        confusions=[
            [Confusion(name(e.expected), name(e.predicted), e.count) for e in each.confusions]
            for each in scores.results
        ],
        mismatches=[
            replace(each, expected=name(each.expected), given=name(each.given))
            for each in scores.mismatches
        ],
        verdict=Markup(verdict),
    )


def _rows(scores: Scores) -> list[Row]:
    rows = []
    for at, each in enumerate(scores.results):
        on_val = (
            f"{sentences.figure(scores.measure, each.on_val.mean)} on val" if each.on_val else ""
        )
        rows.append(Row(each.variant, each, colour_of(at), on_val))
        if clean := each.without_leaks:
            rows.append(Row(each.variant, clean, f"{colour_of(at)} faint", "without leaks"))
    if baseline := scores.baseline:
        remark = f"always “{shortened(baseline.answer, 30)}”"
        rows.append(Row("The commonest answer", baseline, "baseline", remark))
    return rows
