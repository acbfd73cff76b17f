import pytest

from skynet_pipeline.store.library import Store


@pytest.fixture
def store(project):
    """The root of the default store. The integration tests run these tests again on S3."""
    return Store.at().root
