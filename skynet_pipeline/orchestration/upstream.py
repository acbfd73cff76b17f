"""Loading the asset that an `asset:` source or variant names, with that asset's own IO manager.

The asset is a dependency of the source and not its input. An input would be asked for every
partition at once, made or not, and as a type that is chosen before the asset is known. And for
an input that names no asset, Dagster refuses the whole code location.

Dagster has no public calls for the assets of a job, or for the resources that a run has open.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import dagster as dg
import polars as pl

from skynet_pipeline.errors import DataError, SpecError
from skynet_pipeline.orchestration.recorded import materializations, recorded_partitions
from skynet_pipeline.readers.frames import FRAMES, as_polars, frame_bytes, kind_of
from skynet_pipeline.store import files
from skynet_pipeline.store.files import errors_prefixed_with
from skynet_pipeline.store.library import SavedDataset

PARTITION = "partition"
# Dagster makes up an asset with this mark for a dependency that nothing defines.
_IS_STUB = "dagster/auto_created_stub_asset"


def save_upstream(
    context: dg.AssetExecutionContext, key: dg.AssetKey, dataset: SavedDataset
) -> None:
    """Keeps the asset's rows in the store, where they are read as a file is."""
    name = f"asset:{key.to_user_string()}"
    frame = _as_frame(load_asset(context, key), name)
    with errors_prefixed_with(name):
        data = frame_bytes(frame)
    with files.explaining_errors(dataset.upstream_path):
        files.replace(dataset.upstream_path, data)


def awaits_first_run(context: dg.AssetExecutionContext, key: dg.AssetKey) -> bool:
    """An asset that Dagster does not make may hold data without having any event."""
    is_made_here = _definition(context, key).assets_def.is_materializable
    return is_made_here and not materializations(context.instance, key)


def _definition(context: dg.AssetExecutionContext, key: dg.AssetKey) -> Any:
    name = f"asset:{key.to_user_string()}"
    graph: Any = context.job_def.asset_layer.asset_graph
    # The job's own graph has dropped the type that the asset is declared to return.
    asset = getattr(graph, "source_asset_graph", graph).get(key)
    if asset.metadata.get(_IS_STUB):
        raise SpecError(
            f"{name} is not defined in this code location. Correct the spec, or declare the "
            "asset here as an `AssetSpec` with the key of an IO manager that can load it."
        )
    return asset


def _as_frame(value: object, place: str) -> pl.DataFrame:
    with errors_prefixed_with(place):
        frame = as_polars(value)
    if frame is None:
        raise DataError(f"{place} gives a {kind_of(value)}. Make it return {FRAMES}.")
    return frame


def load_asset(context: dg.AssetExecutionContext, key: dg.AssetKey) -> object:
    """The asset's value. If it has partitions, that is the rows of each one that has been made."""
    name, asset = f"asset:{key.to_user_string()}", _definition(context, key)
    with _resources(context, asset.io_manager_key) as resources:

        def frame_of(partition: str) -> pl.DataFrame:
            value = _loaded(context, asset, resources, partition)
            if value is None:
                return pl.DataFrame()
            return _as_frame(value, f"{name}, partition {partition}")

        if asset.partitions_def is None:
            return _loaded(context, asset, resources, None)
        made = recorded_partitions(context.instance, key)
        every = asset.partitions_def.get_partition_keys(dynamic_partitions_store=context.instance)
        frames = {str(each): frame_of(each) for each in every if each in made}
    if not any(frame.height for frame in frames.values()):
        raise DataError(f"no partition of {name} has any rows yet. Materialise one first.")
    return _stacked({partition: frame for partition, frame in frames.items() if frame.height})


@contextmanager
def _resources(context: dg.AssetExecutionContext, io_manager: str) -> Iterator[Any]:
    """The IO manager and what it requires. One that is open may hold the value in its memory."""
    step, defined = context.get_step_execution_context(), context.job_def.resource_defs
    if io_manager in step.scoped_resources_builder.resource_instance_dict:
        yield step.scoped_resources_builder.build(
            {io_manager, *defined[io_manager].required_resource_keys}
        )
        return
    needed, waiting = {}, [io_manager]
    while waiting:
        name = waiting.pop()
        needed[name] = defined[name]
        waiting += defined[name].get_required_resource_keys(defined)
    given: Any = context.run.run_config.get("resources") or {}
    config = {name: given[name] for name in needed if name in given}
    with dg.build_resources(needed, context.instance, config, context.run, context.log) as built:
        yield built


def _loaded(
    context: dg.AssetExecutionContext, asset: Any, resources: Any, partition: str | None
) -> object:
    """An asset that declares no type is asked for as a polars frame, or failing that as it is."""
    assets, manager = asset.assets_def, asset.io_manager_key
    declared, output, step = None, asset.key.path[-1], "none"
    if assets.is_materializable:
        output, step, declared = _origin(context, asset)
    configs = context.get_step_execution_context().resolved_run_config.resources
    shared = {
        "asset_key": asset.key,
        "partition_key": partition,
        "asset_partitions_def": asset.partitions_def,
        "asset_partition_key_range": partition and dg.PartitionKeyRange(partition, partition),
        "resources": resources._asdict(),
        "resource_config": configs[manager].config if manager in configs else None,
        "instance": context.instance,
    }

    def load(wanted: Any) -> object:
        with (
            dg.build_output_context(
                step, output, asset.metadata, context.run.run_id, dagster_type=declared, **shared
            ) as made,
            dg.build_input_context(
                "frame", upstream_output=made, dagster_type=wanted, **shared
            ) as asked,
        ):
            return getattr(resources, manager).load_input(asked)

    if declared and not (declared.is_any or declared.is_nothing):
        return load(declared)
    # IO managers have no error of their own for a type that they do not handle.
    with suppress(Exception):
        return load(_asking_for(pl.DataFrame))
    return load(_asking_for(Any))


def _origin(context: dg.AssetExecutionContext, asset: Any) -> tuple[str, str, Any]:
    """The output that holds the asset, its step and its type. In a graph, an inner op makes it."""
    node, layer = asset.assets_def.node_def, context.job_def.asset_layer
    outer = node.output_def_named(asset.assets_def.get_output_name_for_asset_key(asset.key))
    inner, path = node.resolve_output_to_origin(outer.name, None)
    step = f"{node.name}.{path}" if path else node.name
    if asset.key in layer.selected_asset_keys:
        # A job renames a node whose name another has.
        step = str(layer.get_op_output_handle(asset.key).node_handle)
    return inner.name, step, (outer if inner.dagster_type.is_any else inner).dagster_type


def _asking_for(kind: Any) -> dg.DagsterType:
    return dg.DagsterType(lambda _context, _value: True, name="SkynetSource", typing_type=kind)


def _stacked(frames: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """A column that the frames call `partition` themselves is left as it is."""
    names = dict.fromkeys(name for frame in frames.values() for name in frame.columns)
    columns = {name: _stacked_column(name, list(frames.values())) for name in names}
    keys = [pl.Series([key] * frame.height) for key, frame in frames.items()]
    return pl.DataFrame(columns | {PARTITION: columns.get(PARTITION, pl.concat(keys))})


def _stacked_column(name: str, frames: list[pl.DataFrame]) -> pl.Series:
    """Where the partitions differ in a column's type, each value keeps its own."""
    parts = [
        frame.get_column(name) if name in frame.columns else pl.Series([None] * frame.height)
        for frame in frames
    ]
    types = {part.dtype for part in parts} - {pl.Null()}
    if len(types) == 1 and (kind := types.pop()) != pl.Object:
        return pl.concat([part.cast(kind) for part in parts])
    return pl.Series([value for part in parts for value in part.to_list()], dtype=pl.Object)
