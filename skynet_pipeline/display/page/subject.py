"""The version that a page is about."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.leakage.visibility import Visibility
from skynet_pipeline.names import fold
from skynet_pipeline.store.last_run import LastRun, last_run_of, visibility_of
from skynet_pipeline.store.version import Version


@dataclass(frozen=True)
class Subject:
    version: Version
    last_run: LastRun
    visibility: Visibility

    @classmethod
    def of(cls, version: Version, shows_test: bool) -> Self:
        return cls(version, last_run_of(version), visibility_of(version, shows_test))

    @property
    def parted_by(self) -> str:
        """What the dataset's classes are called."""
        column = self.visibility.spec.stratify_by
        is_output = fold(column or "") == fold(self.version.manifest.cases.roles.output or "")
        return column if column and not is_output else "class"

    @cached_property
    def checks(self) -> dict[str, Finding]:
        """By name. The page lists no rows of theirs."""
        return {
            finding.name: finding.revealed(self.visibility).model_copy(update={"rows": ()})
            for finding in self.last_run.checks
        }
