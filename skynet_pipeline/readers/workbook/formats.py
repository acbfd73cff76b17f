"""What a sheet shows for a number, by the format codes of ECMA-376, part 1, section 18.8.31."""

import math
import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

#: Excel keeps, and shows, no more significant digits than this.
DIGITS = 15

_Tokens = tuple[str, ...]

_ELAPSED = re.compile(r"(?i)\[(h+|m+|s+)\]")
_TOKEN = re.compile(r'(?is)"[^"]*"|\[[^\]]*\]|[\\_*].|general|e[+-]|.')
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+\.?\d*)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
#: What each placeholder shows where the number has no digit for it.
_PADDING = {"0": "0", "#": "", "?": " "}
_LONGEST_CODE = 255
_ROUNDING = Context(prec=2_000, rounding=ROUND_HALF_UP)
_GROUPED = r"(0|[1-9]\d{0,2}(%s\d{3})+|[1-9]\d*)?(%s\d*)?(E[+-]?\d+)?"
#: A bare number with a decimal point or a decimal comma, and what may separate its thousands.
_BARE_NUMBERS = [
    (re.compile(_GROUPED % (separators, re.escape(mark)), re.I), separators, mark)
    for separators, mark in ((r"[,'\u2019\s]", "."), (r"[.\s]", ","))
]


def is_elapsed(code: str) -> bool:
    return _ELAPSED.search(code) is not None


def formats_numbers(code: str) -> bool:
    """False for General, text, dates and times."""
    return bool(_sections(code))


def as_shown(number: float, code: str) -> str | None:
    """Without the padding that aligns it. None where the code does not format numbers."""
    if not (sections := _sections(code)) or not math.isfinite(number):
        return None
    tokens, has_sign = _section_for(number, sections)
    size = Decimal(f"{abs(number):.{DIGITS}g}").scaleb(2 * tokens.count("%"))
    if not any(token in _PADDING for token in tokens):
        plain = f"{abs(number):.{DIGITS}g}"
        text = "".join(plain if e in ("general", "@") else _literal(e) for e in tokens)
    elif exponent := next((token for token in tokens if token.lower() in ("e+", "e-")), None):
        text = _scientific(size, tokens, exponent)
    elif "/" in tokens and tokens[tokens.index("/") - 1] in _PADDING:
        text = _fraction(size, tokens)
    else:
        text = _decimal(size, tokens)
    return "-" * (has_sign and re.search("[1-9]", text) is not None) + text.strip()


def is_same_number(shown: str, number: float, tolerance: float = 1e-14) -> bool:
    """Whether the text only restyles the number, with separators, last zeros or brackets."""
    if shown == "-":
        return number == 0
    size = re.sub(r"^[-\u2212](.*)|^\((.*)\)$", r"\1\2", shown)
    return (
        (size != shown) == (number < 0)
        and re.match(r"[.,]?\d", size) is not None
        and any(
            math.isclose(
                float(re.sub(separators, "", size).replace(mark, ".")),
                abs(number),
                rel_tol=tolerance,
            )
            for pattern, separators, mark in _BARE_NUMBERS
            if pattern.fullmatch(size)
        )
    )


@lru_cache(maxsize=1024)
def _sections(code: str) -> tuple[_Tokens, ...]:
    """The parts for positive numbers, negative ones and zero. A fourth part is for text."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:_LONGEST_CODE]):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append("general" if token.lower() == "general" else token)
    if "@" in sections[-1]:
        sections.pop()
    tokens = [token for section in sections[:3] for token in section]
    is_moment = is_elapsed(code) or any(token.lower() in tuple("dmyhs") for token in tokens)
    is_general = len(sections) < 2 and "".join(map(_literal, tokens)).strip() in ("", "general")
    return () if is_moment or is_general else tuple(map(tuple, sections[:3]))


def _section_for(number: float, sections: tuple[_Tokens, ...]) -> tuple[_Tokens, bool]:
    """With it comes whether a minus is put first. A part for negative numbers has its own."""
    usual = [(">" if len(sections) > 2 else ">=", "0"), ("<", "0")]
    for at, tokens in enumerate(sections):
        given = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
        if not given and at == len(sections) - 1:
            is_for_negatives = at == 1 and not any(map(_CONDITION.fullmatch, sections[0]))
            return tokens, number < 0 and not is_for_negatives
        sign, bound = given.groups() if given else usual[at]
        if _COMPARISONS[sign](number, float(bound)):
            return tokens, number < 0 and not (sign in ("<", "<=", "=") and float(bound) <= 0)
    return ("general",), number < 0


def _decimal(size: Decimal, tokens: _Tokens) -> str:
    point = tokens.index(".") if "." in tokens else len(tokens)
    shape = "".join("0" if e in _PADDING else e if e in ",." else "x" for e in tokens)
    thousands = sum(map(len, re.findall(r"(?<=[0.]),+(?![,0])", shape)))
    places = shape[point:].count("0")
    rounded = _ROUNDING.quantize(size.scaleb(-3 * thousands), Decimal(1).scaleb(-places))
    whole, _, fraction = f"{rounded:f}".partition(".")
    text = _whole(whole.lstrip("0"), tokens[:point], bool(re.search("0,+0", shape[:point])))
    digits = iter(fraction.rstrip("0"))
    return text + "".join(
        next(digits, _PADDING[token]) if token in _PADDING else _literal(token)
        for token in tokens[point:]
    )


def _whole(digits: str, tokens: _Tokens, is_grouped: bool = False) -> str:
    """Placeholders are filled from the right, and the first takes the digits that are left."""
    places = [at for at, token in enumerate(tokens) if token in _PADDING]
    parts, written = list(map(_literal, tokens)), 0
    for at in reversed(places):
        cut = 0 if at == places[0] else -1
        digits, taken = digits[:cut], digits[cut:] or _PADDING[tokens[at]]
        parts[at] = ""
        for digit in reversed(taken):
            starts_group = is_grouped and written and written % 3 == 0 and digit != " "
            parts[at] = digit + ("," if starts_group else "") + parts[at]
            written += 1
    return "".join(parts) + digits


def _scientific(size: Decimal, tokens: _Tokens, mark: str) -> str:
    first, last = tokens[: tokens.index(mark)], tokens[tokens.index(mark) + 1 :]
    point = first.index(".") if "." in first else len(first)
    step = max(1, sum(token in _PADDING for token in first[:point]))
    unit = Decimal(1).scaleb(-sum(token in _PADDING for token in first[point:]))
    power = size.adjusted() // step * step if size else 0
    if _ROUNDING.quantize(size.scaleb(-power), unit) >= 10**step:
        power += step
    sign = "-" if power < 0 else mark[1].strip("-")
    return _decimal(size.scaleb(-power), first) + mark[0] + sign + _whole(str(abs(power)), last)


def _fraction(size: Decimal, tokens: _Tokens) -> str:
    start = end = slash = tokens.index("/")
    while start and tokens[start - 1] in _PADDING:
        start -= 1
    while end + 1 < len(tokens) and re.fullmatch("[0-9#?]", tokens[end + 1]):
        end += 1
    before, after = tokens[:start], "".join(map(_literal, tokens[end + 1 :]))
    below = "".join(tokens[slash + 1 : end + 1])
    if below.isdigit() and (denominator := int(below)):
        numerator = int((size * denominator).to_integral_value(ROUND_HALF_UP))
    else:
        nearest = Fraction(size).limit_denominator(max(1, 10 ** len(below) - 1))
        numerator, denominator = nearest.as_integer_ratio()
    if not any(token in _PADDING for token in before):
        return f"{_whole('', before)}{numerator}/{denominator}{after}"
    whole, numerator = divmod(numerator, denominator)
    if not numerator:
        return _whole(str(whole), before).rstrip() + after
    return f"{_whole(str(whole or ''), before)}{numerator}/{denominator}{after}"


def _literal(token: str) -> str:
    """The text that a token shows. Colours, conditions, locales and padding show none."""
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*,":
        return ""
    return token[1:-1] if token[0] == '"' else token.removeprefix("\\")
