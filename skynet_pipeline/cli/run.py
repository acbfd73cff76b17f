"""`run`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from skynet_pipeline.cli.options import json_option, spec_options, store_option
from skynet_pipeline.cli.output import (
    exit_code,
    print_field,
    print_json,
    print_line,
    print_table,
    progress,
    short_path,
)
from skynet_pipeline.cli.summary import print_faults, print_summary
from skynet_pipeline.cli.targets import Flags, Target, resolve
from skynet_pipeline.errors import PipelineError, SpecError
from skynet_pipeline.pipeline.report import Report
from skynet_pipeline.spec.files import datasets_folder, shared_keys, spec_files
from skynet_pipeline.store.library import Store

_MOST_SHOWN = 50


@click.command()
@click.argument("targets", nargs=-1)
@click.option("--resplit", is_flag=True, help="Start the history again, and say what that exposes.")
@click.option(
    "--retire",
    is_flag=True,
    help="Settle a contradiction by moving test cases out of test for good.",
)
@click.option("--frozen", is_flag=True, help="Exit with 1 if the lock would change. For CI.")
@store_option
@json_option
@spec_options
def run(
    targets: tuple[str, ...],
    resplit: bool,
    retire: bool,
    frozen: bool,
    store: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Read, split, check, publish and export, through Dagster.

    Each TARGET is a spec, a data file or library:NAME[@VERSION]. With none, every spec in the
    datasets folder is run.
    """
    library, worst = Store.at(store), 0
    for name, target in _resolved(targets or _every_spec(), flags, library).items():
        report = Report(target.spec.name if isinstance(target, Target) else Path(name).stem)
        try:
            if isinstance(target, PipelineError):
                raise target
            with progress(report.dataset) as report.progress:
                from skynet_pipeline.orchestration.run import materialize

                options = replace(target.options, resplit=resplit, retire=retire, frozen=frozen)
                materialize(target.spec, library, report, options)
        except PipelineError as error:
            report.errors.append(str(error))
            worst = max(worst, exit_code(error))
        worst = max(worst, int(report.has_failed))
        if as_json:
            print_json(report.as_json())
        else:
            _print_outcome(report, library)
        print_faults(report)
    raise SystemExit(worst)


def _every_spec() -> tuple[str, ...]:
    if not (paths := spec_files(datasets_folder())):
        raise SpecError(
            f"{datasets_folder()} has no spec. Name a data file, or write a spec for one with "
            "`skynet-pipeline init FILE`."
        )
    return tuple(map(str, paths))


def _resolved(
    names: tuple[str, ...], flags: Flags, store: Store
) -> dict[str, Target | PipelineError]:
    """A target that is wrong, or shares its key, does not stop the others."""
    targets: dict[str, Target | PipelineError] = {}
    for name in dict.fromkeys(names):
        try:
            targets[name] = resolve(name, flags, store)
        except PipelineError as error:
            targets[name] = error
    specs = ((name, each.spec) for name, each in targets.items() if isinstance(each, Target))
    return targets | {name: SpecError(error) for name, error in shared_keys(specs).items()}


def _print_outcome(report: Report, store: Store) -> None:
    if report.version is None:
        outcome = "refused, nothing published"
    elif report.status == "unchanged":
        outcome = f"unchanged, still version {report.version.number}"
    else:
        outcome = f"published version {report.version.number}"
    print_line(f"{report.dataset}: {outcome}", bold=True)
    print_summary(report)
    if report.version:
        history = " (a new history begins)" if report.history == "new" else ""
        print_field("store", short_path(store.root) + history)
    if report.lock:
        path, has_changed = report.lock
        print_field("lock", short_path(path) + (" (changed: commit it)" if has_changed else ""))
    if report.version and report.retired:
        print_table(
            ("retired", "id", "from", "to"),
            (
                (f"case {each['row']}", each["id"], each["from"] or "", each["to"])
                for each in report.retired[:_MOST_SHOWN]
            ),
        )
        if len(report.retired) > _MOST_SHOWN:
            print_line(f"  The first {_MOST_SHOWN} are shown; `library diff` lists every move.")
