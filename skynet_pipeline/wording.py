"""The phrases that messages share, and advice, which each place words in its own way."""

import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from operator import add
from typing import Literal, Self

from pydantic import ValidationError


class Advice(str):
    """A text in the command line's words, with its `wordings` for `python` and `dagster`.

    `+` and `composed` keep those. An f-string or `join` keeps only the command line's.
    """

    wordings: dict[str, str]

    def __new__(cls, text: str, **wordings: str) -> Self:
        advice = super().__new__(cls, text)
        advice.wordings = wordings
        return advice

    def __add__(self, other: str) -> str:
        return composed(add, self, other)

    def __radd__(self, other: str) -> str:
        return composed(add, other, self)


def wordings_of(text: str) -> dict[str, str]:
    return text.wordings if isinstance(text, Advice) else {}


def worded(text: str, reader: Literal["python", "dagster"]) -> str:
    return wordings_of(text).get(reader, str(text))


def composed(write: Callable[..., str], *parts: str) -> str:
    """What `write` makes of the parts, in each wording."""
    readers = sorted({reader for each in parts for reader in wordings_of(each)})
    wordings = {at: write(*(wordings_of(e).get(at, str(e)) for e in parts)) for at in readers}
    return Advice(write(*map(str, parts)), **wordings)


def argument(name: str, value: object = None) -> str:
    """A flag, which is an argument in Python."""
    flag = f"--{name.replace('_', '-')}" + f" {value}" * isinstance(value, str)
    return Advice(flag, python=f"`{name}={'' if value is None else repr(value)}`")


def switch(*names: str) -> str:
    """Flags that count for one run. Several are worded to follow `with`."""
    return Advice(
        " and with ".join(f"--{name}" for name in names),
        python=" and with ".join(f"`{name}=True`" for name in names),
        dagster=" and ".join(f"`{name}: true`" for name in names) + " in the Launchpad",
    )


def asks_for_switch(text: str, name: str) -> bool:
    """Whether `switch` has named it in this message."""
    return f"`{name}: true`" in wordings_of(text).get("dagster", "")


def spec_key(name: str, value: object) -> str:
    return Advice(f"`{name}: {str(value).lower()}`", python=f"`{name}={value!r}`")


def setting(name: str, value: object = None, where: str = " in the spec") -> str:
    """A key of the spec, with its flag."""
    key = f"`{name}`" if value is None else spec_key(name, value)
    return key + Advice(f"{where} ({argument(name, value)})", python="", dagster=where)


def command(words: str) -> str:
    return Advice(f"`{words}`", python=f"`skynet-pipeline {words}`")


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
