from tests.orchestration.host import key
from tests.project import pairs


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
