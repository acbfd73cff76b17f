"""The assets of one dataset.

Each check is declared on the asset that computes its data, and always runs: Dagster would skip a
separate blocking check whenever a selection left it out.
"""

from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import Any

import dagster as dg
import polars as pl

from skynet_pipeline.checks.finding import CHECKS, Stage, can_block
from skynet_pipeline.errors import DataError, PipelineError
from skynet_pipeline.orchestration import metadata
from skynet_pipeline.orchestration.config import SplitConfig
from skynet_pipeline.orchestration.io_manager import split_io_manager
from skynet_pipeline.orchestration.step import Binding, Events, Step
from skynet_pipeline.pipeline.sources import content_digest
from skynet_pipeline.spec import ASSET, DatasetSpec, ExportFormat
from skynet_pipeline.splits.model import SPLITS, fingerprint
from skynet_pipeline.store.version import split_file

#: For each asset's path under the dataset's key: the digest of its content, and its metadata.
Outputs = dict[str, tuple[str, metadata.Metadata]]

_DESCRIPTIONS = {
    "source": "The files that the cases are kept in.",
    "table": "The rows as their author wrote them, with no cell retyped.",
    "cases": "One case for each row: an id, the input and the expected value.",
    "train": "The cases that the optimiser proposes and tries versions on.",
    "val": "The cases that the best version is chosen on.",
    "test": "The cases that the final score is measured on. Keep them from the optimiser.",
    "contract_samples": "Three cases to check code against, never from test.",
}


def dataset_assets(binding: Binding) -> list[dg.AssetsDefinition]:
    exports = [_export(binding, name) for name in binding.spec.exports]
    return [
        _source(binding),
        _table(binding),
        _cases(binding),
        _splits(binding),
        _samples(binding),
        *exports,
    ]


def dataset_resources(binding: Binding) -> dict[str, dg.IOManagerDefinition]:
    return {binding.name("splits_io"): split_io_manager(binding)}


def upstream_asset(spec: DatasetSpec) -> dg.AssetKey | None:
    named = (each for each in spec.source + spec.test_source if each.startswith(ASSET))
    return next((dg.AssetKey.from_user_string(each.removeprefix(ASSET)) for each in named), None)


def _source(binding: Binding) -> dg.AssetsDefinition:
    upstream = upstream_asset(binding.spec)

    def observe(step: Step, frame: object) -> Outputs:
        with step.steps.failing("source_limits"):
            if upstream:
                if not isinstance(frame, pl.DataFrame | pl.LazyFrame):
                    kind = type(frame).__name__
                    raise DataError(
                        f"{upstream.to_user_string()} gives a {kind}, not a polars frame."
                    )
                step.workspace.put_upstream(frame.lazy().collect())
            sources = step.steps.sources()
            digest = content_digest(sources)
        listing = metadata.text_table({"source": each.location} for each in sources)
        return {"source": (digest, {"files": len(sources), "sources": listing})}

    @_asset(binding, ["source"], ins={"frame": dg.AssetIn(upstream)} if upstream else {})
    def source(context: dg.AssetExecutionContext, **inputs: Any) -> Events:
        yield from _run(context, binding, lambda step: observe(step, inputs.get("frame")))

    return source


def _table(binding: Binding) -> dg.AssetsDefinition:
    def read(step: Step) -> Outputs:
        table = step.steps.table()
        if step.is_followed_by(binding.key("cases")):
            step.workspace.put_table(table, step.findings("table"))
        return {"table": (table.fingerprint(), metadata.of_table(table))}

    @_asset(binding, ["table"], deps=["source"], stage="table")
    def table(context: dg.AssetExecutionContext) -> Events:
        yield from _run(context, binding, read, "table")

    return table


def _cases(binding: Binding) -> dg.AssetsDefinition:
    def build(step: Step) -> Outputs:
        cases = step.steps.cases(step.table())
        if step.is_followed_by(*map(binding.key, SPLITS)):
            step.workspace.put_cases(cases, step.findings("cases"))
        else:
            step.workspace.clear()
        shown = metadata.of_cases(cases, binding.key("table"), flat_upstream=True)
        return {"cases": (fingerprint(cases), shown)}

    @_asset(binding, ["cases"], deps=["table"], stage="cases")
    def cases(context: dg.AssetExecutionContext) -> Events:
        yield from _run(context, binding, build, "cases")

    return cases


def _splits(binding: Binding) -> dg.AssetsDefinition:
    def publish(step: Step) -> Outputs:
        table = step.table()
        cases = step.cases(table)
        if not step.context.selected_asset_keys:
            step.workspace.clear()
            step.steps.split(cases)
            return {}
        version = step.steps.publish(table, cases)
        step.workspace.pin(version.number)
        step.workspace.clear()
        return {
            name: (
                version.manifest.content[name],
                metadata.of_cases(version.split(name), binding.key("cases"))
                | metadata.of_version(version)
                | {
                    "status": step.steps.report.status,
                    "path": dg.MetadataValue.path(str(version.folder / split_file(name))),
                },
            )
            for name in SPLITS
        }

    @_asset(binding, SPLITS, deps=["cases"], stage="splits", gives_frames=True)
    def splits(context: dg.AssetExecutionContext, config: SplitConfig) -> Events:
        yield from _run(context, binding, publish, "splits", config=config)

    return splits


def _samples(binding: Binding) -> dg.AssetsDefinition:
    def take(step: Step) -> Outputs:
        version = step.version()
        samples = version.view("contract")
        shown = metadata.of_cases(samples, binding.key("train")) | metadata.of_version(version)
        return {"contract_samples": (fingerprint(samples), shown)}

    @_asset(binding, ["contract_samples"], deps=["train", "val"], gives_frames=True)
    def contract_samples(context: dg.AssetExecutionContext) -> Events:
        yield from _run(context, binding, take)

    return contract_samples


def _export(binding: Binding, name: ExportFormat) -> dg.AssetsDefinition:
    def write(step: Step) -> Outputs:
        version = step.version()
        folder, receipt = step.steps.export(version, name)
        digest = sha256(receipt.model_dump_json(include={"files"}).encode()).hexdigest()
        shown = {"files": len(receipt.files), "path": dg.MetadataValue.path(str(folder))}
        return {f"export/{name}": (digest, shown | metadata.of_version(version))}

    @_asset(binding, [f"export/{name}"], deps=SPLITS, stage="export")
    def export(context: dg.AssetExecutionContext) -> Events:
        yield from _run(context, binding, write, "export", name)

    return export


def _asset(
    binding: Binding,
    paths: Iterable[str],
    deps: Iterable[str] = (),
    stage: Stage | None = None,
    gives_frames: bool = False,
    ins: dict[str, dg.AssetIn] | None = None,
) -> Callable[[Callable[..., Any]], dg.AssetsDefinition]:
    """One step that makes the assets at `paths`, with the checks of `stage` on the last."""
    spec, keys = binding.spec, {path: binding.key(path) for path in paths}
    *_, (last_path, last_key) = keys.items()
    outs = {
        _output_name(path): dg.AssetOut(
            key=key,
            description=_DESCRIPTIONS.get(path, f"Each split in the `{key.path[-1]}` format."),
            dagster_type=Any if gives_frames else dg.Nothing,
            io_manager_key=binding.name("splits_io"),
            is_required=False,
            kinds={"json"} if stage == "export" else {"polars"},
            metadata={"dataset": dg.MetadataValue.text(spec.name)},
        )
        for path, key in keys.items()
    }
    checks = [
        dg.AssetCheckSpec(name, asset=last_key, description=meaning, blocking=can_block(name, spec))
        for name, meaning in (CHECKS[stage].items() if stage else ())
    ]
    return dg.multi_asset(
        name=binding.name("splits" if stage == "splits" else _output_name(last_path)),
        outs=outs,
        ins=ins,
        deps=[binding.key(path) for path in deps] or None,
        check_specs=checks,
        group_name=spec.key,
        can_subset=True,
    )


def _output_name(path: str) -> str:
    return path.replace("/", "_")


def _run(
    context: dg.AssetExecutionContext,
    binding: Binding,
    work: Callable[[Step], Outputs],
    stage: Stage | None = None,
    export: str = "",
    config: SplitConfig | None = None,
) -> Events:
    """Do a step's work, then report the assets and checks that the run selected."""
    step = None
    try:
        spec = config.applied_to(binding.spec) if config else binding.spec
        step = Step.of(context, binding, spec, resplit=bool(config and config.resplit))
        outputs = work(step)
    except PipelineError as error:
        if step is None:
            raise dg.Failure(str(error), allow_retries=False) from None
        yield from step.check_results(stage, export) if stage else ()
        raise step.failure(error) from None
    for path, (digest, shown) in outputs.items():
        if (key := binding.key(path)) in context.selected_asset_keys:
            yield dg.MaterializeResult(
                asset_key=key, metadata=shown, data_version=dg.DataVersion(digest), value=None
            )
    yield from step.check_results(stage, export) if stage else ()
