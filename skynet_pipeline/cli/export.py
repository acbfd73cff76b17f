"""`export`."""

from pathlib import Path
from typing import get_args

import click

from skynet_pipeline.cases.splits import SPLITS, SplitName
from skynet_pipeline.cli.export_folder import excerpt_of, export_to_folder
from skynet_pipeline.cli.options import store_option
from skynet_pipeline.cli.output import print_line, print_warning
from skynet_pipeline.spec import ExportFormat
from skynet_pipeline.store.library import Store


@click.command()
@click.argument("name", metavar="NAME[@VERSION]")
@click.option("--format", "format_", type=click.Choice(get_args(ExportFormat)), required=True)
@click.option("--to", "folder", type=click.Path(file_okay=False, path_type=Path), required=True)
@click.option(
    "--split", "splits", type=click.Choice(SPLITS), multiple=True, help="Only this one. Repeatable."
)
@click.option(
    "--sample", type=click.IntRange(min=1), metavar="N", help="Only N seeded cases of each split."
)
@store_option
def export(
    name: str,
    format_: ExportFormat,
    folder: Path,
    splits: tuple[SplitName, ...],
    sample: int | None,
    store: str | None,
) -> None:
    """Write a saved version in an export format."""
    version = Store.at(store).open(name).loaded()
    receipt = export_to_folder(version, format_, folder, excerpt_of(version, splits, sample))
    for omission in sorted(receipt.omissions, key=lambda each: each.row):
        print_warning(str(omission))
    if not receipt.check.passed:
        print_warning(receipt.check.message)
    for file in receipt.files:
        print_line(str(folder / file))
