"""How many cases keep their split when every input is edited at once."""

import csv
import random
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from benchmarks.inputs import banking77
from benchmarks.measuring import cost_of, judge, pipeline
from benchmarks.suites import Bench
from skynet_pipeline import load


def _with_typo(text: str) -> str:
    at = random.Random(text).randrange(len(text))
    return f"{text[:at]}x{text[at + 1 :]}"


def _less_a_word(text: str) -> str:
    words = text.split()
    del words[random.Random(text).randrange(len(words))]
    return " ".join(words)


EDITS: dict[str, Callable[[str], str]] = {
    "a prefix": "Customer message: {}".format,
    "a typo": _with_typo,
    "upper case, no punctuation": lambda text: re.sub(r"[^\w ]", "", text).upper(),
    "a word dropped": _less_a_word,
}


def edits(bench: Bench) -> list[bool]:
    """The share of banking77's cases that change split, with the store and on a clone."""
    rows, verdicts = list(enumerate(banking77())), []
    first = bench.scratch / "edits"
    first.mkdir()
    (first / "d.yaml").write_text("{source: d.csv, stable: true, leakage: off, exports: []}")
    before = _splits(first, rows, str)
    for at, (name, edit) in enumerate(EDITS.items()):
        for place, most_moved in (("store", 1), ("clone", 5)):
            is_clone = place == "clone"
            ignore = shutil.ignore_patterns("store") if is_clone else None
            folder = shutil.copytree(first, bench.scratch / f"edits-{at}-{place}", ignore=ignore)
            order = random.Random(0).sample(rows, len(rows)) if is_clone else rows
            after = _splits(folder, order, edit)
            moved = 100 * sum(before[n] != after[n] for n in before) / len(before)
            verdicts.append(judge(f"{name}, {place}: cases moved", moved, most_moved, " %"))
    return verdicts


def _splits(
    folder: Path, rows: list[tuple[int, dict[str, str]]], edit: Callable[[str], str]
) -> dict[int, str]:
    with (folder / "d.csv").open("w", newline="", encoding="utf-8") as file:
        table = ([edit(row["text"]), row["category"]] for _, row in rows)
        csv.writer(file).writerows([["text", "category"], *table])
    cost_of(pipeline("run", folder / "d.yaml", "--store", folder / "store"))
    data = load("d", store=folder / "store")
    splits = {"train": data.train, "val": data.val, "test": data.test}
    return {rows[row - 1][0]: name for name, frame in splits.items() for row in frame["row"]}
