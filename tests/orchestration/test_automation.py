import os

import dagster as dg
import polars as pl
import pytest

from skynet_pipeline import load
from tests.orchestration.host import QUIET
from tests.project import pairs


class Watcher:
    def __init__(self, host, *assets):
        self.host, self.cursor, self.reason = host, None, None
        self.definitions = host.definitions(*assets)

    def tick(self):
        with dg.build_sensor_context(
            self.host.instance, self.cursor, definitions=self.definitions
        ) as context:
            outcome = self.definitions.resolve_sensor_def("d__watch").evaluate_tick(context)
        self.cursor, self.reason = outcome.cursor, outcome.skip_message
        assert all(request.run_key is None for request in outcome.run_requests)
        return len(outcome.run_requests)

    def runs(self):
        """How many runs are asked for while nothing more is written."""
        return sum(self.tick() for _ in range(3))


@pytest.fixture
def watcher(host):
    host.dataset(source="*.csv", watch=True)
    watcher = Watcher(host)
    assert watcher.runs() == 1
    return watcher


def test_the_sensor_fires_once_for_a_change_and_again_for_a_change_back(host, watcher):
    host.write(pairs(41))
    assert watcher.runs() == 1
    host.write(pairs(40))
    assert watcher.runs() == 1


def test_the_sensor_ignores_a_touch_and_a_save_of_the_same_content(host, watcher):
    os.utime(host.project.folder / "datasets/d.csv", (1, 1))
    assert watcher.runs() == 0
    host.write(pairs(40))
    assert watcher.runs() == 0


def test_the_sensor_fires_when_a_glob_gains_or_loses_a_file(host, watcher):
    more = host.project.write("datasets/more.csv", pairs(5, start=40))
    assert watcher.runs() == 1
    host.project.write("datasets/~$more.csv", "a lock file")
    assert watcher.runs() == 0
    more.unlink()
    assert watcher.runs() == 1


def test_the_sensor_waits_for_a_file_that_is_still_being_written(host, watcher):
    for count in range(41, 45):
        host.write(pairs(count))
        assert watcher.tick() == 0
    assert watcher.tick() == 1


def test_the_sensor_says_that_a_source_is_missing_and_goes_on(host, watcher):
    (host.project.folder / "datasets/d.csv").unlink()
    assert watcher.runs() == 0
    assert "no file matches" in watcher.reason
    host.write(pairs(41))
    assert watcher.runs() == 1


def test_the_sensor_follows_the_data_version_of_an_upstream_asset(host):
    def raw(count):
        @dg.asset(name="raw")
        def frame():
            version = dg.DataVersion(str(count))
            return dg.MaterializeResult(value=pl.DataFrame(pairs(count)), data_version=version)

        return frame

    host.project.spec("d", source="asset:raw", watch=True)
    watcher = Watcher(host, raw(40))
    assert watcher.runs() == 0
    assert "not been materialised" in watcher.reason
    for count, runs in [(40, 1), (40, 0), (41, 1)]:
        host.run("raw", raw(count))
        assert watcher.runs() == runs


def test_the_sensor_sees_new_data_in_an_upstream_asset_that_has_a_code_version(host):
    def raw(count):
        return dg.asset(name="raw", code_version="1")(lambda: pl.DataFrame(pairs(count)))

    host.project.spec("d", source="asset:raw", watch=True)
    watcher = Watcher(host, raw(40))
    for count in (40, 41):
        host.run("raw", raw(count))
        assert watcher.runs() == 1


def test_the_sensor_fires_for_each_new_or_changed_partition(host):
    @dg.asset(partitions_def=dg.StaticPartitionsDefinition(["a", "b"]))
    def raw():
        return dg.MaterializeResult(value=pairs(40), data_version=dg.DataVersion(version))

    host.project.spec("d", source="asset:raw", watch=True)
    watcher = Watcher(host, raw)
    for partition, version, runs in [("a", "1", 1), ("b", "1", 1), ("a", "1", 0), ("a", "2", 1)]:  # noqa: B007
        dg.materialize([raw], QUIET, host.instance, partition_key=partition)
        assert watcher.runs() == runs


# Dagster warns of its own use of a deprecated property for such an asset.
@pytest.mark.filterwarnings("ignore::dagster.BetaWarning", "ignore:Property `OpDefinition.version`")
def test_the_sensor_follows_an_observable_source_asset_whose_rows_the_job_loads(host):
    cases = []

    class Warehouse(dg.IOManager):
        def handle_output(self, context, obj):
            raise NotImplementedError

        def load_input(self, context):
            return cases

    @dg.observable_source_asset
    def raw():
        return dg.DataVersion(str(len(cases)))

    host.project.spec("d", source="asset:raw", watch=True)
    watcher, resources = Watcher(host, raw), {"io_manager": Warehouse()}
    for count, runs in [(40, 1), (40, 0), (41, 1)]:
        cases = pairs(count)
        host.run([raw], raw, resources=resources)
        assert watcher.runs() == runs
    host.run(dg.AssetSelection.groups("d"), raw, resources=resources)
    assert len(load("d").train) == 29


def test_the_schedule_is_on_and_keeps_its_time_zone(host):
    host.dataset(schedule="0 3 * * *", timezone="Europe/Kyiv")
    schedule = host.definitions().resolve_schedule_def("d__schedule")
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("0 3 * * *", "Europe/Kyiv")
    assert (schedule.job_name, schedule.default_status.name) == ("d__job", "RUNNING")


@pytest.mark.parametrize("keys", [{"schedule": "@daily"}, {"watch": True}])
def test_a_dataset_that_runs_by_itself_keeps_its_test_cases(host, keys):
    host.dataset(**keys)
    job = host.definitions().resolve_job_def("d__job")
    job.execute_in_process(QUIET, host.instance)
    host.write(pairs(80))
    job.execute_in_process(QUIET, host.instance)
    assert set(load("d", 1).test["id"]) < set(load("d", 2).test["id"])
