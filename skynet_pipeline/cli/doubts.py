"""Doubts at the command line, where each reading is chosen with flags."""

import csv
import io
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

import click

from skynet_pipeline.cli.output import print_error
from skynet_pipeline.doubts import Doubt, setting_of
from skynet_pipeline.text_tables import printable


def as_json(doubt: Doubt) -> dict[str, Any]:
    options = [{"says": each.says, "flags": flags_of(each.keys)} for each in doubt.options]
    return {"name": doubt.name, "message": doubt.message, "options": options}


def print_doubt(dataset: str, doubt: Doubt) -> None:
    print_error(f"{dataset}: {doubt.name}: {doubt.message}")
    for row in doubt.shown_rows:
        _print(row, dim=True)
    for each in doubt.options:
        flags = shlex.join(flags_of(each.keys))
        _print(f"  To {each.says}: {flags}" if each.keys else f"  You can {each.says}.")
    _print_other_roles(doubt)
    if keys := dict.fromkeys(key for each in doubt.options for key in each.keys):
        _print(f"  A spec keeps the answer under {' or '.join(f'`{e}`' for e in keys)}.", dim=True)


def print_question(dataset: str, doubt: Doubt) -> None:
    """A doubt that is about to be asked has numbers in place of flags."""
    click.secho(printable(f"{dataset}: {doubt.message}"), bold=True, err=True)
    for row in doubt.shown_rows:
        _print(row, dim=True)
    for number, each in enumerate(doubt.options, 1):
        _print(f"  {number}. {each.says[0].upper()}{each.says[1:]}")
    _print_other_roles(doubt)


def _print_other_roles(doubt: Doubt) -> None:
    if doubt.name == "unclear_roles":
        _print("  For other roles, pass --input COLUMN for each input, and --output COLUMN.")


def flags_of(keys: Mapping[str, Any]) -> list[str]:
    return [word for key, value in keys.items() for word in _words(key, value)]


def _words(key: str, value: Any) -> Iterator[str]:
    flag = key.replace("_", "-")
    if key == "columns":
        for name, role in value.items():
            yield from _with_value(setting_of(role), name)
    elif key == "combine":
        for name, parts in value.items():
            csv.writer(line := io.StringIO()).writerow(parts)
            yield from _with_value(flag, f"{name}={line.getvalue().rstrip()}")
    elif isinstance(value, bool):
        yield f"--{flag}" if value else f"--no-{flag}"
    elif isinstance(value, Mapping):
        for name, values in value.items():
            for each in [values] if isinstance(values, str) else values:
                yield from _with_value(flag, f"{name}={each}")
    else:
        for each in value if isinstance(value, list | tuple) else [value]:
            yield from _with_value(flag, str(each))


def _with_value(flag: str, value: str) -> list[str]:
    return [f"--{flag}={value}"] if value.startswith("-") else [f"--{flag}", value]


def _print(text: str, dim: bool = False) -> None:
    click.secho(printable(text), dim=dim or None, err=True)
