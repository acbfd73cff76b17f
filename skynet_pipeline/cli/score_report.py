"""Scores for a person, in the terminal or as Markdown."""

import math
from collections.abc import Callable, Sequence

import click

from skynet_pipeline.cli.output import print_line, print_table, printable
from skynet_pipeline.scoring.model import Comparison, Estimate, Part, Result, Scores
from skynet_pipeline.wording import as_code, counted, shortened

_MOST_PARTS, _BAR_WIDTH, _LONGEST_VALUE = 10, 25, 30


def print_text(scores: Scores) -> None:
    print_line(f"{scores.dataset}@{scores.version}: {_scope(scores)}", bold=True)
    _print_estimates(scores, "results", _systems(scores, str))
    for each in scores.comparisons:
        print_line()
        print_line(_verdict(each, str), bold=True)
        for line in _evidence(scores, each):
            print_line(f"  {line}")
    # Beside a comparison, the parts of every system would bury the answer.
    result = scores.results[-1]
    if result.by:
        print_line()
        rows = [(_name_of(each, str), each) for each in result.by[:_MOST_PARTS]]
        _print_estimates(scores, f"{_owner(scores, result, str)}worst first", rows)
        if rest := _rest(result):
            print_line(f"  {rest}")
    if result.confusions:
        print_line()
        print_table(
            ("expected", "predicted", "times"),
            ((_short(e.expected), _short(e.predicted), f"{e.count:,}") for e in result.confusions),
        )


def print_markdown(scores: Scores) -> None:
    """Users' text is only in code spans. Predictions may quote test cases, and are left out."""

    def quote(text: str) -> str:
        return as_code(printable(text))

    def bullets(rows: Sequence[tuple[str, Estimate]]) -> str:
        return "\n".join(
            f"- {name}: **{_figure(scores, each.mean)}** ({_interval(scores, each)}), "
            + counted(each.cases, "case")
            for name, each in rows
        )

    blocks = [
        f"### {quote(f'{scores.dataset}@{scores.version}')}",
        f"Scores on {_scope(scores)}, with 95% intervals:",
        bullets(_systems(scores, quote)),
    ]
    for each in scores.comparisons:
        blocks.append(f"**{_verdict(each, quote)}** {' '.join(_evidence(scores, each))}")
    if (result := scores.results[-1]).by:
        rows = [(_name_of(each, quote), each) for each in result.by[:_MOST_PARTS]]
        blocks += [f"The parts, {_owner(scores, result, quote)}worst first:", bullets(rows)]
        blocks += filter(None, [_rest(result)])
    blocks += (f"> {quote(warning)}" for warning in scores.warnings)
    click.echo("\n\n".join(blocks))


def _scope(scores: Scores) -> str:
    cases = scores.results[0].cases
    units = f" that count as {counted(scores.units, 'unit')}" * (scores.units < cases)
    return f"{counted(cases, f'{scores.split} case')}{units}" + ", not held out" * (
        not scores.held_out
    )


def _systems(scores: Scores, quote: Callable[[str], str]) -> list[tuple[str, Estimate]]:
    rows: list[tuple[str, Estimate]] = []
    for each in scores.results:
        rows.append((quote(each.file), each))
        if each.without_leaks:
            rows.append((f"{quote(each.file)} without leaks", each.without_leaks))
    return rows


def _owner(scores: Scores, result: Result, quote: Callable[[str], str]) -> str:
    return f"{quote(result.file)}, " * bool(scores.comparisons)


def _name_of(part: Part, quote: Callable[[str], str]) -> str:
    return quote(_short(part.value)) + " (small)" * part.small


def _short(value: str) -> str:
    return shortened(value, _LONGEST_VALUE) if value.strip() else "(blank)"


def _rest(result: Result) -> str:
    more = len(result.by) - _MOST_PARTS
    return f"and {more:,} more (--json lists all)" if more > 0 else ""


def _verdict(each: Comparison, quote: Callable[[str], str]) -> str:
    later, first = quote(each.file), quote(each.against)
    if each.verdict != "unclear":
        return f"{later} is {each.verdict} than {first}."
    if not (each.wins or each.losses):
        return f"{later} and {first} score the same on every case."
    return f"This test cannot tell {later} from {first}."


def _evidence(scores: Scores, each: Comparison) -> list[str]:
    def points(value: float) -> str:
        return f"{100 * value:+.1f}" if scores.are_shares else f"{value:+.4g}"

    span = (
        ""
        if each.low is None or each.high is None
        else f" ({points(each.low)} to {points(each.high)})"
    )
    p_value = "p < 0.001" if each.p_value < 0.001 else f"p = {each.p_value:.3f}"
    if (count := len(scores.comparisons)) > 1:
        p_value += f", corrected for {count} comparisons"
    lines = [
        f"The difference is {points(each.difference)}{' points' * scores.are_shares}{span}: "
        f"{counted(each.wins, 'win')}, {counted(each.losses, 'loss', 'losses')}, {p_value}."
    ]
    if each.cases_needed:
        lines.append(f"About {each.cases_needed:,} cases could settle a difference of this size.")
    return lines


def _figure(scores: Scores, value: float) -> str:
    return f"{value:.1%}" if scores.are_shares else f"{value:,.4g}"


def _interval(scores: Scores, each: Estimate) -> str:
    if each.low is None or each.high is None:
        return "unknown"
    return f"{_figure(scores, each.low)} to {_figure(scores, each.high)}"


def _print_estimates(scores: Scores, title: str, rows: Sequence[tuple[str, Estimate]]) -> None:
    ends = [end for _, each in rows for end in (each.low, each.mean, each.high) if end is not None]
    least, most = min(ends), max(ends)
    if scores.are_shares:
        least, most = math.floor(least * 20) / 20, math.ceil(most * 20) / 20
    left, right = (f"{end:.0%}" if scores.are_shares else f"{end:.3g}" for end in (least, most))

    def bar(each: Estimate) -> str:
        low, mean, high = (
            round(
                ((each.mean if at is None else at) - least) / (most - least or 1) * (_BAR_WIDTH - 1)
            )
            for at in (each.low, each.mean, each.high)
        )
        cells = ["━" if low <= at <= high else "·" for at in range(_BAR_WIDTH)]
        cells[mean] = "●"
        return "".join(cells)

    print_table(
        (title, "cases", "score", "95% interval", left + right.rjust(_BAR_WIDTH - len(left))),
        (
            (
                name,
                f"{each.cases:,}",
                _figure(scores, each.mean),
                _interval(scores, each),
                bar(each),
            )
            for name, each in rows
        ),
    )
