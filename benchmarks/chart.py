"""Draws the speed suite: `python -m benchmarks.chart FILE COSTS`.

COSTS is JSON, with the seconds and megabytes of each tool on each shape.
"""

import json
import sys

from matplotlib.figure import Figure

shapes = json.loads(sys.argv[2])
figure = Figure(figsize=(9, 0.6 + 1.4 * len(shapes)), layout="constrained")
figure.suptitle("From a file to split Parquet and an export (less is better)")
grid = figure.subplots(len(shapes), 2, sharey=True, squeeze=False)
panels = (("time", "seconds", "{:.1f} s"), ("peak memory", "megabytes", "{:.0f} MB"))
for row, (shape, costs) in zip(grid, shapes.items(), strict=True):
    names = [tool if tool.startswith("datasets") else f"skynet-pipeline, {tool}" for tool in costs]
    colours = ["#4f43dd" if name.startswith("skynet") else "#a8adb8" for name in names]
    for axes, (title, measure, unit) in zip(row, panels, strict=True):
        bars = axes.barh(names, [cost[measure] for cost in costs.values()], color=colours)
        axes.bar_label(bars, fmt=unit, padding=3)
        axes.set_title(f"{shape}: {title}", fontsize="medium", loc="left")
        axes.set(xticks=[], ylim=(len(names) - 0.5, -0.5))
        axes.margins(x=0.2)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
figure.savefig(sys.argv[1], dpi=130)
