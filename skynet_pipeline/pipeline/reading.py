"""Two stages of a run: the sources become a table, and the table becomes cases."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from skynet_pipeline.cases.build import build_cases
from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.cases.roles import Roles, assign_roles
from skynet_pipeline.checks.case_facts import CaseFacts, PreviousCases
from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.checks.registry import run_checks
from skynet_pipeline.checks.roles import mode_rules
from skynet_pipeline.checks.table import TableFacts, source_limits
from skynet_pipeline.errors import DataError
from skynet_pipeline.leakage.inputs import compared_fields
from skynet_pipeline.pipeline.gathering import Gathered
from skynet_pipeline.pipeline.image_columns import with_image_columns
from skynet_pipeline.pipeline.line_breaks import read_as_before
from skynet_pipeline.run_options import Run
from skynet_pipeline.sources.finding import source_digests
from skynet_pipeline.sources.image_files import ImageFiles, ImageName
from skynet_pipeline.store.files import errors_prefixed_with
from skynet_pipeline.table.model import Table


@dataclass(frozen=True)
class ReadTable:
    table: Table
    #: Of each source, as it was read.
    digests: tuple[str, ...]
    #: None if no roles fit the table. The next stage then says why.
    roles: Roles | None
    previous: PreviousCases | None
    findings: Sequence[Finding]


@dataclass(frozen=True)
class MadeCases:
    cases: SourceCases
    image_digests: Mapping[ImageName, str]
    findings: Sequence[Finding]


def read_table(run: Run, gathered: Gathered) -> ReadTable:
    run.progress("reading")
    spec, sources = run.spec, gathered.sources
    previous = gathered.previous.cases if gathered.previous else None
    with source_limits.failed_by_errors():
        table = read_as_before(run, sources, _roles_of(previous))
        table = with_image_columns(run, table, _roles_of(previous))
        digests = source_digests(sources, table)
    # Trouble in a column that is not used is no doubt, so the table's checks need the roles.
    roles = None
    with suppress(DataError):
        roles = assign_roles(table, spec, _roles_of(previous))
    findings = run_checks("table", TableFacts(spec, table, roles))
    return ReadTable(table, digests, roles, previous, findings)


def made_cases(run: Run, read: ReadTable) -> MadeCases:
    spec, table = run.spec, read.table
    run.progress(f"making {table.height:,} cases")
    images = ImageFiles(spec, run.store)
    with mode_rules.failed_by_errors(), errors_prefixed_with(table.info.title):
        roles = read.roles or assign_roles(table, spec, _roles_of(read.previous))
        cases = build_cases(table, roles, spec, images.read)
        # This refuses a `compare` that names no input.
        compared_fields(cases, spec)
    findings = run_checks("cases", CaseFacts(spec, cases, read.previous, run.options.allows_few))
    return MadeCases(cases, images.digests, findings)


def _roles_of(previous: PreviousCases | None) -> Roles | None:
    return previous.info.roles if previous else None
