"""Gemini's parts, which have no `type`, respelled as the parts of other providers.

Its SDK writes keys as `function_call`, and its REST interface as `functionCall`.
"""

from typing import Any

from skynet_pipeline.table.column import as_text

_FILES = ("inlinedata", "filedata")
#: The keys that say something about a part, and are not its content.
_REMARKS = {"thought", "thoughtsignature", "partmetadata", "mediaresolution", "videometadata"}
_CONTENTS = {"text", "functioncall", "executablecode", "codeexecutionresult", *_FILES}


def is_part(part: Any) -> bool:
    """Whether an object has only the keys that a part has."""
    keys = _stated(part).keys()
    return bool(keys) and keys <= _CONTENTS | _REMARKS


def typed(part: Any) -> Any:
    if not isinstance(part, dict) or part.get("type"):
        return part
    fields = _stated(part)
    if fields.get("thought") or (fields and fields.keys() <= _REMARKS):
        return {"type": "thinking"}
    if "text" in fields or not fields:
        return part | {"type": "text"}
    if "functioncall" in fields:
        return _stated(fields["functioncall"]) | {"type": "function_call"}
    if "functionresponse" in fields:
        result = _stated(fields["functionresponse"])
        content = as_text(result.get("response"))
        return {"type": "tool_result", "tool_use_id": result.get("id"), "content": content}
    for key in _FILES:
        if key in fields:
            return _file(_stated(fields[key]))
    return {"type": next(key for key, value in part.items() if value is not None)}


def _file(file: dict[str, Any]) -> dict[str, Any]:
    kind = as_text(file.get("mimetype"))
    if not kind.startswith("image/"):
        return {"type": kind or "file"}
    # The SDK writes the form of base64 that is safe in a URL, which a data URI does not take.
    data = as_text(file.get("data")).replace("-", "+").replace("_", "/")
    return {"type": "image", "url": f"data:{kind};base64,{data}" if data else file.get("fileuri")}


def _stated(fields: Any) -> dict[str, Any]:
    """The fields that are not null, under one spelling of their keys."""
    if not isinstance(fields, dict):
        return {}
    return {
        key.replace("_", "").lower(): value for key, value in fields.items() if value is not None
    }
