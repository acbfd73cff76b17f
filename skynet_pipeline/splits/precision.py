"""How precise a score on some cases can be, given that cases which belong together count once."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Ints
from skynet_pipeline.cases.conversation_ids import with_conversations
from skynet_pipeline.cases.shaping.paths import cells_at
from skynet_pipeline.cases.splits import SplitName, Splits, joined
from skynet_pipeline.leakage.audit import Audit
from skynet_pipeline.leakage.question import written_fields
from skynet_pipeline.spec import SplitSettings
from skynet_pipeline.table.model import Table
from skynet_pipeline.text.components import first_equal, linked

CONFIDENCE = 0.95
#: Inputs that begin or end with this many equal characters are taken to share a passage.
_PASSAGE = 300
_OTHER_CASES = 300
#: Repeats are many if they are at least so many, and this share of test.
_FEWEST_REPEATS, _NOTABLE_SHARE = 10, 0.1


def scoring_units(
    splits: Splits, name: SplitName, settings: SplitSettings, table: Callable[[], Table]
) -> Ints:
    """A label for each case of a split. A cluster, a group or one passage's cases share a label."""
    own, others = splits[name], joined([each for at, each in splits.items() if at != name])
    # Some cases of the other splits show which wording is everyone's, as a prompt is.
    others = others.take(np.arange(0, len(others), len(others) // _OTHER_CASES + 1))
    cases = with_conversations(joined([own, others]), table)
    inputs = pl.DataFrame({str(at): each.text for at, each in enumerate(own.fields("input"))})
    links = [first_equal(inputs.to_struct())]
    if settings.leakage != "off":
        links.append(first_equal(pl.Series(Audit(cases, settings).clusters[: len(own)])))
    for field in written_fields(cases, settings):
        for ends in (field.text.str.head(_PASSAGE), field.text.str.tail(_PASSAGE)):
            links.append(_by_passage(ends[: len(own)], ends[len(own) :]))
    if settings.group_by:
        groups = cells_at(table(), settings.group_by, "`group_by`", own.frame["row"])
        links.append(first_equal(groups.replace("", None)))
    every = np.arange(len(own))
    return linked(every, np.tile(every, len(links)), np.concatenate(links))


def _by_passage(ends: pl.Series, of_others: pl.Series) -> Ints:
    """The first case whose input has the same long beginning or end, unless most cases have it."""
    among = (of_others if len(of_others) else ends).alias("end").value_counts(normalize=True)
    # Wording that most cases have is an instruction, and would make them all one unit.
    everyones = among.filter(pl.col("proportion") > 2 / 3)["end"]
    is_no_passage = (ends.str.len_chars() < _PASSAGE) | ends.is_in(everyones.implode())
    return first_equal(ends.clone().scatter(is_no_passage.arg_true(), None))


def on_repeats(kept_out: int, in_test: int) -> str | None:
    """What a reader of the score should know, if many cases were kept out of test as repeats."""
    if kept_out < max(_FEWEST_REPEATS, _NOTABLE_SHARE * in_test):
        return None
    return (
        f"{kept_out:,} rows were kept out of test because they repeat others. The score is that on "
        "inputs which the tuning never saw, and may be lower than that on all of your traffic."
    )


def effective_size(units: Ints) -> float:
    """Kish's number of independent cases. It is the number of units, or less if they are uneven."""
    sizes = np.bincount(units)
    return float(sizes.sum() ** 2 / (sizes**2).sum())


def wilson_interval(share: float, size: float) -> tuple[float, float]:
    """scipy has this only for a whole number of cases, which an effective size is not."""
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    middle = (size * share + z * z / 2) / (size + z * z)
    half = z * (size * share * (1 - share) + z * z / 4) ** 0.5 / (size + z * z)
    return 0.0 if share == 0 else middle - half, 1.0 if share == 1 else middle + half


def widest_margin(size: float) -> float:
    """Half the interval of an accuracy, at its widest: a score of 50%."""
    return wilson_interval(0.5, size)[1] - 0.5


def margin_of_error(
    splits: Splits, settings: SplitSettings, table: Callable[[], Table]
) -> float | None:
    if not len(splits["test"]):
        return None
    return widest_margin(effective_size(scoring_units(splits, "test", settings, table)))
