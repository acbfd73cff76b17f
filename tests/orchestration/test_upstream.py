from typing import Any

import dagster as dg
import pandas as pd
import polars as pl
import pyarrow as pa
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


@pytest.mark.parametrize(
    "frame", [pl.DataFrame, pl.LazyFrame, pd.DataFrame, pa.Table.from_pylist, list]
)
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


@pytest.mark.parametrize("declared", [pd.DataFrame, None])
def test_an_io_manager_that_knows_only_pandas_can_load_the_source(host, declared):
    class Warehouse(dg.ConfigurableIOManager):
        folder: str

        def handle_output(self, context, obj):
            obj.to_csv(f"{self.folder}/{context.definition_metadata['table']}", index=False)

        def load_input(self, context):
            if context.dagster_type.typing_type != (declared or Any):
                raise TypeError("there is no handler for this type")
            table = context.upstream_output.definition_metadata["table"]
            return pd.read_csv(f"{self.folder}/{table}")

    @dg.asset(
        key=["raw", "tickets"], io_manager_key="db", metadata={"table": "t"}, dagster_type=declared
    )
    def tickets():
        return pd.DataFrame(pairs(40))

    resources = {"db": Warehouse(folder=str(host.project.folder))}
    host.run("raw/tickets", tickets, resources=resources)
    host.run(dg.AssetSelection.groups("d"), tickets, resources=resources)
    assert len(load("d").train) == 28


def test_a_frame_that_is_kept_only_in_the_runs_memory_is_loaded(host):
    host.run("*", giving(pairs(40)), resources={"io_manager": dg.mem_io_manager})
    assert len(load("d").train) == 28


@pytest.mark.parametrize(
    "manager", [dg.mem_io_manager, dg.FilesystemIOManager()], ids=["memory", "disk"]
)
def test_a_graph_asset_is_a_source(host, manager):
    @dg.op(out={"frame": dg.Out()})
    def fetch():
        return pl.DataFrame(pairs(40))

    @dg.graph
    def inner():
        return fetch.alias("renamed")()

    @dg.graph_asset(key=["raw", "tickets"])
    def tickets():
        return inner()

    host.run("*", tickets, resources={"io_manager": manager})
    assert len(load("d").train) == 28
    if manager is not dg.mem_io_manager:
        host.run(dg.AssetSelection.groups("d"), tickets, resources={"io_manager": manager})


def test_anything_but_a_frame_is_refused(host):
    result = host.run("*", giving("tickets.csv"), succeeds=False)
    assert "raw/tickets gives a str" in failure(result)


def test_a_source_that_names_no_asset_fails_only_its_own_dataset(host):
    host.write(pairs(40))
    host.project.spec("other", source="d.csv")
    assert "raw/tickets is not defined in this code location" in failure(host.run(succeeds=False))
    assert len(load("other").train) == 28


def test_one_dataset_can_be_the_source_of_another(host):
    host.write(pairs(40))
    host.project.spec("first", source="d.csv")
    columns = {"input.text": "input", "expected.label": "output"}
    host.project.spec("d", source="asset:first/train", columns=columns)
    host.run()
    assert sum(len(load("d").cases(split)) for split in ("train", "val", "test")) == 28


def partitioned(host, partitions, frames):
    """Materialises the partitions that `frames` has."""

    @dg.asset(key=["raw", "tickets"], partitions_def=partitions)
    def tickets(context):
        return frames[context.partition_key]

    for each in frames:
        dg.materialize([tickets], QUIET, host.instance, partition_key=each)
    return tickets


def all_cases():
    return [case for split in ("train", "val", "test") for case in load("d").cases(split)]


@pytest.mark.parametrize("days", [["2026-01-02"], ["2026-01-04", "2026-01-02"]], ids=len)
def test_a_partitioned_asset_gives_the_partitions_that_were_materialised(host, days):
    made = {day: pairs(20, start=20 * at) for at, day in enumerate(days)}
    frames = {day: pd.DataFrame(rows) for day, rows in made.items()}
    frames["2026-01-05"] = pd.DataFrame()
    columns = {"text": "input", "label": "output", "partition": "metadata"}
    host.project.spec("d", source="asset:raw/tickets", columns=columns)
    upstream = partitioned(host, dg.DailyPartitionsDefinition("2026-01-01"), frames)
    host.run(dg.AssetSelection.groups("d"), upstream)
    assert {case["input"]["text"]: case["metadata"]["partition"] for case in all_cases()} == {
        row["text"]: day for day, rows in made.items() for row in rows
    }


def test_partitions_of_two_dimensions_may_differ_in_their_columns_and_types(host):
    sites = dg.StaticPartitionsDefinition(["eu", "us"])
    partitions = dg.MultiPartitionsDefinition(
        {"app": dg.StaticPartitionsDefinition(["a"]), "site": sites}
    )
    frames = {
        "a|eu": pl.DataFrame([row | {"size": 2**60 + 1} for row in pairs(10)]),
        "a|us": [row | {"size": 0.5, "tags": ["x"]} for row in pairs(10, start=10)],
    }
    roles = dict.fromkeys(["size", "tags", "partition"], "metadata")
    host.project.spec(
        "d", source="asset:raw/tickets", columns={"text": "input", "label": "output"} | roles
    )
    host.run(dg.AssetSelection.groups("d"), partitioned(host, partitions, frames))
    found = {(e["metadata"]["partition"], str(e["metadata"]["size"])) for e in all_cases()}
    assert found == {("a|eu", str(2**60 + 1)), ("a|us", "0.5")}


def test_a_partitioned_asset_with_no_partition_yet_says_so(host):
    upstream = partitioned(host, dg.StaticPartitionsDefinition(["a"]), {})
    result = host.run(dg.AssetSelection.groups("d"), upstream, succeeds=False)
    assert "no partition of asset:raw/tickets has any rows yet" in failure(result)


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
