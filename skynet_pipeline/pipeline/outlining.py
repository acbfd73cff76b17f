"""The outline of each asset that a build has made."""

from collections.abc import Mapping

import polars as pl

from skynet_pipeline.cases.classes import classes_of
from skynet_pipeline.checks.registry import CHECKS
from skynet_pipeline.errors import StoreError
from skynet_pipeline.leakage.audit import MOST_PAIRS_A_CASE
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.store.last_run import last_spec_of, leaked_pairs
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
    showable = showable_rows(version) if version else _NO_ROWS
    outlines = {"table": Outline.of_table(table, showable)}
    if cases is None or "cases" in blocked:
        return outlines
    # Classes are found among all the cases, because too few labels repeat in a small split.
    classes = _named_if_showable(classes_of(cases), cases.frame["row"].is_in(showable.implode()))
    outlines["cases"] = Outline.of_cases(cases, cases.fingerprint, showable, classes, table)
    if version is None:
        return outlines
    for name, split in version.splits().items():
        is_here = cases.frame["row"].is_in(split.frame["row"].implode())
        own = None if classes is None else classes.filter(is_here)
        outlines[name] = Outline.of_cases(split, version.manifest.content[name], showable, own)
    return outlines


def showable_rows(version: Version) -> pl.Series:
    """The rows of train and val that are known to give no test case away."""
    try:
        pairs, leakage = leaked_pairs(version), last_spec_of(version).leakage
    except StoreError:
        # A preview is not worth failing a step for.
        return _NO_ROWS
    # The audit lists only so many pairs of one test case, and there may be more.
    is_cut_short = (pairs.group_by("test_row", "kind").len()["len"] >= MOST_PAIRS_A_CASE).any()
    if is_cut_short or leakage == "off":
        return _NO_ROWS
    rows = pl.concat([version.split("train").frame["row"], version.split("val").frame["row"]])
    return rows.filter(~rows.is_in(pairs["other_row"].drop_nulls().implode()))


def _named_if_showable(classes: pl.Series | None, is_showable: pl.Series) -> pl.Series | None:
    """A class that only test cases have is their label or, with `stratify_by`, even their input."""
    if classes is None or not is_showable.any():
        return None
    return classes.set(~classes.is_in(classes.filter(is_showable).implode()), None)
