"""Which tool wrote a file. DSPy's files are plain tables, and are recognised once they are read."""

from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from skynet_pipeline.errors import DataError
from skynet_pipeline.scoring.clients import deepeval, inspect_ai, promptfoo
from skynet_pipeline.scoring.clients.model import ClientRows


def client_rows(data: bytes) -> list[ClientRows]:
    """Nothing, unless Inspect AI, DeepEval or promptfoo wrote the file."""
    try:
        document = inspect_ai.log_in(data) if data.startswith(b"PK") else _object_in(data)
        document = document.get("testRunData", document)
        if isinstance(document.get("eval"), dict):
            return [inspect_ai.read(document)]
        if "testCases" in document:
            return [deepeval.read(document)]
        if isinstance(inner := document.get("results"), dict) and "results" in inner:
            return promptfoo.read(inner["results"])
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise DataError(
            f"it is not laid out as its tool writes results ({error!r}). Run the tool again, or "
            "write a table with the columns `id` and `score`."
        ) from None
    return []


def _object_in(data: bytes) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(document := from_json(data.removeprefix(b"\xef\xbb\xbf")), dict):
            return document
    return {}
