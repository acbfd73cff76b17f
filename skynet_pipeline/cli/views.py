"""`preview` and `cases`: the steps of a run, without the writing."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, get_args

import click

from skynet_pipeline.cases.model import PARTS, Cases
from skynet_pipeline.cases.shaping.paths import paths_in
from skynet_pipeline.cases.splits import View, in_source_order, sizes_of
from skynet_pipeline.cli.options import json_option, show_test_option, spec_options, store_option
from skynet_pipeline.cli.output import (
    WITHHELD_NOTE,
    print_json,
    print_line,
    print_table,
    print_warning,
    progress,
)
from skynet_pipeline.cli.summary import Summary
from skynet_pipeline.cli.targets import resolve
from skynet_pipeline.cli.topics import SpecCommand
from skynet_pipeline.errors import PipelineError
from skynet_pipeline.exports.jsonl import json_lines
from skynet_pipeline.leakage.visibility import Visibility
from skynet_pipeline.messages import NOT_SHOWN
from skynet_pipeline.pipeline.build import build
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.run_options import Goal
from skynet_pipeline.sources.targets import Target
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.store.last_run import visibility_of
from skynet_pipeline.store.library import Store
from skynet_pipeline.table.column import as_text
from skynet_pipeline.table.model import Table
from skynet_pipeline.wording import shortened

_FIRST_CASES, _MOST_FIELDS, _MOST_PATHS = 3, 6, 15
#: How many cases outside test are looked through for examples.
_MOST_CANDIDATES = 100
_ONLY_OF_A_RUN = ("status", "version", "splits_path", "exports")


@click.command(cls=SpecCommand)
@click.argument("target")
@show_test_option
@store_option
@json_option
@spec_options
def preview(target: str, show_test: bool, store: str | None, as_json: bool, **flags: Any) -> None:
    """Show how TARGET would be read and split. Writes nothing."""
    library = Store.at(store)
    try:
        resolved = resolve(target, flags, library)
        result = _result(resolved, library, "splits")
    except PipelineError as error:
        result = BuildResult(target, error=error)
    summary = Summary(result)
    if as_json:
        print_json(summary.as_json(without=_ONLY_OF_A_RUN) | {"columns": _columns(result)})
    elif result.findings:
        print_line(f"{result.dataset}: preview, nothing written", bold=True)
        summary.print_fields()
        _print_columns(result)
        _print_examples(result, resolved.spec, show_test)
    summary.print_faults()
    raise SystemExit(summary.exit_code)


@click.command(cls=SpecCommand)
@click.argument("target")
@click.option("--split", type=click.Choice(get_args(View)), help="Only these, in split order.")
@store_option
@spec_options
def cases(target: str, split: View | None, store: str | None, **flags: Any) -> None:
    """Print the cases of TARGET as JSON Lines. Writes nothing."""
    library = Store.at(store)
    resolved = resolve(target, flags, library)
    if saved := resolved.saved:
        found = saved.view(split) if split else in_source_order(saved.splits())
    else:
        resolved = replace(resolved, options=replace(resolved.options, allows_few=not split))
        summary = Summary(result := _result(resolved, library, "splits" if split else "cases"))
        summary.print_faults()
        if summary.exit_code or result.cases is None:
            raise SystemExit(summary.exit_code)
        found = result.cases
        if split and result.split:
            found = sizes_of(result.split.splits).view(split, result.split.splits.__getitem__)
    if not len(found):
        print_warning(f"{split} is empty." if split else "there are no rows to make cases of.")
    for lines in json_lines(found):
        click.echo(lines, nl=False)


def _result(target: Target, store: Store, goal: Goal) -> BuildResult:
    if target.saved:
        return BuildResult.of_saved(target.saved)
    with progress(target.spec.name) as on_progress:
        return build(target.spec, store, target.options, goal, on_progress)


def _columns(result: BuildResult) -> list[dict[str, Any]]:
    if result.info is None:
        return []
    roles = result.info.roles
    return [
        {"name": name, "role": column.role, "type": column.type, "guessed": name in roles.guessed}
        for name, column in roles.columns.items()
    ]


def _paths(table: Table, examples: Table) -> Iterator[tuple[str, str]]:
    """What can be named inside the nested columns. The values come from `examples`."""
    for column, shown in zip(table.columns, examples.columns, strict=True):
        paths, values = list(paths_in(column)), paths_in(shown)
        for path in paths[:_MOST_PATHS]:
            yield path, shortened(as_text(values[path])) if path in values else NOT_SHOWN
        if len(paths) > _MOST_PATHS:
            yield f"{column.name}.…", "more paths"


def _print_columns(result: BuildResult) -> None:
    if columns := _columns(result):
        print_line()
        rows = ((e["name"], e["role"] + " (guessed)" * e["guessed"], e["type"]) for e in columns)
        print_table(("column", "role", "type"), rows)


def _open_cases(result: BuildResult, spec: DatasetSpec) -> Cases | None:
    """The first cases that give no test case away. Until there is a split, any case might."""
    if saved := result.version:
        visibility = visibility_of(saved)
    elif result.split and (table := result.table):
        visibility = Visibility(result.split.splits, spec, lambda: table)
    else:
        return None
    others = in_source_order({name: visibility.splits[name] for name in ("train", "val")})
    first = others.head(_MOST_CANDIDATES)
    return first.where(~visibility.hides(first.frame["row"]))


def _print_examples(result: BuildResult, spec: DatasetSpec, show_test: bool) -> None:
    if not show_test:
        first = _open_cases(result, spec)
    else:
        first = in_source_order(result.version.splits()) if result.version else result.cases
    if table := result.table:
        rows = [] if first is None else first.frame["row"].head(_MOST_CANDIDATES).to_list()
        examples = table if show_test else table.where(table.places["row"].is_in(rows))
        if paths := list(_paths(table, examples)):
            print_line()
            print_table(("path", "holds, for example"), paths)
    if first is not None and len(first) and (source := result.version or result.table):
        shown = first.head(_FIRST_CASES)
        fields = [each for part in PARTS for each in shown.fields(part)][:_MOST_FIELDS]
        texts = [[shortened(text) for text in each.text] for each in fields]
        print_line()
        print_table(
            ("place", *(each.name for each in fields)),
            zip(source.places_of(shown.frame["row"].to_list()), *texts, strict=True),
        )
    elif (result.version or result.cases) and not show_test:
        print_line()
        print_line(f"No case is shown, since any might give a test case away. {WITHHELD_NOTE}")
