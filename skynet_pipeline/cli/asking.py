"""Asking about a doubt at a terminal."""

import shlex
import sys
from pathlib import Path
from typing import Any

import click

from skynet_pipeline.cli.doubts import flags_of, print_question
from skynet_pipeline.cli.options import MAPPING_FLAGS
from skynet_pipeline.cli.output import print_line, short_path
from skynet_pipeline.cli.targets import Flags, given
from skynet_pipeline.doubts import Doubt, Option
from skynet_pipeline.sources.targets import COLUMN_SETTINGS
from skynet_pipeline.spec.files import as_yaml

_ADDED_TO = (*COLUMN_SETTINGS, *MAPPING_FLAGS)


def is_at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def asked(dataset: str, doubt: Doubt) -> Option:
    """The reading that the user chooses."""
    print_question(dataset, doubt)
    if not any(each.keys for each in doubt.options):
        return doubt.options[0]
    number: int = click.prompt("Which", type=click.IntRange(1, len(doubt.options)), err=True)
    return doubt.options[number - 1]


def with_answer(flags: Flags, keys: dict[str, Any]) -> Flags:
    """The running command's flags, as if those of the answer had been typed after them."""
    command = click.get_current_context().command
    more = given(command.make_context(command.name, ["FILE", *flags_of(keys)]).params)
    return flags | {
        key: tuple(dict.fromkeys(flags[key] + value)) if key in _ADDED_TO else value
        for key, value in more.items()
        if key in flags
    }


def print_answers(answers: list[dict[str, Any]], spec_path: str | None) -> None:
    """How to give the same answers next time: with flags, or in the spec if there is one."""
    if spec_path is None:
        flags = shlex.join(word for keys in answers for word in flags_of(keys))
        print_line(f"To keep these answers, pass: {flags}")
        return
    merged: dict[str, Any] = {}
    for key, value in (item for keys in answers for item in keys.items()):
        merged[key] = merged.get(key, {}) | value if isinstance(value, dict) else value
    print_line(f"To keep these answers, add to {short_path(Path(spec_path))}:")
    for key, value in merged.items():
        print_line(f"  {as_yaml(key, value)}")
