"""The default run on five shapes of data, by each way in, beside what people write today."""

import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.measuring import Command, Cost, judge
from benchmarks.suites import Bench, default_run, peer, write_spec


@dataclass(frozen=True)
class Shape:
    rows: int
    suffix: str
    #: The target for time, as a multiple of that of Hugging Face datasets.
    most_time: float


SHAPES = {
    "tickets": Shape(200_000, ".csv", most_time=0.8),
    "messages": Shape(200_000, ".csv", most_time=1.5),
    "own-passages": Shape(5_000, ".csv", most_time=1.5),
    "shared-passages": Shape(5_000, ".csv", most_time=1.5),
    "requests": Shape(5_000, ".jsonl", most_time=1.5),
}
SIZES = ("small", "full")
SMALL_ROWS = 500
MOST_TIME_TO_DATASKETCH = 0.5
MOST_MEMORY_TO_DATASETS = 1.5
DATASETS, DATASKETCH = "datasets", "datasets with datasketch"

_SPLIT_CALL = """
import sys
import skynet_pipeline as sp

sp.split(sys.argv[1], store=sys.argv[2])
"""
_DAGSTER_JOB = """
import sys
import skynet_pipeline as sp

definitions = sp.build_definitions([sys.argv[1]], store=sys.argv[2])
definitions.resolve_job_def("cases__job").execute_in_process()
"""


def _script(code: str, source: Path) -> Command:
    return lambda out: [sys.executable, "-c", code, write_spec(source, out), out / "store"]


#: Each is given the same spec, so all do the same work.
WAYS: dict[str, Callable[[Path], Command]] = {
    "command": default_run,
    "split": lambda source: _script(_SPLIT_CALL, source),
    "dagster": lambda source: _script(_DAGSTER_JOB, source),
}


def speed(bench: Bench) -> list[bool]:
    """The default run, from a file to split Parquet and an export."""
    verdicts, charted = [], {}
    for size in bench.sizes:
        for name in bench.shapes:
            shape = SHAPES[name]
            rows = shape.rows if size == "full" else SMALL_ROWS
            title, source = f"{rows:,} {name}", bench.file(rows, name, shape.suffix)
            print(f"\n {title}", flush=True)
            peers = {DATASETS: peer("datasets", source), DATASKETCH: peer("datasketch", source)}
            costs = bench.compare(peers | {way: WAYS[way](source) for way in bench.ways})
            for way in bench.ways:
                verdicts += _verdicts(way, costs, shape)
            if size == bench.sizes[-1]:
                charted[title] = {tool: asdict(cost) for tool, cost in costs.items()}
    if bench.chart:
        draw = [sys.executable, "-m", "benchmarks.chart", bench.chart, json.dumps(charted)]
        subprocess.run(draw, check=True)
    return verdicts


def _verdicts(way: str, costs: dict[str, Cost], shape: Shape) -> list[bool]:
    ours, plain, careful = costs[way], costs[DATASETS], costs[DATASKETCH]
    targets = {
        f"time / {DATASETS}": (ours.seconds / plain.seconds, shape.most_time),
        f"time / {DATASKETCH}": (ours.seconds / careful.seconds, MOST_TIME_TO_DATASKETCH),
        f"memory / {DATASETS}": (ours.megabytes / plain.megabytes, MOST_MEMORY_TO_DATASETS),
    }
    return [judge(f"{way}: {name}", ratio, most) for name, (ratio, most) in targets.items()]
