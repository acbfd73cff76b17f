"""The outline of each asset that a build has made."""

from collections.abc import Mapping
from contextlib import suppress

import polars as pl

from skynet_pipeline.cases.classes import classes_of
from skynet_pipeline.checks.registry import CHECKS
from skynet_pipeline.errors import StoreError
from skynet_pipeline.leakage.visibility import Visibility
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.store.last_run import visibility_of
from skynet_pipeline.store.outlines import Outline
from skynet_pipeline.store.version import Version

_NO_ROWS = pl.Series("row", [], pl.Int64)


def outlines_of(result: BuildResult) -> Mapping[str, Outline]:
    """By the asset's name. An asset that a check has blocked has none."""
    if result.outlines:
        return result.outlines
    blocked = {CHECKS[each.name].stage for each in result.findings if each.blocks}
    table, cases, version = result.table, result.cases, result.version
    if table is None or "table" in blocked:
        return {}
    visibility = _visibility(version)
    cleared = visibility.cleared_rows() if visibility else _NO_ROWS
    outlines = {"table": Outline.of_table(table, cleared)}
    if cases is None or "cases" in blocked:
        return outlines
    # Classes are found among all the cases, because too few labels repeat in a small split.
    classes = classes_of(cases) if len(cleared) else None
    if visibility and classes is not None:
        classes = visibility.named_classes(classes, cases.frame["row"])
    outlines["cases"] = Outline.of_cases(cases, cases.fingerprint, cleared, classes, table)
    if version is None:
        return outlines
    for name, split in version.splits().items():
        is_here = cases.frame["row"].is_in(split.frame["row"].implode())
        own = None if classes is None else classes.filter(is_here)
        outlines[name] = Outline.of_cases(split, version.manifest.content[name], cleared, own)
    return outlines


def open_rows(version: Version) -> pl.Series:
    """The rows that a preview may show."""
    visibility = _visibility(version)
    return visibility.cleared_rows() if visibility else _NO_ROWS


def _visibility(version: Version | None) -> Visibility | None:
    # A preview is not worth failing a step for.
    with suppress(StoreError):
        return visibility_of(version) if version else None
    return None
