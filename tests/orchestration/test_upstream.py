import dagster as dg
import polars as pl
import pytest

from skynet_pipeline import load
from tests.orchestration.host import QUIET, failure, key
from tests.project import pairs


def giving(value):
    @dg.asset(key=["raw", "tickets"])
    def tickets():
        return value

    return tickets


@pytest.fixture(autouse=True)
def spec(project):
    project.spec("d", source="asset:raw/tickets")


@pytest.mark.parametrize("frame", [pl.DataFrame, pl.LazyFrame])
def test_an_upstream_frame_is_a_source_with_lineage(host, frame):
    upstream = giving(frame(pairs(40)))
    host.run("*", upstream)

    assert (len(load("d").train), host.leftovers) == (28, [])
    specs = {each.key: each for each in host.definitions(upstream).resolve_all_asset_specs()}
    assert [dep.asset_key for dep in specs[key("d/source")].deps] == [key("raw/tickets")]


def test_a_frame_splits_as_a_file_of_the_same_cases_does(host):
    host.run("*", giving(pl.DataFrame(pairs(40))))
    host.project.run(host.project.write("file.csv", pairs(40)))
    assert load("d").test.equals(load("file").test)


def test_the_hosts_io_manager_is_asked_for_a_polars_frame(host):
    class Warehouse(dg.IOManager):
        def handle_output(self, context, obj):
            self.rows = obj

        def load_input(self, context):
            return context.dagster_type.typing_type(self.rows)

    host.run("*", giving(pairs(40)), resources={"io_manager": Warehouse()})
    assert host.versions == 1


def test_anything_but_a_polars_frame_is_refused(host):
    result = host.run("*", giving(pairs(40)), succeeds=False)
    assert "raw/tickets gives a list" in failure(result)


def test_a_run_without_the_source_step_reads_the_latest_frame(host):
    assert "Materialise it in Dagster first" in failure(
        host.run("d/train", giving(None), succeeds=False)
    )
    host.run(["raw/tickets", "d/source"], giving(pl.DataFrame(pairs(40))))
    assert (host.versions, host.leftovers) == (0, [])

    host.run("d/train", giving(None))
    assert host.project.run("datasets/d.yaml")["status"] == "unchanged"


def test_a_frame_can_be_the_test_source_of_a_file(host):
    host.dataset(test_source="asset:raw/tickets")
    host.run("*", giving(pl.DataFrame(pairs(7, start=100))))
    assert len(load("d").test) == 7


def test_the_datasets_job_loads_what_the_upstream_asset_stored_earlier(host):
    upstream = giving(pl.DataFrame(pairs(40)))
    host.run("raw/tickets", upstream)
    host.definitions(upstream).resolve_job_def("d__job").execute_in_process(QUIET, host.instance)
    assert len(load("d").train) == 28
