"""Repeated inputs and quotations, and the shared text that is neither."""

import random

import numpy as np
import polars as pl
import pytest

from skynet_pipeline.cases.model import CaseInfo, Cases, as_struct
from skynet_pipeline.cases.roles import Roles
from skynet_pipeline.cases.splits import TEST, TRAIN
from skynet_pipeline.leakage.audit import Audit
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.table.column import Column
from tests.project import sentence

SPEC = DatasetSpec(source="cases.csv")
COUNT = 40
IS_TEST = np.arange(COUNT) < 10
INSTRUCTION = "You are a careful tutor. Read the problem below and give only the final answer."


def cases_of(output=None, **inputs):
    columns = [Column.of(name, values) for name, values in inputs.items()]
    parts = [as_struct("input", columns)]
    if output:
        parts.append(as_struct("expected", [Column.of("output", output)]))
    info = CaseInfo.model_construct(
        roles=Roles(columns={}), json_fields=tuple(each.name for each in columns if each.is_json)
    )
    rows = np.arange(len(parts[0]))
    return Cases(pl.DataFrame(parts).with_columns(id=pl.lit("x"), row=rows + 1), info)


def texts(first, sentences=2):
    return [
        " ".join(sentence(f"{first} {row} {at}") for at in range(sentences)) for row in range(COUNT)
    ]


def chinese():
    dice = random.Random(0)
    return ["".join(chr(0x4E00 + dice.randrange(500)) for _ in range(20)) for _ in range(COUNT)]


def leaks(output=None, **inputs):
    return Audit(cases_of(output, **inputs), SPEC).leaks(np.where(IS_TEST, TEST, TRAIN)).pairs


def pairs(output=None, **inputs):
    found = leaks(output, **inputs).filter(pl.col("kind") != "near-duplicate")
    return found.select(pl.col("test_row", "other_row") - 1, "kind").rows()


@pytest.mark.parametrize("names", [("question", "context"), ("one", "two")])
def test_a_question_and_answer_logged_with_other_passages_are_repeated(names):
    questions, answers = texts("q"), texts("a", 1)
    for row in range(20, 24):
        questions[row], answers[row] = "  " + questions[3].upper(), answers[3]
    questions[30] = questions[4]
    inputs = dict(zip(names, (questions, texts("p", 8)), strict=True))
    assert pairs(answers, **inputs) == [(3, row, "repeated input") for row in (20, 21, 22)]


@pytest.mark.parametrize("names", [("question", "context"), ("one", "two")])
def test_a_shared_passage_with_another_question_is_no_leak(names):
    passages = texts("p", 8)
    passages[20], passages[21] = passages[3], f"{passages[4]} {passages[30]}"
    assert pairs(["yes"] * COUNT, **dict(zip(names, (texts("q"), passages), strict=True))) == []


def test_a_shared_passage_in_the_same_cell_as_the_question_is_no_leak():
    cells = [f"{p} {q}" for p, q in zip(texts("p", 20), texts("q", 1), strict=True)]
    cells[20] = f"{texts('p', 20)[3]} {texts('more', 20)[0]}"
    assert pairs(text=cells) == []


def test_stock_options_questions_and_instructions_are_no_leak():
    questions, options = texts("q"), texts("o", 1)
    options[3] = options[20] = "None of the above is right"
    questions[4] = questions[21] = "Which of these statements is true?"
    tasks = [f"{INSTRUCTION} {row % 2}" for row in range(COUNT)]
    assert pairs(["D"] * COUNT, task=tasks, question=questions, D=options) == []


@pytest.mark.parametrize("frame", ["{}", INSTRUCTION + " {}", "{} " + INSTRUCTION, "Q: {} A:"])
@pytest.mark.parametrize("make", [lambda: texts("q"), chinese])
def test_a_quotation_is_found_whatever_the_rows_share(frame, make):
    cells = make()
    cells[20] = f"{cells[20]}“{cells[3].upper()}”{cells[21][::-1]}"
    assert pairs(text=[frame.format(cell) for cell in cells]) == [(3, 20, "quotation")]


def test_a_question_is_found_in_another_case_s_chat_history():
    questions = texts("q")
    questions[3] = questions[3].replace(" ", "\n", 4)
    chats = [[{"role": "user", "content": text}] for text in texts("h", 5)]
    chats[20].append({"role": "user", "content": questions[3]})
    assert pairs(question=questions, history=chats) == [(3, 20, "quotation")]


def test_a_long_host_is_shown_around_the_quotation():
    cells = texts("q")
    cells[20] = f"{texts('x', 200)[0]} {cells[3]} {texts('x', 200)[1]}"
    (row,) = leaks(text=cells).filter(kind="quotation").to_dicts()
    assert row["test_input"] == cells[3]
    assert cells[3] in row["other_input"]
    assert len(row["other_input"]) <= 2000


@pytest.mark.parametrize("cells", [[""] * COUNT, ["?"] * COUNT, list(range(COUNT)), [None] * COUNT])
def test_inputs_without_words_have_no_pairs(cells):
    assert pairs(["a"] * COUNT, one=cells, two=cells) == []
    assert pairs(one=cells) == []
