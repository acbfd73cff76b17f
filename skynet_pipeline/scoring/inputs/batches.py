"""What OpenAI's and Anthropic's batch interfaces return: a line for each request."""

from dataclasses import dataclass
from typing import Any

from skynet_pipeline.table.column import Column, find, parsed
from skynet_pipeline.table.model import Table

ID = "custom_id"
_ANTHROPIC_FAILURES = {
    "errored": "its request ended in an error",
    "expired": "its request expired",
    "canceled": "its request was cancelled",
}


@dataclass(frozen=True)
class Batch:
    ids: Column
    #: Whole completions or messages.
    replies: Column
    #: What went wrong, by the row's position.
    failures: dict[int, str]


def batch_in(table: Table) -> Batch | None:
    """None for a table that is laid out in another way."""
    if (ids := find(table.columns, ID)) is None:
        return None
    results, responses, errors = (_objects(table, name) for name in ("result", "response", "error"))
    if all(result.get("type") in ("succeeded", *_ANTHROPIC_FAILURES) for result in results):
        replies = [result.get("message") for result in results]
        reasons = [_ANTHROPIC_FAILURES.get(result["type"]) for result in results]
    elif all("body" in answer or error for answer, error in zip(responses, errors, strict=True)):
        replies = [response.get("body") for response in responses]
        reasons = list(map(_openai_failure, responses, errors))
    else:
        return None
    failures = {at: reason for at, reason in enumerate(reasons) if reason}
    return Batch(ids, Column.of("prediction", replies), failures)


def _objects(table: Table, name: str) -> list[dict[str, Any]]:
    column = find(table.columns, name)
    values = map(parsed, column.decoded()) if column else [None] * table.height
    return [value if isinstance(value, dict) else {} for value in values]


def _openai_failure(response: dict[str, Any], error: dict[str, Any]) -> str | None:
    if error.get("code") == "batch_expired":
        return "its request expired"
    body = response.get("body")
    has_failed = not isinstance(body, dict) or body.get("error")
    if error or has_failed or response.get("status_code", 200) != 200:
        return "its request ended in an error"
    return None
