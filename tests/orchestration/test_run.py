import os
import shutil
import subprocess
import sys

from skynet_pipeline.store.library import Store
from tests.orchestration.host import key
from tests.project import pairs
from tests.store.saved import contents


def test_the_command_gives_the_same_files_without_dagster_and_does_not_import_it(project):
    home = project.write("home/dagster.yaml", "telemetry: {enabled: false}").parent
    project.write("datasets/d.csv", pairs(40))
    project.spec("d", source="d.csv", exports=["ap", "jsonl"])

    def run(**variables):
        command = [sys.executable, "-X", "importtime", "-m", "skynet_pipeline.cli", "run"]
        done = subprocess.run(
            command, env=os.environ | variables, capture_output=True, text=True, check=True
        )
        modules = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        version, lock = Store.at().open("d"), project.folder / "datasets/d.lock"
        made = contents(version.folder) | contents(version.exports_folder)
        made["lock"] = lock.read_bytes()
        shutil.rmtree(project.store)
        lock.unlink()
        return "dagster" in modules, made

    (plain_imports, plain), (recorded_imports, recorded) = run(), run(DAGSTER_HOME=str(home))
    assert (plain_imports, recorded_imports) == (False, True)
    assert plain == recorded
    assert {"table.parquet", "last-run.json"} < set(plain)
    assert any(name.endswith(".jsonl") for name in plain)


def test_the_command_line_records_to_dagster_home(project, dagster_home):
    project.run(project.write("d.csv", pairs(40)))

    (run,) = dagster_home.get_runs()
    assert (run.job_name, run.is_success) == ("d__job", True)
    event = dagster_home.get_latest_materialization_event(key("d/test"))
    assert event.asset_materialization.metadata["version"].value == 1
    assert list(project.store.glob("d/runs/*")) == []


def test_a_refused_run_is_recorded_as_failed(project, dagster_home):
    project.run(project.write("d.csv", pairs(1)), code=1)
    assert [run.is_failure for run in dagster_home.get_runs()] == [True]


def test_a_dagster_home_that_is_no_folder_is_wrong_usage(project, monkeypatch):
    monkeypatch.setenv("DAGSTER_HOME", str(project.folder / "absent"))
    assert "DAGSTER_HOME" in project.refusal("run", project.write("d.csv", pairs(40)), code=2)


def test_a_dagster_yaml_that_is_wrong_is_wrong_usage(project, monkeypatch):
    home = project.write("home/dagster.yaml", "telemetry: {enabled: false}\nstorage: [").parent
    monkeypatch.setenv("DAGSTER_HOME", str(home))
    assert "dagster.yaml" in project.refusal("run", project.write("d.csv", pairs(40)), code=2)
