"""`python -m benchmarks [SUITE…]`. Exits with 1 if a target is missed."""

import argparse
import compileall
import tempfile
from pathlib import Path

import skynet_pipeline
from benchmarks import (
    corrections,
    edits,
    grading,
    growth,
    intervals,
    judged,
    leaks,
    measures,
    months,
    page,
    speed,
    suites,
)
from benchmarks.inputs import BANKING77

SUITES = {
    "speed": speed.speed,
    "plain": suites.plain,
    "scale": suites.scale,
    "paths": suites.paths,
    "diff": suites.diff,
    "page": page.page,
    "crowds": suites.crowds,
    "leaks": leaks.leaks,
    "leak-cost": leaks.leak_cost,
    "growth": growth.growth,
    "edits": edits.edits,
    "months": months.months,
    "grading": grading.grading,
    "judged": judged.judged,
    "intervals": intervals.intervals,
    "measures": measures.measures,
    "corrections": corrections.corrections,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument(
    "suites", nargs="*", metavar="SUITE", help=f"Of {', '.join(SUITES)}. Default: all."
)
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--chart", type=Path, help="Where the speed suite draws its result.")
for flag, names in {"--shapes": speed.SHAPES, "--ways": speed.WAYS, "--sizes": speed.SIZES}.items():
    parser.add_argument(
        flag, nargs="+", choices=names, default=list(names), help="Narrows the speed suite."
    )
options = parser.parse_args()
if unknown := set(options.suites) - set(SUITES):
    parser.error(f"there is no suite {unknown.pop()!r}")
if not BANKING77.is_file():
    parser.error("set BANKING77 to banking_data/train.csv of PolyAI-LDN/task-specific-datasets")

# An installed package is compiled, as the peers are.
compileall.compile_dir(Path(skynet_pipeline.__file__).parent, quiet=1)
verdicts = []
with tempfile.TemporaryDirectory() as scratch:
    bench = suites.Bench(
        Path(scratch), options.rounds, options.chart, options.shapes, options.ways, options.sizes
    )
    for name in options.suites or SUITES:
        print(f"\n{name}: {SUITES[name].__doc__}", flush=True)
        verdicts += SUITES[name](bench)
raise SystemExit(not all(verdicts))
