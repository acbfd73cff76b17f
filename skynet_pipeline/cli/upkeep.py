"""The commands of `library` that change the store: `rename`, `delete` and `prune`."""

import sys
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import click

from skynet_pipeline.cli.options import json_option, store_option
from skynet_pipeline.cli.output import print_json, print_line
from skynet_pipeline.errors import SpecError, StoreError
from skynet_pipeline.names import slug
from skynet_pipeline.spec import LIBRARY, DatasetSpec
from skynet_pipeline.spec.files import BrokenSpec, read_specs
from skynet_pipeline.spec.locations import parse_reference
from skynet_pipeline.spec.project import datasets_folder, spec_files
from skynet_pipeline.store import upkeep
from skynet_pipeline.store.library import SavedDataset, Store
from skynet_pipeline.store.pruning import plan_pruning
from skynet_pipeline.store.running import is_running
from skynet_pipeline.text_tables import printable
from skynet_pipeline.wording import counted, listed

_yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")


@click.command()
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


@click.command()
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
