"""A schema's patterns are JavaScript's. This respells what Python's `re` lacks of those."""

import re
import sys
from functools import cache

import numpy as np
import polars as pl

_TOKEN = re.compile(r"(?s)\\[pPu]\{[^}]*\}|\\k<\w+>|\\.|\(\?<(?![=!])|.")
_SURROGATES = range(0xD800, 0xE000)


def in_python_syntax(pattern: str) -> str:
    """Raises `re.error` for a Unicode property that does not exist."""
    tokens, is_in_class = [], False
    for token in _TOKEN.findall(pattern):
        if token in "[]":
            is_in_class = token == "["
        tokens.append(_respelled(token, is_in_class))
    return "".join(tokens)


def _respelled(token: str, is_in_class: bool) -> str:
    if token.startswith((r"\p{", r"\P{")):
        return _ranges(token) if is_in_class else f"[{_ranges(token)}]"
    if token.startswith(r"\u{"):
        return r"\U" + token[3:-1].zfill(8)
    if token.startswith(r"\k<"):
        return f"(?P={token[3:-1]})"
    return "(?P<" if token == "(?<" and not is_in_class else token


@cache
def _ranges(unicode_property: str) -> str:
    """The characters that have the property, as polars' regular expressions know them."""
    points = np.setdiff1d(np.arange(sys.maxunicode + 1), _SURROGATES, assume_unique=True)
    characters = pl.Series(list(map(chr, points.tolist())))
    try:
        found = points[characters.str.contains(unicode_property).to_numpy()]
    except pl.exceptions.PolarsError:
        raise re.error(f"{unicode_property} is no Unicode property") from None
    runs = np.split(found, np.flatnonzero(np.diff(found) > 1) + 1)
    return "".join(rf"\U{run[0]:08x}-\U{run[-1]:08x}" for run in runs if len(run))
