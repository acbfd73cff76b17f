"""Replies from before their cases were rewritten are not scored as if they were new."""

import json
import os
import shutil

import pytest

from skynet_pipeline import load
from skynet_pipeline.errors import DataError
from tests.project import sentence


def publish(project, rows):
    project.run(project.write("a.csv", rows), "--id-column=id", "--fractions=0.5/0/0.5", "--accept")
    return load("a")


@pytest.fixture
def rows(project):
    rows = [{"id": f"q{n}", "question": sentence(n), "label": "abc"[n % 3]} for n in range(40)]
    publish(project, rows)
    return rows


def replies(**columns):
    return [
        {"id": case["id"], "prediction": case["expected"]["label"]}
        | {name: form(case["input"]["question"]) for name, form in columns.items()}
        for case in load("a").cases("test")
    ]


def edited(rows, split, **cells):
    ids = set(getattr(load("a"), split)["id"][:4])
    return [
        row | {name: edit(row[name]) for name, edit in cells.items()} if row["id"] in ids else row
        for row in rows
    ]


def rewrite(project, rows):
    return publish(project, edited(rows, "test", question=lambda text: text[::-1]))


def in_prompt(text):
    return f"Label this text.\n\n{text}\n\nLabel:"


def as_messages(text):
    return json.dumps([{"role": "user", "content": text}])


@pytest.mark.parametrize(
    "column", [{"question": str}, {"prompt": in_prompt}, {"input": as_messages}]
)
def test_a_file_that_gives_another_input_is_refused_even_in_a_fresh_clone(project, rows, column):
    old = replies(**column)
    rewrite(project, rows)
    said = project.refusal("score", "a", project.write("old.csv", old), "--accept")
    assert "another input than the dataset for 4 cases" in said
    assert not any(row["question"] in said for row in rows)
    assert load("a", 1).score("old.csv").results[0].mean == 1


@pytest.mark.parametrize(
    "column",
    [
        {"question": in_prompt},
        {"question": lambda text: text[:20]},
        {"question": lambda text: f"{text[:9]}…{text[-9:]}"},
        {"question": lambda text: text.upper().replace(" ", " \n ")},
        {"question": lambda text: in_prompt(text)[:40]},
        {"prompt": lambda text: in_prompt("Example. " * (9 * (text < "f")) + text)[:64]},
        {"prompt": lambda text: "v1" if text < "m" else "v2"},
    ],
)
def test_an_input_in_another_form_stops_nothing(project, rows, column):
    project.cli("score", "a", project.write("r.csv", replies(**column)))


def test_a_file_from_before_a_rewrite_is_a_doubt_and_each_remedy_works(project, rows):
    project.write("old.csv", replies())
    rows = edited(rows, "test", question=lambda text: text[::-1])
    publish(project, rows)
    publish(project, [*rows, {"id": "new", "question": sentence(99), "label": "a"}])
    for command in (("score",), ("report", "--to=r.html")):
        said = project.refusal(*command, "a", "old.csv", "--partial")
        assert all(part in said for part in ("4 test cases", "a@1", "--accept"))
        project.cli(*command, "a", "old.csv", "--partial", "--accept")
    project.cli("score", "a@1", "old.csv")
    assert "older than" in " ".join(load("a").score("old.csv", partial=True, accept=True).warnings)
    project.cli("score", "a", project.write("new.csv", replies()))


def test_an_input_that_was_extended_is_not_taken_for_one_that_was_cut_short(project, rows):
    project.write("old.csv", replies(question=str))
    publish(project, edited(rows, "test", question=lambda text: f"{text} or not"))
    assert "4 test cases" in project.refusal("score", "a", "old.csv")
    # The date of a file counts for nothing if it shows today's inputs.
    os.utime(project.write("new.csv", replies(question=in_prompt)), (0, 0))
    project.cli("score", "a", "new.csv")


def test_a_version_that_asks_the_same_stops_nothing(project, rows):
    os.utime(project.write("r.csv", replies()), (0, 0))
    rows = edited(rows, "train", question=lambda text: text + "s")
    rows = edited(rows, "test", label=lambda _: "a", question=lambda text: text.replace(" ", "  "))
    publish(project, rows + [{"id": n, "question": sentence(n), "label": "a"} for n in (98, 99)])
    project.cli("score", "a", "r.csv", "--partial")
    shutil.rmtree(project.store)
    publish(project, rows)
    project.cli("score", "a", "r.csv", "--partial")


@pytest.mark.parametrize("was_scored", [False, True])
def test_a_list_of_predictions_goes_stale(project, rows, was_scored):
    def predict(data):
        return data.flat("test")["label"].to_list()

    old = predict(load("a"))
    if was_scored:
        load("a").score(old, split="test")
    project.run(
        project.write("a.csv", edited(rows, "train", question=str.title)),
        *("--id-column=id", "--fractions=0.5/0/0.5"),
    )
    assert load("a").score(old, split="test").results[0].mean == 1
    data = rewrite(project, rows)
    if was_scored:
        predict(data)
    with pytest.raises(DataError, match=r"4 test cases.*`accept=True`"):
        data.score(old, split="test")
    data.score(old, split="test", accept=True)
    assert data.score(predict(data), split="test").results[0].mean == 1
