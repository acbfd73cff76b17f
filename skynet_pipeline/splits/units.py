"""Units: the cases that move together, because they share a group or a near-duplicate cluster.

History and pins narrow the splits that a case may go to. A unit may go where all of its cases may,
and a unit that may go nowhere is a contradiction.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import polars as pl

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.errors import DataError
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.arrays import Flags, Ints
from skynet_pipeline.splits.components import linked
from skynet_pipeline.splits.model import SPLITS, UNPLACED
from skynet_pipeline.splits.pins import ANY, only, sole_split
from skynet_pipeline.splits.similarity.inputs import Inputs
from skynet_pipeline.wording import counted, listed

_MOST_LINKS = 50


class ContradictionError(DataError):
    """No split can honour the history, the pins, the groups and the clusters at once."""


@dataclass(frozen=True)
class Units:
    #: The positions of the cases that are split. The other arrays follow this one.
    kept: Ints
    labels: Ints
    #: The split that a case's unit has to go to, or UNPLACED.
    fixed: Ints


def form_units(cases: Cases, spec: DatasetSpec, pins: Ints, settled: Ints) -> Units:
    """Leaves out each new case that would bridge two settled splits."""
    kept = np.arange(len(cases))
    while True:
        allowed = pins & only(settled)
        labels = _labels(cases, spec)
        common = np.full(len(cases), ANY)
        np.bitwise_and.at(common, labels, allowed)
        torn = np.flatnonzero(common[labels] == 0)
        if not len(torn):
            return Units(kept, labels, sole_split(common[labels]))
        is_new = (settled == UNPLACED) & (sole_split(pins) == UNPLACED)
        bridges = torn[_bridges(cases.take(torn), spec, settled[torn], is_new[torn])]
        if not len(bridges):
            raise _contradiction(cases, spec, labels, torn, pins, settled)
        others = np.setdiff1d(np.arange(len(cases)), bridges)
        cases, kept, pins, settled = cases.take(others), kept[others], pins[others], settled[others]


def _labels(cases: Cases, spec: DatasetSpec) -> Ints:
    everyone = np.arange(len(cases))
    clusters = Inputs.of_cases(cases, spec).clusters() if spec.leakage == "prevent" else everyone
    return linked(clusters, everyone, _groups(cases))


def _groups(cases: Cases) -> Ints:
    """The first case of each case's group. A blank cell is no group."""
    if "group_by" not in cases.frame:
        return np.arange(len(cases))
    at = pl.col("at")
    first = pl.when(pl.col("group_by") == "").then(at).otherwise(at.min().over("group_by"))
    return cases.frame.select("group_by", at=pl.int_range(pl.len())).select(first)[:, 0].to_numpy()


def _bridges(cases: Cases, spec: DatasetSpec, settled: Ints, is_new: Flags) -> list[int]:
    """Admit the new cases in source order, and list those that would join two settled splits."""
    if spec.leakage != "prevent" or not is_new.any() or (settled == UNPLACED).all():
        return []
    neighbours: dict[int, list[int]] = defaultdict(list)
    inputs = Inputs.of_cases(cases, spec)
    for side in np.unique(settled):
        for one, other, _ in inputs.matches(is_new, settled == side, _MOST_LINKS).pairs.rows():
            neighbours[one].append(other)
            neighbours[other].append(one)

    # Each group has a node of its own, after the cases, so that its first case can be left out.
    count, groups = len(cases), (_groups(cases) + len(cases)).tolist()
    parents = list(range(2 * count))
    allowed = [*only(settled).tolist(), *[ANY] * count]

    def root(node: int) -> int:
        while parents[node] != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    admitted, bridges = set[int](), []
    for case in np.argsort(is_new, kind="stable").tolist():
        roots = {case, root(groups[case])} | {root(n) for n in neighbours[case] if n in admitted}
        common = int(np.bitwise_and.reduce([allowed[each] for each in roots]))
        if common:
            admitted.add(case)
            for each in roots:
                parents[each] = case
            allowed[case] = common
        elif is_new[case]:
            bridges.append(case)
    return bridges


def _contradiction(
    cases: Cases, spec: DatasetSpec, labels: Ints, torn: Ints, pins: Ints, settled: Ints
) -> ContradictionError:
    def demands(unit: int) -> str:
        members = torn[labels[torn] == unit]
        _, firsts = np.unique(pins[members] * 8 + only(settled[members]), return_index=True)
        bound = [at for at in members[np.sort(firsts)] if pins[at] & only(settled[at]) != ANY]
        return ", but ".join(
            f"{place} {_demand(pins[at], settled[at])}"
            for at, place in zip(bound, cases.take(bound).places(), strict=True)
        )

    units = np.unique(labels[torn])
    ties = [
        *(["`group_by`"] if spec.group_by else []),
        *(["`leakage: prevent`"] if spec.leakage == "prevent" else []),
    ]
    together = f" kept together by {' and '.join(ties)}" if ties else ""
    examples = "; ".join(demands(unit) for unit in units[:5])
    fix = "Correct these rows or the setting"
    if (settled[torn] != UNPLACED).any():
        fix += ", or start the history again with --resplit"
    what = (
        counted(len(units), "set of cases", "sets of cases")
        if ties
        else counted(len(units), "case")
    )
    return ContradictionError(f"no split suits {what}{together}: {examples}. {fix}.")


def _demand(pins: int, settled: int) -> str:
    splits = listed(name for at, name in enumerate(SPLITS) if pins >> at & 1).replace(",", " or")
    demands = [f"was in {SPLITS[settled]} before"] if settled != UNPLACED else []
    if pins != ANY:
        demands.append(f"must go to {splits}" if pins else "has a pin against `test_source`")
    return " yet ".join(demands)
