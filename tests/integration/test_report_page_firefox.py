"""The page in Firefox."""

import os
import shutil
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from tests.integration import test_report_page
from tests.integration.firefox import BACKSPACE, TAB, driving
from tests.project import REPOSITORY

written = test_report_page.written

WIDE, NARROW = 1200, 360
OPEN_FOLDS = "document.querySelectorAll('details').forEach(fold => { fold.open = true })"
LISTED = """[...document.querySelectorAll('.case')]
    .filter(article => article.checkVisibility())
    .map(article => article.querySelector('header code').textContent)"""
SCROLLING_BOXES = """[...document.querySelectorAll('body *')].filter(box => {
    const style = getComputedStyle(box), scrolls = ['auto', 'scroll'];
    const sideways = box.scrollWidth > box.clientWidth && scrolls.includes(style.overflowX);
    const down = box.scrollHeight > box.clientHeight && scrolls.includes(style.overflowY);
    return box.checkVisibility({visibilityProperty: true}) && (sideways || down);
})"""


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    binary = shutil.which("firefox-esr")
    geckodriver = REPOSITORY / ".tools/geckodriver/bin/geckodriver"
    if not binary or not geckodriver.exists():
        skip_or_fail = pytest.fail if os.environ.get("CI") else pytest.skip
        skip_or_fail("Firefox or geckodriver is missing; run .ci/install-browser")
    with driving(binary, geckodriver, tmp_path_factory.mktemp("firefox")) as firefox:
        yield firefox


@contextmanager
def served(path):
    """The file's address on a server. Firefox keeps no record of what it loads from a disk."""
    handler = partial(SimpleHTTPRequestHandler, directory=path.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{path.name}"
        finally:
            server.shutdown()


def all_listed(firefox):
    """The ids of the cases that show once "Show more" has no more to give."""
    (more,) = firefox.find("#more")
    while firefox.evaluate("arguments[0].checkVisibility()", more):
        before = firefox.evaluate(LISTED)
        firefox.click(more)
        assert set(firefox.evaluate(LISTED)) > set(before)
    return sorted(firefox.evaluate(LISTED))


def ids(cases):
    return sorted(case["id"] for case in cases)


def tab_stops(firefox):
    """What Tab reaches, until the focus comes round again or leaves the page."""
    stops = []
    while True:
        firefox.press(TAB)
        focused = firefox.evaluate("document.activeElement")
        if focused in stops:
            return stops
        stops.append(focused)


def test_cells_stay_text_and_nothing_is_loaded(firefox, written):
    with served(written[0]) as url:
        firefox.open(url, WIDE)
        assert all_listed(firefox) == ids(written[1])
        firefox.evaluate(OPEN_FOLDS)
        assert firefox.evaluate("performance.getEntriesByType('resource').map(e => e.name)") == []
    assert test_report_page.MARKUP in firefox.evaluate("document.querySelector('.case').innerText")
    assert firefox.find("u, [onerror], [onclick]") == []
    assert len(firefox.find("script")) == 1
    assert firefox.evaluate("typeof window.ran") == "undefined"
    assert set(firefox.evaluate("[...document.images].map(e => e.naturalWidth > 0)")) == {True}


def test_the_cases_are_filtered_and_searched(firefox, written):
    path, val = written[:2]
    firefox.open(path.as_uri(), WIDE)
    assert 0 < len(firefox.evaluate(LISTED)) < len(val)
    assert all_listed(firefox) == ids(val)

    # The old variant is wrong on every second case, and the new one on every fifth.
    broken = [case for at, case in enumerate(val) if at % 2 != 0 and at % 5 == 0]
    fixed = [case for at, case in enumerate(val) if at % 2 == 0 and at % 5 != 0]
    for outcome, cases in {"broken": broken, "fixed": fixed, "": val}.items():
        (button,) = firefox.find(f".outcomes button[value='{outcome}']")
        firefox.click(button)
        assert all_listed(firefox) == ids(cases)

    (search,) = firefox.find(".search input")
    firefox.click(search)
    firefox.press(val[-1]["input"]["text"][:13].upper())
    assert firefox.evaluate(LISTED) == [val[-1]["id"]]
    firefox.press(" nowhere")
    assert firefox.evaluate(LISTED) == []
    firefox.press(BACKSPACE * len(firefox.evaluate("arguments[0].value", search)))
    assert all_listed(firefox) == ids(val)


def test_on_a_phone_only_boxes_scroll_sideways_and_tab_reaches_each(firefox, written):
    firefox.open(written[0].as_uri(), NARROW)
    firefox.evaluate(OPEN_FOLDS)
    assert firefox.evaluate("innerWidth") == NARROW
    assert firefox.evaluate("scrollMaxX") == 0

    boxes = firefox.evaluate(SCROLLING_BOXES)
    assert boxes
    stops = tab_stops(firefox)
    missed = [box for box in boxes if box not in stops]
    assert firefox.evaluate("arguments[0].map(box => box.outerHTML.slice(0, 200))", missed) == []
