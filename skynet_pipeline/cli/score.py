"""`score`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import get_args

import click

from skynet_pipeline.cli.options import json_option, markdown_option, store_option
from skynet_pipeline.cli.output import print_error, print_json, print_warning, show_test_option
from skynet_pipeline.cli.score_report import print_markdown, print_text
from skynet_pipeline.cli.topics import ScoreCommand
from skynet_pipeline.errors import SpecError
from skynet_pipeline.scoring.model import Scores
from skynet_pipeline.splits.model import WholeSplit
from skynet_pipeline.store.library import Store


@click.command(cls=ScoreCommand)
@click.argument("name", metavar="NAME[@VERSION]")
@click.argument("results", nargs=-1, required=True)
@click.option(
    "--split", type=click.Choice(get_args(WholeSplit)), default="report", help="Default: report."
)
@click.option("--by", metavar="COLUMN", help="Break the score down by this. Default: the class.")
@click.option("--partial", is_flag=True, help="Score only the cases that every file has.")
@click.option("--id-column", metavar="COLUMN", help="Holds each case's id. Default: id.")
@click.option("--score-column", metavar="COLUMN", help="Or a tool's metric. Default: score.")
@click.option("--prediction-column", metavar="COLUMN", help="Default: prediction.")
@click.option("--fail-under", type=float, metavar="X", help="Exit with 1 if a mean is below X.")
@click.option("--fail-if-worse", is_flag=True, help="Exit with 1 if a later file is clearly worse.")
@markdown_option
@show_test_option
@json_option
@store_option
def score(
    name: str,
    results: tuple[str, ...],
    split: WholeSplit,
    by: str | None,
    partial: bool,
    id_column: str | None,
    score_column: str | None,
    prediction_column: str | None,
    fail_under: float | None,
    fail_if_worse: bool,
    markdown: bool,
    show_test: bool,
    as_json: bool,
    store: str | None,
) -> None:
    """Give the score of RESULTS, and compare them.

    Each file has an `id` and a `score` or a `prediction` for every case, or was written by
    Inspect AI, promptfoo, DeepEval or DSPy. Later files are compared with the first.
    """
    # scipy is slow to import, and no other command needs it.
    from skynet_pipeline.scoring.results import ColumnNames
    from skynet_pipeline.scoring.score import score_results

    if markdown and as_json:
        raise SpecError("give at most one of --json and --markdown.")
    names = ColumnNames(id_column, score_column, prediction_column)
    version = Store.at(store).open(name)
    scores = score_results(version, results, split, by, partial, names, hides_test=not show_test)
    if fail_if_worse and not scores.comparisons:
        raise SpecError("--fail-if-worse needs two files. Name the baseline's results first.")
    if as_json:
        print_json(asdict(scores))
    else:
        (print_markdown if markdown else print_text)(scores)
    for warning in scores.warnings:
        print_warning(warning)
    failures = list(_failures(scores, fail_under, fail_if_worse))
    for failure in failures:
        print_error(failure)
    raise SystemExit(int(bool(failures)))


def _failures(scores: Scores, least: float | None, fail_if_worse: bool) -> Iterator[str]:
    for result in scores.results:
        # Rounding keeps the mean of ten scores of 0.7 from falling under 0.7.
        if least is not None and not round(result.mean, 12) >= least:
            hint = f" For {least:g}%, write {least / 100:g}." * (scores.are_shares and least > 1)
            yield f"{result.file} scores {result.mean:.4g}, under {least:g}.{hint}"
    for each in scores.comparisons:
        if fail_if_worse and each.verdict == "worse":
            yield f"{each.file} is worse than {each.against}."
