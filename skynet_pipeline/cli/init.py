"""`init`."""

from pathlib import Path
from typing import Any

import click
import yaml

from skynet_pipeline.cases.roles import assign_roles
from skynet_pipeline.cli.options import COLUMN_FLAGS, spec_options, store_option
from skynet_pipeline.cli.output import print_line, short_path
from skynet_pipeline.cli.summary import Summary
from skynet_pipeline.cli.targets import given, resolve, spec_of_file
from skynet_pipeline.cli.topics import SpecCommand
from skynet_pipeline.errors import DataError, SpecError
from skynet_pipeline.names import file_stem
from skynet_pipeline.pipeline.build import build
from skynet_pipeline.pipeline.options import RunOptions
from skynet_pipeline.pipeline.previous import previous_cases
from skynet_pipeline.spec import LIBRARY
from skynet_pipeline.spec.files import SUFFIXES, datasets_folder
from skynet_pipeline.spec.model import relative_path
from skynet_pipeline.store.files import errors_prefixed_with
from skynet_pipeline.store.library import Store

_COMMENTS = {
    "source": "A path relative to this file, a glob, an s3:// URL, or a list of them.",
    "columns": "Roles are input, output, metadata and skip. Images: {role: input, type: image}",
}
_SUGGESTIONS = {
    "fractions": "{train: 0.7, val: 0.15, test: 0.15}",
    "stratify_by": "COLUMN   # give each split its share of every class",
    "group_by": "COLUMN      # keep a customer or a conversation in one split",
    "exports": "[ap, jsonl]",
    "schedule": '"0 3 * * *"',
}


@click.command(cls=SpecCommand)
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
    summary = Summary(build(spec, library, RunOptions(), "table"))
    summary.print_faults()
    if summary.exit_code or (table := summary.result.table) is None:
        raise SystemExit(summary.exit_code)
    earlier = previous_cases(spec, library, RunOptions())
    with errors_prefixed_with(table.info.title):
        roles = assign_roles(table, spec, earlier.info.roles if earlier else None)

    portable = spec.with_paths(lambda each: relative_path(each, path.parent))
    stated = portable.model_dump(
        mode="json", include={"name", "source", *given(flags)} - {*COLUMN_FLAGS}
    )
    values: dict[str, Any] = {"name": spec.name} | stated
    values |= {
        key: values[key][0] for key in ("source", "test_source") if len(values.get(key, ())) == 1
    }
    sheets = {each.sheet for each in table.info.sources}
    if len(sheets) == 1 and None not in sheets and not isinstance(spec.sheet, tuple):
        values["sheet"] = sheets.pop()
    if table.info.chat and not file.startswith(LIBRARY):
        values["chat"] = table.info.chat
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


def _commented(values: dict[str, Any]) -> str:
    text = ""
    for key, value in values.items():
        text += f"\n# {_COMMENTS[key]}\n" if key in _COMMENTS else ""
        text += yaml.safe_dump({key: value}, allow_unicode=True, sort_keys=False, width=10**6)
    unused = "".join(
        f"# {key}: {hint}\n" for key, hint in _SUGGESTIONS.items() if key not in values
    )
    return f"{text}\n{unused}"
