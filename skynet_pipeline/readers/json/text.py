"""JSON text to values, with nothing lost in silence.

The parser is the standard library's: it keeps big integers, can tell a repeated key, and reads
one document after another, so JSON and JSON Lines need no second parser.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any, NoReturn

from skynet_pipeline.errors import DataError
from skynet_pipeline.readers import limits
from skynet_pipeline.readers.text import choose_encoding, open_text
from skynet_pipeline.wording import shortened

_BETWEEN = re.compile(r"\s*")
_HALF_PAIR = re.compile(r"\\u[dD][89a-fA-F]")


class _UnfaithfulError(ValueError):
    """Text that would not come back as it was written."""

    def __init__(self, cause: str, marker: str) -> None:
        super().__init__(cause)
        self.marker = marker


def documents(text: str, too_long: list[str], keeps_digits: bool = False) -> Iterator[Any]:
    """Each JSON document in the text.

    `too_long` gains each number that a float cannot hold. It is rounded, or else kept as text.
    """
    decoder = json.JSONDecoder(
        object_pairs_hook=object_without_repeats,
        parse_constant=_constant,
        parse_float=partial(_float, too_long, keeps_digits),
    )
    may_hold_half_pair = _HALF_PAIR.search(text) is not None
    start = _skip_space(text, 0)
    while start < len(text):
        try:
            value, end = decoder.raw_decode(text, start)
            if may_hold_half_pair:
                json.dumps(value, ensure_ascii=False).encode()
        except RecursionError:
            raise limits.too_deep() from None
        except json.JSONDecodeError as error:
            at = len(text[: error.pos].rstrip()) if error.pos >= len(text) else error.pos
            raise _broken(text, start, at, f"is not valid JSON ({error.msg})") from None
        except UnicodeEncodeError as error:
            escape = re.compile(rf"(?i)\\u{ord(error.object[error.start]):x}").search(text, start)
            cause = "holds half of a \\u surrogate pair, such as a cut emoji"
            raise _broken(text, start, escape.start() if escape else start, cause) from None
        except _UnfaithfulError as error:
            raise _broken(text, start, max(start, text.find(error.marker, start)), error) from None
        except ValueError:
            raise _broken(text, start, start, "holds a number of over 4,300 digits") from None
        yield value
        start = _skip_space(text, end)


def one_document(data: bytes) -> Any:
    """The document of a file that has exactly one, else None."""
    found = list(documents(open_text(data, choose_encoding(data, None)[0]).read(), []))
    check_depth(found)
    return found[0] if len(found) == 1 else None


def check_depth(value: Any) -> None:
    level = [value]
    for _ in range(limits.MAX_DEPTH + 1):
        containers = [each for each in level if isinstance(each, dict | list)]
        if not containers:
            return
        level = [v for each in containers for v in (each.values() if type(each) is dict else each)]
    raise limits.too_deep()


def _skip_space(text: str, start: int) -> int:
    match = _BETWEEN.match(text, start)
    return match.end() if match else start


def _broken(text: str, start: int, fault: int, cause: object) -> DataError:
    first, line = (text.count("\n", 0, at) + 1 for at in (start, fault))
    # A line of JSON Lines that is cut short shows as a fault on the line after it.
    begun = f", in the value begun on line {first}" if 1 < first < line else ""
    return DataError(f"line {line} {cause}{begun}. Correct it and save the file.")


def object_without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        last = [value for other, value in pairs if other == key][-1]
        cause = f"or one near it repeats the key {shortened(key)!r}, which would lose a value"
        raise _UnfaithfulError(cause, json.dumps(last, ensure_ascii=False))
    return values


def _constant(word: str) -> NoReturn:
    raise _UnfaithfulError(f"holds {word}, which JSON does not allow; write null", word)


def _float(too_long: list[str], keeps_digits: bool, digits: str) -> float | str:
    if math.isinf(number := float(digits)):
        raise _UnfaithfulError(f"holds {shortened(digits)}, too large a number; quote it", digits)
    # Programs write a float with up to 17 significant digits, and mean just that float.
    if len(digits) > 17 or not number:
        significant = digits.lower().partition("e")[0].replace(".", "").strip("-0")
        if len(significant) > (17 if number else 0):
            too_long.append(digits)
            return digits if keeps_digits else number
    return number
