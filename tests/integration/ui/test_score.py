"""The verdict and the page, as someone finds them who opens `KEY/score`."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from skynet_pipeline import load
from tests.integration.ui.server import eventually, serving
from tests.integration.ui.test_ui import materialize_all, open_check, see
from tests.project import Project, pairs


@pytest.fixture(scope="module")
def server(chromium, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("score"))
    project.write("datasets/d.csv", pairs(150))
    variants = {"old": "old.csv", "new": "new.csv"}
    spec = project.spec("d", source="d.csv", variants=variants, require="macro_f1 >= 0.9")
    project.run(spec, "--store", project.store)
    cases = load("d", store=project.store).cases("test")
    right = [{"id": case["id"], "prediction": case["expected"]["label"]} for case in cases]
    project.write("datasets/new.csv", right)
    project.write("datasets/old.csv", [row | {"prediction": "a"} for row in right])
    with serving(project) as server:
        yield server


def test_the_ui_shows_the_verdict_and_a_click_gives_the_page(server, browser, page, tmp_path):
    materialize_all(page, "d")
    eventually(lambda: page.wait_for_timeout(300) or list(server.project.store.rglob("*.html")))
    open_check(page, "d/score", "gate")
    see(page, "The scores meet all that the spec asks")

    page.goto("/assets/d/score")
    see(page, "new is better than old")
    browser.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_title("Copy to clipboard").filter(has_text=".html").first.click()
    copied = page.evaluate("navigator.clipboard.readText()")

    # This is what the address bar makes of a pasted path. The tab has no network.
    tab = browser.browser.new_page(offline=True)
    tab.goto(Path(copied).as_uri())
    expect(tab.get_by_text("new is better than old").first).to_be_visible()
    tab.close()
