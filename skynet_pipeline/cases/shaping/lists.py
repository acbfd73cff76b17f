"""Lists that a cell holds as text: in JSON, or as pandas saves a Python list or a numpy array."""

import ast
import json
import re
import warnings
from typing import Any

from skynet_pipeline.readers.column import parsed

# numpy writes no commas, and Python would join `'a' 'b'` into one text.
_VALUE_AND_GAP = re.compile(
    r"""(?s)('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[\w.+-]++|[\]}])(\s++(?=['"\w\[{.+-]))?"""
)


def as_list(value: Any) -> list[Any] | None:
    """The list that a value is or spells, if it is or spells one."""
    if isinstance(value := parsed(value), list):
        return value
    if not (isinstance(value, str) and value.lstrip().startswith("[")):
        return None
    text = _VALUE_AND_GAP.sub(lambda match: match[1] + "," * bool(match[2]), value.strip())
    try:
        # Python warns of a backslash that starts no escape, and keeps it as typed.
        with warnings.catch_warnings(action="ignore"):
            found = parsed(json.dumps(ast.literal_eval(text), ensure_ascii=False))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None
    return found if isinstance(found, list) else None
