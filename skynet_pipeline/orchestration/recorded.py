"""What the Dagster instance has recorded, and so what its UI shows."""

from hashlib import sha256

import dagster as dg

from skynet_pipeline.errors import DataError
from skynet_pipeline.run_options import RecordedVersion
from skynet_pipeline.store.library import SavedDataset

# Dagster has no public names for these tags, and no other way to read an event's data version.
DATA_VERSION_TAG = "dagster/data_version"
_IS_USER_PROVIDED_TAG = "dagster/data_version_is_user_provided"

_MOST_RECORDS = 50
#: Dagster gives no more than this at a time.
_PAGE = 10_000


def materializations(
    instance: dg.DagsterInstance, asset: dg.AssetKey, limit: int = 1
) -> dict[int, dg.AssetMaterialization]:
    """The latest first, by their ids in the event log."""
    records = instance.fetch_materializations(asset, limit=limit).records
    # The accessor is not marked public, but the method that gives these records is.
    return {each.storage_id: event for each in records if (event := each.asset_materialization)}


def version_tags(instance: dg.DagsterInstance, asset: dg.AssetSpec, digest: str) -> dict[str, str]:
    """What Dagster records for a selected asset, and compares to say that it is out of date."""
    tags = {
        DATA_VERSION_TAG: digest,
        _IS_USER_PROVIDED_TAG: "true",
        "dagster/code_version": asset.code_version or "",
    }
    for parent in (each.asset_key for each in asset.deps):
        pointer, version = "NULL", "INITIAL"
        for number, event in materializations(instance, parent).items():
            pointer, version = str(number), (event.tags or {}).get(DATA_VERSION_TAG, version)
        tags[f"dagster/input_event_pointer/{parent.to_user_string()}"] = pointer
        tags[f"dagster/input_data_version/{parent.to_user_string()}"] = version
    return tags


def recorded_partitions(instance: dg.DagsterInstance, asset: dg.AssetKey) -> set[str]:
    """Those that were materialised or, for an asset that is only observed, observed."""
    # This is not marked public, but the public way is to read every event of the asset.
    if made := instance.get_materialized_partitions(asset):
        return set(made)
    observed, cursor = set[str](), None
    while True:
        page = instance.fetch_observations(asset, _PAGE, cursor)
        observed |= {each.partition_key for each in page.records if each.partition_key}
        if not page.has_more:
            return observed
        cursor = page.cursor


def upstream_version(instance: dg.DagsterInstance, asset: dg.AssetKey) -> str:
    """Changes when the asset, or any partition of it, may hold other data.

    A version that Dagster derived says nothing of the data, so any new event then counts.
    """

    def latest(limit: int) -> list[dg.EventLogRecord]:
        made = instance.fetch_materializations(asset, limit).records
        seen = instance.fetch_observations(asset, limit).records
        # An IO manager may log an observation, with no version, whenever it loads the asset.
        counted = (each for each in seen if not made or _given_version(each))
        return sorted([*made, *counted], key=lambda each: each.storage_id)

    if not (records := latest(_MOST_RECORDS)):
        raise DataError(f"{asset.to_user_string()} has not been materialised or observed yet.")
    if records[-1].partition_key is None:
        return _given_version(records[-1]) or str(records[-1].storage_id)
    versions = {str(e.partition_key): _given_version(e) or e.storage_id for e in latest(_PAGE)}
    return sha256(repr(sorted(versions.items())).encode()).hexdigest()


def _given_version(record: dg.EventLogRecord) -> str | None:
    if record.asset_observation:
        return record.asset_observation.tags.get(DATA_VERSION_TAG)
    tags = (record.asset_materialization and record.asset_materialization.tags) or {}
    return tags.get(DATA_VERSION_TAG) if tags.get(_IS_USER_PROVIDED_TAG) else None


def last_published(instance: dg.DagsterInstance, dataset: SavedDataset) -> RecordedVersion | None:
    """The version that the test split was last recorded with, under any key prefix."""
    events: dict[int, dg.AssetMaterialization] = {}
    for asset in instance.get_asset_keys():
        if "/".join(asset.path[-2:]).lower() == f"{dataset.key}/test".lower():
            events |= materializations(instance, asset, _MOST_RECORDS)
    return _latest_version(events, dataset)


def recorded_version(
    instance: dg.DagsterInstance, asset: dg.AssetKey, dataset: SavedDataset
) -> RecordedVersion | None:
    """The version that a split or an export is shown with."""
    return _latest_version(materializations(instance, asset, _MOST_RECORDS), dataset)


def _latest_version(
    events: dict[int, dg.AssetMaterialization], dataset: SavedDataset
) -> RecordedVersion | None:
    """Runs that used other stores are passed over."""
    prefix = f"{dataset.folder.as_posix()}/"
    for event in (events[number] for number in sorted(events, reverse=True)):
        shown = {name: each.value for name, each in event.metadata.items()}
        path, number = str(shown.get("path")).replace("\\", "/"), shown.get("version")
        if path.startswith(prefix) and isinstance(number, int):
            lock = shown.get("lock_digest")
            folder = path.removeprefix(prefix).split("/")[1]
            return RecordedVersion(number, folder, str(lock) if lock else None)
    return None
