"""What the Dagster instance remembers of a store, which may have been lost since."""

import dagster as dg

from skynet_pipeline.pipeline.options import RecordedVersion
from skynet_pipeline.store.library import SavedDataset

_MOST_RECORDS = 50


def recorded_version(
    instance: dg.DagsterInstance, split: dg.AssetKey, dataset: SavedDataset
) -> RecordedVersion | None:
    """The instance may also have recorded runs that used other stores."""
    prefix = f"{dataset.data.as_posix()}/"
    for record in instance.fetch_materializations(split, limit=_MOST_RECORDS).records:
        event = record.asset_materialization
        shown = {name: each.value for name, each in event.metadata.items()} if event else {}
        path, number = str(shown.get("path")).replace("\\", "/"), shown.get("version")
        if path.startswith(prefix) and isinstance(number, int):
            lock = shown.get("lock_digest")
            folder = path.removeprefix(prefix).partition("/")[0]
            return RecordedVersion(number, folder, str(lock) if lock else None)
    return None
