"""Lists and objects that a cell holds as text: in JSON, or as pandas saves Python's and numpy's."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

from skynet_pipeline.table.column import parsed

_ENCODED_AGAIN = re.compile(r'\s*"[\\"]*[\[{]')
# numpy writes no commas, and Python would join `'a' 'b'` into one text.
_VALUE_AND_GAP = re.compile(
    r"""(?s)('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[\w.+-]++|[\]}])(\s++(?=['"\w\[{.+-]))?"""
)


def as_list(value: Any) -> list[Any] | None:
    """The list that a value is or spells, if it is or spells one."""
    return found if isinstance(found := opened(value), list) else None


def opened(value: Any) -> Any:
    """The list or object that a text spells. Any other value stays as it is."""
    text = value
    # Some exports encode as JSON a cell that was JSON text already.
    with suppress(ValueError):
        while isinstance(text, str) and _ENCODED_AGAIN.match(text):
            text = json.loads(text)
    if not isinstance(found := parsed(text), str):
        return found
    if not found.lstrip().startswith(("[", "{")):
        return value
    text = _VALUE_AND_GAP.sub(lambda match: match[1] + "," * bool(match[2]), found.strip())
    try:
        # Python warns of a backslash that starts no escape, and keeps it as typed.
        with warnings.catch_warnings(action="ignore"):
            found = parsed(json.dumps(ast.literal_eval(text), ensure_ascii=False))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return value
    return found if isinstance(found, list | dict) else value
