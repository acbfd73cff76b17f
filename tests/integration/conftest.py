import os
import shutil

import pytest


@pytest.fixture(scope="session")
def chromium():
    if not (path := shutil.which("chromium")):
        skip_or_fail = pytest.fail if os.environ.get("CI") else pytest.skip
        skip_or_fail("Chromium is not on PATH; run .ci/install-browser")
    return path
