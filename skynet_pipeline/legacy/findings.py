"""Findings that earlier releases saved. Their messages are text, with no fields."""

from collections.abc import Mapping

from skynet_pipeline.messages import Message
from skynet_pipeline.wording import remedy


def message_of(text: str, wordings: Mapping[str, str]) -> Message:
    """The whole text was saved once more for each reader that words it otherwise."""
    return remedy(text, python=wordings.get("python", text), dagster=wordings.get("dagster"))
