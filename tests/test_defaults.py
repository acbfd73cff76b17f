"""What someone gets who has read nothing. No test here turns a safety setting on."""

import random
import re
import shlex

import pytest

from skynet_pipeline import load
from tests.history.team import SPLITS, Checkout
from tests.project import check, pairs, sentence


def homes(name="a", field="text"):
    data = load(name)
    return {split: [case["input"][field] for case in data.cases(split)] for split in SPLITS}


def seen(splits):
    return {*splits["train"], *splits["val"]}


@pytest.mark.parametrize("target", ["a.csv", "datasets/a.yaml"])
def test_added_rows_move_no_case(project, target):
    if target.endswith(".yaml"):
        project.spec("a", source="../a.csv")
    project.write("a.csv", pairs(200))
    project.run(target)
    before = homes()
    project.write("a.csv", pairs(202))
    project.run(target)
    assert all(homes()[split][: len(before[split])] == before[split] for split in SPLITS)


def test_repeated_rows_are_never_in_both_train_and_test(project):
    report = project.run(project.write("a.csv", pairs(150) + pairs(50)))
    assert report["counts"] == {"train": 140, "val": 30, "test": 30}
    assert seen(homes()).isdisjoint(homes()["test"])


def with_sorted_labels(rows):
    labels = sorted(row["label"] for row in rows)
    return [row | {"label": label} for row, label in zip(rows, labels, strict=True)]


@pytest.mark.parametrize("harm", [lambda rows: rows[:100], with_sorted_labels])
@pytest.mark.parametrize("target", ["a.csv", "datasets/a.yaml"])
def test_a_damaged_sheet_is_refused_with_a_diff_command_that_works(project, harm, target):
    if target.endswith(".yaml"):
        project.spec("a", source="../a.csv")
    flags = (target, "--store", "my store")
    project.write("a.csv", pairs(200))
    project.run(*flags)
    project.write("a.csv", harm(pairs(200)))
    report = project.run(*flags, code=1)
    assert load("a", store="my store").version == 1
    command = re.search("`skynet-pipeline (diff .*?)`", report["error"])[1]
    (shown,) = project.lines(*shlex.split(command), "--json")
    assert shown["changes"] == report["changes"]
    assert project.run(*flags, "--accept")["version"] == 2


@pytest.mark.parametrize("keeps_store", [True, False])
def test_losses_from_test_add_up_until_they_are_accepted(project, keeps_store):
    checkout = Checkout.new(project.folder, rows := pairs(1000))
    checkout.run()
    test = [rows[at] for at in checkout.rows_by_split()["test"]]

    def run_without(count, *flags, code=0):
        checkout.save([row for row in rows if row not in test[:count]])
        if not keeps_store and checkout.store.exists():
            checkout.lose_store()
        return check(checkout.run(*flags, code=code), "large_change")

    for count in (4, 8, 12):
        run_without(count)
    assert "16 of 150 test cases left (11%), counting 12" in run_without(16, code=1)["message"]
    run_without(16, "--accept")
    run_without(20)


def test_a_few_corrections_and_filled_blanks_pass(project):
    rows = pairs(20)
    project.run(project.write("a.csv", rows))
    project.run(project.write("a.csv", [row | {"label": "z"} for row in rows[:3]] + rows[3:]))
    blank = [row | {"label": ""} for row in pairs(20, start=20)]
    flags = ("--name=b", "--no-skip-blank-outputs")
    project.run(project.write("b.csv", rows + blank), *flags)
    project.run(project.write("b.csv", pairs(40)), *flags)


def test_a_dataset_made_from_a_saved_one_keeps_its_splits(project):
    project.run(project.write("a.csv", pairs(60)))
    project.spec("b", source="library:a", objective="Another seed would follow from this.")
    for size in (100, 140):
        seed = project.run(project.write("a.csv", pairs(size)))["seed"]
        assert project.run("datasets/b.yaml")["seed"] == seed
        assert {s: set(e) for s, e in homes("b").items()} == {s: set(e) for s, e in homes().items()}
    said = project.cli("run", "library:a", "--name=c", "--fractions=0.5/0/0.5").stderr
    assert set(homes("c")["test"]) == set(homes()["test"])
    assert "`stable: false`" in said
    report = project.run("library:a", "--name=e", "--fractions=0.5/0/0.5", "--no-stable")
    assert report["counts"]["test"] == 70


@pytest.mark.parametrize("keeps_store", [True, False])
@pytest.mark.parametrize(
    ("key", "value"), [("seed", 7), ("fractions", "0.5/0.25/0.25"), ("stratify_by", "kind")]
)
def test_a_setting_that_history_overrules_is_named_and_not_recorded(
    project, key, value, keeps_store
):
    columns = {"text": "input", "label": "output"}
    checkout = Checkout.new(project.folder, rows := pairs(200), columns=columns)
    seed, before = checkout.run()["seed"], checkout.splits()
    checkout.save([row | {"kind": at == "test"} for row, at in zip(rows, before, strict=True)])
    checkout.configure(columns=columns, **{key: value})
    if not keeps_store:
        checkout.lose_store()
    for _ in range(2):
        assert re.search(f"To apply `{key}` for good.* --resplit", checkout.cli("run").stderr)
    (shown,) = checkout.lines("library", "show", "d", "--json")
    assert (checkout.splits(), shown["seed"], key in shown["spec"]) == (before, seed, False)

    checkout.run("--resplit")
    assert checkout.splits() != before
    assert "To apply" not in checkout.cli("run").stderr
    assert key in checkout.lines("library", "show", "d", "--json")[0]["spec"]


def test_no_finding_shows_a_test_case(project):
    project.run(project.write("a.csv", rows := pairs(200)))
    hidden = homes()["test"]
    at = next(at for at, row in enumerate(rows) if row["text"] == hidden[0])
    rows = [row | {"label": row["label"] + "bout_cards"} for row in rows]
    rows[at]["label"] = "about_crads"
    report = project.run(project.write("a.csv", rows), "--accept")
    assert f"misspelt: row {at + 2}." in check(report, "suspect_labels")["message"]
    manifest = (project.store / "a" / "versions" / "000002.json").read_text()
    assert not [text for text in [*hidden, "about_crads"] if text in manifest]


def test_a_failure_after_the_commit_says_that_the_version_stands(project, monkeypatch):
    monkeypatch.setattr("skynet_pipeline.pipeline.publishing.save_rerun", lambda *_: 1 / 0)
    result = project.cli("run", project.write("a.csv", pairs(20)), code=1)
    assert "published version 1" in result.stdout
    assert "version 1 is in the store" in result.stderr


def word_problems(count):
    dice, rows = random.Random(0), {}
    while len(rows) < count:
        name, had, bought = dice.choice(["Tom", "Ann", "Li"]), *dice.sample(range(2, 99), 2)
        text = (
            f"{name} has {had} apples in a basket and buys {bought} more at the market on the way "
            "home from school. How many apples are there in the basket now?"
        )
        rows[had, bought] = rows.get((had, bought)) or {"text": text, "label": had + bought}
    return list(rows.values())


def behind_a_prompt(count):
    prompt = " ".join(sentence(-n) for n in range(1, 9))
    return [
        row | {"text": f"{prompt} {row['text'][: 9 + n % 30]}"}
        for n, row in enumerate(pairs(count))
    ]


def with_two_answers(count):
    return [row | {"label": row["label"] % 2} for row in word_problems(count)]


def from_many_templates(count):
    frames = [f"{sentence(n)} {sentence(-n)} {{}} {sentence(n + 99)}" for n in range(1, 21)]
    return [
        {"text": frames[n % 20].format(n * 7919), "label": "ab"[n % 7 < 3]} for n in range(count)
    ]


@pytest.mark.parametrize(
    "make", [word_problems, behind_a_prompt, with_two_answers, from_many_templates]
)
def test_templated_cases_get_skynet_s_split_and_can_grow(project, make):
    rows = make(2500)
    path = project.write("a.csv", rows[:2000])
    report = project.run(path)
    assert report["counts"] == {"train": 1400, "val": 300, "test": 300}
    assert report["margin_of_error"] < 0.06
    plain = project.cases(path, "--name=p", "--no-stable", "--leakage=off", "--split=test")
    assert homes()["test"] == [case["input"]["text"] for case in plain]
    report = project.run(project.write("a.csv", rows[20:]))
    assert (sum(report["counts"].values()), report["skipped"]) == (2480, [])


def test_a_repeat_among_templated_cases_is_still_kept_out_of_test(project):
    rows = word_problems(300)
    again = [row | {"text": row["text"].upper().replace("?", "")} for row in rows[:100]]
    project.run(project.write("a.csv", rows + again))
    plain = {split: {t.lower().rstrip("?") for t in texts} for split, texts in homes().items()}
    assert seen(plain).isdisjoint(plain["test"])


@pytest.mark.parametrize("in_one_cell", [False, True])
def test_questions_on_one_document_count_as_one_unit(project, in_one_cell):
    def questions(document, first, count):
        text = " ".join(sentence(f"{document} {n}") for n in range(20))
        rows = [{"document": text} | row for row in pairs(count, first)]
        if in_one_cell:
            return [{"text": f"{text} {row['text']}", "label": row["label"]} for row in rows]
        return rows

    project.write("a.csv", [row for n in range(4) for row in questions(n, 100 * n, 100)])
    project.write("test.csv", questions("held out", 1000, 400))
    flags = ("--input=text", "--output=label", *["--input=document"] * (not in_one_cell))
    assert project.run("a.csv", "--test-source=test.csv", *flags)["margin_of_error"] > 0.4
    data = load("a")
    assert data.score([{"id": id_, "score": 1} for id_ in data.test["id"]]).units == 1
