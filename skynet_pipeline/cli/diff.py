"""`diff`."""

from dataclasses import replace
from typing import Any

import click

from skynet_pipeline.cli.diff_report import print_markdown, print_text
from skynet_pipeline.cli.diff_sides import saved_side, unpublished_side
from skynet_pipeline.cli.options import (
    json_option,
    markdown_option,
    show_test_option,
    spec_options,
    store_option,
)
from skynet_pipeline.cli.output import print_json, progress, short_path
from skynet_pipeline.cli.targets import Flags, resolve, with_flags
from skynet_pipeline.cli.topics import SpecCommand
from skynet_pipeline.errors import SpecError, StoreError
from skynet_pipeline.history.diff import Diff, Side
from skynet_pipeline.leakage.visibility import Visibility
from skynet_pipeline.sources.targets import Target
from skynet_pipeline.spec import LIBRARY
from skynet_pipeline.spec.locations import parse_reference
from skynet_pipeline.store.last_run import last_spec_of, visibility_of
from skynet_pipeline.store.library import Store
from skynet_pipeline.wording import listed


@click.command(cls=SpecCommand)
@click.argument("targets", metavar="[OLD] NEW", nargs=-1, required=True)
@markdown_option
@show_test_option
@store_option
@json_option
@spec_options
def diff(
    targets: tuple[str, ...],
    markdown: bool,
    show_test: bool,
    store: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Show what differs between two states of a dataset. Publishes nothing.

    Each is a spec, a data file or library:NAME[@VERSION]. OLD defaults to the latest version of
    NEW's dataset. library:NAME alone compares the latest version with its sources as they are
    now. A data file that has no spec is read with the settings of the other side.
    """
    if len(targets) > 2 or (markdown and as_json):
        raise SpecError("give one or two targets, and at most one of --json and --markdown.")
    library = Store.at(store)
    # Flags say how to read a file. A saved version stays as it was published.
    sides = [resolve(name, {} if name.startswith(LIBRARY) else flags, library) for name in targets]
    if len(targets) == 1:
        if (saved := sides[0].saved) and parse_reference(targets[0])[1] is None:
            spec = with_flags(last_spec_of(saved).model_dump(), flags)
            sides = [replace(sides[0], spec=spec, saved=None)]
            targets = (listed(map(short_path, spec.source)),)
        targets = (_latest_version_of(sides[0], library), *targets)
        sides.insert(0, resolve(targets[0], {}, library))
    old, of_old = _side(targets[0], sides[0], sides[1], flags, library, None)
    new, of_new = _side(targets[1], sides[1], sides[0], flags, library, old)
    found = Diff(old, new, None if show_test else (of_old, of_new))
    if as_json:
        print_json(_as_json(found))
    elif markdown:
        print_markdown(found)
    else:
        print_text(found)


def _latest_version_of(new: Target, store: Store) -> str:
    if not store.dataset(new.spec.key).numbers():
        raise StoreError(
            f"{new.spec.name!r} has no version in {store.root} to compare with. Name the old side "
            "too, such as an earlier copy of the file or the spec in another checkout."
        )
    return LIBRARY + new.spec.key


def _side(
    name: str, target: Target, other: Target, flags: Flags, store: Store, follows: Side | None
) -> tuple[Side, Visibility]:
    if saved := target.saved:
        side = saved_side(saved)
        return side, visibility_of(saved)
    if target.is_bare and not other.is_bare:
        settings = last_spec_of(other.saved) if other.saved else other.spec
        spec = with_flags(settings.model_dump() | {"source": name}, flags)
        target = replace(other, spec=spec)
    with progress(name) as on_progress:
        side = unpublished_side(name, target.spec, store, target.options, on_progress, follows)
    return side, Visibility(side.splits, target.spec, side.table)


def _as_json(found: Diff) -> dict[str, Any]:
    return {
        "old": found.old.name,
        "new": found.new.name,
        "changes": found.pairing.counts.model_dump(),
        "renamed_labels": found.renamed_labels.to_dicts(),
        "class_shares": [] if found.classes is None else found.classes.to_dicts(),
        "cases": [vars(each) for each in found.cases_of(found.changed)],
    }
