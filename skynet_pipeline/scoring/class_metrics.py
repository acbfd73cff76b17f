"""The measures of labels and their sets: macro-F1, and each class's recall, precision and F1.

Recall is a mean over a class's cases. The others are ratios whose two sums both depend on the
replies. Each case is given the ratio plus its own pull on it, which is the jackknife. The mean of
those values is the ratio, and their spread is its error, so they serve as any other score does.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Floats
from skynet_pipeline.cases.shaping.lists import as_list
from skynet_pipeline.scoring.graders.model import Expected
from skynet_pipeline.scoring.graders.structures import values_in
from skynet_pipeline.scoring.graders.texts import loose
from skynet_pipeline.scoring.measures import SHARE, Measure
from skynet_pipeline.scoring.metrics import GradedCases, Tally, metric
from skynet_pipeline.table.column import as_text

MACRO_F1 = "macro_f1"


@metric
def class_measures(cases: GradedCases) -> Iterator[Tally]:
    """The classes are those that the cases have. A reply that names none is only a miss."""
    if not cases.has_classes or cases.measure.unit != SHARE or cases.measure.is_lower_better:
        return
    counts, count = _counts(cases), cases.frame.height
    names = sorted(counts.filter(pl.col("wanted") > 0)["class"].unique())
    by_class = counts.partition_by("class", as_dict=True)
    has_answers = cases.replies.predictions is not None and cases.are_right_or_wrong
    macro, surprise = np.zeros(count), 0.0
    for name in names:
        at, hits, wanted, given = (column.to_numpy() for column in by_class[name,].drop("class"))
        recall = np.full(count, np.nan)
        recall[at[wanted > 0]] = hits[wanted > 0]
        yield Tally(Measure(f"recall:{name}"), recall)
        if has_answers:
            yield _ratio(f"precision:{name}", count, at, hits, given)
            f1 = _ratio(f"f1:{name}", count, at, hits, (wanted + given) / 2)
            yield f1
            macro += f1.values / len(names)
            surprise = max(surprise, f1.surprise / len(names))
    if has_answers and names:
        yield Tally(Measure(MACRO_F1), macro, max(surprise, 1))


def _ratio(name: str, count: int, at: np.ndarray, hits: Floats, chances: Floats) -> Tally:
    """The sum of the hits over that of the chances, which is 0 if there are none."""
    total = float(chances.sum())
    ratio = float(hits.sum()) / total if total else 0.0
    rest = total - chances
    without = np.divide(hits.sum() - hits, rest, out=np.zeros(len(rest)), where=rest > 1e-9)
    pulls = np.zeros(count)
    pulls[at] = (count - 1) * (ratio - without)
    # A class whose cases all went one way shows no spread, though one more case could move it.
    return Tally(Measure(name), ratio + pulls - pulls.mean(), count / (total + 1))


def _counts(cases: GradedCases) -> pl.DataFrame:
    """For each `class` and case, the shares of its attempts that hit, wanted and gave it."""
    classes_of = cache(_classes_of)
    spellings = {loose(name): name for case in set(cases.expected) for name in classes_of(case)}
    spellings |= {name: name for name in spellings.values()}
    for case in set(cases.expected):
        if case.bare:
            spellings |= dict.fromkeys(map(loose, case.bare.answers), case.answers[0])

    @cache
    def named_in(said: str, is_set: bool) -> frozenset[str]:
        items = _items_in(said) if is_set else [said]
        found = (spellings.get(item) or spellings.get(loose(item)) for item in items)
        return frozenset(filter(None, found))

    positions = cases.frame.select("id", "attempts", position=pl.int_range(pl.len()))
    grades = cases.grades.join(positions, "id", maintain_order="left")
    said = grades.select(pl.coalesce("found", cases.replies.shown[grades["at"]]).fill_null(""))
    rows = []
    columns = (*grades["position", "attempts", "value"], said.to_series())
    for position, attempts, value, answer in zip(*columns, strict=True):
        case = cases.expected[position]
        wanted = classes_of(case)
        given = wanted if value == 1 else named_in(answer, case.is_set)
        for name in wanted | given:
            # A lone label is hit as far as the reply was marked right, whatever it seems to name.
            hit = 0.0
            if name in wanted:
                hit = float(name in given) if case.is_set and answer else value
            gave = hit if name in wanted else 1.0
            rows.append(
                (name, position, hit / attempts, (name in wanted) / attempts, gave / attempts)
            )
    schema = {"class": pl.String, "at": pl.Int64} | dict.fromkeys(
        ("hits", "wanted", "given"), pl.Float64
    )
    every = pl.DataFrame(rows, schema, orient="row")
    return every.group_by("class", "at").agg(pl.all().sum().round(12)).sort("class", "at")


def _classes_of(case: Expected) -> frozenset[str]:
    if case.is_set:
        return frozenset(as_text(label).strip() for label in case.value or ())
    return frozenset(answer.strip() for answer in case.answers[:1])


def _items_in(reply: str) -> list[str]:
    """The labels of a list, be it JSON, Python's or only separated by commas."""
    items = as_list(reply) or next(
        (found for found in values_in(reply) if isinstance(found, list)), None
    )
    return (
        list(map(as_text, items))
        if items
        else reply.replace(";", ",").replace("\n", ",").split(",")
    )
