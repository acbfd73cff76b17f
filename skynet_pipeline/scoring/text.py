"""Scores for a person, in a terminal, as Markdown or in a notebook."""

import math
from collections.abc import Callable, Iterator, Sequence

from skynet_pipeline.html_tables import block, paragraph, table
from skynet_pipeline.scoring import sentences
from skynet_pipeline.scoring.model import Estimate, Part, Result, Scores
from skynet_pipeline.scoring.sentences import MISMATCH_ADVICE, Quote, figure, interval
from skynet_pipeline.text_tables import printable, table_text
from skynet_pipeline.wording import as_code, counted, shortened

_MOST_PARTS, _BAR_WIDTH, _LONGEST_VALUE = 10, 25, 30
_HEADER = ("cases", "score", "95% interval")
#: Each estimate, after its name.
Rows = Sequence[tuple[str, Estimate]]


def as_lines(scores: Scores) -> Iterator[tuple[str, bool]]:
    """Each line or table, and whether it is a heading."""
    yield printable(f"{scores.dataset}@{scores.version}: {sentences.scope(scores)}"), True
    yield _estimates(scores, "results", _variants(scores, str, _short)), False
    for line in sentences.on_unanswered(scores, printable):
        yield f"  {line}", False
    for mismatch in scores.mismatches:
        yield f"\n{sentences.on_mismatch(mismatch, printable)} {MISMATCH_ADVICE}", True
        yield table_text(("expected", "given"), [(mismatch.expected, mismatch.given)]), False
    if selection := sentences.on_selection(scores, printable):
        yield f"\n{selection}", True
    for each in scores.comparisons:
        yield f"\n{sentences.on_comparison(each, printable)}", True
        yield from ((f"  {line}", False) for line in sentences.evidence(scores, each))
    # Beside a comparison, the parts of every variant would bury the answer.
    result = scores.results[-1]
    if result.by:
        rows = [(_name_of(each, str), each) for each in result.by[:_MOST_PARTS]]
        yield "\n" + _estimates(scores, f"{_owner(scores, result, str)}worst first", rows), False
        if rest := _rest(result):
            yield f"  {rest}", False
    if result.confusions:
        pairs = (
            (_short(e.expected), _short(e.predicted), f"{e.count:,}") for e in result.confusions
        )
        yield "\n" + table_text(("expected", "predicted", "times"), pairs), False


def as_markdown(scores: Scores) -> str:
    """Users' text is only in code spans. Confusions may quote test cases, and are left out."""

    def quote(text: str) -> str:
        return as_code(printable(text))

    def bullets(rows: Rows) -> str:
        return "\n".join(
            f"- {name}: **{figure(scores, each.mean)}** ({interval(scores, each)}), "
            + counted(each.cases, "case")
            for name, each in rows
        )

    blocks = [
        f"### {quote(f'{scores.dataset}@{scores.version}')}",
        f"Scores on {sentences.scope(scores)}, with 95% intervals:",
        bullets(_variants(scores, quote, _short)),
        *sentences.on_unanswered(scores, quote),
    ]
    for mismatch in scores.mismatches:
        pair = f"Expected {quote(mismatch.expected)}, and given {quote(mismatch.given)}."
        blocks.append(f"**{sentences.on_mismatch(mismatch, quote)}** {pair} {MISMATCH_ADVICE}")
    if selection := sentences.on_selection(scores, quote):
        blocks.append(f"**{selection}**")
    for each in scores.comparisons:
        evidence = " ".join(sentences.evidence(scores, each))
        blocks.append(f"**{sentences.on_comparison(each, quote)}** {evidence}")
    if (result := scores.results[-1]).by:
        rows = [(_name_of(each, quote), each) for each in result.by[:_MOST_PARTS]]
        blocks += [f"The parts, {_owner(scores, result, quote)}worst first:", bullets(rows)]
        blocks += filter(None, [_rest(result)])
    blocks += (f"> {quote(warning)}" for warning in scores.warnings)
    return "\n\n".join(blocks)


def as_html(scores: Scores) -> str:
    """Confusions and mismatched replies may quote test cases, and are left out."""

    def estimates(title: str, rows: Rows) -> str:
        return table((title, *_HEADER), (_cells(scores, name, each) for name, each in rows))

    blocks = [
        paragraph(f"{scores.dataset}@{scores.version}: {sentences.scope(scores)}", bold=True),
        estimates("variant", _variants(scores, str, shortened)),
        *map(paragraph, sentences.on_unanswered(scores, str)),
        *(paragraph(sentences.on_mismatch(each, str), bold=True) for each in scores.mismatches),
    ]
    if selection := sentences.on_selection(scores, str):
        blocks.append(paragraph(selection, bold=True))
    for each in scores.comparisons:
        blocks.append(paragraph(sentences.on_comparison(each, str), bold=True))
        blocks.append(paragraph(" ".join(sentences.evidence(scores, each))))
    if (result := scores.results[-1]).by:
        worst = result.by[:_MOST_PARTS]
        title = f"{result.variant}, the worst {len(worst)} of {len(result.by):,} parts"
        rows = [((shortened(e.value) or "(blank)") + " (small)" * e.small, e) for e in worst]
        blocks.append(estimates(title, rows))
    return block(*blocks, *(paragraph(f"Warning: {each}") for each in scores.warnings))


def _cells(scores: Scores, name: str, each: Estimate) -> tuple[str, ...]:
    return name, f"{each.cases:,}", figure(scores, each.mean), interval(scores, each)


def _variants(scores: Scores, quote: Quote, short: Callable[[str], str]) -> Rows:
    rows: list[tuple[str, Estimate]] = []
    for each in scores.results:
        rows.append((quote(each.variant), each))
        if each.without_leaks:
            rows.append((f"{quote(each.variant)} without leaks", each.without_leaks))
    if baseline := scores.baseline:
        rows.append((f"always {quote(short(baseline.answer))}", baseline))
    return rows


def _owner(scores: Scores, result: Result, quote: Quote) -> str:
    return f"{quote(result.variant)}, " * (len(scores.results) > 1)


def _name_of(part: Part, quote: Quote) -> str:
    return quote(_short(part.value)) + " (small)" * part.small


def _short(value: str) -> str:
    return shortened(value, _LONGEST_VALUE) if value.strip() else "(blank)"


def _rest(result: Result) -> str:
    more = len(result.by) - _MOST_PARTS
    return f"and {more:,} more" if more > 0 else ""


def _estimates(scores: Scores, title: str, rows: Rows) -> str:
    ends = [end for _, each in rows for end in (each.low, each.mean, each.high) if end is not None]
    least, most = min(ends), max(ends)
    if scores.are_shares:
        least, most = math.floor(least * 20) / 20, math.ceil(most * 20) / 20
    left, right = (f"{end:.0%}" if scores.are_shares else f"{end:.3g}" for end in (least, most))

    def bar(each: Estimate) -> str:
        points = (each.mean if at is None else at for at in (each.low, each.mean, each.high))
        shares = ((at - least) / (most - least or 1) for at in points)
        low, mean, high = (round(share * (_BAR_WIDTH - 1)) for share in shares)
        cells = ["━" if low <= at <= high else "·" for at in range(_BAR_WIDTH)]
        cells[mean] = "●"
        return "".join(cells)

    header = (title, *_HEADER, left + right.rjust(_BAR_WIDTH - len(left)))
    return table_text(header, ((*_cells(scores, name, each), bar(each)) for name, each in rows))
