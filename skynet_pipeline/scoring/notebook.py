"""Scores as a notebook shows them."""

from collections.abc import Iterator, Sequence

from skynet_pipeline.html_tables import block, paragraph, table
from skynet_pipeline.scoring import sentences
from skynet_pipeline.scoring.model import Estimate, Scores
from skynet_pipeline.wording import shortened

_MOST_PARTS = 10


def as_html(scores: Scores) -> str:
    """Confusions and mismatched replies may quote test cases, and are left out."""
    return block(*_parts(scores))


def _parts(scores: Scores) -> Iterator[str]:
    yield paragraph(f"{scores.dataset}@{scores.version}: {sentences.scope(scores)}", bold=True)
    rows: list[tuple[str, Estimate]] = []
    for result in scores.results:
        rows.append((result.variant, result))
        if result.without_leaks:
            rows.append((f"{result.variant} without leaks", result.without_leaks))
    if scores.baseline:
        rows.append((f"always {shortened(scores.baseline.answer)}", scores.baseline))
    yield _estimates(scores, "variant", rows)
    yield from map(paragraph, sentences.on_unanswered(scores, str))
    yield from (paragraph(sentences.on_mismatch(e, str), bold=True) for e in scores.mismatches)
    if selection := sentences.on_selection(scores, str):
        yield paragraph(selection, bold=True)
    for each in scores.comparisons:
        yield paragraph(sentences.on_comparison(each, str), bold=True)
        yield paragraph(" ".join(sentences.evidence(scores, each)))
    if (last := scores.results[-1]).by:
        worst = last.by[:_MOST_PARTS]
        title = f"{last.variant}, the worst {len(worst)} of {len(last.by):,} parts"
        named = [((shortened(e.value) or "(blank)") + " (small)" * e.small, e) for e in worst]
        yield _estimates(scores, title, named)
    yield from (paragraph(f"Warning: {each}") for each in scores.warnings)


def _estimates(scores: Scores, title: str, rows: Sequence[tuple[str, Estimate]]) -> str:
    cells = (
        (name, f"{e.cases:,}", sentences.figure(scores, e.mean), sentences.interval(scores, e))
        for name, e in rows
    )
    return table((title, "cases", "score", "95% interval"), cells)
