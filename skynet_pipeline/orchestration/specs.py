"""The names, assets and checks of one dataset, apart from the work behind them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any

import dagster as dg

from skynet_pipeline.cases.splits import SPLITS
from skynet_pipeline.checks.registry import Stage, checks_of
from skynet_pipeline.errors import SpecError
from skynet_pipeline.pipeline.exporting import ExportResult
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.release import release_digest
from skynet_pipeline.run_options import Progress, RunOptions
from skynet_pipeline.spec import ASSET, DatasetSpec
from skynet_pipeline.spec.locations import relative_path
from skynet_pipeline.spec.scoring import GateSettings
from skynet_pipeline.store.library import StoreLocation
from skynet_pipeline.wording import as_code

#: The assets that each stage of a build makes. Its checks are shown on the last.
STAGE_ASSETS: dict[Stage, tuple[str, ...]] = {
    "table": ("table",),
    "cases": ("cases",),
    "splits": SPLITS,
}
#: Each asset's description, parents and kind.
_ASSETS: dict[str, tuple[str, tuple[str, ...], str | None]] = {
    "source": ("Where the cases are kept.", (), None),
    "table": ("The rows as they were written, with no cell retyped.", ("source",), "polars"),
    "cases": ("An id, the input and the expected value of each row.", ("table",), "polars"),
    "train": ("Cases to optimise on.", ("cases",), "parquet"),
    "val": ("Cases to choose the best version on.", ("cases",), "parquet"),
    "test": ("Cases for the final score, and nothing else.", ("cases",), "parquet"),
    "contract_samples": (
        "Three cases to check code against, never from test.",
        ("train", "val"),
        "polars",
    ),
    "score": ("The score of each variant, and the verdict on them.", SPLITS, None),
}
GATE = "gate"


@dataclass(frozen=True)
class Listener:
    """How the command line follows a run that takes place in its own process."""

    progress: Progress
    result: Callable[[BuildResult | ExportResult], None]


@dataclass(frozen=True)
class DatasetSetup:
    spec: DatasetSpec
    #: It is not reached until a step runs, so that loading definitions reads no data.
    store: StoreLocation | None = None
    options: RunOptions = field(default_factory=RunOptions)
    #: What is wrong with the spec file. `spec` then holds only the names that could be made out.
    error: str | None = None
    listener: Listener | None = None

    def key(self, path: str) -> dg.AssetKey:
        return dg.AssetKey([*self.spec.dagster.key_prefix, self.spec.key, *path.split("/")])

    def has_asset(self, key: dg.AssetKey) -> bool:
        paths = [*_ASSETS, *(f"export/{name}" for name in self.spec.exports)]
        if not self.spec.variants:
            paths.remove("score")
        return key in map(self.key, paths)

    def name(self, part: str) -> str:
        """For an op, a job, a schedule or a sensor. A derived key never has two underscores."""
        return f"{self.spec.key}__{part}"

    @property
    def resource_key(self) -> str:
        # The key goes last: it may begin with a digit, and a resource's name may not.
        return f"skynet_splits__{self.spec.key}"

    @property
    def upstream(self) -> dg.AssetKey | None:
        """The asset that an `asset:` source names."""
        for source in self.spec.source + self.spec.test_source:
            if source.startswith(ASSET):
                return asset_named(source)
        return None

    @property
    def variant_assets(self) -> list[dg.AssetKey]:
        locations = dict.fromkeys(self.spec.variants.values())
        return [asset_named(location) for location in locations if location.startswith(ASSET)]

    @cached_property
    def labels(self) -> dict[str, Any]:
        """The group, owners and tags of every asset. A broken spec keeps those that are right."""
        labels: dict[str, Any] = {"group_name": self.spec.key}
        given = self.spec.dagster.model_dump(mode="json", exclude={"key_prefix"}, exclude_none=True)
        for name, value in given.items():
            try:
                dg.AssetSpec(self.key("source"), kinds={"polars"}, **{name: value})
                labels[name] = value
            except dg.DagsterInvalidDefinitionError as error:
                if not self.error:
                    raise SpecError(f"{self.spec.name}: dagster.{name}: {error}") from None
        return labels

    def asset_spec(self, path: str) -> dg.AssetSpec:
        name = path.removeprefix("export/")
        kind_of_export = "excel" if name == "xlsx" else "json"
        export = (f"Each split in the {name} format.", SPLITS, kind_of_export)
        description, parents, kind = _ASSETS.get(path, export)
        deps = list(map(self.key, parents))
        if path == "score":
            deps += self.variant_assets
        return dg.AssetSpec(
            self.key(path),
            description=broken_description(self.error) if self.error else description,
            deps=[self.upstream] if self.upstream and path == "source" else deps,
            kinds={kind} if kind else None,
            code_version=self._code_version(path),
            metadata={"dataset": dg.MetadataValue.text(self.spec.name)},
            skippable=True,
            **self.labels,
        ).with_io_manager_key(self.resource_key)

    def check_specs(self, stage: Stage, path: str) -> list[dg.AssetCheckSpec]:
        return [
            dg.AssetCheckSpec(
                each.name,
                asset=self.key(path),
                description=each.description,
                blocking=each.blocks or each.name in self.spec.fail_on,
            )
            for each in checks_of(stage)
        ]

    def _code_version(self, path: str) -> str:
        """Changes with the release and with the settings, but not with the project's folder."""
        spec = self.spec
        unused = {"schedule", "watch", "exports", "dagster"}
        unused |= set() if path == "score" else {"grader", "variants", *GateSettings.model_fields}
        unused |= {"ap"} if path in _ASSETS else set()
        unused |= set() if spec.time_column else {"timezone"}
        if lock := self.options.lock_path:
            spec = spec.with_paths(lambda location: relative_path(location, lock.parent))
        settings = spec.model_dump_json(exclude=unused, exclude_defaults=True)
        return sha256((release_digest() + settings).encode()).hexdigest()[:16]


def asset_named(location: str) -> dg.AssetKey:
    return dg.AssetKey(location.removeprefix(ASSET).split("/"))


def broken_description(error: str) -> str:
    return f"Broken spec: {as_code(error)}"
