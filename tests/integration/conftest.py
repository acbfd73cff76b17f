import os
import shutil

import pytest


@pytest.fixture(scope="session")
def chromium():
    if not (path := shutil.which("chromium")):
        skip_or_fail = pytest.fail if os.environ.get("CI") else pytest.skip
        skip_or_fail("Chromium is not on PATH; run .ci/install-browser")
    return path


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests of one Dagster UI go to one worker, and all others to whichever is free."""
    for item in items:
        if "server" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
