"""The report page of the largest dataset. Run as a module, it writes results: STORE FOLDER."""

import random
import sys
from pathlib import Path

from benchmarks.measuring import cost_of, judge, pipeline
from benchmarks.suites import CASES, JSONL, Bench

VARIANTS = {"current.csv": 0.8, "new.csv": 0.85}


def page(bench: Bench) -> list[bool]:
    """`report` against `score`, on 200,000 cases with two variants' results for val and test."""
    store, html = bench.scratch / "page-store", bench.scratch / "page.html"
    roles = ("--input=text", "--input=context", "--output=label")
    cost_of(pipeline("run", bench.file(CASES), "--name=page", *roles, JSONL, "--store", store))
    cost_of([sys.executable, "-m", "benchmarks.page", store, bench.scratch])
    scored = ("page", *(bench.scratch / name for name in VARIANTS), "--store", store)
    score, report = bench.compare(
        {
            "score": lambda _: pipeline("score", *scored),
            "report": lambda _: pipeline("report", *scored, "--to", html),
        }
    ).values()
    return [
        judge("report / score", report.seconds / score.seconds, 2),
        judge("the page", html.stat().st_size / 1e6, 5, " MB"),
    ]


def _write_results(store: str, folder: Path) -> None:
    import polars as pl

    from skynet_pipeline import load

    dataset, dice = load("page", store=store), random.Random(0)
    cases = pl.concat([dataset.val, dataset.test])
    labels = cases["expected"].struct.field("label").to_list()
    for name, accuracy in VARIANTS.items():
        said = [each if dice.random() < accuracy else dice.choice(labels) for each in labels]
        cases.select("id", prediction=pl.Series(said)).write_csv(folder / name)


if __name__ == "__main__":
    _write_results(sys.argv[1], Path(sys.argv[2]))
