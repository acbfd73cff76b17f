"""A report as a person reads it."""

from collections.abc import Iterable

from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.cli.output import print_error, print_field, print_warning, short_path
from skynet_pipeline.pipeline.report import Report
from skynet_pipeline.wording import counted, listed


def print_faults(report: Report) -> None:
    for finding in report.findings.values():
        if not finding.passed:
            show = print_error if finding.blocking else print_warning
            show(f"{report.dataset}: {finding.name}: {finding.message}")
    for note in report.notes:
        print_warning(f"{report.dataset}: {note}")
    for error in report.errors:
        print_error(error)


def print_summary(report: Report) -> None:
    if (reading := report.findings.get(("reading_notes", ""))) and reading.passed:
        print_field("read", reading.message.removesuffix("."))
    if (roles := report.findings.get(("mode_rules", ""))) and roles.passed:
        print_field("mode", roles.message.removesuffix("."))
    if purposes := report.purposes:
        counts = " · ".join(f"{name} {count:,}" for name, count in purposes.counts.items())
        print_field("split", f"{counts}  (seed {report.seed})")
        margin = purposes.margin_of_error
        precision = f"±{100 * margin:.1f} points at 95%" if margin else "not held out"
        uses = f"select on {purposes.selects_on}, report on {purposes.reports_on}"
        print_field("score", f"{uses}: {precision}")
    if report.findings:
        print_field("checks", _tally(report.findings.values()))
    if report.version:
        print_field("splits", short_path(report.version.splits_path))
    for name, paths in report.exports.items():
        where = f" in {short_path(paths[0].rpartition('/')[0])}" if paths else ""
        print_field(name, counted(len(paths), "file") + where)


def _tally(findings: Iterable[Finding]) -> str:
    every = list(findings)
    parts = [f"{sum(each.passed for each in every)} passed"]
    for verb, is_blocking in (("warned", False), ("blocked", True)):
        if names := [
            each.name for each in every if not each.passed and each.blocking == is_blocking
        ]:
            parts.append(f"{len(names)} {verb} ({listed(names, 8)})")
    return ", ".join(parts)
