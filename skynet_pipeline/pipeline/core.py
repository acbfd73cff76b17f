"""The steps of a run. Each adds its findings to the report, and raises if one of them blocks."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl
from upath import UPath

from skynet_pipeline.cases.build import build_cases
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.roles import assign_roles
from skynet_pipeline.checks import cases as case_checks
from skynet_pipeline.checks import splits as split_checks
from skynet_pipeline.checks.cases import PreviousCases
from skynet_pipeline.checks.finding import Finding, failed
from skynet_pipeline.checks.history import retired_cases, test_history
from skynet_pipeline.checks.leakage import leakage
from skynet_pipeline.checks.table import reading_notes, source_limits
from skynet_pipeline.errors import DamageError, DataError, StoreError
from skynet_pipeline.pipeline.exporting import subject_of, write_export
from skynet_pipeline.pipeline.image_files import ImageFiles
from skynet_pipeline.pipeline.locking import notes_on_history, require_up_to_date, write_lock
from skynet_pipeline.pipeline.options import RunOptions
from skynet_pipeline.pipeline.previous import (
    PreviousHistory,
    PreviousVersion,
    with_stable_remembered,
)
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
from skynet_pipeline.splits.history.lock_text import to_text
from skynet_pipeline.splits.model import in_source_order, purposes_of
from skynet_pipeline.splits.similarity.inputs import compared_fields
from skynet_pipeline.store.exported import Export, Receipt, save_options
from skynet_pipeline.store.last_run import LastRun, save_last_run
from skynet_pipeline.store.library import SavedDataset, Store
from skynet_pipeline.store.lock_file import digest_of
from skynet_pipeline.store.publishing import Draft, publish
from skynet_pipeline.store.version import Version
from skynet_pipeline.store.workspace import Workspace, upstream_path

_MOST_LOST_RACES = 100


class CheckedSplit(NamedTuple):
    spec: DatasetSpec
    split: Split
    leaked_pairs: pl.DataFrame
    earlier: PreviousHistory


@dataclass(frozen=True)
class Pipeline:
    spec: DatasetSpec
    store: Store
    report: Report
    options: RunOptions = field(default_factory=RunOptions)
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
            previous = self._previous().version
        findings = case_checks.check_cases(cases, self.spec, _cases_of(previous))
        self.record(each for each in findings if not (any_number and each.name == "minimum_pairs"))
        return cases

    def split(self, cases: Cases, previous: PreviousVersion | None = None) -> CheckedSplit:
        """The split that follows the latest version and the lock."""
        self.report.progress("splitting")
        report, options = self.report, self.options
        version = (previous or self._previous()).version
        spec = with_stable_remembered(self.spec, version, options)
        with self.failing("split_counts"):
            artifact = read_artifact(spec)
        earlier = PreviousHistory.of(spec, self.dataset, version, options)
        history = earlier.merged()
        with self.failing("test_isolation"), naming(cases.description.reading.title):
            split = split_cases(cases, spec, artifact, history, options.resplit, options.retire)
        loss = earlier.unexplained_loss(split, spec, options)
        report.description, report.seed = split.splits["train"].description, split.seed
        report.counts = purposes_of(split.splits).counts
        report.history = "new" if history is None or options.resplit else "continued"
        report.notes = list(notes_on_history(earlier, split, spec, options))
        retired, moves = retired_cases(split)
        report.retired = retired.frame.select("id", "row", *moves).to_dicts()

        report.progress("checking the splits")
        audit, pairs = leakage(split.splits, spec)
        self.record(
            [
                # Again: a racing run may have published since, and the split can skip cases too.
                case_checks.mode_rules(cases, _cases_of(version), spec),
                case_checks.skipped_cases(report.description.reading),
                split_checks.split_counts(split, cases),
                split_checks.test_isolation(split.splits),
                split_checks.held_out(split.splits),
                split_checks.class_coverage(split.splits, spec),
                audit,
                test_history(split, spec, options.resplit or earlier.lock_lead > 0, loss),
            ]
        )
        return CheckedSplit(spec, split, pairs, earlier)

    def publish(self, table: Table, cases: Cases) -> Version:
        """Split and publish. A run that loses its version number splits again after the winner."""
        report = self.report
        for _ in range(_MOST_LOST_RACES):
            previous = self._previous()
            previous.require_same_dataset()
            latest, (spec, split, pairs, earlier) = previous.latest, self.split(cases, previous)
            lock = earlier.lock if spec.is_stable else None
            lock_text = to_text(split.history) if lock else b""
            if lock and self.options.frozen:
                require_up_to_date(lock, split, lock_text)
            report.progress("publishing")
            draft = Draft(spec, table, split, pairs, tuple(report.findings.values()))
            is_same = latest is not None and draft.equals(latest)
            if version := latest if is_same else publish(self.dataset, draft, previous.number + 1):
                if is_same:
                    save_options(version, spec.ap)
                    stable = spec.is_stable or spec.stable
                    save_last_run(version, LastRun(folder=version.manifest.folder, stable=stable))
                report.describe(version)
                report.status = "unchanged" if is_same else "published"
                is_overtaken = earlier.lock_lead < 0 and not self.options.resplit
                if lock and not (self.options.borrows_lock or is_overtaken):
                    report.lock_digest = digest_of(lock_text)
                    if fault := write_lock(lock, split, lock_text):
                        report.notes.append(fault)
                    else:
                        report.lock = (lock.path, lock_text != lock.text)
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

    def _previous(self) -> PreviousVersion:
        return PreviousVersion.of(self.spec, self.store, self.options)


def _cases_of(version: Version | None) -> PreviousCases | None:
    if version is None:
        return None
    return PreviousCases(version.manifest.cases, lambda: in_source_order(version.splits()))
