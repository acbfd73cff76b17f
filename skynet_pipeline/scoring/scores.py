"""What scoring gives. It is plain data, which `display/` puts into words."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

import polars as pl

from skynet_pipeline.cases.splits import SplitName
from skynet_pipeline.scoring.measures import Measure

#: `mixed` is better on the whole, and worse in a class or a field.
Verdict = Literal["better", "worse", "mixed", "unclear"]
LEVEL = 0.05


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
class Agreement:
    """Of the replies that a person `marked`, those that the grader `settled` and `agreed` on."""

    marked: int
    settled: int
    agreed: int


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
    #: How many replies are unsure. They count as wrong in `mean`, and as right in `at_best`.
    unsure: int
    at_best: float
    agreement: Agreement | None


@dataclass(frozen=True)
class Difference:
    difference: float
    low: float | None
    high: float | None
    verdict: Verdict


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
    #: The cases on which it did better, and worse.
    wins: int
    losses: int
    verdict: Verdict
    #: About how many cases would settle an unclear difference of this size.
    cases_needed: int | None
    #: Why the verdict is `unclear`, if it is.
    unclear_because: Literal["chance", "marks", "mismatch"] | None
    #: Where some replies are unsure: what comes of counting them all as wrong, and all as right.
    if_unsure_wrong: Difference | None = None
    if_unsure_right: Difference | None = None
    #: Whether the other variant would lead if only its own unsure replies were right.
    could_reverse: bool = False
    #: The verdict on the measure alone, and the classes and fields that are worse beyond chance.
    overall: Verdict = "unclear"
    worse_in: list[str] = field(default_factory=list)

    def judged(self, p_value: float, measure: Measure) -> Self:
        """With its verdict, once its p-value has been corrected."""
        if p_value >= LEVEL:
            return replace(self, p_value=p_value)
        verdict: Verdict = "better" if measure.sign * self.difference > 0 else "worse"
        clear = replace(self, verdict=verdict, overall=verdict)
        return replace(clear, p_value=p_value, cases_needed=None, unclear_because=None)

    @property
    def figures(self) -> Difference:
        return Difference(self.difference, self.low, self.high, self.overall)

    @property
    def may_be_worse(self) -> bool:
        """Whether it is worse beyond chance, by either count of the unsure replies."""
        counts = (self.figures, self.if_unsure_wrong, self.if_unsure_right)
        return any(count and count.verdict == "worse" for count in counts)


@dataclass(frozen=True)
class Measured:
    """A measure beside the one that decides, with an estimate for each variant."""

    measure: Measure
    estimates: list[Estimate]
    #: Each variant's mean if its unsure replies are right.
    at_best: list[float]
    comparisons: list[Comparison]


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


@dataclass(frozen=True)
class Suspect:
    place: str
    expected: str
    answer: str


@dataclass(frozen=True)
class Suspects:
    """The cases on which every variant gives one answer, against the label."""

    #: How many the scored split has.
    count: int
    #: The first of those that may be shown, and the split that they are from.
    shown: list[Suspect]
    shown_split: SplitName


@dataclass(frozen=True)
class Ranking:
    #: The variants, the best first.
    order: list[str]
    #: Otherwise they are ranked on the scored cases, and `lead` is corrected for all pairs.
    is_picked_on_val: bool
    #: The best, against the runner-up.
    lead: Comparison


@dataclass(frozen=True)
class Gate:
    passed: bool
    failures: list[str]


@dataclass(frozen=True)
class Scores:
    """The fields are the keys of `score --json`, but for `sheet` and `details`."""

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
    #: Such a variant gets no verdict.
    mismatches: list[Mismatch]
    #: Of the split's cases. Two clones may give the same cases different version numbers.
    digest: str
    #: What the results' means measure.
    measure: Measure
    measures: list[Measured]
    #: Any of `rule`, `judge` and `person`.
    marked_by: list[str]
    suspects: Suspects | None
    #: None for an only variant, or if one matches almost nothing.
    ranking: Ranking | None
    #: How many cases all the splits have together.
    dataset_cases: int
    #: The column that was named for the results' `by`.
    by: str | None
    #: The replies for a person to mark, if they were asked for.
    sheet: pl.DataFrame | None = field(compare=False, repr=False)
    #: The `cases` of the scored split and, where there is `on_val`, those of val.
    details: dict[SplitName, pl.DataFrame] = field(compare=False, repr=False)
    #: None if no gate is set.
    gate: Gate | None = None
    #: How many different sets of replies were scored on mostly these cases. None but for test.
    variants_tried: int | None = field(default=None, compare=False)

    @property
    def cases(self) -> pl.DataFrame:
        """`id`, `variant`, `input`, `expected`, `prediction`, `score`, `reason` and `status`."""
        return self.details[self.split]


def json_of(scores: Scores) -> dict[str, Any]:
    every = asdict(replace(scores, details={}, sheet=None))
    return {key: value for key, value in every.items() if key not in ("details", "sheet")}
