import pytest
from playwright.sync_api import expect

from skynet_pipeline import load
from tests.integration.ui.server import eventually, serving
from tests.project import Project, pairs


@pytest.fixture(scope="module")
def server(chromium, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("daemon"))
    for name, automation in [("timed", {"schedule": "* * * * *"}), ("watched", {"watch": True})]:
        project.write(f"datasets/{name}.csv", pairs(40))
        project.spec(name, source=f"{name}.csv", timezone="Europe/Kyiv", **automation)
    with serving(project) as server:
        yield server


def test_a_changed_file_publishes_a_version(server, page):
    eventually(lambda: server.versions("watched") == 1)
    server.project.write("datasets/watched.csv", pairs(60))
    eventually(lambda: len(server.runs("watched__job")) == 2)

    assert {run["dagster/sensor_name"] for run in server.runs("watched__job")} == {"watched__watch"}
    first, second = (load("watched", n, server.project.store).test["id"] for n in (1, 2))
    assert set(first) < set(second)
    page.goto("/locations/skynet_pipeline/sensors/watched__watch")
    ticks = page.get_by_role("row").filter(has_text="View logs")
    expect(ticks.filter(has_text="1 run requested")).to_have_count(2)
    page.goto("/assets/watched/test")
    expect(page.get_by_text("20 added since version 1; test has changed").first).to_be_visible()
    page.get_by_role("button", name="Plots").click()
    expect(page.locator("canvas").first).to_be_visible()
    expect(page.get_by_text("relabelled").first).to_be_visible()


def test_a_schedule_tick_publishes_a_version(server, page):
    runs = eventually(lambda: server.runs("timed__job"))

    assert {run["dagster/schedule_name"] for run in runs} == {"timed__schedule"}
    assert server.versions("timed") == 1
    page.goto("/locations/skynet_pipeline/schedules/timed__schedule")
    expect(page.get_by_text("1 run requested").first).to_be_visible()
