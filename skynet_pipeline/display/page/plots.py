"""The plots, which matplotlib draws as SVG.

They hold shapes only. Their words are HTML and their colours CSS, so a plot stretches to any screen
and follows dark mode, and no text of the user's passes through matplotlib.
"""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING
from xml.etree import ElementTree

import numpy as np
from markupsafe import Markup

from skynet_pipeline.arrays import Ints
from skynet_pipeline.scoring.scores import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NOT_INSTALLED = (
    "the page has plain bars and tables in place of its plots, which need matplotlib. Install "
    "skynet-pipeline with its extra `report`."
)
_MOST_BINS, _MOST_TICKS = 40, 5


@dataclass(frozen=True)
class Plot:
    svg: Markup
    #: Each label of the axis, and how far along it is in percent.
    ticks: list[tuple[str, float]]


def can_draw() -> bool:
    return find_spec("matplotlib") is not None


def extent(estimates: Sequence[Estimate]) -> tuple[float, float]:
    ends = [end for e in estimates for end in (e.low, e.mean, e.high) if end is not None]
    least, most = min(ends), max(ends)
    return (least, most) if least < most else (least - 1, most + 1)


def intervals(rows: Sequence[tuple[Estimate, str]], are_shares: bool) -> Plot | None:
    """A row of equal height for each estimate, with the CSS class that colours it."""
    if not can_draw():
        return None
    axes, ticks = _axes(*extent([each for each, _ in rows]))
    axes.set_ylim(len(rows), 0)
    for at, (each, kind) in enumerate(rows):
        height = [at + 0.5] * 2
        if each.low is not None and each.high is not None:
            axes.plot([each.low, each.high], height, gid=f"span {kind}")
        # A line of no length with round ends stays a circle when the plot is stretched.
        axes.plot([each.mean] * 2, height, gid=f"dot {kind}")
    return _plot(axes, ticks, (lambda e: f"{100 * e:.4g}%") if are_shares else "{:,.6g}".format)


def histograms(rows: Sequence[tuple[Ints, str]]) -> Plot | None:
    """A row of equal height for each set of lengths. The last bar holds all that lie past it."""
    every = np.concatenate([each for each, _ in rows])
    if not (can_draw() and np.ptp(every)):
        return None
    axes, ticks = _axes(0, max(float(np.quantile(every, 0.99)), _MOST_TICKS))
    axes.set_ylim(0, len(rows))
    # Freedman and Diaconis's width, made whole so that every bin spans as many lengths.
    spread = 2 * np.ptp(np.quantile(every, [0.25, 0.75])) / len(every) ** (1 / 3)
    width = np.ceil(max(spread, ticks[-1] / _MOST_BINS))
    edges = np.append(np.arange(0, ticks[-1], width), ticks[-1])
    for at, (lengths, kind) in enumerate(reversed(rows)):
        counts = np.histogram(lengths.clip(max=ticks[-1]), edges)[0]
        heights = at + 0.8 * counts / counts.max()
        axes.stairs(heights, edges, baseline=at, fill=True, gid=f"area {kind}")
    return _plot(axes, ticks, "{:,.0f}".format)


def _axes(least: float, most: float) -> tuple["Axes", list[float]]:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    ticks = list(map(float, MaxNLocator(_MOST_TICKS, steps=[1, 2, 5, 10]).tick_values(least, most)))
    axes = Figure((8, 4), frameon=False).add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    axes.set_xlim(ticks[0], ticks[-1])
    for each in ticks:
        axes.axvline(each, gid="grid", zorder=0)
    return axes, ticks


def _plot(axes: "Axes", ticks: list[float], label: Callable[[float], str]) -> Plot:
    from matplotlib.backends.backend_svg import FigureCanvasSVG

    FigureCanvasSVG(axes.get_figure()).print_svg(drawn := io.StringIO())  # type: ignore
    root = ElementTree.fromstring(drawn.getvalue())
    # Only the outlines are kept, since matplotlib's ids would repeat from plot to plot.
    paths = Markup().join(
        Markup('<path class="{}" d="{}"/>').format(
            group.get("id"), " ".join(path.attrib["d"].split())
        )
        for group in root.iterfind(".//{*}g")
        for path in group.iterfind("{*}path")
    )
    svg = Markup('<svg viewBox="{}" preserveAspectRatio="none" aria-hidden="true">{}</svg>')
    places = [(label(e + 0.0), 100 * (e - ticks[0]) / (ticks[-1] - ticks[0])) for e in ticks]
    return Plot(svg.format(root.get("viewBox"), paths), places)
