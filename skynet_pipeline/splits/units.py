"""Units: the cases that move together, because they share a group or a near-duplicate cluster.

History and pins narrow the splits that a case may go to. A unit may go where all of its cases may,
and a unit that may go nowhere is torn: see `contradictions`.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.arrays import Flags, Ints
from skynet_pipeline.splits.components import first_equal, linked
from skynet_pipeline.splits.model import UNPLACED
from skynet_pipeline.splits.pins import ANY, sole_split
from skynet_pipeline.splits.similarity.inputs import Inputs

_MOST_LINKS = 50


@dataclass(frozen=True)
class Units:
    #: The positions of the cases that are split. The other arrays follow this one.
    kept: Ints
    labels: Ints
    #: The split that a case's unit has to go to, or UNPLACED.
    fixed: Ints
    #: Whether no split suits a case's unit.
    is_torn: Flags


def form_units(cases: SourceCases, spec: DatasetSpec, pins: Ints, settled: Ints) -> Units:
    """`pins` and `settled` are the sets of splits that the pins and the history leave open.

    A new case that would bridge two settled splits is left out.
    """
    kept = np.arange(len(cases))
    while True:
        labels = _labels(cases, spec)
        common = np.full(len(cases), ANY)
        np.bitwise_and.at(common, labels, pins & settled)
        torn = np.flatnonzero(common[labels] == 0)
        is_new = (settled == ANY) & (sole_split(pins) == UNPLACED)
        bridges = torn[_bridges(cases.take(torn), spec, sole_split(settled[torn]), is_new[torn])]
        if not len(bridges):
            return Units(kept, labels, sole_split(common[labels]), common[labels] == 0)
        others = np.setdiff1d(np.arange(len(cases)), bridges)
        cases, kept, pins, settled = cases.take(others), kept[others], pins[others], settled[others]


def _labels(cases: SourceCases, spec: DatasetSpec) -> Ints:
    everyone = np.arange(len(cases))
    clusters = Inputs.of_cases(cases, spec).clusters() if spec.leakage == "prevent" else everyone
    return linked(clusters, everyone, _groups(cases))


def _groups(cases: SourceCases) -> Ints:
    """The first case of each case's group. A blank cell is no group."""
    if "group_by" not in cases.frame:
        return np.arange(len(cases))
    return first_equal(cases.frame["group_by"].replace("", None))


def _bridges(cases: SourceCases, spec: DatasetSpec, settled: Ints, is_new: Flags) -> list[int]:
    """Admit the new cases in source order, and list those that would join two settled splits."""
    if spec.leakage != "prevent" or not is_new.any() or (settled == UNPLACED).all():
        return []
    neighbours: dict[int, list[int]] = defaultdict(list)
    inputs = Inputs.of_cases(cases, spec)
    for side in np.unique(settled):
        for one, other, _ in inputs.matches(is_new, settled == side, _MOST_LINKS).pairs.rows():
            neighbours[one].append(other)
            neighbours[other].append(one)

    # Each group is a node of its own, after the cases, so that its first case can be left out.
    count = len(cases)
    for case, group in enumerate((_groups(cases) + count).tolist()):
        neighbours[case].append(group)
        neighbours[group].append(case)
    split_of = dict.fromkeys(range(count, 2 * count), UNPLACED)
    bridges = []
    for case in np.argsort(is_new, kind="stable").tolist():
        near = {split_of.get(each, UNPLACED) for each in neighbours[case]}
        splits = {int(settled[case]), *near} - {UNPLACED}
        if len(splits) > 1:
            bridges += [case] if is_new[case] else []
            continue
        # The case is admitted, and its split spreads to all that it joins and that had none.
        split_of[case], reached = UNPLACED, [case] if splits else []
        while reached:
            split_of[node := reached.pop()] = min(splits)
            reached += [each for each in neighbours[node] if split_of.get(each) == UNPLACED]
    return bridges
