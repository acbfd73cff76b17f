"""What scoring gives."""

from dataclasses import dataclass
from typing import Literal

from skynet_pipeline.splits.model import SplitName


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
    """One system."""

    file: str
    #: The worst part is first.
    by: list[Part]
    confusions: list[Confusion]
    #: None unless the audit lists some of the cases, but not all.
    without_leaks: Estimate | None


@dataclass(frozen=True)
class Comparison:
    """A later system less the first, case by case."""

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
class Scores:
    """The fields are the keys of `score --json`."""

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

    @property
    def metadata(self) -> dict[str, float | int | str]:
        """For a Dagster asset, which plots each number. A later system's keys end in its number."""
        shown: dict[str, float | int | str | None] = {
            "version": self.version,
            "split": self.split,
            "cases": self.results[0].cases,
            "warnings": " ".join(self.warnings) or None,
        }
        for number, result in enumerate(self.results, 1):
            figures = {"score": result.mean, "score_low": result.low, "score_high": result.high}
            shown |= {f"{key}_{number}" if number > 1 else key: at for key, at in figures.items()}
        for number, each in enumerate(self.comparisons, 2):
            shown |= {
                f"difference_{number}": each.difference,
                f"difference_low_{number}": each.low,
                f"difference_high_{number}": each.high,
                f"p_value_{number}": each.p_value,
                f"verdict_{number}": each.verdict,
            }
        return {key: value for key, value in shown.items() if value is not None}
