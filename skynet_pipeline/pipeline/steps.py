"""The steps of a run. Each adds its findings to the report, and raises if one of them blocks."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import polars as pl
from upath import UPath

from skynet_pipeline.cases.build import build_cases
from skynet_pipeline.cases.model import Cases, Description
from skynet_pipeline.cases.roles import assign_roles
from skynet_pipeline.checks import cases as case_checks
from skynet_pipeline.checks import splits as split_checks
from skynet_pipeline.checks.finding import Finding, failed
from skynet_pipeline.checks.leakage import leakage
from skynet_pipeline.checks.table import reading_notes, source_limits
from skynet_pipeline.errors import DamageError, DataError, StoreError
from skynet_pipeline.names import fold, slug
from skynet_pipeline.pipeline.exporting import subject_of, write_export
from skynet_pipeline.pipeline.image_files import ImageFiles
from skynet_pipeline.pipeline.report import BlockedError, Report
from skynet_pipeline.pipeline.sources import (
    FileSource,
    SavedSource,
    find_sources,
    naming,
    read_artifact,
    read_sources,
)
from skynet_pipeline.readers.table import Table
from skynet_pipeline.spec import DatasetSpec, ExportFormat
from skynet_pipeline.splits.assign import Split, split_cases
from skynet_pipeline.splits.model import purposes_of
from skynet_pipeline.splits.similarity.inputs import compared_fields
from skynet_pipeline.store.exported import Export, Receipt, save_options
from skynet_pipeline.store.library import SavedDataset, Store
from skynet_pipeline.store.publishing import Draft, publish
from skynet_pipeline.store.version import Version
from skynet_pipeline.store.workspace import Workspace, upstream_path
from skynet_pipeline.wording import listed

_MOST_LOST_RACES = 100


@dataclass(frozen=True)
class Steps:
    spec: DatasetSpec
    store: Store
    report: Report
    resplit: bool = False
    #: A data file given without a name. It only guesses which dataset it belongs to.
    anonymous: bool = False
    workspace: Workspace | None = None

    @property
    def dataset(self) -> SavedDataset:
        return self.store.dataset(self.spec.key)

    def sources(self) -> list[FileSource | SavedSource]:
        upstream = self.workspace.upstream() if self.workspace else upstream_path(self.dataset)
        return find_sources(self.spec, self.store, upstream)

    def table(self) -> Table:
        self.report.progress("reading")
        with self.failing("source_limits"):
            table = read_sources(self.sources(), self.spec)
        self.record([source_limits(table), reading_notes(table, self.spec)])
        return table

    def cases(self, table: Table, any_number: bool = False) -> Cases:
        """With `any_number`, too few pairs are no fault: the cases are not going to be split."""
        self.report.progress(f"making {table.height:,} cases")
        with self.failing("mode_rules"), naming(table.reading.title):
            roles = assign_roles(table, self.spec)
            cases = build_cases(table, roles, self.spec, ImageFiles(self.spec, self.store).read)
            compared_fields(cases, self.spec)
        self.report.description = cases.description
        previous = None
        # The split reads this version again, and is the step that knows of `--resplit`.
        with suppress(DamageError):
            previous = self._previous(self._last_number())
        findings = case_checks.check_cases(cases, self.spec, _description(previous))
        self.record(each for each in findings if not (any_number and each.name == "minimum_pairs"))
        return cases

    def split(self, cases: Cases, number: int | None = None) -> tuple[Split, pl.DataFrame]:
        """The split that follows version `number`, by default the latest, and its leaked pairs."""
        self.report.progress("splitting")
        spec, report = self.spec, self.report
        previous = self._previous(self._last_number() if number is None else number)
        with self.failing("split_counts"):
            artifact = read_artifact(spec)
        with self.failing("test_isolation"), naming(cases.description.reading.title):
            split, damage = self._split_after(previous, cases, artifact)
        report.description, report.seed = split.splits["train"].description, split.seed
        report.counts = purposes_of(split.splits).counts

        report.progress("checking the splits")
        audit, pairs = leakage(split.splits, spec)
        self.record(
            [
                case_checks.mode_rules(cases, _description(previous), spec),
                case_checks.skipped_cases(report.description.reading),
                split_checks.split_counts(split, cases),
                split_checks.test_isolation(split.splits),
                split_checks.held_out(split.splits),
                split_checks.class_coverage(split.splits, spec),
                audit,
                split_checks.test_history(split, spec, self.resplit, damage),
            ]
        )
        return split, pairs

    def publish(self, table: Table, cases: Cases) -> Version:
        """Split and publish. A run that loses its version number splits again after the winner."""
        report = self.report
        for _ in range(_MOST_LOST_RACES):
            number = self._last_number()
            latest = self._readable(number)
            if latest and (conflict := self._conflict_with(latest)):
                raise StoreError(conflict)
            split, pairs = self.split(cases, number)
            report.progress("publishing")
            draft = Draft(self.spec, table, split, pairs, tuple(report.findings.values()))
            is_same = latest is not None and draft.equals(latest)
            if version := latest if is_same else publish(self.dataset, draft, number + 1):
                if is_same:
                    save_options(version, self.spec.ap)
                report.describe(version)
                report.status = "unchanged" if is_same else "published"
                report.begins_history = not is_same and (self.resplit or latest is None)
                return version
        raise StoreError(f"other runs keep publishing {self.spec.name!r} first. Run again later.")

    def export(self, version: Version, name: ExportFormat) -> tuple[UPath, Receipt]:
        self.report.progress(f"exporting {name}")
        export = Export(version, name, self.spec.ap)
        if (receipt := export.receipt()) is None:
            with export.drafting() as draft, self.failing("format_limits", name):
                receipt = write_export(subject_of(version, self.spec.ap), name, draft)
                if not receipt.check.under(self.spec).blocks:
                    export.publish(draft, receipt)
        self.record([receipt.check], name)
        self.report.exports[name] = [str(export.folder / file) for file in receipt.files]
        return export.folder, receipt

    def record(self, findings: Iterable[Finding], export: str = "") -> None:
        judged = [each.under(self.spec) for each in findings]
        self.report.findings |= {(each.name, export): each for each in judged}
        if blocking := [each.message for each in judged if each.blocks]:
            raise BlockedError(" ".join(blocking))

    @contextmanager
    def failing(self, check: str, export: str = "") -> Iterator[None]:
        """Data that is refused before there is anything to inspect still fails a check."""
        try:
            yield
        except DataError as error:
            self.record([failed(check, str(error))], export)

    def _last_number(self) -> int:
        return max(self.dataset.numbers(), default=0)

    def _readable(self, number: int) -> Version | None:
        try:
            return self.dataset.version(number) if number else None
        except DamageError as error:
            if self.resplit:
                return None
            raise self._damaged(error) from None

    def _previous(self, number: int) -> Version | None:
        """The version whose history this run continues."""
        version = self._readable(number)
        return None if version is None or self._conflict_with(version) else version

    def _split_after(
        self, previous: Version | None, cases: Cases, artifact: bytes
    ) -> tuple[Split, str | None]:
        """The split, and what is wrong with the history if the split had to do without it."""
        try:
            history = previous.history() if previous else None
            return split_cases(cases, self.spec, artifact, history, self.resplit), None
        except DamageError as error:
            if self.spec.is_stable and not self.resplit:
                raise self._damaged(error) from None
            return split_cases(cases, self.spec, artifact, None), str(error)

    def _damaged(self, error: DamageError) -> DamageError:
        return DamageError(
            f"{error} The history of {self.spec.name!r} cannot be read without it. "
            "Restore the file from a backup, or start over with --resplit."
        )

    def _conflict_with(self, version: Version) -> str | None:
        """Why the saved dataset with this key is another dataset, if it is."""
        spec, saved = self.spec, version.spec
        origins = {each.location for each in version.manifest.table.reading.sources}
        if self.anonymous and spec.source != saved.source and set(spec.source) != origins:
            return (
                f"the dataset {saved.name!r} in {self.store.root} came from "
                f"{listed(saved.source)}, not from {listed(spec.source)}. Pass another --name, or "
                f"--name {saved.name!r} to make this file its next version."
            )
        if spec.key == slug(spec.name) == slug(saved.name) and fold(spec.name) != fold(saved.name):
            return (
                f"{spec.name!r} has the key {spec.key!r}, as the saved {saved.name!r} does. "
                "Use that name, rename it with `library rename`, or set another name or `key`."
            )
        return None


def _description(version: Version | None) -> Description | None:
    return version.manifest.cases if version else None
