"""What a build made and found, however far it got."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

from skynet_pipeline.cases.model import CaseInfo, SourceCases
from skynet_pipeline.cases.splits import SplitName, SplitSizes, sizes_of
from skynet_pipeline.checks.change import large_change
from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.checks.history import reports_resplit
from skynet_pipeline.checks.registry import CheckError
from skynet_pipeline.doubts import Doubt
from skynet_pipeline.errors import DamageError, PipelineError
from skynet_pipeline.history.changes import Changes
from skynet_pipeline.messages import (
    Message,
    Text,
    join_texts,
)
from skynet_pipeline.sources.image_files import ImageName
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.assign import SplitResult
from skynet_pipeline.splits.precision import margin_of_error
from skynet_pipeline.splits.timeline import Period
from skynet_pipeline.store.last_run import last_run_of, last_spec_of
from skynet_pipeline.store.outlines import Outline
from skynet_pipeline.store.version import Version
from skynet_pipeline.table.model import Table


@dataclass(frozen=True)
class SavedLock:
    path: Path
    digest: str
    state: Literal["unchanged", "changed", "not written"]


@dataclass(frozen=True)
class BuildResult:
    dataset: str
    findings: tuple[Finding, ...] = ()
    #: Warnings, and an error, that belong to no check.
    notes: tuple[Text, ...] = ()
    error: PipelineError | None = None

    table: Table | None = None
    cases: SourceCases | None = None
    split: SplitResult | None = None
    #: The settings that made the split. The history may have overruled some of the spec's.
    applied: DatasetSpec | None = None
    margin_of_error: float | None = None
    history: Literal["new", "continued"] | None = None
    changes: Changes | None = None
    #: What the changes are counted from, unless nothing came before.
    since: str | None = None
    version: Version | None = None
    status: Literal["published", "unchanged", "refused"] = "refused"
    lock: SavedLock | None = None

    #: A digest of each source and of each image file, as they were read.
    sources: tuple[str, ...] = ()
    images: Mapping[ImageName, str] = field(default_factory=dict)
    #: See `outlines_of`.
    outlines: Mapping[str, Outline] = field(default_factory=dict)

    @classmethod
    def of_saved(cls, version: Version) -> Self:
        """As the last run that gave this version saw it."""
        saved = cls(version.name, last_run_of(version).checks, version=version, status="published")
        with suppress(DamageError):
            margin = margin_of_error(version.splits(), last_spec_of(version), version.table)
            saved = replace(saved, margin_of_error=margin)
        change = version.manifest.change
        return replace(saved, changes=change.counts, since=change.since) if change else saved

    def with_findings(self, findings: Iterable[Finding]) -> Self:
        """A check that has been run again keeps its place in the list."""
        by_name = {each.name: each for each in (*self.findings, *findings)}
        return replace(self, findings=tuple(by_name.values()))

    def with_lasting_findings(self, version: Version) -> Self:
        """A resplit and an accepted change stay true of the version that they made.

        A later run that gives the same version sees no change, and would pass over them.
        """
        manifest = version.manifest
        was_accepted = manifest.change is not None and manifest.change.accepted
        passed_now = {finding.name for finding in self.findings if finding.passed}
        lasting = [
            finding
            for finding in manifest.checks
            if reports_resplit(finding) or (was_accepted and finding.name == large_change.name)
        ]
        return self.with_findings(finding for finding in lasting if finding.name in passed_now)

    def stopped_by(self, error: PipelineError) -> Self:
        if isinstance(error, CheckError):
            return self.with_findings([error.finding])
        return replace(self, error=error)

    @property
    def failure(self) -> Message | None:
        """Why the build stopped, if it did."""
        causes = [self.error.message] if self.error else []
        causes += [each.said for each in self.findings if each.blocks]
        return join_texts(" ", causes) or None

    @property
    def doubts(self) -> list[Doubt]:
        return [each for finding in self.findings for each in finding.doubts]

    @property
    def is_refused(self) -> bool:
        """Whether something other than a doubt has stopped the build."""
        return bool(self.error or any(each.blocks and not each.doubts for each in self.findings))

    @property
    def info(self) -> CaseInfo | None:
        if self.version:
            return self.version.manifest.cases
        cases = self.split.splits["train"] if self.split else self.cases
        return None if cases is None else cases.info

    @property
    def seed(self) -> int | None:
        made = self.version.manifest if self.version else self.split
        return made.seed if made else None

    @property
    def repeats_kept_out(self) -> int:
        if self.version:
            return self.version.manifest.repeats_kept_out
        return self.split.placement.repeats_kept_out if self.split else 0

    @property
    def periods(self) -> Mapping[SplitName, Period]:
        made = self.version.manifest if self.version else self.split
        return made.periods if made else {}

    @property
    def sizes(self) -> SplitSizes | None:
        if self.version:
            return self.version.sizes
        return sizes_of(self.split.splits) if self.split else None
