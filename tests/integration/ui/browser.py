"""Headless Chromium, which reaches no host but 127.0.0.1."""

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
    # This holds back every other host. Playwright's routing would also turn off the cache.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def browsing(chromium, url):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        context = browser.new_context(
            base_url=url,
            viewport={"width": 1600, "height": 1000},
            service_workers="block",
            reduced_motion="reduce",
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
    eventually(lambda: len(server.runs(job)) > done)
