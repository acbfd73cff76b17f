"""Which version the steps of a run read, and what Dagster records of that."""

import dagster as dg
import polars as pl
import pytest

from skynet_pipeline import DatasetSpec, build_definitions, load
from skynet_pipeline.store import files
from skynet_pipeline.store.library import Store
from skynet_pipeline.store.running import running
from tests.orchestration.host import QUIET, Host, failure, materialized
from tests.orchestration.resumable import job_in_several_processes
from tests.orchestration.test_downstream import reader
from tests.project import pairs

FIRST = {"op_tags": {"dagster/priority": "9"}}


def loader(name, deps=("d/test",), then=lambda: None, **options):
    @dg.asset(name=name, deps=[each.split("/") for each in deps], **options)
    def read():
        version = load("d").version
        then()
        return version

    return read


@pytest.fixture
def grown(host):
    """Version 1 is published, and the source has grown since."""
    host.dataset()
    host.run()
    host.write(pairs(60))
    return host


def test_load_gives_the_runs_version_unless_another_is_named(grown):
    @dg.asset(deps=["fit"])
    def both():
        return load("d").version, load("d", version=2).version

    result = grown.run(["fit", "both"], reader("fit", "d/train", then=grown.project.run), both)
    assert result.output_for_node("both") == (1, 2)
    assert load("d").version == 2


def test_load_keeps_to_one_version_in_a_code_location_without_the_dataset(grown):
    steps = [loader("first", then=grown.project.run), loader("second", ["first", "d/test"])]
    result = dg.materialize(steps, QUIET, grown.instance)
    assert (result.output_for_node("second"), grown.versions) == (1, 2)


def test_load_reads_the_store_that_the_run_uses(grown):
    spec = DatasetSpec(name="d", source=grown.project.write("other.csv", pairs(20)))

    @dg.asset(deps=[["d", "train"]])
    def sizes():
        return len(load("d").train), len(load("d", store=grown.project.store).train)

    own = dg.Definitions([sizes], jobs=[dg.define_asset_job("all")])
    definitions = dg.Definitions.merge(build_definitions(spec, store="elsewhere"), own)
    result = definitions.resolve_job_def("all").execute_in_process(QUIET, grown.instance)
    assert result.output_for_node("sizes") == (len(load("d", store="elsewhere").train), 28)


@pytest.mark.parametrize("options", [{}, FIRST], ids=["as it comes", "readers first"])
def test_no_step_reads_an_older_version_than_its_run_publishes(grown, options):
    readers = [reader("a", "d/test", **options), loader("b", **options), reader("c", "d/train")]
    result = grown.run(["d/train", "d/export/ap", "a", "b", "c"], *readers)

    assert result.output_for_node("a").equals(load("d", 2).test)
    assert result.output_for_node("b") == 2
    assert result.output_for_node("c").equals(load("d", 2).train)
    assert materialized(result)["d/export/ap"].metadata["version"].value == 2
    assert grown.is_in_sync("a", "d/test")
    assert grown.is_in_sync("b", "d/test")
    assert any(each.is_step_up_for_retry for each in result.all_events) == bool(options)


@pytest.mark.parametrize("failures", [2, 3])
@pytest.mark.parametrize("takes_input", [True, False])
def test_waiting_leaves_a_step_exactly_the_retries_of_its_policy(grown, takes_input, failures):
    attempts = []

    def flaky():
        attempts.append(dg.OpExecutionContext.get().retry_number)
        if len(attempts) <= failures:
            raise ConnectionError

    options = FIRST | {"then": flaky, "retry_policy": dg.RetryPolicy(max_retries=2)}
    step = reader("a", "d/test", **options) if takes_input else loader("a", **options)
    result = grown.run(["d/train", "a"], step, succeeds=failures == 2)
    assert attempts == [0, 1, 2]
    assert sum(each.is_step_up_for_retry for each in result.all_events) > 2


def test_a_step_in_another_process_waits_for_the_version(project, dagster_home):
    host = Host(project, dagster_home)
    host.dataset()
    project.run()
    host.write(pairs(60))
    job = dg.reconstructable(job_in_several_processes)
    with dg.execute_job(job, dagster_home, run_config=QUIET) as result:
        assert result.success
    assert pl.read_parquet("loaded.parquet").equals(load("d", 2).test)


@pytest.mark.parametrize("failing", ["d__source", "d__splits"])
def test_a_reader_fails_if_its_run_cannot_publish(grown, failing):
    source = grown.write(pairs(1))
    if failing == "d__source":
        source.unlink()
    selection = ["d/source", "d/table", "d/cases", "d/train", "a"]
    result = grown.run(selection, reader("a", "d/test"), succeeds=False)
    errors = {e.step_key: e.step_failure_data.error for e in result.get_step_failure_events()}
    assert f"was to publish d, but {failing} failed" in errors["a"].to_string()


def test_the_asset_that_a_dataset_is_made_from_can_load_the_version_before(host):
    @dg.asset
    def rows() -> pl.DataFrame:
        return pl.DataFrame(pairs(40 + 20 * load("d").version))

    host.dataset()
    host.run()
    host.project.spec("d", source="asset:rows")
    result = host.run("*", rows, loader("after"))
    assert (len(result.output_for_node("rows")), result.output_for_node("after")) == (60, 2)


def test_an_asset_that_read_an_old_version_is_not_in_sync(grown):
    fit = reader("fit", "d/train", then=grown.run)
    late = [
        reader("a", "d/test", deps=["fit"]),
        loader("b", ["fit", "d/test"]),
        reader("c", "d/contract_samples", deps=["fit"]),
    ]
    cases = pairs(60)
    cases[load("d").train["row"][0] - 1]["label"] = "corrected"
    grown.write(cases)
    grown.run(["fit", "a", "b", "c"], fit, *late)
    assert not grown.is_in_sync("c", "d/contract_samples")
    assert not grown.is_in_sync("a", "d/test")
    assert not grown.is_in_sync("b", "d/test")

    grown.run(["a", "b", "c"], fit, *late)
    assert grown.is_in_sync("a", "d/test")
    assert grown.is_in_sync("b", "d/test")
    assert grown.is_in_sync("c", "d/contract_samples")


@pytest.mark.parametrize("flags", [[], ["--keep", 1, "--yes"]], ids=str)
def test_pruning_during_a_run_does_not_change_what_it_reads(grown, flags):
    def publish_and_prune():
        grown.project.run()
        grown.project.cli("library", "prune", "--older-than", 0, *flags)

    steps = [reader("fit", "d/train", then=publish_and_prune), loader("score", ["fit"])]
    assert grown.run(["fit", "score"], *steps).output_for_node("score") == 1


def test_a_run_says_so_if_its_version_was_pruned_between_its_steps(grown):
    def publish_and_prune():
        grown.project.run()
        grown.project.cli("library", "prune", "--keep", 1, "--yes")

    steps = [loader("first", then=publish_and_prune), loader("second", ["first"])]
    result = dg.materialize(steps, QUIET, grown.instance, raise_on_error=False)
    assert "version 1 of 'd' was pruned" in failure(result)


@pytest.mark.parametrize("location", ["store", "memory://{folder}/store"])
def test_pruning_leaves_the_unfinished_files_of_a_live_run(project, location):
    store = Store.at(location.format(folder=project.folder.name))
    dataset = store.dataset("d")
    unfinished = (
        dataset.manifests / ".draft-0123456789ab"
        if files.on_disk(dataset.folder)
        else dataset.data / "000001-0123abcd/table.parquet"
    )
    with running(dataset):
        files.write(unfinished, b"half")
        for _ in range(2):
            project.cli("library", "prune", "--older-than", 0, "--store", store.root)
        assert unfinished.exists()
    project.cli("library", "prune", "--older-than", 0, "--store", store.root)
    assert not unfinished.exists()
