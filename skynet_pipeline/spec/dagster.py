"""The key `dagster`, which names and groups the assets."""

import re
from typing import Annotated

from pydantic import BeforeValidator

from skynet_pipeline.spec.section import Section
from skynet_pipeline.spec.values import Names, as_texts


def _prefix_parts(given: object) -> object:
    if not isinstance(given, str | int | list | tuple):
        return given
    parts = [part for each in as_texts(given) for part in str(each).split("/") if part]
    for part in parts:
        if not re.fullmatch(r"[A-Za-z0-9_-]+", part):
            raise ValueError(f"{part!r} may have only the letters A to Z, digits, _ and -")
    return parts


def _tag_value(value: object) -> object:
    """Dagster's own YAML reader hands over a bare `true` or `2` as a boolean or a number."""
    if isinstance(value, bool | int | float):
        return str(value).lower()
    return "" if value is None else value


class DagsterOptions(Section):
    """Dagster itself judges the group, the owners and the tags, when it loads the assets."""

    key_prefix: Annotated[tuple[str, ...], BeforeValidator(_prefix_parts)] = ()
    group_name: str | None = None
    owners: Names = ()
    tags: dict[str, Annotated[str, BeforeValidator(_tag_value)]] = {}
