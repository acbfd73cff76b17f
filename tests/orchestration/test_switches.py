"""`accept`, `resplit` and `retire` in a form that the Launchpad keeps from run to run."""

import re

import dagster as dg
import pytest
import yaml

from skynet_pipeline import load
from tests.orchestration.host import QUIET, Host, checks, failure, materialized
from tests.orchestration.resumable import job
from tests.project import pairs

ACCEPT, RESPLIT, RETIRE = {"accept": True}, {"resplit": True}, {"retire": True}


def advised(message):
    """The run config that a message gives for using a switch once more."""
    return yaml.safe_load(re.search("once more, write `(.*?)`", message)[1])


def size():
    return sum(len(load("d").cases(split)) for split in ("train", "val", "test"))


def ids_in_test():
    return set(load("d").test["id"])


@pytest.fixture
def accepted(host):
    """A cut from 200 cases to 120 has stopped a run, and has been accepted."""
    host.dataset(pairs(200))
    host.run()
    host.write(pairs(120))
    host.run(succeeds=False)
    host.run(config=ACCEPT)
    assert size() == 120
    return host


@pytest.fixture
def resplit(host):
    host.dataset()
    host.run()
    host.run(config=RESPLIT | {"seed": 1})
    assert host.versions == 2
    return host


def test_a_leftover_accept_lets_no_later_cut_through_however_often_it_is_run(accepted):
    accepted.run()
    accepted.write(pairs(60))
    for _ in range(2):
        result = accepted.run(config=ACCEPT, succeeds=False)
    assert size() == 120

    message = checks(result)["large_change"].metadata["message"].value
    assert message in failure(result)
    accepted.run(config=(again := advised(message)))
    assert size() == 60
    accepted.write(pairs(30))
    for leftover in (again, ACCEPT):
        assert advised(failure(accepted.run(config=leftover, succeeds=False))) == {"accept": 3}


def test_accept_counts_again_after_a_stop_but_only_for_the_change_that_stopped(accepted):
    accepted.write(pairs(70))
    accepted.run(succeeds=False)
    accepted.write(pairs(30))
    accepted.run(config=ACCEPT, succeeds=False)
    accepted.write(pairs(70))
    accepted.run(config=ACCEPT)
    assert size() == 70


def test_a_leftover_accept_does_not_stop_an_ordinary_change(accepted):
    accepted.write(pairs(130))
    shown = materialized(accepted.run(config=ACCEPT))["d/test"].metadata
    assert "take it out of the Launchpad" in shown["warnings"].value
    assert size() == 130


def test_an_accept_that_had_nothing_to_accept_is_spent_too(host):
    host.dataset()
    host.run(config=ACCEPT)
    host.write(pairs(20))
    host.run(config=ACCEPT, succeeds=False)
    assert size() == 40


def test_a_leftover_resplit_stops_and_both_of_its_remedies_work(resplit):
    before = ids_in_test()
    resplit.write(pairs(60))
    message = failure(resplit.run(config=RESPLIT | {"seed": 1}, succeeds=False))
    assert resplit.versions == 2

    resplit.run()
    assert before < ids_in_test()
    resplit.run(config=RESPLIT | {"seed": 1}, succeeds=False)
    resplit.run(config=advised(message) | {"seed": 5})
    assert not before <= ids_in_test()


def test_a_stop_that_asks_for_accept_does_not_revive_a_leftover_resplit(resplit):
    resplit.write(pairs(20))
    resplit.run(succeeds=False)
    resplit.run(config=RESPLIT | ACCEPT, succeeds=False)
    assert resplit.versions == 2


def test_resplit_counts_again_when_a_warning_asks_for_it(resplit):
    resplit.dataset(seed=2)
    assert "`resplit: true`" in materialized(resplit.run())["d/test"].metadata["warnings"].value
    assert materialized(resplit.run(config=RESPLIT))["d/test"].metadata["seed"].value == "2"


def test_a_switch_is_not_spent_by_a_run_that_fails_or_makes_no_split(host):
    host.dataset()
    host.run()
    host.run("d/table", config=RESPLIT)
    host.run()
    host.write([*pairs(40), {"text": "forgotten", "label": ""}])
    host.run(config=RESPLIT | {"seed": 1}, succeeds=False)
    host.write(pairs(41))
    result = host.run(config=RESPLIT | {"seed": 1})
    assert materialized(result)["d/test"].metadata["seed"].value == "1"


def test_a_leftover_retire_settles_no_later_contradiction(host):
    def pin_a_test_case_to_train():
        cases[load("d").test["row"][0] - 1]["split"] = "train"
        host.write(cases)

    cases = [case | {"split": ""} for case in pairs(200)]
    host.dataset(cases, split_column="split")
    host.run()
    pin_a_test_case_to_train()
    host.run(config=RETIRE)
    pin_a_test_case_to_train()
    message = failure(host.run(config=RETIRE, succeeds=False))
    assert host.versions == 2
    host.run(config=advised(message))
    assert host.versions == 3


@pytest.mark.parametrize("config", [ACCEPT, RESPLIT], ids=str)
def test_re_executing_a_run_succeeds_until_the_data_is_cut_again(project, dagster_home, config):
    def execute(**how):
        with dg.execute_job(dg.reconstructable(job), dagster_home, **how) as result:
            return result.run_id, result.success

    host = Host(project, dagster_home)
    project.write("mended", "")
    host.dataset(pairs(80))
    host.run()
    host.write(pairs(40) if config == ACCEPT else pairs(90))
    first, _ = execute(run_config=QUIET | {"ops": {"d__splits": {"config": config}}})
    assert execute(reexecution_options=dg.ReexecutionOptions(first))[1]
    assert host.versions == 2
    host.write(pairs(20))
    assert not execute(reexecution_options=dg.ReexecutionOptions(first))[1]
    assert host.versions == 2


def test_the_commands_flags_count_every_time(project, dagster_home):
    for count in (160, 80, 40):
        project.run(project.write("d.csv", pairs(count)), "--accept")
        assert size() == count


@pytest.mark.parametrize("value", ["false", -1, 0.5])
def test_a_switch_with_another_kind_of_value_is_refused(host, value):
    host.dataset()
    result = host.run(config={"accept": value}, succeeds=False)
    assert "is not true, false or a number" in failure(result)
