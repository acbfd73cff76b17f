"""`report`."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from skynet_pipeline.cli.options import store_option
from skynet_pipeline.cli.output import print_line, print_warning, short_path
from skynet_pipeline.cli.results import require_no_input, scores_of, scoring_options, variants_in
from skynet_pipeline.cli.topics import ScoreCommand
from skynet_pipeline.display.decision import decision_of
from skynet_pipeline.errors import SpecError
from skynet_pipeline.scoring.spec_variants import result_files, spec_for, why_only_in_dagster
from skynet_pipeline.store.library import Store


@click.command(cls=ScoreCommand)
@click.argument("name", metavar="NAME[@VERSION]")
@click.argument("results", metavar="[[VARIANT=]RESULTS]...", nargs=-1)
@click.option(
    "--to",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The HTML file to write.",
)
@scoring_options
@store_option
def report(name: str, results: tuple[str, ...], to: Path, store: str | None, **flags: Any) -> None:
    """Write one HTML page on a dataset and, with RESULTS, the verdict on them.

    RESULTS are those of `score`, and default to the spec's `variants`. The cases shown come from
    val, and test gives only totals.
    """
    # The template engine is slow to import, and no other command needs it.
    from skynet_pipeline.display.page import page_of

    if to.suffix.lower() not in (".html", ".htm"):
        raise SpecError(f"{to}: give --to a name that ends in .html.")
    source_of = click.get_current_context().get_parameter_source
    given = [e for e in flags if e != "show_test" and source_of(e) != ParameterSource.DEFAULT]
    version, variants = Store.at(store).open(name).loaded(), variants_in(results)
    if not variants:
        spec = spec_for(version)
        if why := why_only_in_dagster(spec):
            print_warning(f"the page has no scores: {why}")
        else:
            variants = result_files(spec)
    if given and not variants:
        raise SpecError(f"--{given[0].replace('_', '-')} is for results. Name a file of them.")
    require_no_input(to, version, variants)
    scores = scores_of(version, variants, flags) if variants else None
    page = page_of(version, scores, flags["show_test"])
    page.save(to)
    if scores:
        print_line(decision_of(scores).headline, bold=True)
    print_line(f"Wrote {short_path(to)}.")
    for warning in scores.warnings if scores else ():
        print_warning(warning)
