"""What Excel shows for a number, where its format makes that differ from the number itself."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

#: Excel keeps, and shows, no more significant digits than this.
DIGITS = 15

_ELAPSED = re.compile(r"(?i)\[(h+|m+|s+)\]")
_TOKEN = re.compile(r'(?is)"[^"]*"|\[[^\]]*\]|[\\_*].|general|e[+-]|.')
_PLACEHOLDERS = ("0", "#", "?")


@dataclass(frozen=True)
class _Format:
    before: str
    #: From the first placeholder for a digit to the last.
    digits: str
    after: str
    scale: float


def is_elapsed(code: str) -> bool:
    return _ELAPSED.search(code) is not None


def may_change_reading(code: str) -> bool:
    return _parsed(code) is not None


def changed_reading(number: float, code: str) -> str | None:
    """How the number is shown, or None if a reader would take that for the same number.

    Thousands separators and zeros after the last decimal change nothing. Only the format's first
    section is followed, since the others mostly restyle it for negative numbers.
    """
    form = _parsed(code)
    if form is None or not math.isfinite(number):
        return None
    if form.digits == "general":
        return f"{form.before}{number:.{DIGITS}g}{form.after}"
    whole, _, fraction = form.digits.partition(".")
    if not set(form.digits) <= set("0#?,."):
        return f"formatted as {code}"
    places = len(fraction.replace(",", ""))
    # Excel rounds a half away from zero, and Python would round it to the even digit.
    plain = f"{abs(number) * form.scale * (1 + 2**-52):.{places}f}"
    padded = plain.zfill(whole.count("0") + (places and places + 1))
    is_same = math.isclose(float(plain), abs(number), rel_tol=1e-14)
    if is_same and padded == plain and not form.before and not form.after:
        return None
    return f"{'-' if number < 0 else ''}{form.before}{padded}{form.after}"


@lru_cache(maxsize=1024)
def _parsed(code: str) -> _Format | None:
    """None for General, text, dates and times."""
    tokens = _TOKEN.findall(code)
    tokens = tokens[: tokens.index(";")] if ";" in tokens else tokens
    if is_elapsed(code) or any(token.lower() in tuple("dmyhs@") for token in tokens):
        return None
    tokens = ["general" if token.lower() == "general" else token for token in tokens]
    places = [at for at, token in enumerate(tokens) if token in (*_PLACEHOLDERS, "general")]
    if not places:
        # Words in place of the number, as in "Yes";;"No", or nothing at all.
        return _Format("", code, "", 1) if '"' in code or code.startswith(";") else None
    first, end = places[0], places[-1] + 1
    first -= tokens[first - 1 : first] == ["."]
    thousands = len(tail := "".join(tokens[end:])) - len(tail.lstrip(","))
    before, after = (
        "".join(map(_literal, part)) for part in (tokens[:first], tokens[end + thousands :])
    )
    digits = "".join(tokens[first:end])
    if digits == "general" and not (before + after).strip():
        return None
    scale = 100.0 ** min(tokens.count("%"), 9) / 1000.0 ** min(thousands, 9)
    return _Format(before.lstrip(), digits, after.rstrip(), scale)


def _literal(token: str) -> str:
    """The text that a token shows. Colours, conditions, locales and padding show none."""
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*":
        return ""
    return token[1:-1] if token[0] == '"' else token[-1]
