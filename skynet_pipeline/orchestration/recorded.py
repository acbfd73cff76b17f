"""What the Dagster instance has recorded, and so what its UI shows."""

import dagster as dg

from skynet_pipeline.pipeline.options import RecordedVersion
from skynet_pipeline.store.library import SavedDataset

# Dagster has no public names for these tags, and no other way to read an event's data version.
DATA_VERSION_TAG = "dagster/data_version"
IS_USER_PROVIDED_TAG = "dagster/data_version_is_user_provided"

_MOST_RECORDS = 50


def materializations(
    instance: dg.DagsterInstance, asset: dg.AssetKey, limit: int = 1
) -> dict[int, dg.AssetMaterialization]:
    """The latest first, by their ids in the event log."""
    records = instance.fetch_materializations(asset, limit=limit).records
    # The accessor is not marked public, but the method that gives these records is.
    return {each.storage_id: event for each in records if (event := each.asset_materialization)}


def recorded_version(
    instance: dg.DagsterInstance, asset: dg.AssetKey, dataset: SavedDataset
) -> RecordedVersion | None:
    """The version of a split or an export. Runs that used other stores are passed over."""
    prefix = f"{dataset.folder.as_posix()}/"
    for event in materializations(instance, asset, _MOST_RECORDS).values():
        shown = {name: each.value for name, each in event.metadata.items()}
        path, number = str(shown.get("path")).replace("\\", "/"), shown.get("version")
        if path.startswith(prefix) and isinstance(number, int):
            lock = shown.get("lock_digest")
            folder = path.removeprefix(prefix).split("/")[1]
            return RecordedVersion(number, folder, str(lock) if lock else None)
    return None
