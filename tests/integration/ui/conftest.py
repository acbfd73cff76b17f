import pytest

from tests.integration.ui.browser import browsing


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
