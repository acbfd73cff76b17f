"""The outline of each asset that a build has made."""

from collections.abc import Mapping

from skynet_pipeline.cases.classes import classes_of
from skynet_pipeline.checks.registry import CHECKS
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.store.outlines import Outline


def outlines_of(result: BuildResult) -> Mapping[str, Outline]:
    """By the asset's name. An asset that a check has blocked has none."""
    if result.outlines:
        return result.outlines
    blocked = {CHECKS[each.name].stage for each in result.findings if each.blocks}
    table, cases, version = result.table, result.cases, result.version
    if table is None or "table" in blocked:
        return {}
    outlines = {"table": Outline.of_table(table)}
    if cases is None or "cases" in blocked:
        return outlines
    # Classes are found among all the cases, because too few labels repeat in a small split.
    classes = classes_of(cases)
    outlines["cases"] = Outline.of_cases(cases, cases.fingerprint, classes, table)
    if version is None:
        return outlines
    for name, split in version.splits().items():
        is_here = cases.frame["row"].is_in(split.frame["row"].implode())
        own = None if classes is None else classes.filter(is_here)
        outlines[name] = Outline.of_cases(split, version.manifest.content[name], own)
    return outlines
