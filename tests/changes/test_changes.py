import random

import dagster as dg
import pytest

from skynet_pipeline import build_definitions
from tests.history.team import Checkout
from tests.project import check, pairs

NONE = dict.fromkeys(("added", "removed", "edited", "relabelled", "moved"), 0)


@pytest.fixture
def author(project, tmp_path):
    author = Checkout.new(tmp_path / "author", pairs(200))
    author.run()
    return author


def without(rows, numbers):
    return [row for at, row in enumerate(rows) if at not in numbers]


def test_a_run_counts_each_kind_in_its_split_with_a_store_or_only_a_lock(author, tmp_path):
    homes, rows = author.rows_by_split(), pairs(200)
    teammate = author.clone(tmp_path / "teammate")
    rows[homes["val"][0]]["label"] = "z"
    rows[homes["train"][0]]["text"] += "!"
    rows = without(rows, homes["test"][:2]) + pairs(5, start=900)
    for checkout, since in ((author, "version 1"), (teammate, "the lock")):
        checkout.save(rows)
        shown = checkout.cli("preview", "datasets/d.yaml").stdout
        assert (
            f"5 added, 2 removed, 1 edited, 1 relabelled since {since}; test has changed" in shown
        )
        changes = checkout.run()["changes"]
        added = {s: sum(row >= 198 for row in each) for s, each in checkout.rows_by_split().items()}
        assert changes == NONE | {"added": 5, "removed": 2, "edited": 1, "relabelled": 1} | {
            "train": NONE | {"added": added["train"], "edited": 1},
            "val": NONE | {"added": added["val"], "relabelled": 1},
            "test": NONE | {"added": added["test"], "removed": 2},
        }
        assert "none since version" in checkout.cli("run").stdout


def test_moves_are_counted_and_growth_never_trips_the_gate(project):
    flags = ("--no-stable",)
    assert project.run(project.write("a.csv", pairs(60)), *flags)["changes"]["added"] == 60
    changes = project.run(project.write("a.csv", pairs(600)), *flags)["changes"]
    before, after = (
        {
            c["id"]: s
            for s in ("train", "val", "test")
            for c in project.cases(f"library:a@{n}", "--split", s)
        }
        for n in (1, 2)
    )
    moves = [(split, after[id_]) for id_, split in before.items() if split != after[id_]]
    assert (changes["moved"], changes["added"]) == (len(moves), 540)
    assert changes["test"]["moved"] == sum("test" in move for move in moves) > 0


def test_edited_metadata_is_an_edit(project):
    rows = [row | {"by": "me"} for row in pairs(20)]
    project.run(project.write("a.csv", rows), "--metadata=by")
    rows[3]["by"] = "you"
    assert project.run(project.write("a.csv", rows), "--metadata=by")["changes"]["edited"] == 1


def sorted_labels(rows, homes):
    labels = sorted(row["label"] for row in rows)
    return [row | {"label": label} for row, label in zip(rows, labels, strict=True)]


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda rows, homes: without(rows, homes["test"][:5]), "5 of 30 test cases left (17%)"),
        (sorted_labels, "of 200 cases were relabelled"),
        (lambda rows, homes: rows[:20], "180 of 200 cases left"),
        (lambda rows, homes: rows[:100] + pairs(100, start=900), "may be a rewrite: `id_column`"),
    ],
)
def test_a_harmful_change_is_refused_until_it_is_accepted_once(author, tmp_path, harm, words):
    lock, clone = author.lock.read_bytes(), author.clone(tmp_path / "clone")
    rows = harm(pairs(200), author.rows_by_split())
    for checkout in (clone, author):
        checkout.save(rows)
        report = checkout.run(code=1)
        assert words in check(report, "large_change")["message"]
        assert (report["status"], checkout.lock.read_bytes()) == ("refused", lock)
    assert author.run("--accept")["version"] == 2
    assert author.run()["status"] == "unchanged"
    shown = [author.lines("library", "show", f"d@{n}", "--json")[0] for n in (1, 2)]
    assert [each["accepted"] for each in shown] == [False, True]
    author.save(rows[:10])
    author.run(code=1)


def test_max_change_opens_the_gate(project):
    project.run(project.write("a.csv", pairs(50)))
    assert check(project.run(project.write("a.csv", pairs(40)), code=1), "large_change")["count"]
    report = project.run(project.write("a.csv", pairs(30)), "--max-change=1")
    assert check(report, "large_change")["passed"]


def test_one_case_of_a_small_file_passes(project):
    project.run(project.write("a.csv", pairs(6)))
    rows = [pairs(1)[0] | {"label": "z"}, *pairs(4, start=1)]
    assert project.run(project.write("a.csv", rows))["version"] == 2


def test_a_week_of_ordinary_edits_passes(author):
    dice, rows = random.Random(0), pairs(200)
    for day in range(1, 8):
        del rows[dice.randrange(len(rows))]
        for row in dice.sample(rows, 4):
            row["label"] = dice.choice("abc")
        for row in dice.sample(rows, 6):
            row["text"] += "?"
        rows += pairs(30, start=1000 * day)
        dice.shuffle(rows)
        author.save(rows)
        assert check(author.run(), "large_change")["passed"]


def test_a_teammate_who_pulls_an_accepted_change_is_not_blocked_but_a_rollback_is(author, tmp_path):
    teammate = author.clone(tmp_path / "teammate")
    teammate.run()
    author.save(pairs(100))
    author.run("--accept")
    author.commit()
    teammate.git("pull")
    teammate.save(pairs(105))
    assert check(teammate.run(), "large_change")["passed"]
    teammate.save(pairs(400))
    teammate.run()
    teammate.git("checkout", ".")
    teammate.run(code=1)


def test_the_launchpad_accepts_and_each_split_has_numbers_to_plot(author):
    author.save(pairs(100))
    definitions = build_definitions(author.folder / "datasets", store=author.store)
    job = definitions.resolve_job_def("d__job")
    refused = job.execute_in_process(raise_on_error=False)
    assert "`accept: true` in the Launchpad" in str(refused.all_events)
    result = job.execute_in_process({"ops": {"d__splits": {"config": {"accept": True}}}})
    removed = [
        each.metadata["removed"]
        for each in result.asset_materializations_for_node("d__splits")
        if "removed" in each.metadata
    ]
    assert [type(each) for each in removed] == [dg.IntMetadataValue] * 3
    assert sum(each.value for each in removed) == 100
