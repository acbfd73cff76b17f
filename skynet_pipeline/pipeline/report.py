"""What a run has found out so far."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from skynet_pipeline.cases.model import Description
from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.errors import DataError
from skynet_pipeline.splits.model import Purposes, SplitName
from skynet_pipeline.store.version import Version

Status = Literal["published", "unchanged", "refused"]


class BlockedError(DataError):
    """A blocking check has failed. Its finding is in the report."""


@dataclass
class Report:
    dataset: str
    #: Told of each step as it starts.
    progress: Callable[[str], None] = lambda step: None

    status: Status = "refused"
    description: Description | None = None
    seed: int | None = None
    counts: Mapping[SplitName, int] | None = None
    version: Version | None = None
    history: Literal["new", "continued"] | None = None
    #: The `id`, `row`, `from` and `to` of each case that was retired since the previous version.
    retired: list[dict[str, Any]] = field(default_factory=list)
    #: The lock's path, and whether this run changed it.
    lock: tuple[Path, bool] | None = None
    lock_digest: str | None = None
    #: Warnings that belong to no check.
    notes: list[str] = field(default_factory=list)
    #: By the check's name and, for `format_limits`, the export's format.
    findings: dict[tuple[str, str], Finding] = field(default_factory=dict)
    exports: dict[str, list[str]] = field(default_factory=dict)
    #: What went wrong outside any check.
    errors: list[str] = field(default_factory=list)

    @property
    def purposes(self) -> Purposes | None:
        return Purposes(self.counts) if self.counts else None

    @property
    def has_failed(self) -> bool:
        return bool(self.errors) or any(each.blocks for each in self.findings.values())

    @classmethod
    def of_saved(cls, version: Version) -> Self:
        """As the run that published the version saw it."""
        findings = {(each.name, ""): each for each in version.manifest.checks}
        report = cls(version.name, status="published", findings=findings)
        report.describe(version)
        return report

    def describe(self, version: Version) -> None:
        manifest = version.manifest
        self.version, self.description = version, manifest.cases
        self.seed, self.counts = manifest.seed, manifest.counts

    def as_json(self, without: tuple[str, ...] = ()) -> dict[str, Any]:
        purposes, description, version = self.purposes, self.description, self.version
        faults = [*self.errors, *(each.message for each in self.findings.values() if each.blocks)]
        fields = {
            "dataset": self.dataset,
            "status": self.status,
            "version": version and version.number,
            "mode": description and description.roles.mode,
            "seed": self.seed,
            "counts": self.counts,
            "selects_on": purposes and purposes.selects_on,
            "reports_on": purposes and purposes.reports_on,
            "held_out": purposes and purposes.held_out,
            "margin_of_error": purposes and purposes.margin_of_error,
            "splits_path": version and str(version.splits_path),
            "exports": self.exports,
            "checks": [
                each.model_dump(exclude={"rows", "is_asked_for"}) for each in self.findings.values()
            ],
            "skipped": [each.model_dump() for each in description.reading.skipped]
            if description
            else [],
            "error": " ".join(faults) or None,
            "history": self.history,
            "retired": self.retired,
        }
        return {key: value for key, value in fields.items() if key not in without}
