"""The outcome of a run or a preview, for a person and as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.checks.history import retired_cases
from skynet_pipeline.cli import doubts
from skynet_pipeline.cli.output import (
    exit_code,
    print_error,
    print_field,
    print_warning,
    short_path,
)
from skynet_pipeline.messages import worded
from skynet_pipeline.pipeline.exporting import ExportResult
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.pipeline.whole_run import outcome_of
from skynet_pipeline.splits.precision import on_repeats
from skynet_pipeline.wording import counted, listed


@dataclass(frozen=True)
class Summary:
    #: It has the findings and the first error of the exports too.
    result: BuildResult
    exports: Sequence[ExportResult] = ()

    @classmethod
    def of(cls, results: Sequence[BuildResult | ExportResult]) -> Self:
        exports = (each for each in results if isinstance(each, ExportResult))
        return cls(outcome_of(results), [each for each in exports if not each.finding.blocks])

    @property
    def exit_code(self) -> int:
        error = self.result.error
        return exit_code(error) if error else int(bool(self.result.failure))

    def retired(self) -> list[dict[str, Any]]:
        if self.result.split is None:
            return []
        cases, moves = retired_cases(self.result.split)
        return cases.frame.select("id", "row", *moves).to_dicts()

    def as_json(self, without: tuple[str, ...] = ()) -> dict[str, Any]:
        result = self.result
        sizes, info, version = result.sizes, result.info, result.version
        check_keys = {"name", "passed", "blocking", "count", "message"}
        fields = {
            "dataset": result.dataset,
            "status": result.status,
            "version": version and version.number,
            "mode": info and info.roles.mode,
            "seed": result.seed,
            "counts": sizes and sizes.counts,
            "selects_on": sizes and sizes.selects_on,
            "reports_on": sizes and sizes.reports_on,
            "held_out": sizes and sizes.held_out,
            "margin_of_error": result.margin_of_error,
            "splits_path": version and str(version.splits_path),
            "exports": {
                each.format: [str(each.folder / file) for file in each.receipt.files]
                for each in self.exports
            },
            "checks": [each.model_dump(include=check_keys) for each in result.findings],
            "skipped": [
                each.model_dump(exclude={"line"}) for each in (info.table.skipped if info else ())
            ],
            "error": worded(result.failure) if result.failure else None,
            "history": result.history,
            "retired": self.retired(),
            "changes": result.changes and result.changes.model_dump(),
            "doubts": list(map(doubts.as_json, result.doubts)),
            "periods": {
                name: each.model_dump(mode="json") for name, each in result.periods.items()
            },
        }
        return {key: value for key, value in fields.items() if key not in without}

    def print_fields(self) -> None:
        result = self.result
        for finding in result.findings:
            skipped = {"skipped_cases": "skipped"} if finding.count else {}
            label = ({"reading_notes": "read", "mode_rules": "mode"} | skipped).get(finding.name)
            if label and finding.passed:
                print_field(label, finding.message.removesuffix("."))
        if sizes := result.sizes:
            counts = " · ".join(f"{name} {count:,}" for name, count in sizes.counts.items())
            print_field("split", f"{counts}  (seed {result.seed})")
            if periods := result.periods.items():
                print_field("periods", " · ".join(f"{name} {e.phrase}" for name, e in periods))
            margin = result.margin_of_error
            precision = f"±{100 * margin:.1f} points at 95%" if margin else "not held out"
            uses = f"select on {sizes.selects_on}, report on {sizes.reports_on}"
            print_field("score", f"{uses}: {precision}")
            if repeats := on_repeats(result.repeats_kept_out, sizes.counts["test"]):
                print_field("repeats", repeats)
        if result.changes:
            print_field("changes", result.changes.sentence(result.since))
        if result.findings:
            print_field("checks", _tally(result.findings))
        if result.version:
            print_field("splits", short_path(result.version.splits_path))
        for each in self.exports:
            where = f" in {short_path(each.folder)}" if each.receipt.files else ""
            print_field(each.format, counted(len(each.receipt.files), "file") + where)

    def print_faults(self) -> None:
        result = self.result
        for finding in result.findings:
            for each in finding.doubts:
                doubts.print_doubt(result.dataset, each)
            # Advice on a reading that is still in doubt would only bury the question.
            if not (finding.passed or finding.doubts or (result.doubts and not finding.blocks)):
                show = print_error if finding.blocking else print_warning
                show(f"{result.dataset}: {finding.name}: {finding.message}")
        for note in result.notes:
            print_warning(f"{result.dataset}: {worded(note)}")
        if result.error:
            print_error(str(result.error))


def _tally(findings: Sequence[Finding]) -> str:
    failed = [each for each in findings if not each.passed]
    idle = sum(each.passed and not each.has_run for each in findings)
    parts = [f"{len(findings) - len(failed) - idle} passed"]
    for verb, is_blocking in (("warned", False), ("blocked", True)):
        if names := [each.name for each in failed if each.blocking == is_blocking]:
            parts.append(f"{len(names)} {verb} ({listed(names, 8)})")
    if idle:
        parts.append(f"{idle} not run")
    return ", ".join(parts)
