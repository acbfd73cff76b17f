"""Results go to stdout. Warnings, progress and errors go to stderr."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from skynet_pipeline.errors import PipelineError, SpecError
from skynet_pipeline.text_tables import printable, table_text

_QUIET_SECONDS = 3
WITHHELD_NOTE = "Test cases, and rows that nearly equal one, are shown only with --show-test."


def exit_code(error: PipelineError) -> int:
    return 2 if isinstance(error, SpecError) else 1


def short_path(path: object) -> str:
    """Relative to the working folder, where it lies under it."""
    return str(path).removeprefix(f"{Path.cwd()}{os.sep}")


def print_line(text: str = "", bold: bool = False) -> None:
    click.secho(printable(text), bold=bold or None)


def print_field(label: str, text: str) -> None:
    click.echo(f"  {click.style(f'{label:<9}', dim=True)} {printable(text)}")


def print_json(value: object) -> None:
    click.echo(json.dumps(value))


def print_warning(text: str) -> None:
    click.echo(f"{click.style('warning', fg='yellow')} {printable(text)}", err=True)


def print_error(text: str) -> None:
    click.echo(f"{click.style('error', fg='red', bold=True)} {printable(text)}", err=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    click.echo(table_text(header, rows))


@contextmanager
def progress(name: str) -> Iterator[Callable[[str], None]]:
    """A spinner on a terminal. In a log, a line for each step once the work has proved long."""
    if not sys.stderr.isatty():
        start = time.monotonic()

        def log(step: str) -> None:
            if time.monotonic() - start > _QUIET_SECONDS:
                click.echo(printable(f"{name}: {step}"), err=True)

        yield log
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(printable(name))) as status:
        yield lambda step: status.update(Text(printable(f"{name}: {step}")))
