"""Timing whole processes, in alternating rounds."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import median

#: Given an empty folder to write in, the command to measure.
Command = Callable[[Path], list[object]]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def pipeline(*args: object) -> list[object]:
    return [sys.executable, "-m", "skynet_pipeline.cli", *args]


def run_of(source: Path, *flags: object) -> Command:
    return lambda out: pipeline("run", source, "--store", out, *flags)


def cost_of(command: list[object]) -> Cost:
    environment = {key: value for key, value in os.environ.items() if key != "DAGSTER_HOME"}
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        if process.returncode:
            raise SystemExit(f"{command} failed:\n{log.read().decode()}")
    return Cost(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def compare(commands: Mapping[str, Command], rounds: int, scratch: Path) -> dict[str, Cost]:
    """Medians. Each round runs every command once, so a slow minute touches them all alike."""
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            out = Path(tempfile.mkdtemp(dir=scratch))
            costs[name].append(cost_of(command(out)))
            shutil.rmtree(out)
    medians = {
        name: Cost(median(c.seconds for c in each), median(c.megabytes for c in each))
        for name, each in costs.items()
    }
    for name, cost in medians.items():
        print(f"  {name:<46} {cost.seconds:7.2f} s {cost.megabytes:7.0f} MB", flush=True)
    return medians


def judge(measure: str, value: float, most: float, unit: str = "×") -> bool:
    verdict = "met" if value <= most else "MISSED"
    print(f"  {measure:<58} {value:7.2f}{unit}  at most {most:g}{unit}  {verdict}", flush=True)
    return value <= most
