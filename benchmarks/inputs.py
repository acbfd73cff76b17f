"""Writes the benchmarks' input files: `python -m benchmarks.inputs KIND ROWS FILE`.

It is a process of its own, because a child's peak memory counts that of its parent at the fork.
"""

import csv
import os
import random
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

BANKING77 = Path(
    os.environ.get("BANKING77")
    or Path(__file__).parents[2] / "shared" / "data" / "real" / "banking77_train.csv"
)
CLINC150 = Path(os.environ.get("CLINC150") or BANKING77.with_name("clinc150_data_full.json"))
Rows = Iterator[dict[str, str]]


def banking77() -> list[dict[str, str]]:
    with BANKING77.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def tickets(count: int) -> Rows:
    """A banking77 sentence, a context of four more, and the sentence's label."""
    dice, known = random.Random(0), banking77()
    for first, *others in (dice.choices(known, k=5) for _ in range(count)):
        context = " ".join(row["text"] for row in others)
        yield {"text": first["text"], "context": context, "label": first["category"]}


def reworked(count: int) -> Rows:
    for number, row in enumerate(tickets(count + count // 100)):
        edits = {1: {"text": row["text"] + " Thanks."}, 2: {"label": "other"}}
        if number % 100:
            yield row | edits.get(number % 100, {})


def identical(count: int) -> Rows:
    return ({"text": "Where is my card? " * 15, "label": "late"} for _ in range(count))


def _from_template(count: int, slot: int) -> Rows:
    dice = random.Random(0)
    frame = " ".join(row["text"] for row in banking77()[::2500])[:240]
    for _ in range(count):
        code = "".join(dice.choices("abcdefghijklmnopqrstuvwxyz0123456789", k=slot))
        yield {"text": f"{frame[:120]} {code} {frame[120:]}", "label": dice.choice("ab")}


def long(count: int) -> Rows:
    """100 KB each, from one pool of sentences, so that any two have much in common."""
    dice, sentences = random.Random(0), [row["text"] for row in banking77()]
    for _ in range(count):
        yield {"text": " ".join(dice.choices(sentences, k=1800))[:100_000], "label": "a"}


def passages(count: int) -> Rows:
    """Questions on contexts of 5 kB, each of which about 20 questions share."""
    dice, known = random.Random(0), banking77()
    contexts = [
        " ".join(row["text"] for row in dice.choices(known, k=120))[:5_000]
        for _ in range(count // 20)
    ]
    for first, second in (dice.choices(known, k=2) for _ in range(count)):
        question = f"{first['text']} {second['text']}"
        yield {"question": question, "context": dice.choice(contexts), "label": first["category"]}


KINDS: dict[str, Callable[[int], Rows]] = {
    "tickets": tickets,
    "reworked": reworked,
    "identical": identical,
    # Every pair is a near-duplicate.
    "template-alike": lambda count: _from_template(count, slot=8),
    # Every pair is about 0.7 alike: a candidate, but no near-duplicate.
    "template-apart": lambda count: _from_template(count, slot=42),
    "long": long,
    "passages": passages,
}


def write(rows: Rows, path: Path) -> None:
    import polars as pl

    frame = pl.DataFrame(rows)
    if path.suffix == ".xlsx":
        frame.write_excel(path)
    else:
        {".csv": frame.write_csv, ".json": frame.write_json}[path.suffix](path)


if __name__ == "__main__":
    write(KINDS[sys.argv[1]](int(sys.argv[2])), Path(sys.argv[3]))
