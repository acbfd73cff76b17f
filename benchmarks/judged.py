"""The marks and verdicts of `score` beside people's, on real answers to trivia questions.

The data is EVOUNA (Wang and others, 2023) and NQ301 (Kamalloo and others, 2023).
"""

import json
import warnings
from collections import Counter
from itertools import combinations
from math import comb
from pathlib import Path
from typing import Any

from benchmarks.inputs import BANKING77
from benchmarks.measuring import judge
from benchmarks.suites import Bench

FOLDER = BANKING77.parents[1] / "judged"
FILES = ("evouna_tq", "evouna_nq", "nq301")
Question = dict[str, Any]


def judged(bench: Bench) -> list[bool]:
    """Five systems on each of three sets of questions, with no flag."""
    total = Counter[str]()
    for name in FILES:
        questions = questions_in(FOLDER / f"{name}.jsonl")
        # The rules were developed on the first, third and so on. The others are held out.
        parts = {"all": questions, "developed on": questions[::2], "held out": questions[1::2]}
        for part, chosen in parts.items():
            counts = counts_of(chosen, bench.scratch / f"{name} {part}")
            print(f"  {name}, {part}: {_summary(counts)}", flush=True)
            if part == "all":
                total += counts
    print(f"  together: {_summary(total)}")
    return [
        judge("verdicts that contradict people's", total["contradicted"], 0, ""),
        judge("real differences not named", 100 - 100 * total["named"] / total["real"], 25, "%"),
        judge("unsure replies", 100 - 100 * total["settled"] / total["replies"], 20, "%"),
        judge("settled against people", 100 - 100 * total["agreed"] / total["settled"], 7, "%"),
    ]


def questions_in(path: Path) -> list[Question]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def counts_of(questions: list[Question], store: Path) -> Counter[str]:
    """How many replies are settled and agreed, and how many real differences are named."""
    # A measured command's memory would include what this process has imported.
    from skynet_pipeline import split

    rows = [
        {"id": at, "question": question["question"], "answers": question["answers"]}
        for at, question in enumerate(questions)
    ]
    with warnings.catch_warnings():
        # All the cases go to test, which is warned of.
        warnings.simplefilter("ignore")
        dataset = split(rows, name="trivia", store=store, id_column="id", fractions="0/0/1")
    systems = list(questions[0]["replies"])
    replies = {
        system: [
            {"id": at, "prediction": question["replies"][system]["text"]}
            for at, question in enumerate(questions)
        ]
        for system in systems
    }
    counts = Counter[str]()
    for id_, system, status in dataset.score(replies).cases["id", "variant", "status"].rows():
        counts["replies"] += 1
        if status != "unsure":
            counts["settled"] += 1
            is_right = questions[int(id_)]["replies"][system]["people"]
            counts["agreed"] += (status == "right") == is_right
    for first, second in combinations(systems, 2):
        scores = dataset.score({first: replies[first], second: replies[second]})
        ours = scores.comparisons[0].verdict
        leaning, is_real = _by_people(questions, first, second)
        counts["real"] += is_real
        counts["named"] += is_real and ours == leaning
        counts["contradicted"] += ours not in ("unclear", leaning)
        counts["beyond people's"] += ours == leaning and not is_real
    return counts


def _by_people(questions: list[Question], first: str, second: str) -> tuple[str, bool]:
    """Which way people's marks lean, and whether the exact McNemar test finds that real."""
    marks = Counter(
        (question["replies"][first]["people"], question["replies"][second]["people"])
        for question in questions
    )
    wins, losses = marks[False, True], marks[True, False]
    if wins == losses:
        return "level", False
    tail = sum(comb(wins + losses, count) for count in range(min(wins, losses) + 1))
    return "better" if wins > losses else "worse", 2 * tail / 2 ** (wins + losses) < 0.05


def _summary(counts: Counter[str]) -> str:
    beyond = counts["beyond people's"]
    return (
        f"{counts['settled'] / counts['replies']:.1%} settled, "
        f"{counts['agreed'] / counts['settled']:.1%} agree, "
        f"{counts['named']} of {counts['real']} differences named, "
        f"{counts['contradicted']} contradicted, {beyond} named that people's marks only lean to"
    )
