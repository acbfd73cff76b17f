"""The outline of the scores, set for a terminal, as Markdown, or for a notebook."""

import math
from collections.abc import Iterator

from skynet_pipeline.display.outline import (
    Estimates,
    Examples,
    Heading,
    Headline,
    Remark,
    Statement,
    outline_of,
)
from skynet_pipeline.display.sentences import figure, interval
from skynet_pipeline.html_tables import block, paragraph, table
from skynet_pipeline.scoring.scores import Estimate, Scores
from skynet_pipeline.text_tables import printable, table_text
from skynet_pipeline.wording import as_code, counted

_BAR_WIDTH = 25
_HEADER = ("cases", "score", "95% interval")


def as_lines(scores: Scores) -> Iterator[tuple[str, bool]]:
    """Each line or table, and whether it is bold."""
    previous = None
    for part in outline_of(scores, printable):
        match part:
            case Heading(name, scope):
                yield f"{name}: {scope}", True
            case Statement(conclusion, support):
                yield f"\n{conclusion}", True
                yield from ((f"  {line}", False) for line in support)
            case Remark(text):
                yield f"  {text}", False
            case Estimates():
                gap = "" if isinstance(previous, Heading) else "\n"
                yield gap + _with_bars(scores, part), False
            case Examples(header, rows):
                yield "\n" + table_text(header, rows), False
        previous = part


def as_markdown(scores: Scores) -> str:
    """It opens with the decision. Users' text is only in code spans."""

    def quote(text: str) -> str:
        return as_code(printable(text))

    blocks = []
    for part in outline_of(scores, quote):
        match part:
            case Heading(name, scope):
                blocks.append(f"{name}: scores on {scope}, with 95% intervals.")
            case Headline(conclusion, support):
                blocks[:0] = filter(None, [f"### {conclusion}", " ".join(support)])
            case Statement(conclusion, support):
                blocks.append(" ".join([f"**{conclusion}**", *support]))
            case Remark(text):
                blocks.append(text)
            case Estimates(title, rows):
                bullets = (
                    f"- {name}: **{figure(scores.measure, estimate.mean)}** "
                    f"({interval(scores.measure, estimate)}), {counted(estimate.cases, 'case')}"
                    for name, estimate in rows
                )
                blocks += [f"{title[0].upper()}{title[1:]}:", "\n".join(bullets)]
    blocks += (f"> {quote(warning)}" for warning in scores.warnings)
    return "\n\n".join(blocks)


def as_html(scores: Scores) -> str:
    blocks = []
    for part in outline_of(scores, str):
        match part:
            case Heading(name, scope):
                blocks.append(paragraph(f"{name}: {scope}", bold=True))
            case Statement(conclusion, support):
                blocks.append(paragraph(conclusion, bold=True))
                blocks += map(paragraph, support)
            case Remark(text):
                blocks.append(paragraph(text))
            case Estimates(title, rows):
                blocks.append(table((title, *_HEADER), (_cells(scores, *row) for row in rows)))
    return block(*blocks, *(paragraph(f"Warning: {warning}") for warning in scores.warnings))


def _cells(scores: Scores, name: str, estimate: Estimate) -> tuple[str, ...]:
    measure = scores.measure
    return name, f"{estimate.cases:,}", figure(measure, estimate.mean), interval(measure, estimate)


def _with_bars(scores: Scores, estimates: Estimates) -> str:
    ends = [end for _, estimate in estimates.rows for end in _ends(estimate)]
    least, most = min(ends), max(ends)
    if scores.are_shares:
        least, most = math.floor(least * 20) / 20, math.ceil(most * 20) / 20
    left, right = (f"{end:.0%}" if scores.are_shares else f"{end:.3g}" for end in (least, most))

    def bar(estimate: Estimate) -> str:
        shares = ((end - least) / (most - least or 1) for end in _ends(estimate))
        low, mean, high = (round(share * (_BAR_WIDTH - 1)) for share in shares)
        cells = ["━" if low <= at <= high else "·" for at in range(_BAR_WIDTH)]
        cells[mean] = "●"
        return "".join(cells)

    header = (estimates.title, *_HEADER, left + right.rjust(_BAR_WIDTH - len(left)))
    rows = ((*_cells(scores, name, estimate), bar(estimate)) for name, estimate in estimates.rows)
    return table_text(header, rows)


def _ends(estimate: Estimate) -> list[float]:
    points = (estimate.low, estimate.mean, estimate.high)
    return [estimate.mean if point is None else point for point in points]
