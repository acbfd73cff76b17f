"""Results go to stdout. Warnings, progress and errors go to stderr."""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from skynet_pipeline.errors import PipelineError, SpecError

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_QUIET_SECONDS = 3
WITHHELD_NOTE = "Test cases, and rows that nearly equal one, are shown only with --show-test."

show_test_option = click.option(
    "--show-test", is_flag=True, help="Show test cases too, and rows that nearly equal one."
)


def exit_code(error: PipelineError) -> int:
    return 2 if isinstance(error, SpecError) else 1


def printable(text: str) -> str:
    """A cell may hold an escape sequence, which a terminal would act on."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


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
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, padding=(0, 0, 0, 2), header_style="dim")
    for name in header:
        table.add_column(Text(printable(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 160)
    with console.capture() as capture:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in capture.get().splitlines()))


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
