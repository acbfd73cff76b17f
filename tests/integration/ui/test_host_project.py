"""A project of the user's own, whose assets read our datasets."""

import re

import pytest
from playwright.sync_api import expect

from tests.integration.ui.browser import launch
from tests.integration.ui.server import eventually, serving
from tests.integration.ui.test_ui import open_check, see
from tests.project import Project, pairs

PROJECT = """
import dagster as dg
from skynet_pipeline import build_definitions

def reader(name, dataset):
    @dg.asset(name=name, ins={"cases": dg.AssetIn([dataset, "test"])})
    def read(cases):
        return dg.MaterializeResult(metadata={"cases": len(cases)})
    return read

own = [reader("score", "growing"), reader("other_score", "broken")]
defs = dg.Definitions.merge(
    build_definitions("datasets"), dg.Definitions(own, executor=dg.in_process_executor)
)
"""


@pytest.fixture(scope="module")
def server(chromium, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("host"))
    project.write("datasets/broken.yaml", "source: leaky.csv\ncolumns: [")
    project.write("datasets/leaky.csv", pairs(20) * 2)
    project.spec("leaky", source="leaky.csv", leakage="warn", max_change=1)
    for name in ("growing", "cut"):
        project.write(f"datasets/{name}.csv", pairs(40))
        project.spec(name, source=f"{name}.csv")
    with serving(project, module=project.write("host.py", PROJECT)) as server:
        yield server


def run_job(server, page, key):
    page.goto(f"/locations/host.py/jobs/{key}__job")
    launch(server, page, "Materialize all", f"{key}__job")


def test_a_broken_spec_shows_its_error_on_the_asset_that_the_project_reads(server, page):
    page.goto("/assets/broken/test")
    see(page, "this is not valid YAML")


def test_executing_a_check_does_not_turn_a_leaking_version_green(server, page):
    run_job(server, page, "leaky")
    server.project.write("datasets/leaky.csv", pairs(40))
    open_check(page, "leaky/test", "leakage")
    launch(server, page, re.compile("Execute$"), "__ASSET_JOB")

    found = server.ask(
        '{assetCheckExecutions(assetKey: {path: ["leaky", "test"]}, checkName: "leakage", limit: 5)'
        " {status}}"
    )
    assert [each["status"] for each in found["assetCheckExecutions"]] == ["FAILED", "FAILED"]
    open_check(page, "leaky/test", "leakage")
    see(page, "have a near-duplicate in train or val")


def test_executing_large_change_while_the_sheet_is_cut_does_not_turn_it_green(server, page):
    def statuses():
        page.wait_for_timeout(300)
        found = server.ask(
            '{assetCheckExecutions(assetKey: {path: ["cut", "test"]}, checkName: "large_change", '
            "limit: 5) {status}}"
        )
        return [e["status"] for e in found["assetCheckExecutions"] if e["status"] != "IN_PROGRESS"]

    run_job(server, page, "cut")
    server.project.write("datasets/cut.csv", pairs(20))
    open_check(page, "cut/test", "large_change")
    page.get_by_role("button", name=re.compile("Execute$")).first.click()
    eventually(lambda: len(statuses()) == 2)
    assert statuses() == ["FAILED", "SUCCEEDED"]
    open_check(page, "cut/test", "large_change")
    see(page, "run once with `accept: true` in the Launchpad")


def test_re_executing_all_reads_the_latest_version(server, page):
    run_job(server, page, "growing")
    page.goto("/assets/score")
    launch(server, page, "Materialize", "__ASSET_JOB")
    first = server.ask("{runsOrError(limit: 1) {... on Runs {results {id}}}}")
    server.project.write("datasets/growing.csv", pairs(60))
    run_job(server, page, "growing")

    page.goto(f"/runs/{first['runsOrError']['results'][0]['id']}")
    see(page, "Reading growing/test from version 1.")
    page.get_by_role("button", name=re.compile("Re-execute all")).click()
    expect(page.get_by_text("Reading growing/test from version 2.")).to_be_visible()
