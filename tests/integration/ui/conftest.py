import os
import shutil

import pytest

from tests.integration.ui.browser import browsing


@pytest.fixture(scope="session")
def chromium():
    if not (path := shutil.which("chromium")):
        skip_or_fail = pytest.fail if os.environ.get("CI") else pytest.skip
        skip_or_fail("Chromium is not on PATH; run .ci/install-browser")
    return path


@pytest.fixture(scope="module")
def browser(chromium, server):
    with browsing(chromium, server.url) as context:
        yield context


@pytest.fixture
def page(browser, tmp_path):
    """Leaves what it showed last in the test's temporary folder."""
    page = browser.new_page()
    yield page
    page.screenshot(path=tmp_path / "last.png")
    page.close()
