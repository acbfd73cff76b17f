"""The result files that `score` and `report` are given, and the flags that say how to read them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from skynet_pipeline.cases.splits import WholeSplit
from skynet_pipeline.cli.options import show_test_option
from skynet_pipeline.errors import SpecError
from skynet_pipeline.scoring.options import ScoreOptions, gate_settings, tops_of
from skynet_pipeline.scoring.scores import Scores
from skynet_pipeline.scoring.spec_variants import Variants, spec_for
from skynet_pipeline.spec.scoring import GateSettings
from skynet_pipeline.store.version import Version

F = TypeVar("F", bound=Callable[..., Any])
_SCORING_OPTIONS: list[Callable[[Any], Any]] = [
    click.option(
        "--split",
        type=click.Choice(get_args(WholeSplit)),
        default="report",
        help="Default: report.",
    ),
    click.option(
        "--by", metavar="COLUMN", help="Break the score down by this. Default: the class."
    ),
    click.option("--metric", metavar="NAME", help="The measure that decides, such as macro_f1."),
    click.option("--partial", is_flag=True, help="Score only the cases that every file has."),
    click.option(
        "--grader", metavar="NAME", help="Marks the predictions. Default: what the cases expect."
    ),
    click.option("--id-column", metavar="COLUMN", help="Holds each case's id. Default: id."),
    click.option("--score-column", metavar="COLUMN", help="Or a tool's metric. Default: score."),
    click.option("--prediction-column", metavar="COLUMN", help="Default: prediction."),
    click.option(
        "--out-of", metavar="X[,X…]", help="The top of the scores' scale, or of each file's."
    ),
    click.option(
        "--accept", is_flag=True, help="Score a file that is older than its cases' inputs."
    ),
    click.option("--marks", metavar="FILE", help="A sheet from --ask, which corrects the scores."),
    show_test_option,
]


def scoring_options(command: F) -> F:
    for option in reversed(_SCORING_OPTIONS):
        command = option(command)
    return command


def variants_in(results: tuple[str, ...]) -> Variants:
    variants = list(map(_variant, results))
    if len({name for name, _ in variants if name}) < sum(bool(name) for name, _ in variants):
        raise SpecError("two variants have one name. Give each its own.")
    return variants


def scores_of(version: Version, variants: Variants, flags: dict[str, Any]) -> Scores:
    # scipy is slow to import, and no other command needs it.
    from skynet_pipeline.scoring.score import score_results

    of_gate = {key: value for key, value in flags.items() if key in GateSettings.model_fields}
    others = {key: value for key, value in flags.items() if key not in of_gate}
    options = ScoreOptions(**others, gate=gate_settings(**of_gate))
    options = replace(options, out_of=tops_of(flags["out_of"]))
    return score_results(version, variants, options, spec_for(version))


def require_no_input(path: Path, version: Version, variants: Variants) -> None:
    read = [each.location for each in version.manifest.table.info.sources]
    read += [file for _, file in variants]
    if path.resolve() in {Path(each).resolve() for each in read}:
        raise SpecError(
            f"{path} is a source or holds results, and would be lost. Name another file."
        )


def _variant(argument: str) -> tuple[str | None, str]:
    """A path may have an equals sign of its own, as `split=test/a.csv` does."""
    name, _, path = argument.partition("=")
    is_named = name and path and "://" not in name and not Path(argument).exists()
    return (name, path) if is_named else (None, argument)
