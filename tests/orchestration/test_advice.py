"""What a run says in Dagster's UI, and whether doing that works."""

import re
import shlex
import shutil

import pytest

from skynet_pipeline import load
from tests.orchestration.host import checks, materialized
from tests.project import pairs


def warnings(host, result):
    return [each.user_message for each in host.instance.all_logs(result.run_id) if each.level == 30]


def refusal(result):
    (message,) = {
        each.metadata["message"].value
        for each in checks(result).values()
        if not each.passed and each.severity.name == "ERROR"
    }
    assert "--" not in re.sub("`.*?`", "", message)
    return message


def test_a_leak_that_stops_the_run_says_where_each_remedy_goes(host):
    host.dataset()
    host.run()
    # A run retires a few cases by itself, so most of test is given away.
    leaked = load("d").cases("test")[:4]
    host.project.write("datasets/prompt.txt", "\n".join(case["input"]["text"] for case in leaked))
    host.dataset(artifact="prompt.txt")
    message = refusal(host.run(succeeds=False))
    assert "once with `retire: true` in the Launchpad, which" in message
    assert "set `leakage: warn` in the spec, which" in message

    host.run(config={"retire": True})
    assert not {case["id"] for case in leaked} & set(load("d").test["id"])


def test_two_switches_are_named_together(host):
    host.dataset(cases := pairs(40))
    host.run()
    host.project.write("datasets/prompt.txt", "\n".join(each["text"] for each in cases))
    host.dataset(artifact="prompt.txt")
    message = refusal(host.run(config={"retire": True}, succeeds=False))
    assert "with `retire: true` and `accept: true` in the Launchpad, to empty test" in message
    host.run(config={"retire": True, "accept": True})
    assert load("d").test.is_empty()


def test_a_large_change_gives_a_command_and_a_switch_that_work(host, monkeypatch):
    host.dataset()
    host.run()
    host.write(pairs(20))
    message = refusal(host.run(succeeds=False))
    assert "run once with `accept: true` in the Launchpad." in message

    (command,) = re.findall("`skynet-pipeline (diff .*?)`", message)
    assert "20 removed" in host.project.cli(*shlex.split(command), code=None).stdout
    host.run(config={"accept": True})
    assert host.versions == 2


def test_a_seed_that_the_lock_overrules_is_not_shown_as_the_versions(host):
    host.dataset()
    seed = materialized(host.run())["d/test"].metadata["seed"].value
    test = load("d").test
    shutil.rmtree(host.project.store)

    result = host.run(config={"seed": 7})
    assert set(load("d").test["id"]) == set(test["id"])
    assert materialized(result)["d/test"].metadata["seed"].value == seed != "7"
    (warning,) = warnings(host, result)
    assert f"the seed 7 moves no case, and {seed} is kept" in warning
    assert "put it in the spec and run once with `resplit: true` in the Launchpad" in warning


def test_fractions_that_the_history_overrules_get_a_warning(host):
    host.dataset()
    host.run()
    fractions = {"train": 0.5, "val": 0.25, "test": 0.25}
    (warning,) = warnings(host, host.run(config={"fractions": fractions}))
    assert "ask for 20 / 10 / 10, but 28 / 6 / 6 is kept" in warning

    host.dataset(fractions=fractions)
    host.run(config={"resplit": True})
    host.run()
    assert len(load("d").test) == 10


@pytest.mark.parametrize("kept", [30, 150])
def test_a_cut_sheet_on_an_empty_store_gets_no_advice_on_settings_that_never_changed(host, kept):
    cases = [case | {"label": f"class {at % 4}"} for at, case in enumerate(pairs(200))]
    host.dataset(cases, stratify_by="label")
    host.run()
    in_test = set(load("d").test["row"])
    shutil.rmtree(host.project.store)
    # The cut takes the test cases first, which leaves the splits furthest from their shares.
    rows = sorted(range(1, 201), key=in_test.__contains__)[:kept]
    host.write([cases[row - 1] for row in sorted(rows)])
    stopped = host.run(succeeds=False)
    assert "`accept: true`" in refusal(stopped)
    for result in (stopped, host.run(config={"accept": True}), host.run()):
        assert [text for text in warnings(host, result) if "resplit" in text] == []
