"""`init`."""

import os
from pathlib import Path
from typing import Any

import click
import yaml

from skynet_pipeline.cases.roles import assign_roles
from skynet_pipeline.cli.options import ROLE_FLAGS, spec_options, store_option
from skynet_pipeline.cli.output import print_line, short_path
from skynet_pipeline.cli.summary import print_faults
from skynet_pipeline.cli.targets import given, resolve, spec_of_file
from skynet_pipeline.errors import DataError, SpecError
from skynet_pipeline.names import file_stem
from skynet_pipeline.pipeline.core import Pipeline
from skynet_pipeline.pipeline.report import BlockedError, Report
from skynet_pipeline.pipeline.sources import naming
from skynet_pipeline.spec import LIBRARY
from skynet_pipeline.spec.files import SUFFIXES, datasets_folder
from skynet_pipeline.store.library import Store

_COMMENTS = {
    "source": "A path relative to this file, a glob, an s3:// URL, or a list of them.",
    "columns": "Roles are input, output, metadata and skip. Images: {role: input, type: image}",
    "stable": "A case keeps its split when the file is edited, so the test set stays unseen.",
}
_SUGGESTIONS = {
    "fractions": "{train: 0.7, val: 0.15, test: 0.15}",
    "stratify_by": "COLUMN   # give each split its share of every class",
    "group_by": "COLUMN      # keep a customer or a conversation in one split",
    "leakage": "prevent      # keep near-duplicates in one split",
    "exports": "[ap, jsonl]",
    "schedule": '"0 3 * * *"',
}


@click.command()
@click.argument("file")
@store_option
@spec_options
def init(file: str, store: str | None, **flags: Any) -> None:
    """Write a spec for the data file FILE into the datasets folder."""
    if Path(file).suffix.lower() in SUFFIXES:
        raise SpecError(f"{file} is a spec already. Name the data file.")
    library = Store.at(store)
    spec = (
        resolve(file, flags, library).spec
        if file.startswith(LIBRARY)
        else spec_of_file(file, flags)
    )
    path = datasets_folder() / f"{file_stem(spec.name)}.yaml"
    report = Report(spec.name)
    try:
        table = Pipeline(spec, library, report).table()
    except BlockedError:
        raise SystemExit(1) from None
    finally:
        print_faults(report)
    with naming(table.reading.title):
        roles = assign_roles(table, spec)

    stated = spec.model_dump(mode="json", include={"name", "source", *given(flags)} - {*ROLE_FLAGS})
    values: dict[str, Any] = {"name": spec.name} | stated | {"stable": spec.stable is not False}
    for key in values.keys() & {"source", "test_source", "artifact"}:
        values[key] = _relative(values[key], path.parent)
    if len(sheets := {each.sheet for each in table.reading.sources}) == 1 and None not in sheets:
        values["sheet"] = sheets.pop()
    values["columns"] = {
        name: column.role if column.type == "text" else column.model_dump()
        for name, column in roles.columns.items()
    }
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as stream:
            stream.write(_commented(values))
    except OSError as error:
        raise DataError(
            f"{path}: {error.strerror}. Edit that spec, or pass another --name."
        ) from None
    print_line(f"Wrote {short_path(path)}. Check its roles, then run `skynet-pipeline run`.")


def _relative(locations: str | list[str], folder: Path) -> str | list[str]:
    every = [locations] if isinstance(locations, str) else locations
    paths = [os.path.relpath(each, folder) if Path(each).is_absolute() else each for each in every]
    return paths[0] if len(paths) == 1 else paths


def _commented(values: dict[str, Any]) -> str:
    text = ""
    for key, value in values.items():
        text += f"\n# {_COMMENTS[key]}\n" if key in _COMMENTS else ""
        text += yaml.safe_dump({key: value}, allow_unicode=True, sort_keys=False, width=10**6)
    unused = "".join(
        f"# {key}: {hint}\n" for key, hint in _SUGGESTIONS.items() if key not in values
    )
    return f"{text}\n{unused}"
