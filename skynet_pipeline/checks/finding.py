"""What a check found, and which checks there are."""

from collections.abc import Iterable, Mapping
from typing import Literal, Self

import polars as pl

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.record import Record
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.wording import listed, shortened

Stage = Literal["table", "cases", "splits", "export"]

#: Each stage's checks, with what a pass means.
CHECKS: dict[Stage, dict[str, str]] = {
    "table": {
        "source_limits": "Every source could be read, and is within the limits.",
        "reading_notes": "The reader decided nothing that the author may have meant otherwise.",
    },
    "cases": {
        "mode_rules": "The roles make cases, and no guess differs from the previous version's.",
        "minimum_pairs": "There are at least `min_pairs` cases.",
        "case_limit": "There are at most `max_cases` cases.",
        "skipped_cases": "Every row became a case.",
        "blank_outputs": "Every case has something to be judged by.",
        "conflicting_outputs": "No input has two different outputs.",
    },
    "splits": {
        "split_counts": "Each case is in one split, and the counts are those that were asked for.",
        "test_isolation": "No test case or group is also in train or val.",
        "held_out": "The final score is measured on cases that the optimiser never sees.",
        "class_coverage": "Every class is in every split that has cases.",
        "leakage": "No test case has a near-duplicate in train or val.",
        "test_history": "No earlier version has trained or selected on a test case.",
    },
    "export": {
        "format_limits": "The files, read back, hold every case within the format's limits."
    },
}
_BLOCKING = {
    "source_limits",
    "mode_rules",
    "minimum_pairs",
    "case_limit",
    "split_counts",
    "test_isolation",
    "format_limits",
}
MOST_ROWS = 20


def can_block(check: str, spec: DatasetSpec) -> bool:
    return check in _BLOCKING or check in spec.fail_on


class Finding(Record):
    name: str
    passed: bool
    #: Whether a failure stops the run.
    blocking: bool
    count: int
    message: str
    #: The first rows at fault, as text.
    rows: tuple[dict[str, str], ...] = ()
    #: The failure only reports what a person asked for. `fail_on` would leave no way forward.
    is_asked_for: bool = False

    @property
    def blocks(self) -> bool:
        return self.blocking and not self.passed

    def under(self, spec: DatasetSpec) -> Self:
        """This finding with the spec's `fail_on` applied."""
        is_named = self.name in spec.fail_on and not self.is_asked_for
        return self.model_copy(update={"blocking": self.blocking or is_named})


def passed(name: str, message: str, count: int = 0) -> Finding:
    return Finding(name=name, passed=True, blocking=name in _BLOCKING, count=count, message=message)


def failed(
    name: str, message: str, count: int = 1, rows: Iterable[Mapping[str, object]] = ()
) -> Finding:
    shown = tuple(
        {key: shortened(str(value), 200) for key, value in row.items()}
        for _, row in zip(range(MOST_ROWS), rows, strict=False)
    )
    blocking = name in _BLOCKING
    return Finding(
        name=name, passed=False, blocking=blocking, count=count, message=message, rows=shown
    )


def only_warning(finding: Finding) -> Finding:
    """For the lesser fault of a check that can also block."""
    return finding.model_copy(update={"blocking": False})


def rows_of(cases: Cases, **more: pl.Series) -> list[dict[str, str]]:
    """The first cases, as rows that a person can go and fix."""
    first = cases.head(MOST_ROWS)
    columns = {"place": first.places(), "input": first.labels()} | {
        name: values.head(MOST_ROWS) for name, values in more.items()
    }
    return pl.DataFrame(columns).to_dicts()


def places_of(cases: Cases) -> str:
    return listed(cases.head(5).places()) + (f" and {len(cases) - 5:,} more" * (len(cases) > 5))
