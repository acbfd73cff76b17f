"""`run`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from skynet_pipeline.cli.asking import asked, is_at_terminal, print_answers, with_answer
from skynet_pipeline.cli.options import json_option, spec_options, store_option
from skynet_pipeline.cli.output import (
    print_field,
    print_json,
    print_line,
    print_table,
    progress,
    short_path,
)
from skynet_pipeline.cli.summary import Summary
from skynet_pipeline.cli.targets import Flags, resolve
from skynet_pipeline.cli.topics import SpecCommand
from skynet_pipeline.errors import PipelineError, SpecError
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.pipeline.whole_run import run_dataset
from skynet_pipeline.sources.targets import Target
from skynet_pipeline.spec.files import shared_keys
from skynet_pipeline.spec.project import datasets_folder, spec_files
from skynet_pipeline.spec.recognising import is_spec_file
from skynet_pipeline.store.library import Store

_MOST_SHOWN = 50


@click.command(cls=SpecCommand)
@click.argument("targets", nargs=-1)
@click.option("--resplit", is_flag=True, help="Start the history again, and say what that exposes.")
@click.option(
    "--retire",
    is_flag=True,
    help="Settle a contradiction by moving test cases out of test for good.",
)
@click.option("--accept", is_flag=True, help="Let through a change that large_change blocks.")
@click.option("--frozen", is_flag=True, help="Exit with 1 if the lock would change. For CI.")
@store_option
@json_option
@spec_options
def run(
    targets: tuple[str, ...],
    resplit: bool,
    retire: bool,
    accept: bool,
    frozen: bool,
    store: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Read, split, check, publish and export.

    Each TARGET is a spec, a data file or library:NAME[@VERSION]. With none, every spec in the
    datasets folder is run. If $DAGSTER_HOME is set, Dagster records the runs there.

    At a terminal it asks about whatever is in doubt, and shows how to keep the answers.
    """
    library, worst = Store.at(store), 0
    switches = {"resplit": resplit, "retire": retire, "accept": accept, "frozen": frozen}
    for name, target in _resolved(targets or _every_spec(), flags, library).items():
        if isinstance(target, Target):
            summary = _run(target, library, switches)
            if not as_json and is_at_terminal():
                summary = _run_with_answers(name, flags, summary, library, switches)
        else:
            summary = Summary(BuildResult(Path(name).stem, error=target))
        if as_json:
            print_json(summary.as_json())
        else:
            _print_outcome(summary, library)
        summary.print_faults()
        worst = max(worst, summary.exit_code)
    raise SystemExit(worst)


def _run_with_answers(
    name: str, flags: Flags, summary: Summary, store: Store, switches: dict[str, Any]
) -> Summary:
    """Runs again after each answer, until no doubt is left or the file itself must be mended."""
    answers = []
    while doubts := summary.result.doubts:
        if not any(each.keys for each in doubts[0].options):
            break
        if not (chosen := asked(summary.result.dataset, doubts[0])).keys:
            break
        answers.append(chosen.keys)
        flags = with_answer(flags, chosen.keys)
        summary = _run(resolve(name, flags, store), store, switches)
    if answers:
        print_answers(answers, spec_path=name if is_spec_file(Path(name)) else None)
    return summary


def _run(target: Target, store: Store, switches: dict[str, Any]) -> Summary:
    spec, options = target.spec, replace(target.options, **switches)
    try:
        with progress(spec.name) as on_progress:
            if not os.environ.get("DAGSTER_HOME"):
                return Summary.of(run_dataset(spec, store, options, on_progress))
            # Importing Dagster takes longer than a small run, so it waits until it is needed.
            from skynet_pipeline.orchestration.run import run_job

            return Summary.of(run_job(spec, store, options, on_progress))
    except PipelineError as error:
        return Summary(BuildResult(spec.name, error=error))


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


def _print_outcome(summary: Summary, store: Store) -> None:
    result, retired = summary.result, summary.retired()
    outcome = "refused, nothing published"
    if result.version:
        outcomes = {"published": "published version", "unchanged": "unchanged, still version"}
        outcome = f"{outcomes[result.status]} {result.version.number}"
    print_line(f"{result.dataset}: {outcome}", bold=True)
    summary.print_fields()
    if result.version is None:
        return
    print_field(
        "store", short_path(store.root) + " (a new history begins)" * (result.history == "new")
    )
    if result.lock:
        states = {"changed": " (changed: commit it)", "not written": " (not written)"}
        print_field("lock", short_path(result.lock.path) + states.get(result.lock.state, ""))
    if shown := retired[:_MOST_SHOWN]:
        places = result.version.places_of([each["row"] for each in shown])
        rows = (
            (at, each["id"], each["from"] or "", each["to"])
            for at, each in zip(places, shown, strict=True)
        )
        print_table(("retired", "id", "from", "to"), rows)
    if len(retired) > _MOST_SHOWN:
        print_line(f"  The first {_MOST_SHOWN} are shown; `diff --json` lists every move.")
