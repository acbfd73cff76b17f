"""The cases that the page lists, each with every variant's reply and mark."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import polars as pl
from jinja2 import Template
from markupsafe import Markup

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.shaping.paths import cells_at, reach
from skynet_pipeline.cases.splits import SplitName
from skynet_pipeline.display.page.cells import cell_of
from skynet_pipeline.display.page.subject import Subject
from skynet_pipeline.scoring.scores import Scores
from skynet_pipeline.wording import argument

_MOST_CASES, _MOST_BYTES = 1_000, 3_500_000
#: Scores that are nearer than this are equal.
_ROUNDING = 1e-9
#: In the order of the page. The first variant is what the later ones fix or break.
_OUTCOMES = ("broken", "mixed", "fixed", "failed", "other", "passed")
_TITLES_OF_ONE = {"failed": "Failed", "other": "Scored", "passed": "Passed"}
_TITLES = {
    "broken": "Broken",
    "mixed": "Fixed and broken",
    "fixed": "Fixed",
    "failed": "Failed by all",
    "other": "Unchanged",
    "passed": "Passed by all",
}
_TITLES_OF_GRADES = {"broken": "Lower", "mixed": "Higher and lower", "fixed": "Higher"}
_TITLES_OF_COSTS = _TITLES_OF_GRADES | {"broken": "Higher", "fixed": "Lower"}


@dataclass(frozen=True)
class Outcome:
    key: str
    title: str
    #: How many cases of the split have it, and how many of them the page lists.
    cases: int
    listed: int


@dataclass(frozen=True)
class Listing:
    split: SplitName
    #: The HTML of each case.
    cases: list[Markup] = field(repr=False)
    outcomes: list[Outcome]
    classes: list[str]
    #: Whether every reply is right or wrong, and not a grade.
    are_marks: bool
    #: How many cases are left out because they would give a test case away, and for lack of room.
    withheld: int
    left_out: int


def listing_of(scores: Scores, subject: Subject, template: Template) -> Listing | None:
    """None if only test has results, and may not be shown."""
    split = "val" if scores.split == "test" and not subject.visibility.shows_test else scores.split
    if split != scores.split and scores.results[0].on_val is None:
        return None
    every, cases = scores.details[split], subject.version.split(split)
    marks = list(every.iter_slices(every.height // len(scores.results)))
    outcomes = _outcomes(marks, scores)
    titles = _TITLES if marks[1:] else _TITLES_OF_ONE
    are_marks = _are_shares_right(scores) and every["score"].is_in([0.0, 1.0]).all()
    if not are_marks:
        titles = titles | (
            _TITLES_OF_COSTS if scores.measure.is_lower_better else _TITLES_OF_GRADES
        )

    positions = cases.frame.select("id", "row", position=pl.int_range(pl.len()))
    # Each outcome takes a case in turn, so a rare one is listed whole however common another is.
    chosen = (
        marks[0]
        .select("id", outcome=outcomes, at=pl.int_range(pl.len()))
        .sort(pl.int_range(pl.len()).over("outcome"), "outcome")
        .head(_MOST_CASES)
        .join(positions, "id", "left", maintain_order="left")
    )
    texts = [e[name][chosen["at"]] for e in marks for name in ("prediction", "reason")]
    is_hidden = subject.visibility.hides_with_replies(chosen["row"], texts)
    chosen = chosen.filter(~is_hidden)
    listed, room = [], _MOST_BYTES
    for case in _shown(scores, subject, cases.take(chosen["position"]), chosen, marks):
        html = template.render(case, scores=scores, title=titles[case["outcome"]])
        if (room := room - len(html.encode(errors="replace"))) < 0:
            break
        listed.append((case["outcome"], case["class_name"], Markup(html)))

    listed.sort(key=lambda each: _OUTCOMES.index(each[0]))
    in_all, here = dict(outcomes.value_counts().rows()), Counter(each[0] for each in listed)
    withheld = int(is_hidden.sum())
    return Listing(
        split=split,
        cases=[html for *_, html in listed],
        outcomes=[Outcome(e, titles[e], in_all[e], here[e]) for e in _OUTCOMES if e in in_all],
        classes=sorted({name for _, name, _ in listed if name}),
        are_marks=are_marks,
        withheld=withheld,
        left_out=len(outcomes) - withheld - len(listed),
    )


def _shown(
    scores: Scores, subject: Subject, cases: Cases, chosen: pl.DataFrame, marks: list[pl.DataFrame]
) -> Iterator[dict[str, Any]]:
    """What the template shows of each case. Images are slow, so a case is made when it is due."""
    classes = _classes(scores, subject, cases)
    places = subject.version.places_of(chosen["row"].to_list())
    replies = zip(*(each[chosen["at"]].to_dicts() for each in marks), strict=True)
    rows = zip(chosen["row", "outcome"].rows(), cases.records(), places, replies, strict=True)
    for (row, outcome), case, place, own in rows:
        yield {
            "id": case["id"],
            "place": place,
            "outcome": outcome,
            "class_name": classes.get(row),
            "marks": " ".join(_marks(own, scores.measure.sign)),
            "inputs": [
                (name, cell_of(value, name in cases.roles.images))
                for name, value in (case["input"] or {}).items()
            ],
            "expected": cell_of(own[0]["expected"]) if own[0]["expected"] else None,
            "replies": [
                each | {"cell": None if each["prediction"] is None else cell_of(each["prediction"])}
                for each in own
            ],
        }


def _classes(scores: Scores, subject: Subject, cases: Cases) -> dict[int, str | None]:
    """By row, each case's part in the table of scores, if the dataset has that column."""
    rows, visibility = cases.frame["row"], subject.visibility
    if scores.by is None:
        classes = visibility.classes
        return (
            {}
            if classes is None
            else dict(classes.join(cases.frame.select("row"), "row", "semi")["row", "class"].rows())
        )
    if reach(visibility.table().columns, scores.by) is None:
        return {}
    written = cells_at(visibility.table(), scores.by, argument("by"), rows)
    return dict(zip(rows, visibility.column_values(scores.by, written, cases), strict=True))


def _marks(replies: tuple[dict[str, Any], ...], sign: int) -> Iterator[str]:
    """What the filter by variant looks for, such as `1:wrong` and `1:broken`."""
    for at, reply in enumerate(replies):
        is_unsure = reply["status"] == "unsure"
        yield f"{at}:{'unsure' if is_unsure else 'right' if reply['score'] == 1 else 'wrong'}"
        if abs(gain := sign * (reply["score"] - replies[0]["score"])) > _ROUNDING:
            yield f"{at}:{'fixed' if gain > 0 else 'broken'}"


def _are_shares_right(scores: Scores) -> bool:
    """Whether 1 is right and 0 is wrong."""
    return scores.are_shares and not scores.measure.is_lower_better


def _outcomes(marks: list[pl.DataFrame], of: Scores) -> pl.Series:
    sign, are_shares = of.measure.sign, _are_shares_right(of)
    scores = pl.DataFrame({str(at): sign * each["score"] for at, each in enumerate(marks)})
    first, least, most = pl.col("0"), pl.min_horizontal(pl.all()), pl.max_horizontal(pl.all())
    is_broken, is_fixed = least < first - _ROUNDING, most > first + _ROUNDING
    return scores.select(
        outcome=pl.coalesce(
            pl.when(is_broken & is_fixed).then(pl.lit("mixed")),
            pl.when(is_broken).then(pl.lit("broken")),
            pl.when(is_fixed).then(pl.lit("fixed")),
            pl.when((most == 0) & are_shares).then(pl.lit("failed")),
            pl.when((least == 1) & are_shares).then(pl.lit("passed")),
            pl.lit("other"),
        ).cast(pl.Enum(_OUTCOMES))
    ).to_series()
