"""The entry point, and the exit codes."""

import gc
import io
import os
import sys
from collections import UserDict
from importlib import import_module
from typing import Any

import click

from skynet_pipeline.cli.output import exit_code, print_error
from skynet_pipeline.errors import PipelineError

#: Each command, and the module that has a function of its name.
_MODULES = {"preview": "views", "cases": "views"} | {
    name: name for name in ("run", "diff", "init", "export", "score", "report", "library", "ap")
}


class _ImportedOnUse(UserDict[str, Any]):
    """No command waits for the imports of the others."""

    def __getitem__(self, name: str) -> Any:
        return getattr(import_module(f"{__package__}.{self.data[name]}"), name)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PipelineError as error:
            print_error(str(error))
            ctx.exit(exit_code(error))
        except KeyboardInterrupt:
            print_error("interrupted. A version is published whole or not at all, so run again.")
            ctx.exit(130)


@click.group(
    cls=_Commands,
    commands=_ImportedOnUse(_MODULES),
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="skynet-pipeline")
def cli() -> None:
    """Turn a spreadsheet of evaluation cases into checked train, val and test splits."""


def main() -> None:
    # Results are JSON and users' text, whatever the locale says.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Imports and rows make many objects and few cycles, so searching for cycles less often, and not
    # at all on the way out, shortens a small run by a quarter or more.
    gc.set_threshold(200_000)
    try:
        # On Windows, click would expand even a quoted glob, which is ours to expand.
        cli(prog_name="skynet-pipeline", windows_expand_args=False)
    except OSError as error:
        print_error(
            f"{error.filename or 'the output cannot be written'}: {error.strerror or error}."
        )
        # Python would else try to flush the output again on the way out, and fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    finally:
        gc.freeze()
