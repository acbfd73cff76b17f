"""`init`."""

from pathlib import Path
from typing import Any

import click
import yaml

from skynet_pipeline.cli.asking import asked, is_at_terminal, with_answer
from skynet_pipeline.cli.options import spec_options, store_option
from skynet_pipeline.cli.output import print_line, short_path
from skynet_pipeline.cli.summary import Summary
from skynet_pipeline.cli.targets import given, resolve, with_flags
from skynet_pipeline.cli.topics import SpecCommand
from skynet_pipeline.errors import DataError, SpecError
from skynet_pipeline.names import file_stem
from skynet_pipeline.pipeline.build import build
from skynet_pipeline.run_options import RunOptions
from skynet_pipeline.sources.targets import COLUMN_SETTINGS
from skynet_pipeline.spec import LIBRARY
from skynet_pipeline.spec.locations import relative_path
from skynet_pipeline.spec.project import datasets_folder
from skynet_pipeline.spec.recognising import is_spec_file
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
    """Write a spec for the data file FILE into the datasets folder.

    At a terminal it asks about whatever is in doubt, and writes the answers into the spec.
    """
    if is_spec_file(Path(file)):
        raise SpecError(f"{file} is a spec already. Name the data file.")
    library = Store.at(store)
    while True:
        if file.startswith(LIBRARY):
            spec = resolve(file, flags, library).spec
        else:
            spec = with_flags({"source": file}, flags)
        path = datasets_folder() / f"{file_stem(spec.name)}.yaml"
        if path.exists():
            raise DataError(f"{path}: File exists. Edit that spec, or pass another --name.")
        result = build(spec, library, RunOptions(allows_few=True), "cases")
        if not (result.doubts and is_at_terminal()):
            break
        if not (chosen := asked(spec.name, result.doubts[0])).keys:
            raise DataError(f"no spec was written. First {chosen.says}, and then run `init` again.")
        flags = with_answer(flags, chosen.keys)
    if result.failure or (table := result.table) is None or result.cases is None:
        Summary(result).print_faults()
        raise SystemExit(Summary(result).exit_code)
    roles = result.cases.roles

    portable = spec.with_paths(lambda each: relative_path(each, path.parent))
    stated = portable.model_dump(
        mode="json", include={"name", "source", *given(flags)} - {*COLUMN_SETTINGS}
    )
    values: dict[str, Any] = {"name": spec.name} | stated
    values |= {
        key: values[key][0] for key in ("source", "test_source") if len(values.get(key, ())) == 1
    }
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
        raise DataError(f"{path} could not be written: {error.strerror}.") from None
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
