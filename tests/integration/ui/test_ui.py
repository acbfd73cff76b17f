import re

import pytest
from playwright.sync_api import expect

from skynet_pipeline import load
from tests.integration.ui.server import eventually, serving
from tests.project import Project, pairs

LOCATION = "/locations/skynet_pipeline"
MARKUP = "**bold** <img src=x> <b>html</b> [link](/runs) `code`"


@pytest.fixture(scope="module")
def server(chromium, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("ui"))
    for name in ("whole", "alone", "configured"):
        project.spec(name, source="cases.csv", stratify_by="label")
    project.spec("blocked", source="cases.csv", min_pairs=50)
    project.write("datasets/cases.csv", pairs(40))

    marked = [{MARKUP: f"{MARKUP} {each['text']}", "label": MARKUP} for each in pairs(20)]
    # More than test can hold, since a failed check does not show a test case.
    conflicts = [each | {"label": "other"} for each in marked[:8]]
    project.write("datasets/markup.csv", marked + conflicts)
    columns = {MARKUP: "input", "label": "output"}
    project.spec("markup", source="markup.csv", name=MARKUP, key="markup", columns=columns)
    project.spec("broken", source="markup.csv", **{MARKUP: 1})
    with serving(project) as server:
        yield server


def materialize_all(page, key):
    page.goto(f"{LOCATION}/asset-groups/{key}/lineage")
    page.get_by_role("button", name="Materialize all").click()
    expect(page.get_by_text(re.compile("Launched run"))).to_be_visible()


def see(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def open_check(page, asset, name):
    page.goto(f"/assets/{asset}?view=checks&checkDetail={name}")


def test_a_dataset_is_materialised_and_its_checks_pass(server, page):
    materialize_all(page, "whole")
    # These are the checks of the table, the cases, the splits and the export.
    for checks in (2, 7, 10, 1):
        expect(page.get_by_text(f"{checks} / {checks} Passed")).to_have_count(1)
    assert server.versions("whole") == 1

    page.goto("/assets/whole/train")
    for text in ("Row count", "Role: input.", "class_balance", "train-00000.parquet"):
        see(page, text)
    dataset = load("whole", store=server.project.store)
    see(page, dataset.cases("train")[0]["input"]["text"])
    for asset in ("train", "table", "cases", "test"):
        page.goto(f"/assets/whole/{asset}")
        see(page, "class_balance" if asset == "test" else "preview")
        shown = page.locator("body").inner_text()
        assert not any(case["input"]["text"] in shown for case in dataset.cases("test"))


def test_a_check_blocks_and_says_why(server, page):
    materialize_all(page, "blocked")
    see(page, "Failed")
    open_check(page, "blocked/cases", "minimum_pairs")
    see(page, "needs at least 50. Add rows")
    assert server.versions("blocked") == 0


def test_one_split_alone_shows_all_three_and_their_checks(server, page):
    page.goto("/assets/alone/train")
    see(page, "Never materialized")
    page.get_by_role("button", name="Materialize").first.click()
    # Dagster asks, because `cases` has never been materialised.
    page.get_by_role("button", name="Confirm").click()
    eventually(lambda: server.versions("alone"))
    page.goto(f"{LOCATION}/asset-groups/alone/lineage")
    expect(page.get_by_text("Materialized", exact=True)).to_have_count(3)
    expect(page.get_by_text("10 / 10 Passed")).to_have_count(1)


def test_the_launchpad_takes_a_seed_and_fractions(server, page):
    page.goto(f"{LOCATION}/jobs/configured__job/playground")
    for field in ("resplit", "seed: as in the spec", "fractions: as in the spec"):
        see(page, field)
    page.locator(".CodeMirror").first.click()
    page.keyboard.press("ControlOrMeta+a")
    fractions = "{train: 0.5, val: 0.25, test: 0.25}"
    page.keyboard.insert_text(
        f"ops: {{configured__splits: {{config: {{seed: 7, fractions: {fractions}}}}}}}"
    )
    expect(page.get_by_text("All defaults expanded")).to_be_hidden()
    see(page, "No errors")
    page.get_by_role("button", name="Launch Run").click()
    eventually(lambda: server.runs("configured__job"))

    assert len(load("configured", store=server.project.store).test) == 10
    page.goto("/assets/configured/test")
    expect(page.get_by_role("row", name=re.compile("^seed .* 7$"))).to_be_visible()


def test_markup_is_shown_as_text(server, page):
    def assert_nothing_is_rendered():
        assert page.locator("img[src=x], b:text-is('html'), strong:text-is('bold')").count() == 0
        assert page.get_by_role("link", name="link", exact=True).count() == 0

    materialize_all(page, "markup")
    expect(page.get_by_text("Materialized", exact=True)).to_have_count(8)
    page.goto("/assets/markup/train")
    for text in ("Role: input.", f"input.{MARKUP}", "class_balance"):
        see(page, text)
    see(page, load("markup", store=server.project.store).cases("train")[0]["input"][MARKUP])
    assert_nothing_is_rendered()

    for check, text in [("conflicting_outputs", MARKUP), ("mode_rules", f"pairs: '{MARKUP}'")]:
        open_check(page, "markup/cases", check)
        see(page, text)
        assert_nothing_is_rendered()

    page.goto("/assets/broken/spec")
    see(page, f"unknown key '{MARKUP}'")
    assert_nothing_is_rendered()
