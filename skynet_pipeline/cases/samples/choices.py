"""Multiple choice: a case's options, and which of them its answer means."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain, repeat
from string import ascii_uppercase
from typing import Any, Self

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.shaping.lists import as_list
from skynet_pipeline.names import fold
from skynet_pipeline.table.column import as_text, parsed

#: The ways to read an answer. Of two that fit as many cases, the earlier is taken.
_LABEL, _TEXT, _LETTER, _FROM_0, _FROM_1 = _READINGS = (
    "an option's label",
    "an option's text",
    "a letter",
    "an index from 0",
    "an index from 1",
)


@dataclass(frozen=True)
class Option:
    text: str
    #: What the file calls it, if anything.
    label: str | None = None


@dataclass(frozen=True)
class Choices:
    """How the answers are read is decided once, for all the cases of a version."""

    columns: list[str]
    #: The readings in the order in which they are tried.
    readings: tuple[str, ...]
    #: A reading that fits the answers as well as the first, and gives other letters.
    rival: str | None
    #: Whether the answers are indexes that fit as well from 0 as from 1.
    is_count_unclear: bool = False

    @classmethod
    def of(cls, cases: Cases, names: list[str]) -> Self:
        values = {each.name: each for each in cases.fields("input")}
        rows = zip(*(values[name].decoded() for name in names), strict=True)
        answers = cases.output.decoded() if cases.output else [None] * len(cases)
        fits = Counter[tuple[int | None, ...]]()
        for cells, answer in zip(rows, answers, strict=True):
            options = _options(cells)
            fits.update(
                tuple(_position(each, options, r) for r in _READINGS) for each in _each(answer)
            )
        counts = [sum(n for found, n in fits.items() if found[at] is not None) for at in range(5)]
        # A number that is stored as one is more likely an index than an option's text.
        is_number = cases.output is not None and cases.output.values.dtype.is_integer()
        order = sorted(range(5), key=lambda at: (-counts[at], is_number and _READINGS[at] == _TEXT))
        best = order[0]
        rivals = [
            _READINGS[at]
            for at in order[1:]
            if counts[at] == counts[best] and any(found[at] != found[best] for found in fits)
        ]
        # One file counts from 0 or from 1, and never both ways.
        unused = max(map(_READINGS.index, (_FROM_0, _FROM_1)), key=order.index)
        readings = tuple(_READINGS[at] for at in order if at != unused)
        rival = rivals[0] if rivals and readings[0] != _LABEL else None
        return cls(names, readings, rival, readings[0] == _FROM_0 and _FROM_1 in rivals)

    def options(self, cells: dict[str, Any]) -> list[str]:
        return [each.text for each in _options([cells[name] for name in self.columns]) if each.text]

    def letters(self, cells: dict[str, Any], answer: Any) -> list[str]:
        """Raises ValueError with the reason that the case cannot be asked."""
        options = _options([cells[name] for name in self.columns])
        filled = [at for at, each in enumerate(options) if each.text]
        if not 2 <= len(filled) <= len(ascii_uppercase):
            raise ValueError("it does not have from 2 to 26 options")
        letters = []
        for each in _each(answer):
            found = (_position(each, options, reading) for reading in self.readings)
            if (position := next((at for at in found if at is not None), None)) is None:
                raise ValueError(
                    "its answer is not the index, letter or text of one of its options"
                )
            letters.append(ascii_uppercase[filled.index(position)])
        return letters

    @property
    def caveat(self) -> str | None:
        return self.rival and (
            f"its answer is read as {self.readings[0]}, though it could be {self.rival}; "
            "write the answers as letters to be sure"
        )


def lettered(options: list[str]) -> str:
    return "\n".join(
        f"{letter}. {text}" for letter, text in zip(ascii_uppercase, options, strict=False)
    )


def _options(cells: tuple[Any, ...] | list[Any]) -> list[Option]:
    """A blank option keeps its place here, so that an index or a letter still counts it."""
    if len(cells) > 1:
        return [Option(as_text(each).strip() and as_text(each)) for each in cells]
    value = as_list(cells[0]) or parsed(cells[0])
    if isinstance(value, dict) and isinstance(value.get("text"), list):
        labels = value["label"] if isinstance(value.get("label"), list) else []
        named = zip(value["text"], chain(labels, repeat(None)), strict=False)
        value = [{"text": text, "label": label} for text, label in named]
    elif isinstance(value, dict):
        value = [{"text": text, "label": label} for label, text in value.items()]
    return [
        Option(as_text(each["text"]), as_text(each.get("label")) or None)
        if isinstance(each, dict) and "text" in each
        else Option(as_text(each))
        for each in (value if isinstance(value, list) else [])
    ]


def _each(answer: Any) -> list[str]:
    answers = answer if isinstance(answer, list) else [answer]
    return [text for text in map(as_text, answers) if text.strip()]


def _position(answer: str, options: list[Option], reading: str) -> int | None:
    folded, found = fold(answer), []
    if reading == _LABEL:
        found = [at for at, each in enumerate(options) if each.label and fold(each.label) == folded]
    elif reading == _TEXT:
        found = [at for at, each in enumerate(options) if each.text == answer]
        found += [at for at, each in enumerate(options) if not found and fold(each.text) == folded]
    elif reading == _LETTER and (letter := re.fullmatch(r"\(?([a-z])[.)]?", folded)):
        found = [ord(letter[1]) - ord("a")]
    elif reading != _LETTER and (number := re.fullmatch(r"([0-9]{1,3})(\.0)?", folded)):
        found = [int(number[1]) - (reading == _FROM_1)]
    return next((at for at in found if 0 <= at < len(options) and options[at].text), None)
