"""Workers that share nothing but the three servers: each has its own folder and its own specs."""

import os
import shutil
import signal
import sys
from contextlib import ExitStack
from dataclasses import dataclass, field

import psycopg2
import pytest

from deploy import stack
from skynet_pipeline.store import files
from skynet_pipeline.store.last_run import last_run_of
from skynet_pipeline.store.library import Store
from skynet_pipeline.store.version import split_file
from tests.integration.cluster.runs import prune_until_clean
from tests.integration.ui.browser import browsing, launch
from tests.integration.ui.server import serving
from tests.project import Project, csv_text, pairs
from tests.store.saved import assert_whole, contents, leftovers, texts_of

# The ready settings, but for the wait. A step stops before its commit while `hold` exists.
WORKER_SETTINGS = f"""
import pathlib, runpy, time
from skynet_pipeline.store import leases

ready = runpy.run_path({str(stack.DEPLOY / "dagster_celery_config.py")!r})
globals().update({{name: value for name, value in ready.items() if not name.startswith("_")}})
if not pathlib.Path(__file__).with_name("hold").exists():
    broker_transport_options["visibility_timeout"] = 1

def _claim(folder, claim=leases.claim, hold=pathlib.Path(__file__).with_name("hold")):
    while hold.exists():
        hold.with_name("held").touch()
        time.sleep(0.1)
    return claim(folder)

leases.claim = _claim
"""


@dataclass
class Cluster:
    project: Project
    variables: dict
    running: ExitStack = field(default_factory=ExitStack)

    def dataset(self, name, rows, **keys):
        source = Store.at().root.parent / f"{name}.csv"
        files.write(source, csv_text(rows).encode())
        self.project.spec(name, source=str(source), **keys)

    def worker(self, name, impatient=False, holds=False):
        folder = self.project.folder / name
        shutil.copytree(self.project.folder / "datasets", folder / "datasets")
        own = {"SKYNET_PIPELINE_DATASETS": f"{folder}/datasets", "TMPDIR": str(folder)}
        own["DAGSTER_HOME"] = str(folder)
        if impatient or holds:
            (folder / "dagster_celery_config.py").write_text(WORKER_SETTINGS)
            own["PYTHONPATH"] = str(folder)
        if holds:
            (folder / "hold").touch()
        return self.running.enter_context(stack.worker(name, folder, self.variables | own))

    def launch(self, log, *args):
        command = [sys.executable, "-m", "dagster", *args, "-m", "skynet_pipeline.definitions"]
        env = stack.environment(self.variables)
        path = self.project.folder / log
        return self.running.enter_context(stack.running(command, path, signal.SIGKILL, env=env))

    def dagster(self, *args, code=0):
        result = self.launch("run.log", *args).wait(900)
        log = (self.project.folder / "run.log").read_text()
        assert result == code, log[-5000:]
        return log

    def recorded(self):
        """All that Dagster's UI can show of runs."""
        connection = psycopg2.connect(
            self.variables["DAGSTER_POSTGRES_URL"].replace("+psycopg2", "")
        )
        try:
            cursor = connection.cursor()
            cursor.execute("SELECT event FROM event_logs UNION ALL SELECT run_body FROM runs")
            return "\n".join(text for (text,) in cursor)
        finally:
            connection.close()


@pytest.fixture
def cluster(project, servers, s3):
    cluster = Cluster(project, servers | {"SKYNET_PIPELINE_STORE": str(s3)})
    with cluster.running:
        yield cluster


def exports_and_findings(version):
    """What is saved for a rerun is left out, since it covers the path of each machine's lock."""
    exports = contents(version.exports_folder)
    exports.pop("last-run.json", None)
    assert exports
    return exports, last_run_of(version).checks


def test_twenty_datasets_on_two_workers_give_the_bytes_of_a_local_run(project, cluster, s3):
    settings = [{}, {"stable": False}, {"stratify_by": "label"}, {"leakage": "warn"}, {"seed": 0}]
    names = [f"set{number}" for number in range(20)]
    for number, name in enumerate(names):
        cluster.dataset(name, pairs(20 + 7 * number, start=number), **settings[number % 5])
    workers = ["left", "right"]
    for name in workers:
        cluster.worker(name)
    log = cluster.dagster("asset", "materialize", "--select", "*")

    project.cli("run", "--store", project.store)
    for name in names:
        shared, local = (Store.at(root).open(name) for root in (s3, project.store))
        for file in map(split_file, ("train", "val", "test")):
            assert shared.read(file) == local.read(file), (name, file)
        assert exports_and_findings(shared) == exports_and_findings(local)

    recorded = cluster.recorded()
    assert all(f"{name}@localhost" in recorded for name in workers)
    logs = [(project.folder / name / f"{name}.log").read_text() for name in workers]
    stored = b"".join(contents(s3 / "set0").values()).decode(errors="replace")
    secret = cluster.variables["AWS_SECRET_ACCESS_KEY"]
    assert not any(secret in text for text in (recorded, log, stored, *logs))


def test_a_dataset_runs_from_the_ui_on_a_worker(project, cluster, chromium):
    cluster.dataset("qa", pairs(40))
    cluster.worker("remote")
    with serving(project, cluster.variables) as server, browsing(chromium, server.url) as browser:
        page = browser.new_page()
        page.goto("/locations/skynet_pipeline/jobs/qa__job")
        launch(server, page, "Materialize all", "qa__job")
    assert assert_whole() == {1: texts_of(pairs(40))}
    assert "remote@localhost" in cluster.recorded()
    assert (project.folder / "remote/datasets/qa.lock").exists()


def test_a_blocking_check_blocks_on_a_worker(cluster):
    cluster.dataset("qa", pairs(10) * 3, leakage="warn", fail_on="leakage")
    cluster.worker("only")
    log = cluster.dagster("job", "execute", "--job", "qa__job", code=1)
    assert "Submitting celery task" in log
    assert "near-duplicate" in cluster.recorded()
    assert Store.at().datasets() == []
    assert leftovers() == []


def test_running_again_completes_a_job_whose_worker_was_killed(project, cluster):
    cluster.dataset("qa", pairs(40))
    doomed = cluster.worker("doomed", holds=True)
    first = cluster.launch("first.log", "job", "execute", "--job", "qa__job")
    held = project.folder / "doomed" / "held"
    stack.wait_until(held.exists, first, project.folder / "first.log")
    os.killpg(doomed.pid, signal.SIGKILL)
    assert assert_whole() == {}
    assert any(name.endswith("table.parquet") for name in leftovers())

    survivor = cluster.worker("survivor")
    cluster.dagster("job", "execute", "--job", "qa__job")
    assert assert_whole() == {1: texts_of(pairs(40))}
    assert first.poll() is None

    # Once the visibility timeout has passed, the first run's step goes to another worker.
    survivor.terminate()
    survivor.wait(120)
    cluster.worker("impatient", impatient=True)
    assert first.wait(600) == 0
    prune_until_clean(project)
    assert (list(assert_whole()), leftovers()) == ([1], [])
