"""Clones, merges, moved folders and CI, with real git."""

import random

import pytest

from tests.history.team import Checkout
from tests.project import check, pairs, sentence


@pytest.fixture
def author(author):
    """It commits its data, so its lock is plain. test_sealed_lock.py has the other kinds."""
    author.git("add", "datasets/d.csv")
    author.lock.unlink()
    author.run()
    return author


def test_a_clone_gets_the_same_cases_in_the_same_order(project, author):
    teammate = author.clone(project.folder / "teammate")
    report = teammate.run("--frozen")
    assert (report["history"], report["seed"]) == ("continued", author.run()["seed"])
    assert teammate.rows_by_split() == author.rows_by_split()
    assert teammate.git("status", "--porcelain").stdout == ""


def test_without_the_lock_a_clone_says_that_it_cannot_tell(project, author):
    author.lock.unlink()
    teammate = author.clone(project.folder / "teammate")
    report = teammate.run()
    assert teammate.splits() != author.splits()
    assert report["history"] == "new"
    assert "There is no history" in check(report, "test_history")["message"]


def test_runs_that_each_have_a_new_disk_follow_the_lock(author):
    before = author.splits()
    for size in (120, 140):
        author.lose_store()
        author.save(pairs(size))
        author.run()
        assert author.splits()[: len(before)] == before
        before = author.splits()


def test_a_run_from_the_parent_folder_follows_the_lock(project, author):
    project.run("author/datasets/d.yaml")
    assert Checkout(project.folder).rows_by_split() == author.rows_by_split()


def test_an_edited_name_follows_the_lock(author):
    author.configure(name="Tickets")
    assert author.run()["version"] == 1
    assert author.rows_by_split("Tickets") == author.rows_by_split("d")


def test_a_spec_run_under_another_name_follows_its_lock_and_leaves_it_alone(author):
    locked = author.lock.read_bytes()
    author.save(pairs(110))
    author.run("datasets/d.yaml", "--name=trial")
    assert author.splits("trial")[:100] == author.splits()
    assert author.lock.read_bytes() == locked


def test_another_file_under_the_datasets_name_follows_its_lock(author):
    before = author.splits()
    author.lose_store()
    author.run(author.write("export.csv", pairs(110)), "--name=d")
    assert author.splits()[:100] == before


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_branches_that_add_different_cases_merge_with_no_case_moving(project, author, style):
    teammate = author.clone(project.folder / "teammate")
    for checkout, start in ((author, 1000), (teammate, 2000)):
        checkout.save(pairs(100) + pairs(60, start))
        checkout.run()
        checkout.commit()
    expected = author.splits() + teammate.splits()[100:]
    author.git("config", "merge.conflictStyle", style)
    author.git("pull", "--no-rebase", teammate.folder, check=False)
    assert "<<<<<<<" in author.lock.read_text()

    author.save(pairs(100) + pairs(60, 1000) + pairs(60, 2000))
    assert "a merge that is not tidied up" in author.refusal("run", "--frozen")
    author.run()
    assert author.splits() == expected
    assert "<<<<<<<" not in author.lock.read_text()
    author.assert_quiet()


def test_branches_that_placed_one_case_differently_block_until_it_is_retired(project, author):
    teammate = author.clone(project.folder / "teammate")
    for checkout, own in ((author, []), (teammate, pairs(7, start=500))):
        checkout.save(pairs(160) + own)
        checkout.run()
        checkout.commit()
    ours, theirs = author.splits(), teammate.splits()
    author.git("pull", "--no-rebase", teammate.folder, check=False)
    author.save(pairs(160) + pairs(7, start=500))

    message = author.refusal("run")
    assert "by different branches" in message
    assert "--retire" in message
    report = author.run("--retire")
    in_test = [at for at, split in enumerate(author.splits()[:160]) if split == "test"]
    assert in_test == [at for at in range(160) if ours[at] == theirs[at] == "test"]
    disputed = [at + 1 for at in range(160) if ours[at] != theirs[at]]
    assert [each["row"] for each in report["retired"]] == disputed != []
    author.assert_quiet()

    author.commit()
    teammate.git("pull", "--no-rebase")
    assert "left test for good" in teammate.cli("run", "--frozen").stderr
    assert teammate.rows_by_split() == author.rows_by_split()
    teammate.assert_quiet()


@pytest.mark.parametrize("keys", [{}, {"id_column": "n"}], ids=str)
def test_a_case_that_another_branch_trained_on_in_another_spelling_is_found(project, keys):
    rows = [{"n": n} | row for n, row in enumerate(pairs(160))]
    columns = {"text": "input", "label": "output"}
    author = Checkout.new(project.folder / "author", rows[:100], columns=columns, **keys)
    author.run()
    teammate = author.clone(project.folder / "teammate")
    respelled = [
        row | {"text": sentence(row["n"] + 500) if keys else f"{row['text']}?"}
        for row in rows[:99:-1]
    ]
    for checkout, added in ((author, rows[100:]), (teammate, respelled)):
        checkout.save(rows[:100] + added)
        checkout.run()
        checkout.commit()
    trained = {
        row["n"] for row, at in zip(respelled, teammate.splits()[100:], strict=True) if at != "test"
    }
    author.git("pull", "--no-rebase", teammate.folder, check=False)
    author.save(rows)
    exposed = trained & set(author.rows_by_split()["test"])
    assert check(author.run("--accept"), "test_history")["count"] == len(exposed) > 0
    assert not trained & set(author.rows_by_split()["test"])


def test_deleting_the_trained_originals_of_test_cases_does_not_hide_the_exposure(author):
    copies = [row | {"text": f"{row['text']} ok"} for row in pairs(100)]
    author.save(pairs(100) + copies)
    author.run("--leakage=warn")
    splits = author.splits()
    exposed = sum(new == "test" != old for old, new in zip(splits[:100], splits[100:], strict=True))
    author.save(copies)
    assert len(author.run("--accept")["retired"]) == exposed > 0


def test_a_run_without_stable_counts_what_crosses_the_lock(author):
    author.lose_store()
    locked = author.lock.read_bytes()
    assert not check(author.run("--no-stable"), "test_history")["passed"]
    assert author.lock.read_bytes() == locked


def test_a_resplit_in_the_lock_is_followed_and_said(project, author):
    teammate = author.clone(project.folder / "teammate")
    teammate.run()
    author.run("--resplit")
    author.commit()
    teammate.git("pull", "--no-rebase")
    said = teammate.cli("run", "--frozen", "--fail-on=test_history").stderr
    assert "d.lock has been resplit" in said
    assert "An earlier version trained or selected on" in said
    assert teammate.rows_by_split() == author.rows_by_split()
    teammate.assert_still_warns_of_resplit()


def test_a_resplit_in_the_store_is_followed_and_can_be_undone_as_the_run_says(author):
    author.commit()
    before = author.rows_by_split()
    author.run("--resplit")
    resplit = author.rows_by_split()
    author.git("checkout", "--", ".")
    assert "this store has been resplit since d.lock" in author.cli("run").stderr
    assert author.rows_by_split() == resplit != before
    assert author.git("status", "--porcelain").stdout == ""

    author.lock.unlink()
    author.run()
    author.assert_still_warns_of_resplit()
    assert author.rows_by_split() == resplit

    author.git("checkout", "--", ".")
    author.cli("library", "delete", "d", "--yes")
    author.run("--frozen")
    assert author.rows_by_split() == before


def test_cases_added_beside_a_resplit_keep_their_splits_in_the_merge(project, author):
    teammate = author.clone(project.folder / "teammate")
    teammate.save(pairs(130))
    teammate.run()
    teammate.commit()
    author.run("--resplit")
    author.commit()
    expected = author.splits() + teammate.splits()[100:]
    author.git("pull", "--no-rebase", teammate.folder, check=False)
    author.run()
    assert author.splits() == expected
    author.assert_quiet()


def test_frozen_says_what_would_change_and_changes_nothing(author):
    rows = pairs(102)
    rows[3]["label"], rows[4]["text"] = "other", rows[4]["text"] + " please"
    author.save(rows[:9] + rows[10:])
    locked = author.lock.read_bytes()
    report = author.run("--frozen", code=1)
    assert (
        "2 cases added (row 101, row 102); 1 case removed; 1 case edited (row 6); "
        "1 case relabelled (row 5). Run without --frozen"
    ) in report["error"]
    assert (report["status"], author.lock.read_bytes()) == ("refused", locked)
    assert author.run()["version"] == 3
    author.assert_quiet()


def test_frozen_fails_on_a_missing_lock_and_says_when_there_is_none_to_keep(author):
    author.lock.unlink()
    assert "d.lock is missing" in author.refusal("run", "--frozen")
    author.configure(lock=False)
    assert "no lock for --frozen" in author.cli("run", "--frozen").stderr
    assert not author.lock.exists()


def test_reordering_the_sheet_leaves_the_lock_as_it_is(author):
    author.save(random.Random(0).sample(pairs(100), 100))
    author.run("--frozen")


def test_each_run_is_stable_unless_it_is_told_otherwise(project):
    checkout = Checkout(project.folder)
    project.run(project.write("a.csv", pairs(60)))
    assert project.run("a.csv", "--stable")["status"] == "unchanged"
    first = checkout.splits("a")
    assert "--name 'a'" in project.refusal("run", project.write("new/a.csv", pairs(70)))
    project.run("new/a.csv", "--name=a")
    assert checkout.splits("a")[:60] == first

    project.run("new/a.csv", "--name=a", "--no-stable")
    second = checkout.splits("a")
    project.run(project.write("new/a.csv", pairs(80)), "--name=a")
    assert first != second[:60]
    assert second == checkout.splits("a")[:70]


def test_a_lock_keeps_a_clone_stable_though_the_spec_does_not_say_so(project, author):
    author.spec("d", source="d.csv", exports=[])
    teammate = author.clone(project.folder / "teammate")
    teammate.run("--frozen")
    assert teammate.splits() == author.splits()
