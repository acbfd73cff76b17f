"""The phrases that messages share."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError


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
