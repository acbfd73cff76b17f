"""`library`, and its commands that only read the store: `list`, `show` and `verify`."""

from itertools import islice
from typing import Any

import click

from skynet_pipeline.cli.options import json_option, store_option
from skynet_pipeline.cli.output import (
    print_error,
    print_field,
    print_json,
    print_line,
    print_table,
    short_path,
)
from skynet_pipeline.cli.summary import Summary
from skynet_pipeline.cli.upkeep import delete, prune, rename
from skynet_pipeline.errors import StoreError
from skynet_pipeline.leakage.audit import side_by_side
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.spec.locations import parse_reference
from skynet_pipeline.store import upkeep
from skynet_pipeline.store.files import explaining_errors
from skynet_pipeline.store.last_run import last_run_of, leakage_path, leaked_pairs
from skynet_pipeline.store.library import SavedDataset, Store
from skynet_pipeline.store.scorings import Scoring, Scorings
from skynet_pipeline.store.version import Version
from skynet_pipeline.wording import counted, listed, shortened

_MOST_SCORINGS = 10


@click.group(commands=[rename, delete, prune])
def library() -> None:
    """Saved datasets and their versions."""


@library.command("list")
@store_option
@json_option
def list_(store: str | None, as_json: bool) -> None:
    """List the saved datasets."""
    opened, rows, faults = Store.at(store), [], 0
    for dataset in opened.datasets():
        try:
            latest = dataset.open()
        except StoreError as error:
            print_error(str(error))
            faults += 1
            continue
        rows.append(
            {
                "dataset": latest.name,
                "key": dataset.key,
                "version": latest.number,
                "versions": dataset.numbers(),
                "counts": latest.manifest.counts,
                "created_at": latest.manifest.created_at.isoformat(timespec="seconds"),
            }
        )
    if as_json:
        for row in rows:
            print_json(row)
    elif rows:
        header = ("dataset", "key", "version", "train", "val", "test", "published")
        print_table(header, map(_list_row, rows))
    elif not faults:
        print_line(f"{short_path(opened.root)} has no datasets yet.")
    raise SystemExit(int(faults > 0))


def _list_row(row: dict[str, Any]) -> list[object]:
    counts = [f"{count:,}" for count in row["counts"].values()]
    return [row["dataset"], row["key"], row["version"], *counts, row["created_at"]]


@library.command()
@click.argument("name", metavar="NAME[@VERSION]")
@click.option("--leakage", is_flag=True, help="Print the leaked pairs, side by side.")
@store_option
@json_option
def show(name: str, leakage: bool, store: str | None, as_json: bool) -> None:
    """Show a saved version."""
    version = Store.at(store).open(name)
    if leakage:
        _print_pairs(version, as_json)
        return
    manifest, summary = version.manifest, Summary(BuildResult.of_saved(version))
    dataset = SavedDataset(version.dataset_folder)
    numbers = dataset.numbers()
    with explaining_errors(dataset.scorings):
        scorings = Scorings.of(dataset)
        newest = list(islice(scorings.newest_first(), None if as_json else _MOST_SCORINGS))
    if as_json:
        more = {
            "key": version.dataset_folder.name,
            "versions": numbers,
            "created_at": manifest.created_at.isoformat(timespec="seconds"),
            "sources": [each.model_dump() for each in manifest.table.info.sources],
            "spec": last_run_of(version).spec,
            "accepted": bool(manifest.change and manifest.change.accepted),
            "leakage_path": str(leakage_path(version)),
            "scorings": [scoring.model_dump(mode="json") for scoring in newest],
        }
        only_of_a_run = ("status", "exports", "error", "history", "retired")
        print_json(summary.as_json(without=only_of_a_run) | more)
        return
    print_line(f"{version.name}: version {version.number}", bold=True)
    print_field("published", f"{manifest.created_at:%Y-%m-%d %H:%M} UTC")
    print_field("source", listed(short_path(each.location) for each in manifest.table.info.sources))
    summary.print_fields()
    if manifest.change and manifest.change.accepted:
        print_field("accepted", "this large change was let through with --accept")
    print_field("versions", listed(reversed(numbers), 10))
    if newest:
        print_field("scored", f"{counted(len(scorings), 'time')} on test, most recently:")
        header = ("when (UTC)", "version", "test", "variant", "replies", "cases", "result")
        print_table(header, map(_scoring_row, newest))
    summary.print_faults()


def _scoring_row(scoring: Scoring) -> list[object]:
    return [
        f"{scoring.scored_at:%Y-%m-%d %H:%M}",
        scoring.version,
        scoring.test_digest,
        shortened(scoring.variant),
        scoring.replies_digest,
        f"{scoring.cases:,}",
        f"{scoring.measure} {scoring.mean:.4g}",
    ]


def _print_pairs(version: Version, as_json: bool) -> None:
    pairs = leaked_pairs(version)
    if as_json:
        for pair in pairs.iter_rows(named=True):
            print_json(pair)
    elif rows := side_by_side(pairs, version.places_of):
        print_table(
            list(rows[0]), ([shortened(each, 300) for each in row.values()] for row in rows)
        )
    else:
        print_line("No leaked pairs are saved with this version.")


@library.command()
@click.argument("name", metavar="[NAME[@VERSION]]", required=False)
@store_option
@json_option
def verify(name: str | None, store: str | None, as_json: bool) -> None:
    """Check every stored file against its manifest."""
    opened, damaged = Store.at(store), False
    named, number = parse_reference(name) if name else (None, None)
    datasets = [opened.find(named)] if named else opened.datasets()
    if not datasets:
        raise StoreError(f"the store {opened.root} has no datasets. Check --store.")
    for dataset in datasets:
        numbers = dataset.numbers() if number is None else [dataset.resolve(number)]
        faults = upkeep.verify(dataset, numbers)
        faults += [] if number else upkeep.lost_manifests(dataset)
        damaged |= bool(faults)
        if as_json:
            print_json({"dataset": dataset.name(), "versions": numbers, "damaged": faults})
        else:
            verdict = counted(len(faults), "damaged file") if faults else "whole"
            print_line(f"{dataset.name()}: {counted(len(numbers), 'version')}, {verdict}")
        for fault in faults:
            print_error(fault)
    raise SystemExit(int(damaged))
