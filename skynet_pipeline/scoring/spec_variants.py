"""The results that a spec's `variants` name, for scoring outside Dagster."""

from skynet_pipeline.errors import SpecError
from skynet_pipeline.sources.targets import spec_of_key
from skynet_pipeline.spec import ASSET, DatasetSpec
from skynet_pipeline.spec.files import BrokenSpec, read_specs
from skynet_pipeline.spec.project import datasets_folder, spec_files
from skynet_pipeline.store.last_run import last_spec_of
from skynet_pipeline.store.version import Version

#: Each variant's name, if it has one, and its file.
Variants = list[tuple[str | None, str]]


def spec_for(version: Version) -> DatasetSpec:
    """The dataset's spec file or, if the datasets folder has none, the spec of its last run."""
    key = version.dataset_folder.name
    if written := spec_of_key(key):
        return written[1]
    saved = last_spec_of(version)
    # With the last run's variants and gate, a slip in the file would pass what it should stop.
    for spec in read_specs(spec_files(datasets_folder())).values():
        if not isinstance(spec, BrokenSpec) or spec.stand_in.key.lower() != key.lower():
            continue
        if spec.stand_in.variants or saved.variants:
            raise SpecError(spec.error)
    return saved


def result_files(spec: DatasetSpec) -> Variants:
    """Each variant's name and file. Leaving an asset out would change what the gate compares."""
    if why := why_only_in_dagster(spec):
        raise SpecError(why)
    return list(spec.variants.items())


def why_only_in_dagster(spec: DatasetSpec) -> str | None:
    for name, location in spec.variants.items():
        if location.startswith(ASSET):
            asset = "/".join([*spec.dagster.key_prefix, spec.key, "score"])
            return (
                f"the variant {name!r} is {location}, which only Dagster can load. Materialise "
                f"{asset} there, or give the results of every variant here."
            )
    return None
