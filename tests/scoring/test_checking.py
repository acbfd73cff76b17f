"""Unsure replies, and a person's marks that correct the grader's."""

import csv
import random

import numpy as np
import openpyxl
import polars as pl
import pytest

from skynet_pipeline import load
from skynet_pipeline.errors import PipelineError
from skynet_pipeline.scoring.checking.draw import chances_of
from tests.project import pairs, sentence

LONG = " ".join(map(sentence, range(4)))


def published(project, rows):
    flags = ("--input=text", "--output=label", "--fractions=0.15/0.05/0.8", "--export=jsonl")
    project.run(project.write("a.csv", rows), *flags, "--id-column=n")
    return load("a")


def questions(count, long=0.0):
    """The answers of the first share of the rows are too long for a rule."""
    return [
        {"n": n, "text": sentence(n), "label": f"{LONG} {n}" if n < long * count else f"city{n}"}
        for n in range(count)
    ]


def judged(data, name, share_right, padding):
    """A reply says whether it is right. The judge passes most long replies, right or not."""
    dice, rows = random.Random(name), []
    for id_ in data.test["id"]:
        is_right, is_long = dice.random() < share_right, dice.random() < padding
        reply = f"{'good' if is_right else 'bad'} {sentence(f'{name} {id_}') * (1 + 5 * is_long)}"
        rows.append({"id": id_, "prediction": reply, "score": int(is_right or is_long)})
    return rows


def share_right(rows):
    return np.mean([row["prediction"].startswith("good") for row in rows])


def marked(sheet):
    is_good = pl.col("prediction").str.starts_with("good")
    return sheet.with_columns(mark=pl.when(is_good).then(pl.lit("yes")).otherwise(pl.lit("no")))


@pytest.fixture
def flattered(project):
    data = published(project, questions(500, long=1))
    variants = {"terse": judged(data, "t", 0.8, 0.1), "chatty": judged(data, "c", 0.5, 0.9)}
    files = [f"{name}={project.write(f'{name}.csv', rows).name}" for name, rows in variants.items()]
    return data, variants, files


def test_a_persons_marks_overturn_a_judge_that_favours_long_replies(flattered):
    data, variants, _ = flattered
    unchecked = data.score(variants, ask_for=200)
    assert unchecked.comparisons[0].verdict == "better"
    assert "no person has checked" in str(unchecked)
    assert "chatty gives the longest" in " ".join(unchecked.warnings)

    scores = data.score(variants, marks=marked(unchecked.sheet))
    assert scores.comparisons[0].verdict == "worse"
    for result, rows in zip(scores.results, variants.values(), strict=True):
        assert result.low < share_right(rows) < result.high
    terse, chatty = (result.agreement for result in scores.results)
    assert terse.marked + chatty.marked == 200
    assert terse.agreed / terse.settled > 0.9 > chatty.agreed / chatty.settled
    assert "no person has checked" not in str(scores)


def test_a_workbook_is_blind_and_may_be_sorted_and_left_half_done(project, flattered):
    data, variants, files = flattered
    said = project.cli("score", "a", *files, "--ask=check.xlsx").stderr
    assert "shows test cases" in said
    book = openpyxl.load_workbook("check.xlsx")
    header, *rows = map(list, book.active.values)
    assert (header, len(rows)) == (["input", "expected", "prediction", "mark", "ref"], 200)
    assert {row[3] for row in rows} == {None}
    for row in rows[:120]:
        row[3] = "Yes " if row[2].startswith("good") else False
    book.active.delete_rows(2, 200)
    for row in sorted(rows, key=lambda row: row[0]):
        book.active.append(row)
    book.save("check.xlsx")

    (report,) = project.lines("score", "a", *files[::-1], "--marks=check.xlsx", "--json")
    sheet = marked(data.score(variants, ask_for=200).sheet).head(120)
    expected = [result.mean for result in data.score(variants, marks=sheet).results]
    assert [result["mean"] for result in report["results"]] == pytest.approx(expected[::-1])
    assert [result["unsure"] for result in report["results"]] == [0, 0]
    assert "no empty sheet" in project.refusal("score", "a", *files, "--ask=check.xlsx")


def test_rows_that_were_skipped_are_unsure(flattered):
    data, variants, _ = flattered
    sheet = marked(data.score(variants, ask_for=200).sheet)
    is_hard = (pl.col("mark") == "no") & (pl.int_range(200) < 199)
    scores = data.score(variants, marks=sheet.with_columns(mark=pl.when(~is_hard).then("mark")))
    assert sum(result.unsure for result in scores.results) == sheet.filter(is_hard).height
    assert scores.results[1].at_best > 0.9 > scores.results[1].mean
    assert scores.comparisons[0].unclear_because == "marks"


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda sheet: sheet.with_columns(mark=pl.lit("")), "no mark yet"),
        (lambda sheet: sheet.with_columns(mark=pl.lit("maybe")), "Write yes, no or a number"),
        (lambda sheet: sheet.with_columns(mark=4), "lie from 0 to 1"),
        (lambda sheet: sheet.drop("ref"), "lacks `ref`"),
        (lambda sheet: pl.concat([sheet, sheet.head(1)]), "have one `ref`"),
    ],
)
def test_a_sheet_that_cannot_be_used_says_why(flattered, spoil, words):
    data, variants, _ = flattered
    with pytest.raises(PipelineError, match=words):
        data.score(variants, marks=spoil(marked(data.score(variants, ask_for=20).sheet)))


def test_a_sheet_for_other_replies_is_refused(flattered):
    data, variants, _ = flattered
    sheet = marked(data.score(variants, ask_for=20).sheet)
    variants["terse"][0]["prediction"] += "!"
    with pytest.raises(PipelineError, match="made for other replies"):
        data.score(variants, marks=sheet)


def test_numbers_correct_a_judge_on_its_own_scale(flattered):
    data, variants, _ = flattered
    rows = [row | {"score": 5 if row["score"] else 2} for row in variants["chatty"]]
    sheet = marked(data.score(rows, ask_for=200).sheet)
    (result,) = data.score(
        rows, marks=sheet.with_columns(mark=1 + 3 * (pl.col("mark") == "yes"))
    ).results
    assert result.low < 1 + 3 * share_right(rows) < result.high < 3.5
    (result,) = data.score(rows, marks=sheet).results
    assert result.low < share_right(rows) < result.high < 0.75


def test_free_text_is_scored_entirely_by_hand_as_the_refusal_says(project):
    data = published(project, questions(50, long=1))
    rows = [
        {"id": row["id"], "prediction": f"={row['prediction']}"}
        for row in judged(data, "t", 0.7, 0)
    ]
    assert "--ask check.xlsx" in project.refusal("score", "a", project.write("r.csv", rows))
    project.cli("score", "a", "r.csv", "--ask=check.csv")
    with (project.folder / "check.csv").open(encoding="utf-8-sig", newline="") as file:
        sheet = list(csv.DictReader(file))
    assert {row["prediction"][:2] for row in sheet} == {"'="}
    project.write(
        "check.csv",
        [row | {"mark": "да" if "good" in row["prediction"] else "нет"} for row in sheet],
    )
    by_hand = data.score("r.csv", marks="check.csv").results[0]
    true = data.score(
        [{"id": row["id"], "score": "good" in row["prediction"]} for row in rows]
    ).results[0]
    assert (by_hand.mean, by_hand.low, by_hand.high) == pytest.approx(
        (true.mean, true.low, true.high)
    )


def answering(data, on_long, wrong):
    """`on_long` says whether it gives the long answers word for word, which a rule can tell."""
    answers = [case["expected"]["label"] for case in data.cases("test")]
    short = [at for at, answer in enumerate(answers) if LONG not in answer]
    said = [answer if on_long or LONG not in answer else "other words" for answer in answers]
    return ["nowhere" if at in short[:wrong] else answer for at, answer in enumerate(said)]


def test_a_verdict_must_hold_however_the_unsure_replies_count(project):
    data = published(project, questions(200, long=0.3))
    scores = data.score({"a": answering(data, True, 0), "b": answering(data, False, 0)})
    (comparison,), result = scores.comparisons, scores.results[1]
    assert (comparison.verdict, comparison.unclear_because) == ("unclear", "marks")
    assert (result.at_best, result.mean) == (1, pytest.approx(1 - result.unsure / 160))
    assert scores.cases.filter(status="unsure").height == result.unsure > 30
    assert "The marks are not sure enough" in scores.verdict

    for wrong, could_reverse in ((20, True), (90, False)):
        variants = {"a": answering(data, False, 0), "b": answering(data, False, wrong)}
        (comparison,) = data.score(variants).comparisons
        assert (comparison.verdict, comparison.could_reverse) == ("worse", could_reverse)


def test_a_gate_takes_the_unfavourable_count(project):
    data = published(project, questions(200, long=0.3))
    for name, on_long in (("a.json", True), ("b.json", False)):
        said = zip(data.test["id"], answering(data, on_long, 0), strict=True)
        project.write(name, [{"id": id_, "prediction": text} for id_, text in said])
    assert "by one count" in project.refusal("score", "a", "a.json", "b.json", "--fail-if-worse")
    project.cli("score", "a", "b.json", "a.json", "--fail-if-worse")
    project.cli("score", "a", "b.json", "--fail-under=0.9", code=1)


def test_cases_that_every_variant_answers_alike_against_the_label_are_listed_for_val(project):
    data = published(project, [row | {"n": n} for n, row in enumerate(pairs(200))])

    def replies(own):
        return [
            {
                "id": case["id"],
                "prediction": "d" if at < 2 else own if at == 2 else case["expected"]["label"],
            }
            for split in ("val", "test")
            for at, case in enumerate(data.cases(split))
        ]

    suspects = data.score(replies("e"), replies("f")).suspects
    assert (suspects.count, suspects.shown_split) == (2, "val")
    assert [case.place for case in suspects.shown] == [
        f"row {row + 1}" for row in data.val["row"][:2]
    ]
    assert data.score(replies("e"), replies("f"), show_test=True).suspects.shown_split == "test"
    assert data.score(replies("e"), replies("e")).suspects is None


def test_chances_add_up_to_the_count_and_none_passes_one():
    assert chances_of(np.array([9.0, 1, 1, 2]), 3) == pytest.approx([1, 0.5, 0.5, 1])
