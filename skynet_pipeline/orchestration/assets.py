"""The assets of one dataset, and the work behind each."""

from functools import partial
from hashlib import sha256

import dagster as dg
import polars as pl

from skynet_pipeline.checks.splits import classes_of
from skynet_pipeline.errors import DataError, SpecError
from skynet_pipeline.orchestration import metadata
from skynet_pipeline.orchestration.binding import Binding
from skynet_pipeline.orchestration.config import SplitConfig
from skynet_pipeline.orchestration.recipe import Made, Recipe
from skynet_pipeline.orchestration.step import Step
from skynet_pipeline.pipeline.sources import content_digest
from skynet_pipeline.spec import ExportFormat
from skynet_pipeline.splits.model import SPLITS, fingerprint
from skynet_pipeline.store.version import split_file


def dataset_assets(binding: Binding) -> list[dg.AssetsDefinition]:
    """In the order of the graph, the source first."""
    recipes = [
        Recipe(
            "source",
            _observe_sources,
            {"source": "Where the cases are kept."},
            upstream=binding.upstream,
        ),
        Recipe(
            "table",
            _read_table,
            {"table": "The rows as they were written, with no cell retyped."},
            deps=("source",),
            stage="table",
            kind="polars",
        ),
        Recipe(
            "cases",
            _build_cases,
            {"cases": "An id, the input and the expected value of each row."},
            deps=("table",),
            stage="cases",
            kind="polars",
        ),
        Recipe(
            "splits",
            _publish_splits,
            {
                "train": "Cases to optimise on.",
                "val": "Cases to choose the best version on.",
                "test": "Cases for the final score, and nothing else.",
            },
            deps=("cases",),
            stage="splits",
            kind="parquet",
            gives_frames=True,
        ),
        Recipe(
            "contract_samples",
            _take_samples,
            {"contract_samples": "Three cases to check code against, never from test."},
            deps=("train", "val"),
            kind="polars",
            gives_frames=True,
        ),
        *(
            Recipe(
                f"export_{name}",
                partial(_write_export, name=name),
                {f"export/{name}": f"Each split in the {name} format."},
                deps=SPLITS,
                stage="export",
                export=name,
                kind="excel" if name == "xlsx" else "json",
            )
            for name in binding.spec.exports
        ),
    ]
    if binding.upstream in {binding.key(path) for each in recipes for path in each.assets}:
        raise SpecError(
            f"{binding.spec.name}: source: it names one of this dataset's own assets. "
            "Name another asset, or give the dataset another `key`."
        )
    return [recipe.definition(binding) for recipe in recipes]


def _observe_sources(step: Step, frame: object = None) -> list[Made]:
    with step.pipeline.failing("source_limits"):
        if upstream := step.binding.upstream:
            step.workspace.put_upstream(_collected(frame, upstream))
        sources = step.pipeline.sources()
        digest = content_digest(sources)
    return [Made("source", digest, metadata.of_sources([each.location for each in sources]))]


def _collected(frame: object, upstream: dg.AssetKey) -> pl.DataFrame:
    if not isinstance(frame, pl.DataFrame | pl.LazyFrame):
        kind = f"{type(frame).__module__}.{type(frame).__name__}".removeprefix("builtins.")
        raise DataError(
            f"{upstream.to_user_string()} gives a {kind}. Make it return a polars frame."
        )
    return frame.lazy().collect()


def _read_table(step: Step) -> list[Made]:
    table = step.pipeline.table()
    if step.hands_on:
        step.workspace.put_table(table, step.findings("table"))
    return [Made("table", table.fingerprint, metadata.of_table(table))]


def _build_cases(step: Step) -> list[Made]:
    table = step.table()
    cases = step.pipeline.cases(table)
    if step.hands_on:
        if not step.handed_findings:
            # Read by this step. The table and the cases of a version must be of one reading.
            step.workspace.put_table(table, step.findings("table"))
        step.workspace.put_cases(cases, step.findings("cases"))
    shown = (
        metadata.of_cases(cases)
        | metadata.lineage_from_table(cases, table, step.binding.key("table"))
        | metadata.class_balance(classes_of(cases))
    )
    return [Made("cases", fingerprint(cases), shown)]


def _publish_splits(step: Step, config: SplitConfig) -> list[Made]:
    step = step.configured(config)
    table = step.table()
    cases = step.cases(table)
    if not step.context.selected_asset_keys:
        step.pipeline.split(cases)  # Only checks were asked for, and they publish nothing.
        return []
    version = step.pipeline.publish(table, cases).loaded()
    step.pin(version)

    # Judged on all the cases, because too few repeat in a small split to look like classes.
    classes, made = classes_of(cases), []
    for name in SPLITS:
        split = version.split(name)
        is_here = cases.frame["row"].is_in(split.frame["row"].implode())
        shown = (
            metadata.of_version(version)
            | {"status": step.pipeline.report.status}
            | ({"lock_digest": digest} if (digest := step.pipeline.report.lock_digest) else {})
            | metadata.of_path(version.folder / split_file(name))
            | metadata.of_cases(split)
            | metadata.lineage_from_cases(split, step.binding.key("cases"))
            | metadata.class_balance(None if classes is None else classes.filter(is_here))
        )
        made.append(Made(name, version.manifest.content[name], shown))
    return made


def _take_samples(step: Step) -> list[Made]:
    version = step.version()
    samples = version.view("contract")
    shown = (
        metadata.of_version(version)
        | metadata.of_cases(samples)
        | metadata.lineage_from_cases(samples, step.binding.key("train"), step.binding.key("val"))
    )
    return [Made("contract_samples", fingerprint(samples), shown)]


def _write_export(step: Step, name: ExportFormat) -> list[Made]:
    version = step.version()
    folder, receipt = step.pipeline.export(version, name)
    digest = sha256(receipt.model_dump_json(include={"files"}).encode()).hexdigest()
    shown = metadata.of_version(version) | metadata.of_path(folder) | {"files": len(receipt.files)}
    return [Made(f"export/{name}", digest, shown)]
