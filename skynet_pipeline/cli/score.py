"""`score`."""

import io
from pathlib import Path
from typing import Any

import click
import polars as pl

from skynet_pipeline.cli.options import json_option, markdown_option, store_option
from skynet_pipeline.cli.output import print_error, print_json, print_warning
from skynet_pipeline.cli.results import require_no_input, scores_of, scoring_options
from skynet_pipeline.cli.topics import ScoreCommand
from skynet_pipeline.display.forms import as_lines, as_markdown
from skynet_pipeline.errors import SpecError
from skynet_pipeline.scoring.gate import failures_of
from skynet_pipeline.scoring.scores import json_of
from skynet_pipeline.store import files
from skynet_pipeline.store.library import Store

#: A spreadsheet would run a cell that begins so, unless it is only a number.
_FORMULA, _NUMBER = r"^[=+@\t\r-]", r"^[+-][0-9.,]+$"


@click.command(cls=ScoreCommand)
@click.argument("name", metavar="NAME[@VERSION]")
@click.argument("results", metavar="[VARIANT=]RESULTS...", nargs=-1, required=True)
@scoring_options
@click.option(
    "--details",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write each case with its mark, as CSV, JSON Lines or Parquet.",
)
@click.option("--fail-under", type=float, metavar="X", help="Exit with 1 if a mean is below X.")
@click.option("--fail-if-worse", is_flag=True, help="Exit with 1 if a later file is clearly worse.")
@markdown_option
@json_option
@store_option
def score(
    name: str,
    results: tuple[str, ...],
    details: Path | None,
    fail_under: float | None,
    fail_if_worse: bool,
    markdown: bool,
    as_json: bool,
    store: str | None,
    **flags: Any,
) -> None:
    """Give the score of each variant's RESULTS, and compare them.

    Each file has an `id` and a `score` or a `prediction` for every case, or was written by
    Inspect AI, promptfoo, DeepEval or DSPy. Later files are compared with the first.
    """
    if markdown and as_json:
        raise SpecError("give at most one of --json and --markdown.")
    version = Store.at(store).open(name)
    if details:
        if details.suffix.lower() not in (".csv", ".jsonl", ".ndjson", ".parquet"):
            raise SpecError(
                f"{details}: give --details a name that ends in .csv, .jsonl or .parquet."
            )
        require_no_input(details, version, results)
    scores = scores_of(version, results, flags)
    failures = list(failures_of(scores, fail_under, fail_if_worse))
    if details:
        with files.explaining_errors(target := files.locate(details)):
            files.replace(target, _details_file(scores.cases, details))
    if as_json:
        print_json(json_of(scores))
    elif markdown:
        click.echo(as_markdown(scores))
    else:
        for text, is_heading in as_lines(scores):
            click.secho(text, bold=is_heading or None)
    for warning in scores.warnings:
        print_warning(warning)
    for failure in failures:
        print_error(failure)
    raise SystemExit(int(bool(failures)))


def _details_file(cases: pl.DataFrame, path: Path) -> bytes:
    stream = io.BytesIO()
    if path.suffix.lower() == ".parquet":
        cases.write_parquet(stream)
    elif path.suffix.lower() == ".csv":
        texts = (name for name, kind in cases.schema.items() if kind == pl.String)
        cases.with_columns(map(_inert, texts)).write_csv(stream)
    else:
        cases.write_ndjson(stream)
    return stream.getvalue()


def _inert(name: str) -> pl.Expr:
    text = pl.col(name)
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(is_formula).then("'" + text).otherwise(text).alias(name)
