"""`library`: saved datasets and their versions."""

import sys
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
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
from skynet_pipeline.errors import SpecError, StoreError
from skynet_pipeline.leakage.audit import side_by_side
from skynet_pipeline.names import slug
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.spec import LIBRARY, DatasetSpec
from skynet_pipeline.spec.files import BrokenSpec, datasets_folder, read_specs, spec_files
from skynet_pipeline.spec.locations import parse_reference
from skynet_pipeline.store import upkeep
from skynet_pipeline.store.last_run import last_run_of, leakage_path, leaked_pairs
from skynet_pipeline.store.library import SavedDataset, Store
from skynet_pipeline.store.pruning import plan_pruning
from skynet_pipeline.store.running import is_running
from skynet_pipeline.store.version import Version
from skynet_pipeline.text_tables import printable
from skynet_pipeline.wording import counted, listed, shortened

_yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")


@click.group()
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
    numbers = SavedDataset(version.dataset_folder).numbers()
    if as_json:
        more = {
            "key": version.dataset_folder.name,
            "versions": numbers,
            "created_at": manifest.created_at.isoformat(timespec="seconds"),
            "sources": [each.model_dump() for each in manifest.table.info.sources],
            "spec": last_run_of(version).spec,
            "accepted": bool(manifest.change and manifest.change.accepted),
            "leakage_path": str(leakage_path(version)),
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
    summary.print_faults()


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


@library.command()
@click.argument("name")
@click.argument("new_name")
@store_option
@json_option
def rename(name: str, new_name: str, store: str | None, as_json: bool) -> None:
    """Rename a dataset, with its versions and history."""
    opened, new_name = Store.at(store), new_name.strip()
    if not new_name:
        raise SpecError("the new name is blank. Give a name.")
    dataset, target = _whole_dataset(opened, name), opened.dataset(slug(new_name))
    users = {path for path, spec in _specs().items() if opened.dataset(spec.key) == dataset}
    users |= {path for path, read, _ in _library_sources(opened) if read == dataset}
    if users:
        raise StoreError(
            f"{listed(sorted(users))} uses {name!r}, and would begin a new history without it. "
            "Change that spec to the new name first."
        )
    upkeep.rename(dataset, target, new_name)
    if as_json:
        print_json({"dataset": new_name, "key": target.key})
    else:
        print_line(f"Renamed {name!r} to {new_name!r}, with the key {target.key!r}.")


@library.command()
@click.argument("name")
@_yes_option
@store_option
@json_option
def delete(name: str, yes: bool, store: str | None, as_json: bool) -> None:
    """Delete a dataset: every version, and the history that `stable` needs."""
    dataset = _whole_dataset(Store.at(store), name)
    title, numbers = dataset.name(), dataset.numbers()
    _confirm(f"Delete {title!r}, with {counted(len(numbers), 'version')} and its history?", yes)
    upkeep.delete(dataset)
    if as_json:
        print_json({"dataset": title, "versions": numbers})
    else:
        print_line(f"Deleted {title!r}.")


@library.command()
@click.argument("name", required=False)
@click.option("--keep", type=click.IntRange(min=1), help="Also remove all but the last N versions.")
@click.option(
    "--older-than",
    type=click.FloatRange(0, 10**6),
    default=24,
    metavar="HOURS",
    help="Where no lock can tell, a run is taken for dead after this long. Default: 24.",
)
@_yes_option
@store_option
@json_option
def prune(
    name: str | None,
    keep: int | None,
    older_than: float,
    yes: bool,
    store: str | None,
    as_json: bool,
) -> None:
    """Remove what dead runs left and, with --keep, old versions. The history is kept."""
    opened = Store.at(store)
    datasets = [_whole_dataset(opened, name)] if name else opened.folders()
    grace, reads = timedelta(hours=older_than), _library_sources(opened)
    plans = [
        plan_pruning(each, keep, grace, {n for _, read, n in reads if n and read == each})
        for each in datasets
    ]
    if versions := sum(len(plan.versions) for plan in plans):
        names = listed(repr(plan.dataset.name()) for plan in plans if plan.versions)
        _confirm(f"Remove {counted(versions, 'old version')} of {names}?", yes)
    for plan in plans:
        title, leftovers = plan.dataset.name(), plan.carry_out()
        if not (leftovers or plan.dataset.numbers()):
            continue
        if as_json:
            print_json({"dataset": title, "versions": plan.versions, "leftovers": leftovers})
        else:
            old, left = counted(len(plan.versions), "version"), counted(leftovers, "leftover")
            is_held = keep and is_running(plan.dataset)
            why = " (no version goes while it is being run)" if is_held else ""
            print_line(f"{title}: removed {old} and {left}{why}")


def _whole_dataset(store: Store, name: str) -> SavedDataset:
    try:
        return store.find(name.removeprefix(LIBRARY))
    except StoreError:
        if parse_reference(name)[1] is None:
            raise
    raise SpecError(
        f"{name!r} names one version, and this command takes a whole dataset. "
        "To remove old versions, use `library prune NAME --keep N`."
    )


def _confirm(question: str, yes: bool) -> None:
    if yes:
        return
    try:
        agreed = click.confirm(printable(question), err=True)
    except click.Abort:
        agreed = False
    if not agreed:
        hint = "" if sys.stdin.isatty() else " Pass --yes to go ahead without being asked."
        raise StoreError(f"nothing was removed.{hint}")


def _specs() -> dict[Path, DatasetSpec]:
    """A spec with an error still counts, as far as it can be read."""
    specs = read_specs(spec_files(datasets_folder())).items()
    return {path: each.stand_in if isinstance(each, BrokenSpec) else each for path, each in specs}


def _library_sources(store: Store) -> list[tuple[Path, SavedDataset, int | None]]:
    """Each spec file that reads a saved dataset, with the version that it names."""
    found = []
    for path, spec in _specs().items():
        for source in spec.source + spec.test_source:
            name, number = parse_reference(source)
            with suppress(StoreError):
                found += [(path, store.find(name), number)] if source.startswith(LIBRARY) else []
    return found
