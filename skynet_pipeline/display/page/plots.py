"""The plots, as SVG.

They hold shapes only. Their words are HTML and their colours CSS, so a plot stretches to any screen
and follows dark mode.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from skynet_pipeline.arrays import Ints
from skynet_pipeline.scoring.scores import Estimate

_MOST_BINS, _MOST_TICKS = 40, 5
_WIDTH, _ROW_HEIGHT = 1_000, 100
#: A line's CSS classes, and its points: a value on the axis, and a number of rows from the top.
Line = tuple[str, Sequence[tuple[float, float]]]


@dataclass(frozen=True)
class Plot:
    svg: Markup
    #: Each label of the axis, and how far along it is in percent.
    ticks: list[tuple[str, float]]


def extent(estimates: Sequence[Estimate]) -> tuple[float, float]:
    ends = [end for e in estimates for end in (e.low, e.mean, e.high) if end is not None]
    least, most = min(ends), max(ends)
    return (least, most) if least < most else (least - 1, most + 1)


def intervals(rows: Sequence[tuple[Estimate, str]], are_shares: bool) -> Plot:
    """A row of equal height for each estimate, with the CSS class that colours it."""
    lines: list[Line] = []
    for at, (estimate, kind) in enumerate(rows):
        middle = at + 0.5
        if estimate.low is not None and estimate.high is not None:
            lines.append((f"span {kind}", [(estimate.low, middle), (estimate.high, middle)]))
        # A line of no length with round ends stays a circle when the plot is stretched.
        lines.append((f"dot {kind}", [(estimate.mean, middle)] * 2))
    ticks = _ticks(*extent([estimate for estimate, _ in rows]))
    label = (lambda tick: f"{100 * tick:.4g}%") if are_shares else "{:,.6g}".format
    return _plot(lines, len(rows), ticks, label)


def histograms(rows: Sequence[tuple[Ints, str]]) -> Plot | None:
    """A row of equal height for each set of lengths. The last bar holds all that lie past it."""
    every = np.concatenate([lengths for lengths, _ in rows])
    if not np.ptp(every):
        return None
    ticks = _ticks(0, max(float(np.quantile(every, 0.99)), _MOST_TICKS))
    # Freedman and Diaconis's width, made whole so that every bin spans as many lengths.
    spread = 2 * np.ptp(np.quantile(every, [0.25, 0.75])) / len(every) ** (1 / 3)
    width = np.ceil(max(spread, ticks[-1] / _MOST_BINS))
    edges = np.append(np.arange(0, ticks[-1], width), ticks[-1])
    lines: list[Line] = []
    for floor, (lengths, kind) in enumerate(rows, 1):
        counts = np.histogram(lengths.clip(max=ticks[-1]), edges)[0]
        tops = np.repeat(floor - 0.8 * counts / counts.max(), 2)
        outline = zip(np.repeat(edges, 2), [floor, *tops, floor], strict=True)
        lines.append((f"area {kind}", list(outline)))
    return _plot(lines, len(rows), ticks, "{:,.0f}".format)


def _ticks(least: float, most: float) -> list[float]:
    """Round numbers, of which the first and the last enclose these two."""
    rough = (most - least) / _MOST_TICKS
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10, 20) if factor * power >= rough)
    first, last = math.floor(round(least / step, 9)), math.ceil(round(most / step, 9))
    return [count * step for count in range(first, last + 1)]


def _plot(lines: list[Line], rows: int, ticks: list[float], label: Callable[[float], str]) -> Plot:
    def share(value: float) -> float:
        return (value - ticks[0]) / (ticks[-1] - ticks[0])

    grid: list[Line] = [("grid", [(tick, 0), (tick, rows)]) for tick in ticks]
    paths = Markup().join(
        Markup('<path class="{}" d="M {}"/>').format(
            kind, " L ".join(f"{_WIDTH * share(x):.2f} {_ROW_HEIGHT * y:.1f}" for x, y in points)
        )
        for kind, points in (*grid, *lines)
    )
    svg = Markup('<svg viewBox="0 0 {} {}" preserveAspectRatio="none" aria-hidden="true">{}</svg>')
    places = [(label(tick), 100 * share(tick)) for tick in ticks]
    return Plot(svg.format(_WIDTH, _ROW_HEIGHT * rows, paths), places)
