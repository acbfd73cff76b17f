"""Each remedy that a message names is followed, on the command line and in Dagster."""

import re

import dagster as dg
import pytest

from skynet_pipeline import load
from tests.history.team import Checkout
from tests.orchestration.host import Host, checks, failure
from tests.project import check, pairs, sentence

# Of the first 60 rows, 2k and 2k + 1 are near-duplicates and share a group.
ROWS = [
    {
        "text": " ".join(sentence(family * 9 + at) for at in range(3)) + f" {n}",
        "group": family,
        "pin": ["train", "val", "test", "", ""][n % 5],
        "label": "abc"[n // 2 % 3],
    }
    for n in range(120)
    for family in [n // 2 if n < 60 else n]
]
COLUMNS = {"text": "input", "label": "output", "pin": "skip"}
LEAKY = {"columns": COLUMNS, "leakage": "warn"}
SETTINGS = [{"leakage": "prevent"}, {"group_by": "group"}, {"split_column": "pin"}]


@pytest.fixture
def host(project):
    with dg.DagsterInstance.ephemeral(settings={"telemetry": {"enabled": False}}) as instance:
        yield Host(project, instance)


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_a_setting_turned_on_midway_blocks_until_the_test_cases_are_retired(project, setting):
    checkout = Checkout.new(project.folder, ROWS, **LEAKY)
    checkout.run()
    before = checkout.splits()
    checkout.configure(fail_on=["test_history"], **LEAKY | setting)
    assert "Run once with --retire" in checkout.refusal("run")

    report = checkout.run("--retire")
    after = checkout.splits()
    moves = [(at + 1, *ends) for at, ends in enumerate(zip(before, after, strict=True))]
    listed = [(each["row"], each["from"], each["to"]) for each in report["retired"] if each["from"]]
    assert listed == [move for move in moves if move[1] != move[2]]
    assert "test" in {origin for _, origin, _ in listed}
    assert "test" not in {target for _, _, target in listed}
    if "split_column" in setting:
        assert all(row["pin"] in ("", "test", at) for row, at in zip(ROWS, after, strict=True))
    else:
        homes = after if "group_by" in setting else [each == "test" for each in after]
        assert homes[:60:2] == homes[1:60:2]
    checkout.assert_quiet()

    fresh = [row | {"group": "", "pin": ""} for row in pairs(80, start=5000)]
    checkout.save(ROWS + fresh)
    checkout.run()
    assert checkout.splits()[:120] == after
    assert checkout.splits().count("test") > after.count("test") + 80 * 0.15


def test_a_retirement_lists_what_it_moves(project):
    checkout = Checkout.new(project.folder, ROWS, **LEAKY)
    checkout.run()
    said = checkout.cli("run", "--retire")
    assert re.search(r"row \d+ +\w+-1 +test +train", said.stdout)
    assert check(checkout.run(), "leakage")["passed"]


def test_test_cases_that_were_once_trained_on_are_retired_as_advised(project):
    checkout = Checkout.new(project.folder, pairs(100), stable=False)
    checkout.run()
    trained = {at for at, split in enumerate(checkout.splits()) if split != "test"}
    checkout.save(pairs(101))
    advice = check(checkout.run(), "test_history")["message"]
    assert "Take `stable: false` out of the spec" in advice
    assert "nothing is retired with `stable: false`" in checkout.cli("run", "--retire").stderr

    checkout.configure()
    advice = check(checkout.run(), "test_history")["message"]
    left = checkout.run("--retire")["counts"]["test"]
    assert re.search(f"--retire, .* leaves it {left} cases?. Or run once with --resplit", advice)
    assert not trained & set(checkout.rows_by_split()["test"])
    checkout.assert_quiet()


@pytest.mark.parametrize("left", [39, 40], ids=["moved", "copied"])
def test_a_trained_row_that_is_put_in_the_test_source_stays_out_of_test(project, left):
    checkout = Checkout.new(project.folder, pairs(40), test_source="test.csv")
    checkout.write("datasets/test.csv", pairs(10, start=40))
    checkout.run()
    checkout.save(pairs(left))
    checkout.write("datasets/test.csv", pairs(11, start=39))
    assert "leaves it 10 cases" in checkout.refusal("run")
    checkout.run("--retire")
    assert sorted(checkout.rows_by_split()["test"]) == list(range(left + 1, left + 11))
    assert "overrules 1 pin" in check(checkout.run(), "test_history")["message"]


def test_retire_is_not_offered_where_the_pins_contradict_each_other(project):
    rows = [row | {"pin": ["train", "val"][n % 2]} for n, row in enumerate(ROWS)]
    keys = {"columns": COLUMNS, "group_by": "group", "split_column": "pin"}
    message = Checkout.new(project.folder, rows, **keys).refusal("run", "--retire")
    assert message.strip().endswith("Correct these rows or the setting.")


def test_a_resplit_takes_effect_though_the_split_comes_out_the_same(project):
    checkout = Checkout.new(project.folder, pairs(100), stable=False)
    checkout.run()
    checkout.save(pairs(101))
    checkout.run()
    checkout.configure(fail_on=["test_history"])
    before = checkout.rows_by_split()
    assert "An earlier version trained" in checkout.refusal("run")
    assert checkout.run("--resplit")["history"] == "new"
    assert checkout.rows_by_split() == before
    checkout.assert_still_warns_of_resplit()


def test_later_runs_remember_that_cases_crossed_at_a_resplit(author):
    crossed = check(author.run("--resplit"), "test_history")["count"]
    author.lose_store()
    message = check(author.run(), "test_history")["message"]
    assert f"at a resplit, in which {crossed} crossed" in message
    assert crossed > 0


@pytest.mark.parametrize("remedy", ["retire", "resplit"])
def test_the_launchpad_is_told_its_own_remedies(host, remedy):
    host.dataset(ROWS, **LEAKY)
    host.run()
    host.dataset(ROWS, columns=COLUMNS)
    message = checks(host.run(succeeds=False))["large_change"].metadata["message"].value
    assert f"`{remedy}: true` in the Launchpad" in message
    assert "--" not in message
    host.run(config={remedy: True})
    later = checks(host.run())
    assert (later["leakage"].passed, later["test_history"].passed) == (True, remedy == "retire")


def test_a_launchpad_seed_that_stable_overrides_gets_a_warning(host):
    host.dataset()
    host.run()
    logs = host.instance.all_logs(host.run(config={"seed": 7}).run_id)
    (warning,) = [each.user_message for each in logs if each.level == 30]
    assert warning.startswith("the seed 7 moves no case")
    assert "`resplit: true` in the Launchpad" in warning


def test_dagster_blocks_a_run_whose_store_was_lost_until_it_is_resplit(host):
    host.dataset(lock=False)
    host.run()
    Checkout(host.project.folder).lose_store()
    host.write(pairs(50))
    for _ in range(2):
        assert "Dagster recorded version 1" in failure(host.run(succeeds=False))
    host.run(config={"resplit": True})
    assert "cannot be told" in checks(host.run())["test_history"].metadata["message"].value
    host.write(pairs(60))
    assert checks(host.run())["test_history"].passed


def test_dagster_goes_on_without_the_store_only_while_the_lock_accounts_for_it(host):
    checkout = Checkout(host.project.folder)
    host.dataset()
    host.run()
    first, deployed = checkout.splits(), checkout.lock.read_bytes()

    def run_on_a_new_disk(size, succeeds=True):
        checkout.lose_store()
        checkout.lock.write_bytes(deployed)
        host.write(pairs(size))
        return host.run(succeeds=succeeds)

    run_on_a_new_disk(40)
    run_on_a_new_disk(60)
    second, updated = checkout.splits(), checkout.lock.read_bytes()
    assert second[:40] == first
    assert "deploy that lock" in failure(run_on_a_new_disk(80, succeeds=False))

    checkout.lock.write_bytes(updated)
    host.run()
    assert checkout.splits()[:60] == second


def test_a_dataset_that_is_not_stable_is_warned_of_a_lost_store(host):
    host.dataset(stable=False)
    host.run()
    Checkout(host.project.folder).lose_store()
    assert "cannot be told" in checks(host.run())["test_history"].metadata["message"].value
    assert load("d").version == 1


def test_another_store_is_not_taken_for_a_lost_one(host, monkeypatch):
    host.dataset(lock=False)
    host.run()
    monkeypatch.setenv("SKYNET_PIPELINE_STORE", str(host.project.folder / "other"))
    assert "no history" in checks(host.run())["test_history"].metadata["message"].value
