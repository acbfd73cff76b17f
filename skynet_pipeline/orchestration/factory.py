"""Specs to Dagster definitions."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import dagster as dg

from skynet_pipeline.errors import SpecError
from skynet_pipeline.names import slug
from skynet_pipeline.orchestration.assets import dataset_assets, score_asset
from skynet_pipeline.orchestration.automation import dataset_job, dataset_schedule, watch_sensor
from skynet_pipeline.orchestration.resource import StoreDefinition
from skynet_pipeline.orchestration.specs import DatasetSetup, broken_description
from skynet_pipeline.run_options import RunOptions
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.spec.files import BrokenSpec, lock_beside, read_specs, shared_keys
from skynet_pipeline.spec.project import spec_files
from skynet_pipeline.store.library import StoreLocation

SpecLike = DatasetSpec | str | os.PathLike[str]
#: A spec, with the options that say where its file and its lock are.
Found = tuple[DatasetSpec | BrokenSpec, RunOptions]


def build_definitions(
    specs: SpecLike | Iterable[SpecLike],
    *,
    store: StoreLocation | None = None,
    executor: dg.ExecutorDefinition | None = None,
) -> dg.Definitions:
    """Assets, checks, a job and any automation for each dataset, to merge with your own.

    Each of `specs` is a `DatasetSpec`, a spec file or a folder of them. No data is read. A spec
    file that is wrong keeps its assets, which show the error, as does `KEY/spec`.

    `store` defaults to $SKYNET_PIPELINE_STORE, else `skynet_store` beside the datasets folder.
    `executor` runs the datasets' jobs; by default all the steps of a run share one process.
    """
    given = [specs] if isinstance(specs, DatasetSpec | str | os.PathLike) else list(specs)
    paths = [Path(each) for each in given if not isinstance(each, DatasetSpec)]
    ready = [each.relative_to(Path()) for each in given if isinstance(each, DatasetSpec)]
    found: list[Found] = [*((each, RunOptions()) for each in ready), *_read(paths)]
    named = ((repr(each.name), each) for each, _ in found if isinstance(each, DatasetSpec))
    if error := next(iter(shared_keys(named).values()), None):
        raise SpecError(error)
    return definitions_of(found, store, executor)


def standalone_definitions(folder: Path, executor: dg.ExecutorDefinition) -> dg.Definitions:
    """A whole code location. Dagster would refuse all of it for one source that it cannot find."""
    fault = "source: an `asset:` source is read only in the Dagster project that defines it."
    specs = []
    for spec, options in _read([folder]):
        if isinstance(spec, DatasetSpec) and DatasetSetup(spec).upstream:
            error = f"{spec.name}: {fault} Call `build_definitions` there."
            spec = BrokenSpec.of(spec.key, error, spec.model_dump())
        specs.append((spec, options))
    datasets = definitions_of(specs, None, executor)
    return dg.Definitions.merge(datasets, dg.Definitions(executor=executor))


def definitions_of(
    specs: Iterable[Found],
    store: StoreLocation | None,
    executor: dg.ExecutorDefinition | None = None,
) -> dg.Definitions:
    datasets, broken, setups = {}, [], []
    for spec, options in specs:
        if isinstance(spec, BrokenSpec):
            broken.append(spec)
        else:
            setups.append(DatasetSetup(spec, store, options))
    for setup in setups:
        spec, path = setup.spec, setup.options.spec_path
        try:
            _refuse_circle(setup, setups)
            datasets[spec.key] = _dataset(setup, executor)
        # Whatever Dagster refuses in one dataset, and in whatever way, the others must load.
        except Exception as error:
            cause = str(error) if isinstance(error, SpecError) else f"{spec.name}: {error!r}"
            cause = f"{path}: {cause.removeprefix(f'{spec.name}: ')}" if path else cause
            broken.append(BrokenSpec.of(spec.key, cause, spec.model_dump()))
    # A broken dataset keeps its assets, or Dagster would refuse a project that reads one of them.
    errors = defaultdict(list)
    for each in broken:
        stand_in = each.stand_in.model_copy(update={"source": ("unknown",), "test_source": ()})
        setup = DatasetSetup(stand_in, store, error=each.error)
        errors[slug(each.name)].append(setup)
        if stand_in.key not in datasets:
            datasets[stand_in.key] = _dataset(setup, executor)
    assets = [_error_asset(key, sharing) for key, sharing in errors.items()]
    # Merging takes two definitions at least, and there may be no dataset.
    return dg.Definitions.merge(dg.Definitions(assets=assets), dg.Definitions(), *datasets.values())


def _refuse_circle(setup: DatasetSetup, setups: list[DatasetSetup]) -> None:
    """Dagster would refuse the whole code location for assets that depend on each other."""
    for variant in setup.variant_assets:
        if any(other.has_asset(variant) for other in setups):
            raise SpecError(
                f"{setup.spec.name}: variants: {variant.to_user_string()} is a dataset's own "
                "asset. Name the asset that holds the variant's replies."
            )
    reader: DatasetSetup | None = setup
    for _ in setups:
        if reader is None or (upstream := reader.upstream) is None:
            return
        reader = next((each for each in setups if each.has_asset(upstream)), None)
        if reader is setup:
            raise SpecError(
                f"{setup.spec.name}: source: it is, or is made from, one of this dataset's own "
                "assets. Name another asset, or give the dataset another `key`."
            )


def _read(paths: Iterable[Path]) -> list[Found]:
    files = (file for path in paths for file in (spec_files(path) if path.is_dir() else [path]))
    return [
        (spec, RunOptions(lock_path=lock_beside(path), spec_path=path.absolute()))
        for path, spec in read_specs(files).items()
    ]


def _dataset(setup: DatasetSetup, executor: dg.ExecutorDefinition | None) -> dg.Definitions:
    spec, assets = setup.spec, dataset_assets(setup)
    if spec.variants:
        assets.append(score_asset(setup))
    job = dataset_job(setup, assets, executor)
    return dg.Definitions(
        assets=assets,
        jobs=[job],
        schedules=[dataset_schedule(setup, job)] if spec.schedule else [],
        sensors=[watch_sensor(setup, job)] if spec.watch else [],
        resources={setup.resource_key: StoreDefinition(setup)},
    )


def _error_asset(key: str, setups: list[DatasetSetup]) -> dg.AssetsDefinition:
    """Several broken files may have one name."""
    error, options = " ".join(str(each.error) for each in setups), setups[0].spec.dagster
    labels = dict(setups[0].labels)
    if not options.group_name:
        labels["group_name"] = key

    spec = dg.AssetSpec(
        [*options.key_prefix, key, "spec"], description=broken_description(error), **labels
    )

    @dg.multi_asset(name=f"{key}__spec", specs=[spec])
    def broken() -> None:
        raise dg.Failure(error, allow_retries=False)

    return broken
