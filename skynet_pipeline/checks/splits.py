"""The checks on a split."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from skynet_pipeline.cases.classes import classes_of
from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.cases.splits import SPLITS, TEST, SplitName, Splits, joined, names_of, sizes_of
from skynet_pipeline.checks.finding import (
    MOST_ROWS,
    Finding,
    failed,
    idle,
    only_warning,
    passed,
    places_of,
    rows_of,
)
from skynet_pipeline.checks.registry import check
from skynet_pipeline.history.changes import Pairing
from skynet_pipeline.history.turnover import Turnover
from skynet_pipeline.leakage.audit import Leaks
from skynet_pipeline.leakage.visibility import Visibility
from skynet_pipeline.messages import NOT_SHOWN, Message, Text
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.assign import SplitResult
from skynet_pipeline.splits.counts import MIN_PAIRS_FOR_TEST
from skynet_pipeline.splits.precision import on_repeats, widest_margin
from skynet_pipeline.splits.refusals import RESPLIT
from skynet_pipeline.splits.timeline import Timeline
from skynet_pipeline.table.model import Table
from skynet_pipeline.wording import counted, listed, setting, shortened


@dataclass(frozen=True)
class ChangesSince:
    """The cases of a split, paired with those that came before."""

    pairing: Pairing
    #: What they are compared with, such as `version 3`, unless nothing came before.
    since: str | None
    #: The part of the change that no one has accepted.
    turnover: Turnover
    #: Where a person finds the first of some cases that have left, by their numbers.
    rows_of_gone: Callable[[list[int]], list[dict[str, Text]]]
    #: A sentence on how to see the change, without its full stop.
    how_to_see: Callable[[], Message]


@dataclass(frozen=True)
class AuditFacts:
    """A saved version has all of these, so it can be audited again."""

    spec: DatasetSpec
    table: Table
    splits: Splits
    leaks: Leaks


@dataclass(frozen=True)
class SplitFacts(AuditFacts):
    splits: Mapping[SplitName, SourceCases]
    cases: SourceCases
    split: SplitResult
    comparison: ChangesSince
    margin_of_error: float | None = None
    #: This run is the first in its store to follow a resplit.
    is_resplit: bool = False
    #: Why a part of the history is missing, if one is.
    loss: str | None = None
    #: The change is large, and the run was told to let it through.
    accepts_change: bool = False

    @cached_property
    def visibility(self) -> Visibility:
        constraints = self.split.placement.constraints
        is_retiring = np.isin(constraints.units, constraints.units[constraints.is_retired])
        retiring = self.cases.frame["row"].filter(is_retiring)
        pairs = self.leaks.pairs
        return Visibility(self.splits, self.spec, lambda: self.table, pairs, retiring=retiring)


@check(
    "splits",
    "Each case is in one split, and the counts are those that were asked for.",
    blocks=True,
)
def split_counts(facts: SplitFacts) -> Finding:
    split, cases = facts.split, facts.cases
    targets, is_free = split.placement.targets, split.placement.is_free
    counts = [len(split.splits[name]) for name in SPLITS]
    shown, asked = (" / ".join(f"{n:,}" for n in each) for each in (counts, targets))
    rows = pl.concat(part.frame["row"] for part in split.splits.values())
    expected = len(cases) - len(split.left_out)
    found = int(cases.frame["row"].is_in(rows.implode()).sum())
    if not len(rows) == found == expected:
        message = f"The splits hold {len(rows):,} rows and {found:,} of the {expected:,} cases."
        return failed(message, max(len(rows), expected) - found)
    if split.placer.timeline:
        return _counts_by_time(split, split.placer.timeline, shown)
    if not counts[0] and (counts == targets or not is_free):
        fix = "Unless you only score, give train a fraction above 0 and cases that may go there."
        return _empty_train(shown, fix)
    if counts == targets:
        return passed(f"{shown}, as the fractions ask.")
    if is_free:
        return failed(f"The counts are {shown}, but the fractions ask for {asked}.")
    return passed(f"{shown}: as near to {asked} as history, pins, groups and leaks allow.")


def _empty_train(shown: str, fix: str) -> Finding:
    message = f"{shown}: train is empty, so there is nothing to optimise on. {fix}"
    return only_warning(failed(message))


def _counts_by_time(split: SplitResult, timeline: Timeline, shown: str) -> Finding:
    if not len(split.splits["train"]):
        fix = "It fills as cases age. To fill it now, add older cases or shorten `windows`."
        return _empty_train(shown, fix)
    said = f"{shown}, in time order."
    is_due = timeline.due == TEST
    if kept_out := int((is_due & (split.placement.split != TEST)).sum()):
        said += (
            f" History, pins, groups and leaks keep {kept_out:,} of the "
            f"{counted(int(is_due.sum()), 'newest case')} out of test."
        )
    return passed(said)


@check("splits", "No test case or group is also in train or val.", blocks=True)
def test_isolation(facts: SplitFacts) -> Finding:
    splits = facts.splits
    test, seen = splits["test"], joined([splits["train"], splits["val"]])
    exposed = test.frame["id"].is_in(seen.frame["id"].implode())
    if "group_by" in test.frame:
        groups = test.frame["group_by"]
        exposed |= (groups != "") & groups.is_in(seen.frame["group_by"].implode())
    if not exposed.any():
        return passed("No test case is in train, val or the contract samples.")
    at_fault = test.where(exposed)
    return failed(
        f"{counted(len(at_fault), 'test case')} or their groups are also in train or val: "
        f"{places_of(at_fault)}.",
        len(at_fault),
        rows_of(at_fault),
    )


@check("splits", "The final score is measured on cases that the optimiser never sees.")
def held_out(facts: SplitFacts) -> Finding:
    splits = facts.splits
    sizes = sizes_of(splits)
    if margin := facts.margin_of_error:
        is_wider = margin > widest_margin(len(splits["test"])) + 1e-9
        why = " Cases that share a group, a passage or a cluster count as one." * is_wider
        if repeats := on_repeats(facts.split.placement.repeats_kept_out, len(splits["test"])):
            why += f" {repeats}"
        return passed(
            f"An accuracy on {counted(len(splits['test']), 'test case')} is good to "
            f"±{100 * margin:.1f} points (95% margin of error).{why}",
        )
    if splits["train"].mode == "single":
        fix: Text = "Single mode has one case. To get a test split, name an output column, or set "
        fix += setting("unlabelled", True, where="") + " if a judge scores the cases."
    elif sum(sizes.counts.values()) < MIN_PAIRS_FOR_TEST:
        fix = f"Use at least {MIN_PAIRS_FOR_TEST} pairs to get a test split."
    elif facts.spec.windows:
        fix = "Test needs newer cases that no pin, group or repeat keeps out of it."
    else:
        fix = "Test needs a fraction above 0, and new cases that no pin or group keeps out of it."
    return failed(f"The score is reported on {sizes.reports_on}, so it is not held out. " + fix)


@check("splits", "Every class is in every split, if the splits are large enough for that.")
def class_coverage(facts: SplitFacts) -> Finding:
    splits, spec = facts.splits, facts.spec
    cases = joined(list(splits.values()))
    if (classes := classes_of(cases)) is None:
        return idle("The outputs are not class labels.")
    counts = (
        pl.DataFrame({"class": classes, "split": names_of(splits), "row": cases.frame["row"]})
        .filter(pl.col("class") != "")
        .group_by("class")
        .agg(
            *((pl.col("split") == name).sum().alias(name) for name in SPLITS),
            pl.col("row").min(),
        )
    )
    if min(len(each) for each in splits.values() if len(each)) < 2 * counts.height:
        return idle(f"The splits are too small to expect all {counts.height:,} classes in each.")
    absences = [
        pl.when((pl.col(name) == 0) & (len(splits[name]) > 0)).then(pl.lit(name)) for name in SPLITS
    ]
    gaps = (
        counts.with_columns(missing=pl.concat_str(absences, separator=" and ", ignore_nulls=True))
        .filter(pl.col("missing") != "")
        .sort("row")
    )
    if gaps.is_empty():
        return passed(f"All {counts.height:,} classes are in every split.")
    shown = facts.visibility.named_classes(classes, cases.frame["row"]).drop_nulls()
    is_open = pl.col("class").is_in(shown.unique().implode())
    name = pl.when(is_open).then("class").otherwise(pl.lit(NOT_SHOWN)).alias("class")
    first = gaps.head(MOST_ROWS).with_columns(name)
    named = [f"{shortened(name, 40)!r} from {at}" for name, at in first["class", "missing"].rows()]
    fix = "" if spec.stratify_by or spec.time_column else ", or set " + setting("stratify_by")
    if fix and spec.stable:
        fix += ". Once a version is published, that moves no case unless you " + RESPLIT
    return failed(
        f"{gaps.height:,} of {counted(counts.height, 'class', 'classes')} missing from a split: "
        f"{listed(named[:3])}{' and others' * (gaps.height > 3)}. Add cases of them" + fix + ".",
        gaps.height,
        first.select("class", *SPLITS).to_dicts(),
    )
