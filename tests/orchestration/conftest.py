import dagster as dg
import pytest

from tests.orchestration.host import Host


@pytest.fixture
def host(project):
    with dg.DagsterInstance.ephemeral(settings={"telemetry": {"enabled": False}}) as instance:
        yield Host(project, instance)


@pytest.fixture
def dagster_home(project, monkeypatch):
    """An instance on disk, which other processes share."""
    home = project.write("home/dagster.yaml", "telemetry: {enabled: false}").parent
    monkeypatch.setenv("DAGSTER_HOME", str(home))
    monkeypatch.setenv("DAGSTER_DG_UPDATE_CHECK_ENABLED", "0")
    with dg.DagsterInstance.get() as instance:
        yield instance
