"""Adding, deleting and correcting a few rows publishes, and picking on test does not."""

import csv
import random

import pytest

from skynet_pipeline import load
from tests.history.team import Checkout
from tests.project import check, pairs, sentence
from tests.splits.histories import Versions

ALIKE = ["Why do I need to verify my funds?", "What do I need to do to verify my funds?"]


def without(rows, numbers):
    return [row for at, row in enumerate(rows) if at not in numbers]


@pytest.fixture(scope="module")
def banking(shared):
    with (shared / "real" / "banking77_test.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_deleting_a_hundredth_of_banking77_again_and_again_retires_nothing(project, banking):
    dice, rows = random.Random(0), banking
    project.run(project.write("a.csv", rows))
    for _ in range(6):
        rows = without(rows, dice.sample(range(len(rows)), len(rows) // 100))
        assert project.run(project.write("a.csv", rows))["retired"] == []


@pytest.mark.parametrize("keeps_store", [True, False])
@pytest.mark.parametrize("deleted", [0, 1])
def test_a_pair_that_passed_the_audit_stays_passed(project, keeps_store, deleted):
    rows = [row | {"pin": ""} for row in pairs(60)]
    trained = {"text": ALIKE[deleted], "label": "a", "pin": "train"}
    tested = {"text": ALIKE[1 - deleted], "label": "a", "pin": "test"}
    checkout = Checkout.new(project.folder, [tested, trained, *rows], split_column="pin")
    checkout.run()
    if not keeps_store:
        checkout.lose_store()
    checkout.save([tested | {"pin": ""}, *rows])
    assert checkout.run()["retired"] == []
    assert checkout.splits()[0] == "test"


def bridged(project, bridges):
    """Each new row repeats a test case, and is in the group of a train case."""
    rows = [{"text": f"{sentence(n)} {sentence(-n)}", "label": "ab"[n % 2]} for n in range(1, 201)]
    rows = [row | {"group": n} for n, row in enumerate(rows)]
    columns = {"text": "input", "label": "output"}
    checkout = Checkout.new(project.folder, rows, columns=columns, group_by="group")
    checkout.run()
    homes = checkout.rows_by_split()
    pairs_of_rows = list(zip(homes["test"], homes["train"], strict=False))[:bridges]
    added = [rows[test] | {"group": rows[train]["group"]} for test, train in pairs_of_rows]
    return checkout, rows, added, [test for test, _ in pairs_of_rows]


def test_a_row_that_ties_a_test_case_to_train_retires_it_and_is_named(project):
    checkout, rows, added, (tested,) = bridged(project, 1)
    checkout.save(rows + added)
    report = checkout.run()
    assert [(each["row"], each["to"]) for each in report["retired"]] == [(tested + 1, "train")]
    assert f"row {tested + 2} because of row 202" in check(report, "test_history")["message"]
    checkout.assert_quiet()


@pytest.mark.parametrize("flag", ["--retire", "--accept"])
def test_retirements_add_up_as_losses_from_test(project, flag):
    checkout, rows, added, tested = bridged(project, 4)
    for count in (1, 2, 3):
        checkout.save(rows + added[:count])
        checkout.run()
    checkout.save(rows + added)
    said = checkout.cli("run", code=1)
    assert "counting 3 from earlier runs" in said.stderr
    assert f"row {tested[3] + 2} because of row 205" in said.stderr
    assert rows[tested[3]]["text"] not in said.output + str(checkout.run(code=1))
    checkout.run(flag)
    assert checkout.splits()[tested[3]] == "train"


def test_a_case_that_a_saved_source_retires_leaves_this_test_too(project):
    checkout, rows, added, (tested,) = bridged(project, 1)
    checkout.spec("copy", source="library:d", exports=[])
    checkout.run("datasets/copy.yaml")
    checkout.save(rows + added)
    checkout.run("datasets/d.yaml")
    assert [each["row"] for each in checkout.run("datasets/copy.yaml")["retired"]] == [tested + 1]


def weeks(checkout, rows, count, choose):
    """Each week the chosen rows are replaced. Gives the week of the first stop, if there is one."""
    for week in range(1, count + 1):
        gone = choose(checkout.rows_by_split())
        rows[:] = without(rows, gone) + pairs(len(gone), start=1000 * week)
        checkout.save(rows)
        if checkout.cli("run", code=None).exit_code:
            return week
    return None


def test_replacing_rows_at_random_never_stops_and_picking_on_test_does(project):
    checkout, dice = Checkout.new(project.folder, rows := pairs(400)), random.Random(0)
    checkout.run()
    assert weeks(checkout, rows, 12, lambda homes: dice.sample(range(400), 12)) is None
    assert weeks(checkout, rows, 12, lambda homes: homes["test"][:3] + homes["train"][:3]) <= 4


def test_losses_that_were_excused_do_not_come_back_from_an_older_store(project):
    author = Checkout.new(project.folder / "author", rows := pairs(200))
    author.run()
    author.save(rows := without(rows, author.rows_by_split()["test"][:1]))
    author.run()
    teammate = author.clone(project.folder / "teammate")
    teammate.run()
    author.save(without(rows, author.rows_by_split()["train"][:8]))
    author.run()
    author.commit()
    teammate.git("pull")
    teammate.run("--frozen")


@pytest.mark.parametrize("count", [1, 60])
@pytest.mark.parametrize("from_lock", [False, True])
def test_a_row_whose_id_was_trained_on_does_not_enter_test(count, from_lock):
    rows = [row | {"n": n} for n, row in enumerate(pairs(200))]
    versions = Versions(id_column="n")
    first = versions.add(rows)
    versions = versions.clone() if from_lock else versions
    edited = [at for at, split in enumerate(first) if split == "train"][:count]
    old_wordings = [rows[at] | {"n": 1000 + at} for at in edited]
    for at in edited:
        rows[at] = rows[at] | {"text": sentence(5000 + at)}
    splits = versions.add(
        rows + old_wordings + [row | {"n": 2000 + n} for n, row in enumerate(pairs(5, 900))]
    )
    assert "test" not in [splits[at] for at in edited] + splits[200 : 200 + count]
    assert [at for at in range(200) if first[at] == "test" != splits[at]] == []


def test_a_train_row_that_is_given_the_text_of_a_deleted_test_case_stays_out_of_test():
    rows = [row | {"n": n} for n, row in enumerate(pairs(100))]
    versions = Versions(id_column="n")
    first = versions.add(rows)
    tested, trained = first.index("test"), first.index("train")
    versions.add(without(rows, [tested]))
    assert (
        versions.add([rows[tested] | {"n": trained}, *without(rows, [tested, trained])])[0]
        != "test"
    )


def test_relabelling_within_test_is_limited(project):
    project.run(project.write("a.csv", rows := pairs(1000)))
    tested = [row - 1 for row in load("a").test["row"]]

    def relabelled(count):
        changed = [
            row | {"label": "z"} if at in tested[:count] else row for at, row in enumerate(rows)
        ]
        return project.write("a.csv", changed)

    said = check(project.run(relabelled(25), code=1), "large_change")["message"]
    assert "25 of 150 test cases were relabelled" in said
    assert project.run(relabelled(15))["version"] == 2
    assert project.run(relabelled(40), "--accept")["version"] == 3


def test_what_is_true_of_a_version_stays_with_it(project):
    project.run(project.write("a.csv", pairs(100)))
    project.run(path := project.write("a.csv", pairs(60)), "--resplit", "--accept")
    for flags in ((), (), ("--max-change=0.2",)):
        report = project.run(path, *flags)
        (shown,) = project.lines("library", "show", "a", "--json")
        for found in (report, shown):
            assert "A resplit exposes" in check(found, "test_history")["message"]
            assert "It was accepted" in check(found, "large_change")["message"]
    results = project.write("r.csv", [{"id": id_, "score": 1} for id_ in load("a").test["id"]])
    assert "A resplit exposes" in project.cli("score", "a", results).output


def test_a_near_copy_of_what_a_train_row_once_said_stays_out_of_test():
    rows = [row | {"n": n} for n, row in enumerate(pairs(200))]
    versions = Versions(id_column="n")
    trained = [at for at, split in enumerate(versions.add(rows)) if split == "train"][:60]
    copies = [rows[at] | {"n": 1000 + at, "text": rows[at]["text"] + "s"} for at in trained]
    for at in trained:
        rows[at] = rows[at] | {"text": sentence(5000 + at)}
    versions.add(rows)
    assert "test" not in versions.add(rows + copies)[200:]
