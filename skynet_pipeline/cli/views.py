"""`preview` and `cases`: the steps of a run, without the writing."""

from contextlib import suppress
from typing import Any, get_args

import click

from skynet_pipeline.cases.model import PARTS, Cases
from skynet_pipeline.cli.options import json_option, spec_options, store_option
from skynet_pipeline.cli.output import exit_code, print_json, print_line, print_table, progress
from skynet_pipeline.cli.summary import print_faults, print_summary
from skynet_pipeline.cli.targets import Target, resolve
from skynet_pipeline.errors import PipelineError
from skynet_pipeline.exports.jsonl import json_lines
from skynet_pipeline.pipeline.core import Pipeline
from skynet_pipeline.pipeline.report import BlockedError, Report
from skynet_pipeline.splits.model import View, in_source_order, purposes_of
from skynet_pipeline.store.library import Store
from skynet_pipeline.wording import shortened

_FIRST_CASES, _MOST_FIELDS = 3, 6
_ONLY_OF_A_RUN = ("status", "version", "splits_path", "exports")


@click.command()
@click.argument("target")
@store_option
@json_option
@spec_options
def preview(target: str, store: str | None, as_json: bool, **flags: Any) -> None:
    """Show how TARGET would be read and split. Writes nothing."""
    library, report, first, code = Store.at(store), Report(target), None, 0
    try:
        resolved = resolve(target, flags, library)
        report.dataset = resolved.spec.name
        if resolved.saved:
            report, first = Report.of_saved(resolved.saved), resolved.saved.view("contract")
        else:
            with suppress(BlockedError), progress(report.dataset) as report.progress:
                pipeline = _pipeline(resolved, library, report)
                first = pipeline.cases(pipeline.table())
                pipeline.split(first)
    except PipelineError as error:
        report.errors.append(str(error))
        code = exit_code(error)

    if as_json:
        print_json(report.as_json(without=_ONLY_OF_A_RUN) | {"columns": _columns(report)})
    elif report.findings:
        _print_preview(report, first)
    print_faults(report)
    raise SystemExit(max(code, int(report.has_failed)))


@click.command()
@click.argument("target")
@click.option("--split", type=click.Choice(get_args(View)), help="Only these, in split order.")
@store_option
@spec_options
def cases(target: str, split: View | None, store: str | None, **flags: Any) -> None:
    """Print the cases of TARGET as JSON Lines. Writes nothing."""
    library = Store.at(store)
    resolved = resolve(target, flags, library)
    report = Report(resolved.spec.name)
    try:
        if saved := resolved.saved:
            found = saved.view(split) if split else in_source_order(saved.splits())
        else:
            with progress(report.dataset) as report.progress:
                found = _cases(_pipeline(resolved, library, report), split)
    except BlockedError:
        raise SystemExit(1) from None
    finally:
        print_faults(report)
    for lines in json_lines(found):
        click.echo(lines, nl=False)


def _pipeline(target: Target, store: Store, report: Report) -> Pipeline:
    return Pipeline(target.spec, store, report, target.options)


def _cases(pipeline: Pipeline, view: View | None) -> Cases:
    every = pipeline.cases(pipeline.table(), any_number=view is None)
    if view is None:
        return every
    splits = pipeline.split(every).split.splits
    return purposes_of(splits).view(view, splits.__getitem__)


def _columns(report: Report) -> list[dict[str, Any]]:
    if report.description is None:
        return []
    roles = report.description.roles
    return [
        {"name": name, "role": column.role, "type": column.type, "guessed": name in roles.guessed}
        for name, column in roles.columns.items()
    ]


def _print_preview(report: Report, first: Cases | None) -> None:
    print_line(f"{report.dataset}: preview, nothing written", bold=True)
    print_summary(report)
    if columns := _columns(report):
        print_line()
        print_table(
            ("column", "role", "type"),
            (
                (each["name"], each["role"] + " (guessed)" * each["guessed"], each["type"])
                for each in columns
            ),
        )
    if first is not None:
        shown = first.head(_FIRST_CASES)
        fields = [each for part in PARTS for each in shown.fields(part)][:_MOST_FIELDS]
        texts = [[shortened(text) for text in each.text] for each in fields]
        print_line()
        print_table(
            ("case", *(each.name for each in fields)), zip(shown.frame["row"], *texts, strict=True)
        )
