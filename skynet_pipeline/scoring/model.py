"""What scoring is asked for, and what it gives."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import polars as pl

from skynet_pipeline.cases.splits import SplitName, WholeSplit


@dataclass(frozen=True)
class ScoreOptions:
    """The flags of `score`, which are also the arguments of `Dataset.score`."""

    split: WholeSplit
    by: str | None
    partial: bool
    #: It goes before the results' own scores. That of the spec only marks where there are none.
    grader: str | Callable[..., Any] | None
    id_column: str | None
    score_column: str | None
    prediction_column: str | None
    #: Unless this is on, neither the report nor an error holds the text of a test case.
    show_test: bool


@dataclass(frozen=True)
class Estimate:
    """A mean with its 95% interval, which is None where the cases say nothing of its width."""

    cases: int
    mean: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Part(Estimate):
    """The cases that have one class, or one value in the column that `by` names."""

    value: str
    #: Whether it has too few independent cases to conclude much from.
    small: bool


@dataclass(frozen=True)
class Confusion:
    expected: str
    predicted: str
    count: int


@dataclass(frozen=True)
class Result(Estimate):
    """One variant. Its name is its file's, unless it was given one."""

    variant: str
    file: str
    #: How many replies scored nothing because no answer could be found in them.
    unanswered: int
    #: Its score on val, where the results cover val as well as test.
    on_val: Estimate | None
    #: The worst part is first.
    by: list[Part]
    confusions: list[Confusion]
    #: None unless the audit lists some of the cases, but not all.
    without_leaks: Estimate | None


@dataclass(frozen=True)
class Comparison:
    """A later variant less the first, case by case."""

    variant: str
    file: str
    against: str
    cases: int
    difference: float
    low: float | None
    high: float | None
    #: Corrected for the number of comparisons.
    p_value: float
    wins: int
    losses: int
    verdict: Literal["better", "worse", "unclear"]
    #: About how many cases would settle an unclear difference of this size.
    cases_needed: int | None


@dataclass(frozen=True)
class Baseline(Estimate):
    """The score of always giving train's commonest answer."""

    answer: str


@dataclass(frozen=True)
class Mismatch:
    """A variant of which almost nothing matches, so the form of its replies is in doubt."""

    variant: str
    expected: str
    given: str


@dataclass(frozen=True, repr=False)
class Scores:
    """The fields are the keys of `score --json`. Printed, it is the command's report."""

    dataset: str
    version: int
    split: SplitName
    held_out: bool
    #: How many independent units the cases make.
    units: int
    #: Whether every score lies from 0 to 1, and so reads as a percentage.
    are_shares: bool
    results: list[Result]
    comparisons: list[Comparison]
    #: What a reader has to know before trusting the figures.
    warnings: list[str]
    #: The graders that marked the replies. None if the results brought their own scores.
    grader: str | None
    #: The variant that val chooses, where the results cover val as well as test.
    selected: str | None
    baseline: Baseline | None
    #: Such a variant is in no comparison.
    mismatches: list[Mismatch]
    #: `cases`, variant by variant, of the scored split or, where there is `on_val`, of val.
    cases_of: Callable[[SplitName], pl.DataFrame] = field(compare=False)

    def __repr__(self) -> str:
        from skynet_pipeline.scoring.text import as_lines

        lines = (text for text, _ in as_lines(self))
        return "\n".join([*lines, *(f"warning {each}" for each in self.warnings)])

    def _repr_html_(self) -> str:
        from skynet_pipeline.scoring.text import as_html

        return as_html(self)

    @cached_property
    def cases(self) -> pl.DataFrame:
        """`id`, `variant`, `input`, `expected`, `prediction`, `score` and `reason` of each case."""
        return self.cases_of(self.split)

    @property
    def verdict(self) -> str:
        """What the scores come to, in plain sentences."""
        from skynet_pipeline.scoring.sentences import verdict

        return verdict(self)

    @property
    def metadata(self) -> dict[str, float | int | str]:
        """For a Dagster asset, which plots each number.

        A variant's keys end in its name. Without names, a later variant's end in its number.
        """
        shown: dict[str, float | int | str | None] = {
            "verdict": self.verdict,
            "version": self.version,
            "split": self.split,
            "cases": self.results[0].cases,
            "grader": self.grader,
            "selected": self.selected,
            "score_of_commonest_answer": self.baseline.mean if self.baseline else None,
            "warnings": " ".join(self.warnings) or None,
        }
        for number, result in enumerate(self.results, 1):
            figures: dict[str, Any] = {
                "score": result.mean,
                "score_low": result.low,
                "score_high": result.high,
            }
            for each in self.comparisons:
                if (each.variant, each.file) == (result.variant, result.file):
                    figures |= {"difference": each.difference, "p_value": each.p_value}
                    figures |= {"difference_low": each.low, "difference_high": each.high}
                    figures["verdict"] = each.verdict
            is_named = result.variant != result.file
            suffix = f"_{result.variant}" if is_named else f"_{number}" * (number > 1)
            shown |= {
                key + suffix: value for key, value in figures.items() if key + suffix != "verdict"
            }
        return {key: value for key, value in shown.items() if value is not None}


def json_of(scores: Scores) -> dict[str, Any]:
    every = asdict(replace(scores, cases_of=pl.DataFrame))
    return {key: value for key, value in every.items() if key != "cases_of"}
