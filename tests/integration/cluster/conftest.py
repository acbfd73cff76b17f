import os
import tempfile
from pathlib import Path
from secrets import token_hex

import pytest

from deploy import stack
from skynet_pipeline.store.library import Store


@pytest.fixture(scope="session")
def servers():
    """The variables that point a client at this test run's own S3, Redis and Postgres."""
    try:
        for name in ("weed", "redis-server", "postgres"):
            stack.program(name)
    except stack.StackError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
    with tempfile.TemporaryDirectory() as folder:
        # Not pytest's own folder, which is closed to the user that Postgres runs as under root.
        Path(folder).chmod(0o711)
        with stack.servers(Path(folder)) as variables:
            yield variables


@pytest.fixture
def s3(project, servers, monkeypatch):
    """An empty store on S3, which is the default store from here on."""
    for name in os.environ.keys() - stack.environment({}).keys():
        monkeypatch.delenv(name)
    for name in (name for name in servers if name.startswith("AWS_")):
        monkeypatch.setenv(name, servers[name])
    monkeypatch.setenv("SKYNET_PIPELINE_STORE", f"s3://{stack.BUCKET}/{token_hex(4)}/store")
    return Store.at().root


@pytest.fixture
def store(s3):
    return s3
