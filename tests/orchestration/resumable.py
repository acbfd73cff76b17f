"""A job that fails until the file `mended` exists. Re-executing it needs a module to load from."""

from pathlib import Path

import dagster as dg
import polars as pl

from skynet_pipeline import build_definitions, load


@dg.asset(ins={"cases": dg.AssetIn(["d", "test"])})
def score(cases: pl.DataFrame) -> None:
    Path("mended").stat()
    cases.write_parquet("scored.parquet")
    load("d").test.write_parquet("loaded.parquet")


@dg.asset(deps=[["d", "test"]])
def loading() -> None:
    """It takes no input, so its process opens none of the dataset's resources."""
    load("d").test.write_parquet("loaded.parquet")


def definitions():
    jobs = [dg.define_asset_job("all"), dg.define_asset_job("reading", [score])]
    own = dg.Definitions([score], jobs=jobs, executor=dg.in_process_executor)
    return dg.Definitions.merge(build_definitions("datasets"), own)


def job():
    return definitions().resolve_job_def("all")


def job_in_several_processes():
    job = dg.define_asset_job("some", ["d/train", "loading"], executor_def=dg.multiprocess_executor)
    own = dg.Definitions([loading], jobs=[job])
    return dg.Definitions.merge(build_definitions("datasets"), own).resolve_job_def("some")


def reading_job():
    return definitions().resolve_job_def("reading")
