"""`run`."""

from pathlib import Path
from typing import Any

import click

from skynet_pipeline.cli.options import json_option, spec_options, store_option
from skynet_pipeline.cli.output import (
    exit_code,
    print_field,
    print_json,
    print_line,
    progress,
    short_path,
)
from skynet_pipeline.cli.summary import print_faults, print_summary
from skynet_pipeline.cli.targets import Flags, Target, resolve
from skynet_pipeline.errors import PipelineError, SpecError
from skynet_pipeline.pipeline.report import Report
from skynet_pipeline.spec.files import datasets_folder, shared_keys, spec_files
from skynet_pipeline.store.library import Store


@click.command()
@click.argument("targets", nargs=-1)
@click.option("--resplit", is_flag=True, help="Start the history again, and say what that exposes.")
@store_option
@json_option
@spec_options
def run(
    targets: tuple[str, ...], resplit: bool, store: str | None, as_json: bool, **flags: Any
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

                materialize(target.spec, library, report, resplit, target.anonymous)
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
        history = " (a new history begins)" if report.begins_history else ""
        print_field("store", short_path(store.root) + history)
