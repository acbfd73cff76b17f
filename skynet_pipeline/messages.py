"""A message as data: our own words, the remedies that it names, and the values that it quotes.

`worded` is the one place where a message becomes text. A remedy differs with the reader, and a
quotation stays hidden until `Visibility.revealed` has found that it gives no test case away.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NoReturn, TypeAlias

Reader = Literal["command", "python", "dagster"]
NOT_SHOWN = "(not shown)"


@dataclass(frozen=True)
class Remedy:
    """Something to type, in the words of each reader."""

    command: str
    python: str
    dagster: str
    #: The switches of one run that it asks for.
    switches: tuple[str, ...] = ()


@dataclass(frozen=True)
class Quotation:
    """Words that hold users' values, and the words that take their place if those may not show."""

    words: str
    #: The values, as the user wrote them.
    values: tuple[str, ...] = ()
    #: The `row` of each case that the values are known to come from.
    rows: tuple[int, ...] = ()
    instead: str = NOT_SHOWN


Part: TypeAlias = str | Remedy | Quotation


@dataclass(frozen=True)
class Message:
    """It is built with `+`. It is no `str`, so that nothing can drop its fields unnoticed."""

    parts: tuple[Part, ...] = ()

    def __add__(self, other: "Text") -> "Message":
        return Message(self.parts + as_message(other).parts)

    def __radd__(self, other: str) -> "Message":
        return as_message(other) + self

    def __bool__(self) -> bool:
        return bool(self.parts)

    def __str__(self) -> NoReturn:
        # An f-string comes here too.
        raise TypeError(f"join a message on with `+`, or pass it to `worded`: {self!r}")


#: Words that name no remedy and quote no value need no fields.
Text: TypeAlias = str | Message


def as_message(text: Text) -> Message:
    if isinstance(text, Message):
        return text
    return Message((text,) if text else ())


def worded(text: Text, reader: Reader = "command") -> str:
    return "".join(_words_of(part, reader) for part in as_message(text).parts)


def _words_of(part: Part, reader: Reader) -> str:
    if isinstance(part, Remedy):
        return {"command": part.command, "python": part.python, "dagster": part.dagster}[reader]
    return part.instead if isinstance(part, Quotation) else part


def asks_for_switch(text: Text, name: str) -> bool:
    parts = as_message(text).parts
    return any(isinstance(part, Remedy) and name in part.switches for part in parts)


def join_texts(separator: str, texts: Iterable[Text]) -> Message:
    whole = Message()
    for text in texts:
        whole = whole + separator + text if whole else as_message(text)
    return whole


def capitalised(text: Text) -> Message:
    """A remedy or a quotation at the start stays as it must be typed."""
    parts = as_message(text).parts
    if parts and isinstance(first := parts[0], str):
        return Message((first[0].upper() + first[1:], *parts[1:]))
    return Message(parts)
