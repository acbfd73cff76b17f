"""The store's own tests again, with the store on S3."""

from tests.store.test_damage import *  # noqa: F403
from tests.store.test_faults import *  # noqa: F403
from tests.store.test_library import *  # noqa: F403
from tests.store.test_races import *  # noqa: F403
