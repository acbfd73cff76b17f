"""A score, as people and programs write it."""

import math
import re
from typing import Any

# `1,500` could be a thousand and a half, so it is not taken for a decimal comma.
_DECIMAL_COMMA = re.compile(r"-?(0,[0-9]+|[0-9]+,(?![0-9]{3}$)[0-9]+)")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?")
#: A metric of DSPy's may return a `Prediction`, which a CSV file has as it is printed.
_PREDICTION = re.compile(r"(?s)\w+\((?:.*?\n)??\s*score=(?:np\.\w+\()?([^,\s)]+).*")
_LARGEST_SCORE = 1e100


def as_number(value: Any) -> float | None:
    """None for a cell that holds no score. Raises ValueError for one that holds something else."""
    if isinstance(value, dict) and "score" in value:
        value = value["score"]
    elif isinstance(value, str) and (printed := _PREDICTION.fullmatch(value)):
        value = printed[1]
    if isinstance(value, str):
        text = value.strip().lower()
        value = {"true": 1, "false": 0, "": None, "nan": None}.get(text, text)
        if _DECIMAL_COMMA.fullmatch(text) or _NUMBER.fullmatch(text):
            value = float(text.replace(",", "."))
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if not isinstance(value, int | float) or abs(value) > _LARGEST_SCORE:
        raise ValueError
    return float(value)
