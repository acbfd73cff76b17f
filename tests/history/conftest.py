import pytest

from tests.history.team import Checkout
from tests.project import pairs


@pytest.fixture
def author(project):
    """A checkout that has grown, so that its split is not the one that a first run would make."""
    checkout = Checkout.new(project.folder / "author", pairs(60))
    checkout.run()
    checkout.save(pairs(100))
    checkout.run()
    return checkout
