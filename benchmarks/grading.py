"""The graders, timed on labels and on real replies to GSM8K (Cobbe and others, 2021) and trivia."""

import json
import sys
from functools import partial
from itertools import cycle
from pathlib import Path

import polars as pl

from benchmarks.inputs import BANKING77
from benchmarks.judged import FOLDER, questions_in
from benchmarks.measuring import cost_of, judge, pipeline
from benchmarks.suites import CASES, Bench

REPLIES = BANKING77.parents[1] / "replies" / "gsm8k_model_solutions.jsonl"
PREDICTION = "175b_verification"
MOST_TIMES_EXACT = {"labels": 2, "worked answers": 2, "chatty answers": 3, "chatty labels": 3}


def grading(bench: Bench) -> list[bool]:
    """200,000 predictions, with the grader that the cases call for and with `exact`."""
    verdicts = []
    for kind, most in MOST_TIMES_EXACT.items():
        (folder := bench.scratch / kind).mkdir()
        cost_of([sys.executable, "-m", "benchmarks.grading", kind, bench.file(CASES), folder])
        commands = {
            f"{kind}, the default grader": partial(_score, folder, []),
            f"{kind}, exact": partial(_score, folder, ["--grader=exact"]),
        }
        graded, exact = (cost.seconds for cost in bench.compare(commands).values())
        verdicts.append(judge(f"{kind}: the default grader / exact", graded / exact, most))
    return verdicts


def _score(folder: Path, flags: list[str], _out: Path) -> list[object]:
    return pipeline("score", "cases", folder / "results.parquet", "--store", folder, *flags)


def _write(kind: str, tickets: Path, folder: Path) -> None:
    """Publishes the cases, and writes a reply to each. No two worked answers are equal."""
    cases = pl.read_csv(tickets).select(question="context", answer="label", reply="label")
    if kind == "labels":
        cases = cases.with_columns(pl.col("reply").str.to_titlecase() + ".")
    elif kind == "chatty labels":
        chat = (
            "I read ticket {} with care. It seems to be about {}, so I would send it to that team."
        )
        cases = cases.with_columns(reply=pl.format(chat, pl.int_range(pl.len()), "answer"))
    elif kind == "chatty answers":
        cases = _trivia(cases.height)
    else:
        rows = [json.loads(line) for line in REPLIES.read_text(encoding="utf-8").splitlines()]
        cases = cases.with_columns(
            pl.Series(name, [f"Problem {n}. {texts[n % len(rows)]}" for n in range(cases.height)])
            for name, texts in {
                "answer": [row["ground_truth"] for row in rows],
                "reply": [row[PREDICTION]["solution"] for row in rows],
            }.items()
        )
    cases = cases.with_row_index("id")
    cases.drop("reply").write_parquet(source := folder / "cases.parquet")
    cases.select("id", prediction="reply").write_parquet(folder / "results.parquet")
    flags = ("--id-column=id", "--fractions=0/0/1", "--leakage=off", "--export=jsonl")
    cost_of(pipeline("run", source, "--store", folder, *flags))


def _trivia(count: int) -> pl.DataFrame:
    """GPT-4's answers in EVOUNA. A number makes each question, answer list and reply distinct."""
    questions = questions_in(FOLDER / "evouna_tq.jsonl")
    return pl.DataFrame(
        {
            "question": f"{n}. {question['question']}",
            "answer": [*question["answers"], f"alias{n}"],
            "reply": f"{question['replies']['gpt4']['text']} [{n}]",
        }
        for n, question in zip(range(count), cycle(questions))
    )


if __name__ == "__main__":
    _write(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
