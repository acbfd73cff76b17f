"""Headless Chromium, which reaches the test's own server and nothing else."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.integration.ui.server import PATIENCE, eventually

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    # Also holds back what routing does not see: sockets, workers and the browser's own requests.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def browsing(chromium, url):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        context = browser.new_context(
            base_url=url, viewport={"width": 1600, "height": 1000}, service_workers="block"
        )
        context.route(
            lambda address: not address.startswith(f"{url}/"), lambda route: route.abort()
        )
        context.set_default_timeout(PATIENCE * 500)
        expect.set_options(timeout=PATIENCE * 500)
        try:
            yield context
        finally:
            browser.close()


def launch(server, page, button, job):
    """Clicks, and waits for one more run of the job to succeed."""
    done = len(server.runs(job))
    page.get_by_role("button", name=button).first.click()
    # The page's requests are let through only while Playwright is waiting for something.
    eventually(lambda: page.wait_for_timeout(300) or len(server.runs(job)) > done)
