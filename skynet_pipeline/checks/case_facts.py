"""What the checks on cases are given."""

from collections.abc import Callable
from dataclasses import dataclass

from skynet_pipeline.arrays import Ints
from skynet_pipeline.cases.model import CaseInfo, Cases, SourceCases
from skynet_pipeline.spec import DatasetSpec


@dataclass(frozen=True)
class PreviousCases:
    """The cases of the previous version, which are read only if a header has changed."""

    info: CaseInfo
    read: Callable[[], Cases]


@dataclass(frozen=True)
class CaseFacts:
    spec: DatasetSpec
    cases: SourceCases
    previous: PreviousCases | None
    #: The cases are only being listed, so there cannot be too few of them.
    allows_few: bool = False
    #: A number that near-duplicates share, once the audit has found them.
    copies: Ints | None = None
