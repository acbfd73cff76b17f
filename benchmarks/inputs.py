"""Writes the benchmarks' input files: `python -m benchmarks.inputs KIND ROWS FILE`.

The suffix of FILE gives the format. `requests` are nested, so they need .jsonl or .json.
It is a process of its own, because a child's peak memory counts that of its parent at the fork.
"""

import csv
import os
import random
import sys
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

BANKING77 = Path(
    os.environ.get("BANKING77")
    or Path(__file__).parents[2] / "shared" / "data" / "real" / "banking77_train.csv"
)
CLINC150 = Path(os.environ.get("CLINC150") or BANKING77.with_name("clinc150_data_full.json"))
Rows = Iterator[dict[str, Any]]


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


def _passage(dice: random.Random, known: list[dict[str, str]], length: int) -> str:
    return " ".join(row["text"] for row in dice.choices(known, k=120))[:length]


def _question_on(passage: str, dice: random.Random, known: list[dict[str, str]]) -> dict[str, str]:
    first, second = dice.choices(known, k=2)
    question = f"{first['text']} {second['text']}"
    return {"question": question, "context": passage, "label": first["category"]}


def crowded_passages(count: int) -> Rows:
    """Questions on passages of 5 kB, each of which about 20 questions share."""
    dice, known = random.Random(0), banking77()
    pool = [_passage(dice, known, 5_000) for _ in range(count // 20)]
    return (_question_on(dice.choice(pool), dice, known) for _ in range(count))


def own_passages(count: int) -> Rows:
    """Questions, each with its own passage of 2 to 5 kB."""
    dice, known = random.Random(0), banking77()
    for _ in range(count):
        yield _question_on(_passage(dice, known, dice.randint(2_000, 5_000)), dice, known)


def shared_passages(count: int) -> Rows:
    """Questions on passages of 2 to 5 kB, each of which about 10 questions share."""
    dice, known = random.Random(0), banking77()
    pool = [_passage(dice, known, dice.randint(2_000, 5_000)) for _ in range(count // 10 or 1)]
    return (_question_on(dice.choice(pool), dice, known) for _ in range(count))


def messages(count: int) -> Rows:
    """Three banking77 sentences as one input, and the label of the first."""
    dice, known = random.Random(0), banking77()
    for rows in (dice.choices(known, k=3) for _ in range(count)):
        yield {"text": " ".join(row["text"] for row in rows), "label": rows[0]["category"]}


def requests(count: int) -> Rows:
    """A chat log with a row for each call, which repeats the earlier turns of its conversation.

    A conversation has one to eight calls under one system prompt. One in ten follow-ups is a
    stock phrase, and the other turns are made of banking77 sentences.
    """
    dice, sentences = random.Random(0), [row["text"] for row in banking77()]
    prompt = "You are the support assistant of a bank. Answer briefly, and never ask for a PIN."
    stock_phrases = ("Thanks.", "Yes, please.", "No.", "Can you say more?")

    def said(fewest: int, most: int) -> str:
        return " ".join(dice.choices(sentences, k=dice.randint(fewest, most)))

    def calls() -> Rows:
        while True:
            turns = [{"role": "system", "content": prompt}]
            for call in range(dice.randint(1, 8)):
                is_stock = call > 0 and dice.random() < 0.1
                question = dice.choice(stock_phrases) if is_stock else said(1, 3)
                turns.append({"role": "user", "content": question})
                turns.append({"role": "assistant", "content": said(2, 6)})
                yield {"messages": list(turns)}

    return islice(calls(), count)


KINDS: dict[str, Callable[[int], Rows]] = {
    "tickets": tickets,
    "messages": messages,
    "own-passages": own_passages,
    "shared-passages": shared_passages,
    "requests": requests,
    "reworked": reworked,
    "identical": identical,
    # Every pair is a near-duplicate.
    "template-alike": lambda count: _from_template(count, slot=8),
    # Every pair is about 0.7 alike: a candidate, but no near-duplicate.
    "template-apart": lambda count: _from_template(count, slot=42),
    "long": long,
    "crowded-passages": crowded_passages,
}


def write(rows: Rows, path: Path) -> None:
    import polars as pl

    frame = pl.DataFrame(rows)
    if path.suffix == ".xlsx":
        frame.write_excel(path)
    else:
        writers = {".csv": frame.write_csv, ".json": frame.write_json, ".jsonl": frame.write_ndjson}
        writers[path.suffix](path)


if __name__ == "__main__":
    write(KINDS[sys.argv[1]](int(sys.argv[2])), Path(sys.argv[3]))
