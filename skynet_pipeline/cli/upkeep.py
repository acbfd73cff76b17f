"""`library verify`, `rename`, `delete` and `prune`."""

import sys
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import click

from skynet_pipeline.cli.options import json_option, store_option, yes_option
from skynet_pipeline.cli.output import print_error, print_json, print_line
from skynet_pipeline.errors import SpecError, StoreError
from skynet_pipeline.names import slug
from skynet_pipeline.spec import LIBRARY, DatasetSpec
from skynet_pipeline.spec.files import BrokenSpec, datasets_folder, read_specs, spec_files
from skynet_pipeline.spec.locations import parse_reference
from skynet_pipeline.store import upkeep
from skynet_pipeline.store.library import SavedDataset, Store
from skynet_pipeline.store.pruning import plan_pruning
from skynet_pipeline.store.running import is_running
from skynet_pipeline.text_tables import printable
from skynet_pipeline.wording import counted, listed


@click.command()
@click.argument("name", metavar="[NAME[@VERSION]]", required=False)
@store_option
@json_option
def verify(name: str | None, store: str | None, as_json: bool) -> None:
    """Check every stored file against its manifest."""
    library, damaged = Store.at(store), False
    named, number = parse_reference(name) if name else (None, None)
    datasets = [library.find(named)] if named else library.datasets()
    if not datasets:
        raise StoreError(f"the store {library.root} has no datasets. Check --store.")
    for dataset in datasets:
        numbers = dataset.numbers() if number is None else [dataset.resolve(number)]
        faults = upkeep.verify(dataset, numbers) + (
            [] if number else upkeep.lost_manifests(dataset)
        )
        damaged |= bool(faults)
        if as_json:
            print_json({"dataset": dataset.name(), "versions": numbers, "damaged": faults})
        else:
            verdict = counted(len(faults), "damaged file") if faults else "whole"
            print_line(f"{dataset.name()}: {counted(len(numbers), 'version')}, {verdict}")
        for fault in faults:
            print_error(fault)
    raise SystemExit(int(damaged))


@click.command()
@click.argument("name")
@click.argument("new_name")
@store_option
@json_option
def rename(name: str, new_name: str, store: str | None, as_json: bool) -> None:
    """Rename a dataset, with its versions and history."""
    library, new_name = Store.at(store), new_name.strip()
    if not new_name:
        raise SpecError("the new name is blank. Give a name.")
    dataset, target = _whole_dataset(library, name), library.dataset(slug(new_name))
    users = {path for path, spec in _specs().items() if library.dataset(spec.key) == dataset}
    users |= {path for path, read, _ in _library_sources(library) if read == dataset}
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


@click.command()
@click.argument("name")
@yes_option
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


@click.command()
@click.argument("name", required=False)
@click.option("--keep", type=click.IntRange(min=1), help="Also remove all but the last N versions.")
@click.option(
    "--older-than",
    type=click.FloatRange(0, 10**6),
    default=24,
    metavar="HOURS",
    help="Where no lock can tell, a run is taken for dead after this long. Default: 24.",
)
@yes_option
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
    library = Store.at(store)
    datasets = [_whole_dataset(library, name)] if name else library.folders()
    grace, reads = timedelta(hours=older_than), _library_sources(library)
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
            removed = (
                f"{counted(len(plan.versions), 'version')} and {counted(leftovers, 'leftover')}"
            )
            why = " (no version goes while it is being run)" * bool(
                keep and is_running(plan.dataset)
            )
            print_line(f"{title}: removed {removed}{why}")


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
