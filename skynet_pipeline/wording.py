"""The phrases that messages share: remedies, quotations, counts and lists."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError

from skynet_pipeline.messages import (
    Message,
    Quotation,
    Remedy,
    Text,
    as_message,
    join_texts,
    worded,
)


def remedy(command: str, *, python: str, dagster: str | None = None) -> Message:
    """For words that no function below gives. By default, Dagster's are the command's."""
    return Message((Remedy(command, python, command if dagster is None else dagster),))


def argument(name: str, value: object = None) -> Message:
    """A flag, which is an argument in Python."""
    flag = f"--{name.replace('_', '-')}"
    if isinstance(value, str):
        flag += f" {value}"
    return remedy(flag, python=f"`{name}={'' if value is None else repr(value)}`")


def switch(*names: str) -> Message:
    """Flags that count for one run. Several are worded to follow `with`."""
    flags = " and with ".join(f"--{name}" for name in names)
    arguments = " and with ".join(f"`{name}=True`" for name in names)
    config = " and ".join(f"`{name}: true`" for name in names) + " in the Launchpad"
    return Message((Remedy(flags, arguments, config, switches=names),))


def spec_key(name: str, value: object) -> Message:
    return remedy(f"`{name}: {str(value).lower()}`", python=f"`{name}={value!r}`")


def setting(name: str, value: object = None, where: str = " in the spec") -> Message:
    """A key of the spec, with its flag."""
    key = f"`{name}`" if value is None else spec_key(name, value)
    return key + remedy(f"{where} ({worded(argument(name, value))})", python="", dagster=where)


def command(words: str) -> Message:
    return remedy(f"`{words}`", python=f"`skynet-pipeline {words}`")


def quotation(value: str) -> Message:
    """A user's value that may be a test case's, in quotes."""
    return Message((Quotation(repr(shortened(value)), (value,)),))


def quotations(values: Iterable[str], most: int = 12) -> Message:
    """As `quoted`, for values that may be a test case's."""
    every = list(values)
    first = join_texts(", ", map(quotation, every[:most]))
    return first if len(every) <= most else first + f" and {len(every) - most:,} more"


def passage(text: Text) -> Message:
    """For the words of a reader or another tool, which may have any cell inside them."""
    parts = as_message(text).parts
    return Message(tuple(Quotation(part) if isinstance(part, str) else part for part in parts))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 5) -> str:
    every = list(items)
    shown = ", ".join(map(str, every[:most]))
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"


def quoted(names: Iterable[str], most: int = 12) -> str:
    return listed((repr(shortened(name)) for name in names), most)


def shortened(text: str, length: int = 60) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def as_code(text: str) -> str:
    """A Markdown code span. Escaping would not do: a renderer still makes a link of an address."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {' '.join(text.split())} {fence}"


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence that suggests the closest known name, or nothing."""
    matches = get_close_matches(name, list(known), n=1, cutoff=cutoff)
    return f" Did you mean {matches[0]!r}?" if matches else ""


def first_fault(error: ValidationError) -> tuple[str, str]:
    """Where a model's input is wrong, as in `history[0].role`, and why. No value is repeated."""
    fault = error.errors()[0]
    place = "".join(f"[{at}]" if isinstance(at, int) else f".{at}" for at in fault["loc"])
    return place.lstrip("."), fault["msg"].removeprefix("Value error, ")
