import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--core-each", action="store_true", help="Keep each worker on its own core.")


def pytest_configure(config):
    """A small run wakes a thread a thousand times, which is far cheaper on the same core."""
    worker = os.environ.get("PYTEST_XDIST_WORKER")
    if config.getoption("--core-each") and worker and hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, {cores[int(worker.removeprefix("gw")) % len(cores)]})
        # polars would else see one core, and no work would be shared between threads.
        os.environ["POLARS_MAX_THREADS"] = "2"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty working folder, with its own datasets folder and store."""
    for name in ("SKYNET_PIPELINE_DATASETS", "SKYNET_PIPELINE_STORE", "DAGSTER_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    # What a command prints must not depend on how busy the machine is.
    monkeypatch.setattr("skynet_pipeline.cli.output._QUIET_SECONDS", float("inf"))
    return Project(tmp_path)


@pytest.fixture(scope="session")
def shared():
    """Public test data. Its licences keep it out of this repository."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        skip_or_fail = pytest.fail if os.environ.get("CI") else pytest.skip
        skip_or_fail("the public test data is not in ../shared/data")
    return folder
