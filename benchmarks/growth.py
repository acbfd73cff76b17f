"""How many test cases reach train when a dataset grows by 1% and is split again."""

import csv
import json
import os
import random
import subprocess
from collections.abc import Callable

from benchmarks.inputs import banking77
from benchmarks.measuring import cost_of, judge, pipeline
from benchmarks.suites import Bench

PLAIN = ("--no-stable", "--leakage=off")
#: Given rows, the numbers of those in train and of those in test.
Splitter = Callable[[list[dict[str, str]]], tuple[set[int], set[int]]]


def growth(bench: Bench) -> list[bool]:
    """The share of banking77's test cases that are in train after 1% more rows."""
    rows = banking77()
    random.Random(0).shuffle(rows)
    splitters = {
        "scikit-learn, same seed": _with_scikit_learn,
        "Hugging Face datasets, same seed": _with_datasets,
        "skynet-pipeline, same seed": _with_pipeline(bench, "seeded", "--seed=42", *PLAIN),
        "skynet-pipeline, derived seed": _with_pipeline(bench, "derived", *PLAIN),
        "skynet-pipeline, the defaults": _with_pipeline(bench, "default"),
    }
    for name, split in splitters.items():
        (_, test), (train, _) = split(rows[: len(rows) * 100 // 101]), split(rows)
        share = 100 * len(test & train) / len(test)
        print(f"  {name:<46} {share:7.1f} %", flush=True)
    return [judge("test cases in train, by default", share, 0, " %")]


def _with_scikit_learn(rows: list[dict[str, str]]) -> tuple[set[int], set[int]]:
    from sklearn.model_selection import train_test_split

    train, rest = train_test_split(range(len(rows)), test_size=0.3, random_state=42)
    return set(train), set(train_test_split(rest, test_size=0.5, random_state=42)[1])


def _with_datasets(rows: list[dict[str, str]]) -> tuple[set[int], set[int]]:
    os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")
    from datasets import Dataset

    first = Dataset.from_dict({"n": range(len(rows))}).train_test_split(0.3, seed=42)
    return set(first["train"]["n"]), set(first["test"].train_test_split(0.5, seed=42)["test"]["n"])


def _with_pipeline(bench: Bench, name: str, *flags: str) -> Splitter:
    path, store = bench.scratch / f"{name}.csv", ("--store", bench.scratch / "growth")

    def members(split: str) -> set[int]:
        command = pipeline("cases", f"library:{name}", "--split", split, *store)
        lines = subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout
        return {int(json.loads(line)["metadata"]["n"]) for line in lines.splitlines()}

    def split(rows: list[dict[str, str]]) -> tuple[set[int], set[int]]:
        with path.open("w", newline="", encoding="utf-8") as file:
            table = ([at, *row.values()] for at, row in enumerate(rows))
            csv.writer(file).writerows([["n", *rows[0]], *table])
        cost_of(pipeline("run", path, "--metadata=n", *flags, *store))
        return members("train"), members("test")

    return split
