"""Draws the speed suite: `python -m benchmarks.chart FILE NAME=SECONDS=MEGABYTES…`."""

import sys

from matplotlib.figure import Figure

names, seconds, megabytes = zip(*(bar.split("=") for bar in sys.argv[2:]), strict=True)
colours = ["#4f43dd" if name.startswith("skynet") else "#a8adb8" for name in names]
figure = Figure(figsize=(9, 3.2), layout="constrained")
figure.suptitle("200,000 cases from CSV to split Parquet and an export (less is better)")
panels = (("time", seconds, "{:.1f} s"), ("peak memory", megabytes, "{:.0f} MB"))
for axes, (title, values, unit) in zip(figure.subplots(1, 2, sharey=True), panels, strict=True):
    axes.bar_label(axes.barh(names, list(map(float, values)), color=colours), fmt=unit, padding=3)
    axes.set(title=title, xticks=[], ylim=(len(names) - 0.5, -0.5))
    axes.margins(x=0.2)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
figure.savefig(sys.argv[1], dpi=130)
