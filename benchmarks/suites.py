"""What is measured. Each suite prints its costs and says whether each target is met."""

import compileall
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from benchmarks.measuring import Command, Cost, compare, cost_of, judge, pipeline, run_of

CASES = 200_000
LAST_RELEASE = "7f3c26d"
JSONL = "--export=jsonl"
NO_AUDIT = "--leakage=off"
PLAIN = (JSONL, NO_AUDIT, "--no-stable")


@dataclass(frozen=True)
class Bench:
    scratch: Path
    rounds: int
    chart: Path | None
    #: What the speed suite measures.
    shapes: Sequence[str]
    ways: Sequence[str]
    sizes: Sequence[str]

    def file(self, rows: int, kind: str = "tickets", suffix: str = ".csv") -> Path:
        path = self.scratch / f"{kind}-{rows}{suffix}"
        if not path.exists():
            cost_of([sys.executable, "-m", "benchmarks.inputs", kind, rows, path])
        return path

    def compare(self, commands: dict[str, Command], once: bool = False) -> dict[str, Cost]:
        return compare(commands, 1 if once else self.rounds, self.scratch)


def plain(bench: Bench) -> list[bool]:
    """200,000 tickets with `stable` and `leakage` off, a rerun, and the start-up."""
    source = bench.file(CASES)
    costs = bench.compare(
        {
            "bare polars, no checks": peer("polars", source),
            "pandas with scikit-learn": peer("pandas", source),
            "Hugging Face datasets": peer("datasets", source),
            "stable and leakage off": run_of(source, *PLAIN),
            "the default run": default_run(source),
            "an unchanged rerun": default_run(source, is_rerun=True),
            "20 rows, no flags": run_of(bench.file(20)),
            f"20 rows, no flags, at {LAST_RELEASE}": _run_of_last_release(bench, bench.file(20)),
        }
    )
    *_, default, same, small, small_before = (cost.seconds for cost in costs.values())
    return [
        judge("an unchanged rerun / the first run", same / default, 0.15),
        judge(f"a 20-row run / that of {LAST_RELEASE}", small / small_before, 0.45),
    ]


def _run_of_last_release(bench: Bench, source: Path) -> Command:
    """Its code comes from git, and runs on today's libraries."""
    archive, folder = bench.scratch / "release.zip", bench.scratch / "release"
    cost_of(["git", "archive", "--output", archive, LAST_RELEASE, "skynet_pipeline"])
    shutil.unpack_archive(archive, folder)
    compileall.compile_dir(folder, quiet=1)
    code = f"import sys; sys.path[0] = {str(folder)!r}; import skynet_pipeline.cli.__main__"
    return lambda out: [sys.executable, "-c", code, "run", source, "--store", out]


def peer(name: str, source: Path) -> Command:
    return lambda out: [sys.executable, "-m", "benchmarks.peers", name, source, out]


def write_spec(source: Path, folder: Path) -> Path:
    """A spec such as `init` writes: stable, with a lock, leaks prevented, and ap files."""
    copy = shutil.copyfile(source, folder / f"cases{source.suffix}")
    spec = folder / "cases.yaml"
    spec.write_text(f"source: {copy.name}\n")
    return spec


def default_run(source: Path, is_rerun: bool = False) -> Command:
    def command(out: Path) -> list[object]:
        run = pipeline("run", write_spec(source, out), "--store", out / "store")
        if is_rerun:
            cost_of(run)
        return run

    return command


def scale(bench: Bench) -> list[bool]:
    """Tenfold steps, stable and with leaks prevented."""
    sizes = (CASES // 10, CASES, CASES * 10)
    runs = {f"{n:,} cases": run_of(bench.file(n), JSONL, f"--max-cases={n}") for n in sizes}
    return _steps(bench.compare(runs, once=True), most=12)


def crowds(bench: Bench) -> list[bool]:
    """Inputs that make a search for duplicates quadratic. Four times the cases would cost 16×."""
    verdicts = []
    sizes = {"long": 1_000, "crowded-passages": 20_000}
    for kind in ("identical", "template-alike", "template-apart", *sizes):
        # Identical cases cannot be divided, so `prevent` refuses them.
        flags = (JSONL, "--leakage=warn" if kind == "identical" else "--leakage=prevent")
        most = sizes.get(kind, CASES)
        runs = {f"{n:,} {kind}": run_of(bench.file(n, kind), *flags) for n in (most // 4, most)}
        verdicts += _steps(bench.compare(runs, once=True), most=6)
    return verdicts


def paths(bench: Bench) -> list[bool]:
    """Other ways through the product, beside the plain one. 200,000 cases, with leakage off."""
    source, flags = bench.file(CASES), (JSONL, NO_AUDIT)

    def after(store: Path, *args: object) -> Command:
        def command(out: Path) -> list[object]:
            shutil.copytree(store, out, dirs_exist_ok=True)
            return pipeline("run", *args, "--store", out)

        return command

    one, fifty, grown = _histories(bench)
    stable = (grown, "--accept", "--leakage=warn", JSONL)
    costs = bench.compare(
        {
            "CSV to JSON Lines": run_of(source, *flags),
            "from XLSX": run_of(bench.file(CASES, suffix=".xlsx"), *flags),
            "from JSON": run_of(bench.file(CASES, suffix=".json"), *flags),
            "to ap files": run_of(source, NO_AUDIT),
            "to Inspect": run_of(source, NO_AUDIT, "--export=inspect"),
            "to promptfoo": run_of(source, NO_AUDIT, "--export=promptfoo"),
            "preview": lambda out: pipeline("preview", source, NO_AUDIT, "--store", out),
            "20,000 stable cases after 1 version": after(one, *stable),
            "20,000 stable cases after 50 versions": after(fifty, *stable),
            "a bare file: the audits, and ap files": run_of(source),
            "preview of 20 rows": lambda out: pipeline("preview", bench.file(20), "--store", out),
        }
    )
    *_, young, old, defaults, small = costs.values()
    return [
        judge("stable after 50 versions / after 1", old.seconds / young.seconds, 1.25),
        judge("time with the defaults", defaults.seconds, 20, " s"),
        judge("memory with the defaults", defaults.megabytes, 1500, " MB"),
        judge("preview of 20 rows", small.seconds, 1, " s"),
    ]


def diff(bench: Bench) -> list[bool]:
    """200,000 cases against the same with 1% each removed, edited, relabelled and added."""
    old, new = bench.file(CASES), bench.file(CASES, "reworked")

    def command(*args: object) -> Command:
        return lambda out: pipeline(*args, "--store", out)

    costs = bench.compare(
        {
            "preview of the old file": command("preview", old),
            "preview of the new file": command("preview", new),
            "diff": command("diff", old, new),
        }
    )
    first, second, both = (cost.seconds for cost in costs.values())
    return [judge("diff / a preview of each side", both / (first + second), 1)]


def _histories(bench: Bench) -> tuple[Path, Path, Path]:
    """Two stores whose latest versions hold the same cases, and the file for the next one."""
    one, fifty, grown = (bench.scratch / name for name in ("one", "fifty", "grown.csv"))
    cost_of([sys.executable, "-m", "benchmarks.history", bench.file(26_000), grown, one, fifty])
    return one, fifty, grown


def _steps(costs: dict[str, Cost], most: float) -> list[bool]:
    return [
        judge(f"{measure}, the step to {name}", after / before, most)
        for (_, small), (name, large) in pairwise(costs.items())
        for measure, before, after in (
            ("time", small.seconds, large.seconds),
            ("memory", small.megabytes, large.megabytes),
        )
    ]
