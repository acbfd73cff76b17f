"""How precise a score on some cases can be, given that cases which belong together count once."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np
import polars as pl

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.shaping.paths import cells_at
from skynet_pipeline.readers.table import Table
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.arrays import Ints
from skynet_pipeline.splits.components import first_equal, linked

CONFIDENCE = 0.95


def scoring_units(cases: Cases, spec: DatasetSpec, table: Callable[[], Table]) -> Ints:
    """A label for each case. Those with equal inputs or one `group_by` value share a label."""
    inputs = pl.DataFrame({str(at): each.text for at, each in enumerate(cases.fields("input"))})
    units = first_equal(inputs.to_struct())
    if spec.group_by is None:
        return units
    groups = cells_at(table(), spec.group_by, "`group_by`", cases.frame["row"])
    return linked(units, np.arange(len(cases)), first_equal(groups.replace("", None)))


def effective_size(units: Ints) -> float:
    """Kish's number of independent cases. It is the number of units, or less if they are uneven."""
    sizes = np.unique(units, return_counts=True)[1]
    return float(sizes.sum() ** 2 / (sizes**2).sum())


def wilson_interval(share: float, size: float) -> tuple[float, float]:
    """scipy has this only for a whole number of cases, which an effective size is not."""
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    middle = (size * share + z * z / 2) / (size + z * z)
    half = z * (size * share * (1 - share) + z * z / 4) ** 0.5 / (size + z * z)
    return 0.0 if share == 0 else middle - half, 1.0 if share == 1 else middle + half


def margin_of_error(test: Cases, spec: DatasetSpec, table: Callable[[], Table]) -> float | None:
    """Half the interval of an accuracy on test, at its widest: a score of 50%."""
    if not len(test):
        return None
    return wilson_interval(0.5, effective_size(scoring_units(test, spec, table)))[1] - 0.5
