"""The page in a real browser, with no network."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from skynet_pipeline.display.page import Page
from tests.integration.ui.browser import FLAGS
from tests.project import pairs
from tests.report.pages import PICTURE, label, publish, results

#: If the browser took any of this for markup, it would show, or set `ran`.
MARKUP = "</script></pre>\"'><script>ran=1</script><img src=x onerror=ran=1><u>u</u>{{7*7}}"
CLASSES = {"a": "Счёт", "b": "b", "c": '"><u onclick=ran=1>c'}


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def written(project):
    """The page's file, the val cases, and what `score --json` says."""
    rows = [
        {"text": e["text"], "<u>note": MARKUP, "photo": PICTURE, "label": CLASSES[e["label"]]}
        for e in pairs(300)
    ]
    roles = "--input=text", "--input=<u>note", "--image=photo", "--output=label", "--compare=text"
    splits = publish(project, rows, *roles)
    cases = splits["val"] + splits["test"]
    variants = (
        results(project, "old", cases, lambda at: at % 2 == 0),
        "<u>" + results(project, "new", cases, lambda at: at % 5 == 0),
    )
    project.cli("report", "data", *variants, "--to", "page.html")
    (scores,) = project.lines("score", "data", *variants, "--json")
    return project.folder / "page.html", splits["val"], scores


@contextmanager
def opened(browser, path, **options):
    """Fails if the page complains, or asks for anything but itself."""
    context, faults = browser.new_context(offline=True, **options), []
    page = context.new_page()
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda e: e.url == path.as_uri() or faults.append(e.url))
    page.goto(path.as_uri())
    yield page
    context.close()
    assert faults == []


def listed(page):
    return page.locator(".case:visible header code").all_inner_texts()


def test_the_cases_are_filtered_and_searched_from_the_keyboard(browser, written):
    path, val, _ = written
    broken = [case for at, case in enumerate(val) if at % 10 == 5]
    with opened(browser, path) as page:
        assert len(listed(page)) == 5
        while page.locator("#more").is_visible():
            page.locator("#more").press("Enter")
        assert sorted(listed(page)) == sorted(each["id"] for each in val)

        page.get_by_role("button", name="All 45").focus()
        page.keyboard.press("Tab")
        page.keyboard.press("Space")
        expect(page.get_by_role("button", pressed=True)).to_have_text(f"Broken {len(broken)}")
        assert listed(page) == [each["id"] for each in broken]

        page.get_by_label("Class", exact=True).select_option(label(broken[0]))
        assert listed(page) == [e["id"] for e in broken if label(e) == label(broken[0])]

        page.get_by_role("searchbox").fill(broken[0]["input"]["text"][:13].upper())
        assert listed(page) == [broken[0]["id"]]
        page.get_by_role("searchbox").fill("in no case at all")
        expect(page.get_by_role("status")).to_have_text("No listed case matches.")


def test_a_class_leads_to_its_cases_and_the_counts_follow_every_filter(browser, written):
    path, val, _ = written
    with opened(browser, path) as page:
        page.locator("#parts").get_by_role("link", name="b", exact=True).click()
        of_class = [at for at, case in enumerate(val) if label(case) == "b"]
        expect(page.get_by_role("button", pressed=True)).to_have_text(f"All {len(of_class)}")
        page.get_by_label("Variant", exact=True).select_option(label="old is wrong")
        wrong = sum(at % 2 == 0 for at in of_class)
        expect(page.get_by_role("button", pressed=True)).to_have_text(f"All {wrong}")

        page.goto("about:blank")
        page.go_back()
        chosen = page.get_by_label("Class", exact=True)
        expect(chosen).to_have_value("b")
        expect(page.get_by_role("button", pressed=True)).to_have_text(f"All {wrong}")


def test_a_case_is_found_by_its_place_and_with_either_apostrophe(browser, written):
    with opened(browser, written[0]) as page:
        first, place = listed(page)[0], page.locator(".case .place").first.inner_text()
        page.get_by_role("searchbox").fill(place)
        assert listed(page) == [first]
        page.get_by_role("searchbox").fill("\u201d\u2019><script>")
        expect(page.get_by_role("button", pressed=True)).to_have_text("All 45")


def test_every_box_that_scrolls_is_reached_from_the_keyboard(browser, written):
    with opened(browser, written[0], viewport={"width": 360, "height": 700}) as page:
        indexes = page.evaluate(
            """() => {
                for (const fold of document.querySelectorAll("details")) fold.open = true;
                return [...document.querySelectorAll("main *")]
                    .filter((e) => /auto|scroll/.test(getComputedStyle(e).overflow))
                    .map((e) => e.tabIndex);
            }"""
        )
        assert set(indexes) == {0}


def test_cells_stay_text_and_images_show(browser, written):
    with opened(browser, written[0]) as page:
        assert MARKUP in page.locator(".case").first.inner_text()
        expect(page.locator(".verdict")).to_have_text("<u>new is better than old. Use <u>new.")
        assert page.locator("u").count() == 0
        assert page.locator("script").count() == 1
        assert page.evaluate("window.ran") is None
        assert page.evaluate("[...document.images].map(e => e.naturalWidth > 0)") == [True] * 45


def test_on_a_phone_without_javascript_the_figures_are_those_of_score(browser, written):
    path, val, scores = written
    phone = {"viewport": {"width": 360, "height": 700}, "color_scheme": "dark"}
    with opened(browser, path, java_script_enabled=False, **phone) as page:
        assert [e.split() for e in page.locator("#verdict .figures").all_inner_texts()] == [
            [f"{each['mean']:.1%}", f"{each['low']:.1%}", "to", f"{each['high']:.1%}"]
            for each in (*scores["results"][::-1], scores["baseline"])
        ]
        page.locator("#list summary").click()
        assert len(listed(page)) == len(val)
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_in_a_notebook_it_works_and_is_kept_apart(browser, written):
    notebook = written[0].with_name("notebook.html")
    framed = Page(written[0].read_text("utf-8"))._repr_html_()
    notebook.write_text(f'<meta charset="utf-8">{framed}', "utf-8")
    with opened(browser, notebook) as page:
        frame = page.frame_locator("iframe")
        frame.get_by_role("link", name="Cases").click()
        frame.get_by_role("button", name="Broken").click()
        expect(frame.get_by_role("status")).to_have_text("Showing 4 of 4 listed val cases")
        assert page.evaluate("document.querySelector('iframe').contentDocument") is None
