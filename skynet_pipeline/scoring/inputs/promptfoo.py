"""What `promptfoo eval --output results.json` writes."""

from typing import Any
from urllib.parse import unquote

from pydantic_core import from_json

from skynet_pipeline.errors import DataError
from skynet_pipeline.scoring.inputs.tool_rows import ToolRows

#: The `failureReason` of a test that could not be run. That of a wrong answer is 1.
_ERROR = 2
_REDACTED = "[REDACTED]"


def read(results: list[dict[str, Any]]) -> list[ToolRows]:
    """Each pair of a prompt and a provider is a variant of its own."""
    variants: dict[int, list[dict[str, Any]]] = {}
    for each in results:
        variants.setdefault(each.get("promptIdx", 0), []).append(each)
    return [
        _variant(own, _label(number, own[0]) if len(variants) > 1 else None)
        for number, own in sorted(variants.items())
    ] or [ToolRows([], [])]


def _variant(results: list[dict[str, Any]], label: str | None) -> ToolRows:
    rows, failures = [], {}
    for at, result in enumerate(results):
        response = result.get("response") or {}
        row = {
            "id": _id(result),
            "input": _case(result).get("input"),
            "prediction": response.get("output"),
        }
        scores = (result.get("namedScores") or {}) | {
            key: result.get(key) for key in ("score", "success")
        }
        if result.get("failureReason") == _ERROR or response.get("error"):
            failures[at] = "its provider or an assertion ended in an error"
        elif _has_grader_error(result.get("gradingResult") or {}):
            failures[at] = "the model that grades it ended in an error"
        if response.get("error"):
            row["prediction"] = None
        rows.append((dict.fromkeys(scores) if at in failures else scores) | row)
    if all(row["id"] == _REDACTED for row in rows):
        raise DataError(
            "promptfoo took its ids for secrets, and left them out. Export the cases again, "
            "which gives each id in a form that it keeps, and run promptfoo on the new file."
        )
    return ToolRows(rows, ["score"], failures, label=label)


def _case(result: dict[str, Any]) -> Any:
    variables = result.get("vars") or result["testCase"]["vars"]
    return from_json(variables["case"]["json"]) if "case" in variables else variables


def _id(result: dict[str, Any]) -> Any:
    case = _case(result)
    if encoded := case.get("encoded_id"):
        return unquote(encoded.removeprefix("id:"))
    return case.get("id")


def _has_grader_error(verdict: dict[str, Any]) -> bool:
    """promptfoo counts such a test as one that failed an assertion."""
    is_own = (verdict.get("metadata") or {}).get("graderError")
    return bool(is_own) or any(map(_has_grader_error, verdict.get("componentResults") or ()))


def _label(number: int, result: dict[str, Any]) -> str:
    provider = result.get("provider") or {}
    return f"column {number + 1}, {provider.get('label') or provider.get('id')}"
