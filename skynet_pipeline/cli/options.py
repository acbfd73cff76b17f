"""The flags that override a spec."""

from collections.abc import Callable
from typing import Any, TypeVar, get_args

import click

from skynet_pipeline.spec import ExportFormat

F = TypeVar("F", bound=Callable[..., Any])

ROLE_FLAGS = ("input", "image", "output", "metadata", "skip")
#: The flags that become entries of `columns`.
COLUMN_FLAGS = (*ROLE_FLAGS, "list")
#: The flags that each add an entry to the key of their name, and the form that they take.
MAPPING_FLAGS = {"rename": "NEW=OLD"} | dict.fromkeys(
    ("where", "leave_out", "keep"), "COLUMN=VALUE"
)
FORMATS = click.Choice(get_args(ExportFormat))

store_option = click.option(
    "--store",
    metavar="PATH",
    help="A folder or URL. Default: $SKYNET_PIPELINE_STORE, else skynet_store.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
markdown_option = click.option("--markdown", is_flag=True, help="Print a pull-request comment.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")


def _one(name: str, metavar: str, text: str) -> Callable[[F], F]:
    return click.option(f"--{name}", metavar=metavar, help=text)


def _many(name: str, metavar: str, text: str, *key: str) -> Callable[[F], F]:
    return click.option(
        f"--{name}", *key, metavar=metavar, multiple=True, help=f"{text} Repeatable."
    )


def _switch(name: str, text: str) -> Callable[[F], F]:
    return click.option(f"--{name}/--no-{name}", default=None, help=text)


# Values stay text here: the spec's model reads and checks them, as it does those of a YAML file.
_SPEC_OPTIONS: list[Callable[[Any], Any]] = [
    _one("name", "NAME", "The dataset's name. Default: the file's stem."),
    _many("input", "COLUMN", "An input."),
    _many("image", "COLUMN", "An input that holds images."),
    _many("list", "COLUMN", "Holds lists written as text. An input, unless it has another role."),
    _many("output", "COLUMN", "The expected value. Only the last one named counts."),
    _many("metadata", "COLUMN", "Travels with the case, outside input and expected."),
    _many("skip", "COLUMN", "Is not used."),
    _one("fractions", "T/V/T", "Train, val and test, as in 0.8/0.1/0.1."),
    _one("seed", "N", "Default: derived from the cases, objective and artifact."),
    _one("objective", "TEXT", "What is being optimised. It feeds the default seed."),
    _one("artifact", "FILE", "The prompt or program. Its content feeds the default seed."),
    _many("export", "FORMAT", f"One of {', '.join(get_args(ExportFormat))}.", "exports"),
    click.option(
        "--sheet",
        metavar="NAME",
        multiple=True,
        callback=lambda _context, _option, names: names[0] if len(names) == 1 else names or None,
        help="Default: the first visible sheet with data. * is all like it. Repeatable.",
    ),
    _one("header-row", "N", "Default: found. 0 means no header."),
    _one("footer-rows", "N", "Rows under the table to leave out. Default: found."),
    _one("separator", "CHAR", "Or comma, semicolon, tab or pipe. Default: found."),
    _one("quoting", "STYLE", "double, single, backslash or none. Default: double."),
    _one("comment", "TEXT", "Leave out the lines that start with this."),
    _one("encoding", "NAME", "Default: found."),
    _many("records", "KEY", "The JSON key that holds the rows."),
    _switch("trim", "Trim white space around cells. Default: on."),
    _switch("units-row", "The row under the header gives units, and is no case."),
    _one("uneven-rows", "keep|skip", "Rows with more or fewer cells than the header."),
    _one("hidden-rows", "keep|skip", "Rows that a sheet hides or filters out."),
    _one("error-cells", "keep|skip", "Rows with #N/A or the like, a broken list or a broken chat."),
    _one("numbers", "shown|stored", "As the file shows them, such as 25%, or as stored, 0.25."),
    _many("leave-out", "COLUMN=VALUE", "Rows that have this cell are no cases."),
    _many("keep", "COLUMN=VALUE", "Rows that have this cell are cases, whatever they look like."),
    _switch("skip-blank-outputs", "Skip rows whose output is blank, or take it as the answer."),
    _many("rename", "NEW=OLD", "Give a column or a path another name."),
    _one("chat", "COLUMN", "Holds the turns of a conversation. Default: found."),
    _many("where", "COLUMN=VALUE", "Keep only the rows that match."),
    _switch("unlabelled", "Make every row a case with no expected value."),
    _one("min-pairs", "N", "Default: 2, and never lower."),
    _one("max-cases", "N", "Default: 200000."),
    _one("max-change", "SHARE", "Of the cases that may leave or be relabelled. Default: 0.1."),
    _many("fail-on", "CHECK", "A warning check that blocks instead."),
    _switch("stable", "Keep each case in the split that it was first given. Default: on."),
    _switch("lock", "Keep the history beside the spec, in STEM.lock. Default: on."),
    _one("id-column", "COLUMN", "Holds each case's id."),
    _one("stratify-by", "COLUMN", "Give each split its share of each value."),
    _one("group-by", "COLUMN", "Keep the cases with one value in one split."),
    _one("split-column", "COLUMN", "Pins the rows whose cell names a split."),
    _many("test-source", "FILE", "Is the whole test split."),
    _one("time-column", "COLUMN", "Holds each case's time. The newest cases are the test."),
    _one("windows", "[VAL/]TEST", "How long val and test are, as in 7d or 14d/7d."),
    _one("leakage", "MODE", "prevent (default), drop, warn or off."),
    _one("similarity", "X", "From which two inputs are near-duplicates. Default: 0.8."),
    _many("compare", "COLUMN", "An input to compare for leakage. Default: those that vary."),
    _switch("paraphrases", "Also list test cases that train or val may hold in other words."),
    _one("grader", "NAME", "Marks predictions in `score`. Default: what the cases expect."),
    _one("paraphrase-model", "MODEL", "A Hugging Face name, or a folder. Needs an ONNX file."),
]


def spec_options(command: F) -> F:
    for option in reversed(_SPEC_OPTIONS):
        command = option(command)
    return command
