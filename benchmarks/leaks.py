"""What the audit finds of planted leaks, and how much of a clean split it flags."""

import csv
import json
import random
import subprocess
import sys
from pathlib import Path

from benchmarks.inputs import BANKING77
from benchmarks.measuring import Command, judge, pipeline
from benchmarks.suites import CASES, JSONL, Bench

Rows = list[dict[str, str]]

DATA = BANKING77.parents[1]
CHECKS = ("leakage", "partial_overlap", "artifact_leakage", "paraphrases")
INSTRUCTION = (
    "Solve the following problem step by step, and write the final number on a line of its own. "
)


def leaks(bench: Bench) -> list[bool]:
    """The share of test cases that each check flags. GSM8K, unless the row says otherwise."""
    dice = random.Random(0)
    questions = [row["question"] for row in _read(DATA / "paraphrases/gsm8k_train_questions.csv")]
    train = [{"question": text, "answer": str(at)} for at, text in enumerate(questions)]
    with (DATA / "real/gsm8k_test.jsonl").open(encoding="utf-8") as file:
        test = [json.loads(line) for line in file]
    rewordings = _read(DATA / "paraphrases/gsm8k_test_reworded.csv")
    reworded = [test[int(row["test_line"]) - 1] for row in rewordings]
    chosen = dice.sample(test, 200)

    def with_passages(rows: Rows) -> Rows:
        words = [word for text in questions[:2000] for word in text.split()]
        return [{"context": " ".join(dice.choices(words, k=150))} | row for row in rows]

    def behind_instruction(rows: Rows) -> Rows:
        return [row | {"question": INSTRUCTION + row["question"]} for row in rows]

    def quoting(rows: Rows) -> Rows:
        texts = (
            f"{dice.choice(questions)} {row['question']} {dice.choice(questions)}" for row in rows
        )
        return [{"question": text, "answer": "?"} for text in texts]

    def prompt(rows: Rows) -> str:
        return json.dumps({"instructions": INSTRUCTION, "demos": rows})

    def flagged(title: str, seen: Rows, held_out: Rows, artifact: str) -> dict[str, float]:
        shares = _shares(bench.scratch, seen, held_out, artifact, "context" not in seen[0])
        print(f"  {title:<40}" + "".join(f"{shares[name]:>18.1%}" for name in CHECKS), flush=True)
        return shares

    print(f"  {'':<40}" + "".join(f"{name:>18}" for name in CHECKS))
    fair = prompt(train[:20])
    repeated = flagged(
        "repeated with other passages", with_passages(train + chosen), with_passages(chosen), fair
    )
    quoted = flagged("quoted in a longer input", train + quoting(chosen), chosen, fair)
    flagged("pasted into the artifact", train, chosen[:20], prompt(chosen[:20]))
    others = [{"question": row["question"], "answer": "?"} for row in rewordings]
    found = flagged("reworded by a model", train + others, reworded, fair)
    clean = flagged("clean", train, test, fair)
    behind = flagged("clean, behind an instruction", *map(behind_instruction, (train, test)), fair)
    banking = _read(BANKING77), _read(BANKING77.with_name("banking77_test.csv"))
    flagged("banking77, as published", *banking, prompt(banking[0][::500]))
    return [
        judge("repeated questions missed", 100 - 100 * repeated["partial_overlap"], 5, "%"),
        judge("quotations missed", 100 - 100 * quoted["partial_overlap"], 5, "%"),
        judge("rewordings missed", 100 - 100 * found["paraphrases"], 15, "%"),
        *(
            judge(f"{title} flagged by {name}", 100 * shares[name], most, "%")
            for title, shares in (("clean", clean), ("behind an instruction", behind))
            for name, most in (("partial_overlap", 1), ("paraphrases", 2))
        ),
    ]


def leak_cost(bench: Bench) -> list[bool]:
    """What `partial_overlap` and `artifact_leakage` add to an audited run of 200,000 cases."""
    source, artifact = bench.file(CASES), bench.file(50)

    def run(*module: str) -> Command:
        flags = (source, JSONL, "--leakage=warn", "--artifact", artifact)
        return lambda out: [sys.executable, "-m", *module, "run", *flags, "--store", out]

    both, without = bench.compare(
        {
            "with both checks": run("skynet_pipeline.cli"),
            "without their searches": run("benchmarks.without_overlap"),
        }
    ).values()
    return [judge("time with them / without", both.seconds / without.seconds, 1.2)]


def _shares(folder: Path, seen: Rows, test: Rows, artifact: str, embeds: bool) -> dict[str, float]:
    """One store serves every row of the table, so each text is embedded once."""
    for name, text in (
        ("seen", json.dumps(seen)),
        ("test", json.dumps(test)),
        ("prompt", artifact),
    ):
        (folder / f"{name}.json").write_text(text, encoding="utf-8")
    command = pipeline(
        *("run", folder / "seen.json", "--test-source", folder / "test.json", JSONL, "--json"),
        *("--artifact", folder / "prompt.json", "--store", folder / "audited"),
        *("--leakage=warn", "--no-stable", "--accept"),
        *(f"--input={name}" for name in list(seen[0])[:-1]),
        *(f"--output={list(seen[0])[-1]}", "--paraphrases" if embeds else "--no-paraphrases"),
    )
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return {each["name"]: each["count"] / len(test) for each in report["checks"]}


def _read(path: Path) -> Rows:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
