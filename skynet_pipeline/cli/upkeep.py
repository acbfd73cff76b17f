"""`library verify`, `rename`, `delete` and `prune`."""

import sys
from datetime import timedelta

import click

from skynet_pipeline.cli.options import json_option, store_option, yes_option
from skynet_pipeline.cli.output import print_error, print_json, print_line, printable
from skynet_pipeline.errors import SpecError, StoreError
from skynet_pipeline.names import fold, slug
from skynet_pipeline.spec import LIBRARY, DatasetSpec
from skynet_pipeline.spec.files import BrokenSpec, datasets_folder, read_specs, spec_files
from skynet_pipeline.store import upkeep
from skynet_pipeline.store.library import SavedDataset, Store, parse_reference
from skynet_pipeline.store.pruning import plan_pruning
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
    if users := _specs_using(dataset):
        raise StoreError(
            f"{listed(users)} uses {name!r}, and would begin a new history without it. "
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
    grace, specs = timedelta(hours=older_than), read_specs(spec_files(datasets_folder())).values()
    plans = [
        plan_pruning(
            each, keep, grace, {n for spec in specs for n in _versions_read_by(spec, each) if n}
        )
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
            print_line(f"{title}: removed {removed}")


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


def _specs_using(dataset: SavedDataset) -> list[str]:
    """The spec files that publish to the dataset, or read from it."""
    return [
        str(path)
        for path, spec in read_specs(spec_files(datasets_folder())).items()
        if _versions_read_by(spec, dataset) or dataset.key == spec.key.lower()
    ]


def _versions_read_by(spec: DatasetSpec | BrokenSpec, dataset: SavedDataset) -> list[int | None]:
    """The versions of the dataset that are sources of the spec. None is the latest."""
    sources = spec.source + spec.test_source if isinstance(spec, DatasetSpec) else ()
    references = [parse_reference(each) for each in sources if each.startswith(LIBRARY)]
    return [
        number for name, number in references if fold(name) in (dataset.key, fold(dataset.name()))
    ]
