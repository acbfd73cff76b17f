"""What a number measures: its name, its unit, which way is better, and its bounds."""

import math
import re
from dataclasses import dataclass

from skynet_pipeline.arrays import Floats
from skynet_pipeline.table.column_names import words_of

SHARE = "share"
SCORE = "score"
_UNBOUNDED = (-math.inf, math.inf)
#: The words of a column's name that say what is spent, each with its unit.
_SPENDING = {
    r"usd|dollars?": "USD",
    r"eur|euros?": "EUR",
    r"ms|millis|milliseconds": "ms",
    r"secs?|seconds|(latency|duration|time|elapsed) s": "s",
    r"tokens|token count": "tokens",
    r"cost|price|spend|latency|duration|elapsed|time|runtime|ttft": "",
}
#: The words of a name for something that is better when there is less of it.
_FAULTS = re.compile(
    r"\b(errors?|loss|wer|cer|mae|mse|rmse|perplexity|distance|toxicity|hallucinations?|bias)\b"
)
#: These turn such a name round, as in `toxicity_free` or `cost_score`.
_TURNED = re.compile(r"\b(no|non|not|free|without|pass|passed|ok|efficiency|saved|savings)\b")


@dataclass(frozen=True)
class Measure:
    name: str
    #: `share` for a value from 0 to 1, which reads as a percentage. It may be empty.
    unit: str = SHARE
    is_lower_better: bool = False

    @property
    def bounds(self) -> tuple[float, float]:
        return (0.0, 1.0) if self.unit == SHARE else _UNBOUNDED

    @property
    def sign(self) -> int:
        """A difference is a gain if it is positive once it has been multiplied by this."""
        return -1 if self.is_lower_better else 1


def spending_in(column: str) -> Measure | None:
    """The measure of a column whose name says that it holds money, time or tokens."""
    words = " ".join(words_of(column))
    if _TURNED.search(words) or words.endswith(SCORE):
        return None
    for pattern, unit in _SPENDING.items():
        if re.search(rf"\b({pattern})\b", words):
            return Measure(column, unit, is_lower_better=True)
    return None


def measure_of(column: str, values: Floats, is_turned_round: bool = False) -> Measure:
    """What a column's name and values say. A tool's reader may have `turned round` its scale."""
    if spending := spending_in(column):
        return spending
    words = " ".join(words_of(column))
    is_fault = bool(_FAULTS.search(words)) and not _TURNED.search(words)
    are_shares = not ((values < 0) | (values > 1)).any()
    return Measure(column, SHARE if are_shares else "", is_fault and not is_turned_round)
