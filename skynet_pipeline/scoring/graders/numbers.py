"""The grader of numbers."""

import re
from fractions import Fraction
from functools import lru_cache

from skynet_pipeline.scoring.graders.model import (
    BLANK,
    Expected,
    Mark,
    Reply,
    grader,
    right,
    unanswered,
    unjudged,
    wrong,
)
from skynet_pipeline.scoring.graders.statements import stated
from skynet_pipeline.wording import shortened

_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "тыс": 10**3, "млн": 10**6}
_SIGNS = "$€£¥₽₴₹"
_NUMBER = re.compile(
    rf"""(?<![A-Za-z\d_.^])(?<!\d[,:/])(?:(?<![\w)])(?P<minus>[-−–])[{_SIGNS}]?)?
    (?: (?P<grouped>[1-9]\d{{0,2}}(?P<gap>[,\u0020\u00a0\u202f'])\d{{3}}(?:(?P=gap)\d{{3}})*)(?!\d)
        (?P<cents>\.\d+|(?<![,]\d\d\d),\d+)?
      | (?P<plain>\d{{1,200}}(?:[.,]\d{{1,200}})?|\.\d{{1,200}}) )
    (?:[eE](?P<power>[-+]?\d{{1,3}}))? (?:/(?P<under>[1-9]\d{{0,20}}))?
    (?![\d^]|[.:/]\d) (?:\s(?P<scale>{"|".join(_SCALES)})\b)?""",
    re.VERBOSE | re.ASCII,
)
_LATEX = (
    (re.compile(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}"), r"\1/\2"),
    (re.compile(r"\{,\}|,\\!|\\,"), ","),
    (re.compile(r"<<[^<>\n]*>>|\\(?=[$%])"), ""),
)
#: What lies between two numbers of which a reply does not choose one.
_HEDGE = re.compile(
    rf"(?i)[^\d.\n=]{{0,15}}\b(or|или|або)\b[\s{_SIGNS}*]*(maybe|perhaps)?[\s{_SIGNS}*]*|[-–]"
)
_DENIAL = re.compile(rf"(?i)(\bnot|n't|\bне)\s+[{_SIGNS}*]*$")
#: How much of a reply's end is searched, where it states no answer.
_TAIL = 2_000


@grader
def number(expected: Expected, reply: Reply) -> Mark:
    """The same final number. A worked answer gives its own."""
    wanted = [found for each in expected.answers if (found := _expected(each)) is not None]
    if not wanted:
        return unjudged("the expected answer has no number")
    if not reply.text.strip():
        return BLANK
    if (said := final_number(reply.text)) is None:
        return unanswered("it settles on no number")
    value, spelling = said
    if any(value == each for each, _ in wanted):
        return right(f"its final number is {spelling}")
    return wrong(f"its final number is {spelling}, not {wanted[0][1]}")


def is_numeric(answer: str) -> bool:
    """Whether an expected answer is a number, or working that ends by stating one."""
    lines = answer.strip().splitlines()
    if not lines:
        return False
    last = _plain(_stated(answer if "\\boxed" in lines[-1] else lines[-1]) or answer)
    found = _NUMBER.fullmatch(last.strip(f"{_SIGNS}%* ").removesuffix(".").rstrip(f"{_SIGNS}%* "))
    return found is not None and not re.match(r"0\d", found["plain"] or "")


def final_number(text: str) -> tuple[Fraction, str] | None:
    """The value, and how it is spelt. None if there is none, or several are on offer."""
    if (statement := _stated(text)) and (numbers := _numbers(statement.rpartition("=")[2])):
        chosen, rival = numbers[0], numbers[1:2]
    elif numbers := _numbers(text[-_TAIL:]):
        chosen, rival = numbers[-1], numbers[-2:-1]
    else:
        return None
    for other in rival:
        first, second = sorted((chosen, other), key=re.Match.start)
        if _HEDGE.fullmatch(chosen.string, first.end(), second.start()) and _value(other) != _value(
            chosen
        ):
            return None
    return _value(chosen), shortened(chosen[0], 30)


_expected = lru_cache(maxsize=2**16)(final_number)


def _stated(text: str) -> str | None:
    """A last line such as `A: 18` states an answer too."""
    last = text.rstrip().rpartition("\n")[2]
    return last[2:] if last.startswith("A:") else stated(text)


def _plain(text: str) -> str:
    if "\\" in text or "<<" in text or "{" in text:
        for pattern, plain in _LATEX:
            text = pattern.sub(plain, text)
    return text


def _numbers(text: str) -> list[re.Match[str]]:
    """A number that is only denied is left out."""
    text = _plain(text)
    found = _NUMBER.finditer(text)
    return [e for e in found if not _DENIAL.search(text, max(0, e.start() - 10), e.start())]


def _value(found: re.Match[str]) -> Fraction:
    digits = found["plain"] or found["grouped"].replace(found["gap"], "") + (found["cents"] or "")
    value = Fraction(f"{digits[:400].replace(',', '.')}e{found['power'] or 0}")
    value *= Fraction(_SCALES.get(found["scale"], 1), int(found["under"] or 1))
    return -value if found["minus"] else value
