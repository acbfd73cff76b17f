"""`score`."""

import shlex
from pathlib import Path
from typing import Any

import click

from skynet_pipeline.cli.options import json_option, markdown_option, store_option
from skynet_pipeline.cli.output import print_error, print_json, print_warning
from skynet_pipeline.cli.results import require_no_input, scores_of, scoring_options, variants_in
from skynet_pipeline.cli.topics import ScoreCommand
from skynet_pipeline.display.forms import as_lines, as_markdown
from skynet_pipeline.errors import SpecError
from skynet_pipeline.scoring.options import MOST_ASKED
from skynet_pipeline.scoring.saving import details_file
from skynet_pipeline.scoring.scores import json_of
from skynet_pipeline.scoring.spec_variants import result_files, spec_for
from skynet_pipeline.store import files
from skynet_pipeline.store.library import Store
from skynet_pipeline.wording import counted


@click.command(cls=ScoreCommand)
@click.argument("name", metavar="NAME[@VERSION]")
@click.argument("results", metavar="[[VARIANT=]RESULTS]...", nargs=-1)
@scoring_options
@click.option(
    "--details",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write each case with its mark, as CSV, JSON Lines or Parquet.",
)
@click.option(
    "--ask",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a few replies for a person to mark, as .xlsx or .csv.",
)
@click.option("--ask-for", type=int, metavar="N", help="How many. Default: 200.")
@click.option("--require", multiple=True, metavar="RULE", help="Such as 'macro_f1 >= 0.8'.")
@click.option(
    "--no-worse-than",
    type=float,
    metavar="X",
    help="Exit with 1 unless a drop of more than X is ruled out.",
)
@click.option("--fail-under", type=float, metavar="X", help="Exit with 1 if a mean is below X.")
@click.option(
    "--fail-if-worse",
    is_flag=True,
    default=None,
    help="Exit with 1 if a later file, or a class of it, is clearly worse.",
)
@markdown_option
@json_option
@store_option
def score(
    name: str,
    results: tuple[str, ...],
    details: Path | None,
    ask: Path | None,
    ask_for: int | None,
    markdown: bool,
    as_json: bool,
    store: str | None,
    **flags: Any,
) -> None:
    """Give the score of each variant's RESULTS, and compare them.

    Each file has an `id` and a `score` or a `prediction` for every case, or was written by
    Inspect AI, promptfoo, DeepEval or DSPy. Later files are compared with the first.
    Without RESULTS, the spec's `variants` are scored.
    """
    if markdown and as_json:
        raise SpecError("give at most one of --json and --markdown.")
    version = Store.at(store).open(name)
    variants = variants_in(results) or result_files(spec_for(version))
    if not variants:
        raise click.UsageError("Name a file of RESULTS, or list `variants` in the spec.")
    if details:
        if details.suffix.lower() not in (".csv", ".jsonl", ".ndjson", ".parquet"):
            raise SpecError(
                f"{details}: give --details a name that ends in .csv, .jsonl or .parquet."
            )
        require_no_input(details, version, variants)
    if ask_for is not None and not ask:
        raise SpecError("--ask-for says how many replies --ask writes. Give both.")
    if ask:
        require_no_input(ask, version, variants)
        flags["ask_for"] = MOST_ASKED if ask_for is None else ask_for
    scores = scores_of(version, variants, flags)
    if ask and scores.sheet is not None:
        # Like the rest of scoring, it imports scipy, which is slow.
        from skynet_pipeline.scoring.checking.sheet import save_sheet

        save_sheet(scores.sheet, ask, scores.split)
    if flags["fail_if_worse"] and len(scores.results) < 2:
        raise SpecError("--fail-if-worse needs two files. Name the baseline's results first.")
    failures = scores.gate.failures if scores.gate else []
    if details:
        with files.explaining_errors(target := files.locate(details)):
            files.replace(target, details_file(scores.cases, details))
    if as_json:
        print_json(json_of(scores))
    elif markdown:
        click.echo(as_markdown(scores))
    else:
        for text, is_heading in as_lines(scores):
            click.secho(text, bold=is_heading or None)
    if ask and scores.sheet is not None:
        click.echo(f"\n{_on_sheet(scores.sheet.height, ask, scores.split)}", err=True)
    for warning in scores.warnings:
        print_warning(warning)
    for failure in failures:
        print_error(failure)
    raise SystemExit(int(bool(failures)))


def _on_sheet(count: int, path: Path, split: str) -> str:
    said = (
        f"Wrote {counted(count, 'reply', 'replies')} to {path}. Write yes or no under `mark`, from "
        "the top down, for as far as you have time. Then give the same results with --marks "
        f"{shlex.quote(str(path))}. The sheet shows {split} cases"
    )
    return f"{said}, so tune nothing on what you see there." if split == "test" else f"{said}."
