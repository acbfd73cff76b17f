"""A case keeps its split whatever is done to the sheet."""

import csv
import random
import re

import pytest

from skynet_pipeline.history import edits
from tests.history.team import Checkout
from tests.project import check, pairs, sentence
from tests.splits.histories import Versions

PROMPT = "You route the messages of a bank's customers to the team that should answer them. " * 8


def typo(text):
    at = random.Random(text).randrange(len(text) - 1)
    return text[:at] + text[at + 1] + text[at] + text[at + 2 :]


def passage(text, salt=""):
    return " ".join(sentence(f"{text} {salt} {at}") for at in range(8))


#: The inputs that a message gives before an edit, and after it.
EDITS = {
    "a prefix": lambda text: ([text], [f"Customer message: {text}"]),
    "a typo fixed": lambda text: ([typo(text)], [text]),
    "a prompt column reworded": lambda text: ([PROMPT, text], ["Which team is it for?", text]),
    "a shared prompt extended": lambda text: ([PROMPT + text], [f"{PROMPT} Be brief. {text}"]),
    "a template": lambda text: ([text], [f"{PROMPT}<message>{text}</message> Answer:"]),
    "upper case and no punctuation": lambda text: ([text], [re.sub(r"[^\w ]", "", text).upper()]),
    "a word replaced": lambda text: ([text], [text.replace("card", "plastic") + " Thanks!"]),
    "a column added": lambda text: ([text], [text, passage(text)]),
    "a column dropped": lambda text: ([text, passage(text)], [text]),
    "other passages": lambda text: ([text, passage(text)], [text, passage(text, "new")]),
    "a column divided": lambda text: ([text], [text[:20], text[20:]]),
}


@pytest.fixture(scope="module")
def banking(shared):
    with (shared / "real" / "banking77_train.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    return random.Random(0).sample(rows, len(rows))


def sheet(inputs, labels):
    return [
        {f"input {at}": cell for at, cell in enumerate(cells)} | {"label": label}
        for cells, label in zip(inputs, labels, strict=True)
    ]


def share_kept(before, after):
    return sum(one == other for one, other in zip(before, after, strict=True)) / len(before)


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_to_every_row_keeps_the_splits(banking, edit):
    rows = banking[:1500]
    before, after = zip(*(EDITS[edit](row["text"]) for row in rows), strict=True)
    labels = [row["category"] for row in rows]
    author = Versions(columns={}, leakage="off")
    first = author.add(sheet(before, labels))
    teammate = author.clone()
    assert share_kept(first, author.add(sheet(after, labels))) >= 0.99
    # The lock knows no row numbers, and reversing the sheet shows that none is needed.
    assert share_kept(first, teammate.add(sheet(after, labels)[::-1])[::-1]) >= 0.99


def test_a_sheet_too_large_to_compare_whole_is_recognised_in_blocks(banking, monkeypatch):
    monkeypatch.setattr(edits, "_MOST_PAIRS", 100_000)
    rows = [{"text": row["text"], "label": row["category"]} for row in banking[:3000]]
    versions = Versions(stable=True)
    first = versions.add(rows)
    edited = [row | {"text": "Message: " + typo(row["text"])} for row in rows]
    assert share_kept(first, versions.clone().add(edited[::-1])[::-1]) >= 0.99


def test_other_cases_on_the_same_topics_are_seldom_taken_for_edits(project, banking):
    checkout = Checkout.new(project.folder, banking[:3000])
    checkout.run()
    checkout.save(banking[:2000] + banking[3000:4000])
    message = check(checkout.run("--accept", "--leakage=warn"), "test_history")["message"]
    changes = checkout.lines("diff", "library:d@1", "library:d@2", "--json")[0]["changes"]
    assert changes["edited"] <= 100
    assert changes["added"] == changes["removed"] == 1000 - changes["edited"]
    assert "Whether those are rewrites cannot be told" in message


def test_rows_rewritten_in_place_keep_their_splits_though_they_are_not_recognised():
    versions = Versions(stable=True)
    assert versions.add(pairs(60)) == versions.add(pairs(60, start=300))


def test_a_diff_links_an_edited_case_to_its_earlier_id(author):
    rows = pairs(100)
    rows[7]["text"] += " please"
    author.save(rows)
    author.run()
    (shown,) = author.lines("diff", "library:d@2", "library:d@3", "--json", "--show-test")
    (edited,) = shown["cases"]
    ids = [author.cases(f"library:d@{number}")[7]["id"] for number in (2, 3)]
    assert (edited["kinds"], [edited["old"]["id"], edited["new"]["id"]]) == (["edited"], ids)


@pytest.mark.parametrize("has_store", [True, False])
def test_every_header_may_be_renamed_at_once(author, has_store):
    before = author.rows_by_split()
    author.save([{"Question": row["text"], "Answer": row["label"]} for row in pairs(100)])
    if not has_store:
        author.lose_store()
    author.run()
    assert author.rows_by_split() == before


def test_a_new_column_in_the_place_of_the_output_is_no_rename(author):
    author.save([{"text": row["text"], "notes": "checked"} for row in pairs(100)])
    assert "unclear_roles" in author.refusal("run")


@pytest.mark.parametrize("new_ids", [0, 5000, 30], ids=["same ids", "new ids", "ids of others"])
def test_rows_that_return_after_a_renamed_header_keep_their_splits(project, new_ids):
    def numbered(rows, header, start=0):
        return [
            {"n": start + n, header: r["text"], "label": r["label"]} for n, r in enumerate(rows)
        ]

    checkout = Checkout.new(project.folder, numbered(pairs(100), "text"), id_column="n")
    checkout.run()
    first = checkout.splits()
    staying, added = (
        numbered(pairs(40, 60), "message", 60),
        numbered(pairs(50, 100), "message", 100),
    )
    for rows in (numbered(pairs(100), "text")[60:], staying, staying + added):
        checkout.save(rows)
        checkout.run("--accept")
    checkout.lose_store()
    checkout.save(numbered(pairs(30), "message", new_ids) + staying + added)
    checkout.run()
    assert checkout.splits()[:70] == first[:30] + first[60:]


def test_a_case_returns_to_its_split_after_a_look_alike_took_its_place():
    rows = pairs(60)
    versions = Versions(stable=True)
    first = versions.add(rows)
    look_alikes = [row | {"text": row["text"] + " again"} for row in rows]
    versions.add(look_alikes)
    assert versions.clone().add(rows[::-1] + look_alikes)[:60] == first[::-1]


def test_a_deleted_case_that_returns_edited_keeps_its_split():
    versions = Versions(stable=True)
    first = versions.add(pairs(60))
    versions.add(pairs(20) + pairs(50, start=100))
    back = [row | {"text": typo(row["text"])} for row in pairs(40, start=20)]
    assert versions.add(pairs(20) + pairs(50, start=100) + back)[70:] == first[20:]


def test_text_without_spaces_is_recognised():
    dice = random.Random(0)
    texts = ["".join(chr(dice.randrange(0x4E00, 0x5000)) for _ in range(14)) for _ in range(80)]
    versions = Versions(stable=True)
    first = versions.add([{"text": text, "label": "a"} for text in texts])
    edited = [{"text": f"问题：{text}。", "label": "a"} for text in texts]
    assert versions.clone().add(edited[::-1])[::-1] == first


def test_edits_are_recognised_in_the_run_that_turns_stable_on(project):
    checkout = Checkout.new(project.folder, pairs(60), stable=False)
    checkout.run()
    first = checkout.splits()
    checkout.save([row | {"text": typo(row["text"])} for row in pairs(60)][::-1])
    checkout.run("--stable")
    assert checkout.splits() == first[::-1]
