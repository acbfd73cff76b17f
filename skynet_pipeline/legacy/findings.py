"""Findings that earlier releases saved. Their messages are text, with no fields."""

import re
from ast import literal_eval
from collections.abc import Mapping

from skynet_pipeline.messages import Message, Part, Quotation
from skynet_pipeline.wording import remedy

_QUOTED = re.compile(r"""(?<!\w)('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


def message_of(text: str, wordings: Mapping[str, str]) -> Message:
    """The whole text was saved once more for each reader that words it otherwise."""
    return remedy(text, python=wordings.get("python", text), dagster=wordings.get("dagster"))


def with_quotations(text: str) -> Message:
    """Those releases wrote each of a user's values as Python does, between quotes."""
    pieces = _QUOTED.split(text)
    # The pattern has one group, so every second piece is a match.
    return Message(tuple(_quotation(piece) if at % 2 else piece for at, piece in enumerate(pieces)))


def _quotation(words: str) -> Part:
    try:
        return Quotation(words, (literal_eval(words),))
    except (SyntaxError, ValueError):
        return Quotation(words)
