"""The grader of numbers."""

import re
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from skynet_pipeline.scoring.graders.float32 import is_float32_of
from skynet_pipeline.scoring.graders.model import (
    BLANK,
    REPEATS,
    Expected,
    Mark,
    Reply,
    grader,
    right,
    unanswered,
    unjudged,
    unsure,
)
from skynet_pipeline.scoring.graders.number_spellings import in_digits
from skynet_pipeline.scoring.graders.phrases import stance_at
from skynet_pipeline.scoring.graders.statements import REFUSAL, standing, stated
from skynet_pipeline.wording import shortened

_SIGNS = "$€£¥₽₴₹"
_NUMBER = re.compile(
    rf"""(?<![A-Za-z\d_.^])(?<!\d[,:/])(?<![A-Z]-)(?<!\^\{{)
    (?:(?<![\w)])(?P<minus>[-−–])[{_SIGNS}]?)? (?:(?P<whole>\d{{1,20}})\ +(?=\d\d?/\d))?
    (?: (?P<grouped>[1-9]\d{{0,2}}(?P<gap>[,\u0020\u00a0\u202f'])\d{{3}}(?:(?P=gap)\d{{3}})*)(?!\d)
        (?P<cents>\.\d+|(?<![,]\d\d\d),\d+)?
      | (?P<plain>\d{{1,200}}(?:[.,]\d{{1,200}})?|\.\d{{1,200}}) )
    (?:[eE](?P<power>[-+]?\d{{1,3}}))? (?:/(?P<under>[1-9]\d{{0,20}}))?
    (?!\d|[.:/]\d) (?P<percent>\s?%|\ percent\b)?""",
    re.VERBOSE | re.ASCII,
)
_GAP = rf"[\s{_SIGNS}*({{]*"
#: What lies between two numbers of which a reply does not choose one.
_HEDGE = re.compile(
    rf"(?i)[^\d.\n=]{{0,15}}\b(or|или|або|чи)\b{_GAP}(maybe|perhaps|possibly)?{_GAP}|[-–]"
)
_DENIAL = re.compile(rf"(?i)(\bnot|n['’]t|\bне|\bstep)\s{_GAP}$")
_OPERATOR = r"(?:[-+×÷/·x]|(?<!\*)\*(?!\*)|\\times|\\cdot)"
#: A number with one of these before or after it is only a bound, or a term of an expression.
_TERM_BEFORE = re.compile(
    rf"(?i)(\d ?{_OPERATOR}|√|sqrt|\\frac|[<≤≥]|(?<![-=>\w/])>|\b(more|less|greater|fewer) than"
    rf"|\bbetween( \S+ and)?)[ {_SIGNS}({{]*$"
)
_TERM_AFTER = re.compile(
    rf" ?{_OPERATOR} ?[{_SIGNS}(]?\d|[\^²³]|[xyi]\b|\}}\{{| ?[*/]? ?(π|\\?pi\b|√|\\?sqrt)"
)
#: Leads to a circumstance of the answer, as in `$18 for 9 eggs`.
_CIRCUMSTANCE = re.compile(
    r"(?i)\b(the|all|(?<!total )of|for|from|after|in|over|at|per|each|every|with|on"
    r"|by \w+ing|[зн]а|в|из|з)"
    rf"\s{_GAP}$"
)
_CLAUSE_END = re.compile(r"[.;,]\s|\s(?:because|since|as|which)\s|\s\((?=[^()]*\)\W*$)")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\\!)\s+|\n")
_EXPLANATION = re.compile(
    r"(?i)\s(?:because|since|потому что|так как|бо)\s(?:(?!, ).)*$|\s\([^()]*\)\W*$"
)
_LAST_STEP = re.compile(r"(?i)=|\b(?:so|therefore|thus|leaving|which|значит|итого|отже)\b")
#: A reply that opens with a number and nothing else, and then explains it.
_OPENING = re.compile(
    rf"[\s*]*(-?[{_SIGNS}]?\d[\d.,/]*%?)(?:(?: [^\W\d]+)?[*. ]*\n\s*\n|[*. ]*\n(?=[^\W\d])"
    r"|(?<!\b1)\**\.\** (?=[^\W\d]))"
)
_YEAR = re.compile(r"1\d{3}|20\d\d")
#: How much of a reply's end is searched, where it states no answer.
_TAIL = 2_000


class Amount(NamedTuple):
    value: Fraction
    spelling: str
    is_percent: bool

    def equals(self, other: "Amount") -> bool:
        """`25%` is 25, since the question may ask for a percentage, and it is also 0.25."""
        if self.is_percent == other.is_percent or self.value == other.value:
            return self.value == other.value
        percent, share = (self, other) if self.is_percent else (other, self)
        return abs(share.value) < 1 and percent.value == 100 * share.value


@grader
def number(expected: Expected, reply: Reply) -> Mark:
    """The same final number. A worked answer gives its own."""
    wanted = [found for each in expected.answers if (found := final_number(each)) is not None]
    if not wanted:
        return unjudged("the expected answer has no number")
    if not reply.text.strip():
        return BLANK
    if " " in expected.question and reply.text.strip() == expected.question.strip():
        return REPEATS
    with suppress(ValueError):
        given = float(reply.text)
        if any(is_float32_of(float(answer), given) for answer in expected.answers):
            return right("it is the expected number, as 32 bits hold it")
    if (said := final_number(reply.text)) is None:
        return unanswered("it settles on no number")
    if any(map(said.equals, wanted)):
        spelling = expected.answers[0] if expected.labels else said.spelling
        return Mark(1.0, f"its final number is {said.spelling}", found=spelling)
    if mark := _mark_of_earlier_number(wanted, reply.text, expected.question):
        return mark
    label = expected.labels and (
        expected.labels.spelling_of(said.spelling) or expected.labels.spelling_of(str(said.value))
    )
    reason = f"its final number is {said.spelling}, not {wanted[0].spelling}"
    return Mark(0.0, reason, found=label or said.spelling)


def _mark_of_earlier_number(wanted: list[Amount], text: str, question: str) -> Mark | None:
    """Prose that states no answer and does no sum may give the number, and then add others."""
    text = standing(text)
    if "=" in text or _statement(text) or _OPENING.match(text):
        return None
    asked = {found[0] for found in _numbers(question)}
    # The reply to a problem with several numbers is working, which ends on its answer.
    is_fact = bool(question) and len(asked) < 2 and not _LAST_STEP.search(text.replace("which", ""))
    for at, sentence in enumerate(_SENTENCE_END.split(text.strip()[:_TAIL])):
        numbers = _numbers(in_digits(sentence))
        years = [found for found in numbers if _YEAR.fullmatch(found[0])]
        new = [found for found in numbers if found[0] not in asked and found not in years]
        for found in numbers:
            amount = _settled(found, numbers)
            if amount is None or not any(map(amount.equals, wanted)):
                continue
            is_alone = years == [found] or (is_fact and new == [found])
            if at == 0 and is_alone and stance_at(found.string.lower(), found.span()) == "asserted":
                return Mark(1.0, f"it opens with {amount.spelling}", found=amount.spelling)
            return unsure("it has the expected number, but ends on another")
    return None


def is_numeric(answer: str) -> bool:
    """Whether an expected answer is a number, or working that ends by stating one."""
    before, _, last = answer.strip().rpartition("\n")
    return _is_number(_statement(last) or ("" if before else last))


def final_number(text: str) -> Amount | None:
    """None if there is none, or several are on offer."""
    # Most replies state their answer on the last line, and those lines repeat.
    if (found := _of_last_line(text.rstrip().rpartition("\n")[2])) is not None:
        return found
    text = standing(text)
    if (statement := _statement(text)) and _numbers(line := in_digits(statement)):
        return _of_statement(line)
    if opening := _OPENING.match(text):
        return _of_statement(in_digits(opening[1]))
    has_digits = re.search(r"\d", text)
    for sentence in reversed(_SENTENCE_END.split(text[-_TAIL:])):
        if REFUSAL.search(sentence):
            return None
        if has_digits and not re.search(r"\d", sentence):
            continue
        plain = in_digits(sentence)
        for part in (_EXPLANATION.split(plain)[0], plain):
            if numbers := _numbers(part):
                return _of_conclusion(part, numbers)
    return None


@lru_cache(maxsize=2**14)
def _is_number(text: str) -> bool:
    # A letter after the digits is as likely to be part of a name, as in `4K` or `12B`.
    if not re.search(r"\d", text) or re.search(r"\d[kKMB]", text):
        return False
    bare = in_digits(text).strip(f"{_SIGNS}* ").removesuffix(".").rstrip(f"{_SIGNS}* ")
    found = _NUMBER.fullmatch(bare)
    return found is not None and not re.match(r"0\d", found["plain"] or "")


@lru_cache(maxsize=2**14)
def _of_last_line(line: str) -> Amount | None:
    statement = _statement(standing(line))
    return _of_statement(in_digits(statement)) if statement else None


def _statement(text: str) -> str | None:
    """A last line such as `A: 18` states an answer too."""
    last = text.rstrip().rpartition("\n")[2]
    return last[2:] if last.startswith("A:") else stated(text)


def _of_statement(line: str) -> Amount | None:
    """The first number, or the result of the sum that it begins."""
    if not (numbers := _numbers(line)):
        return None
    end = _CLAUSE_END.search(line, numbers[0].end())
    result = line.rfind("=", 0, end.start() if end else None)
    return _settled(next((e for e in numbers if e.start() > result), numbers[0]), numbers)


def _of_conclusion(sentence: str, numbers: list[re.Match[str]]) -> Amount | None:
    """The result of the last step's sum, or else a number in bold, or else the main one."""
    steps = list(_LAST_STEP.finditer(sentence, 0, numbers[-1].start()))
    late = [each for each in numbers if not steps or each.start() >= steps[-1].end()]
    if steps and steps[-1][0] == "=":
        return _settled(late[0], numbers)
    bold = [each for each in late if sentence.count("**", 0, each.start()) % 2]
    main = [each for each in bold or late if not _follows(_CIRCUMSTANCE, each)]
    return _settled((main or bold or late)[-1], numbers)


def _settled(chosen: re.Match[str], numbers: list[re.Match[str]]) -> Amount | None:
    """None if the number is only a term, or another is offered beside it."""
    if _follows(_TERM_BEFORE, chosen) or _TERM_AFTER.match(chosen.string, chosen.end()):
        return None
    amount = _amount(chosen)
    for other in filter(lambda each: each is not chosen, numbers):
        first, second = sorted((chosen, other), key=re.Match.start)
        is_rival = _HEDGE.fullmatch(chosen.string, first.end(), second.start())
        if is_rival and not amount.equals(_amount(other)):
            return None
    return amount


def _numbers(text: str) -> list[re.Match[str]]:
    """A number that is only denied, or that counts the steps, is left out."""
    return [each for each in _NUMBER.finditer(text) if not _follows(_DENIAL, each)]


def _follows(words: re.Pattern[str], found: re.Match[str]) -> bool:
    return bool(words.search(found.string, max(0, found.start() - 30), found.start()))


def _amount(found: re.Match[str]) -> Amount:
    digits = found["plain"] or found["grouped"].replace(found["gap"], "") + (found["cents"] or "")
    value = Fraction(f"{digits[:400].replace(',', '.')}e{found['power'] or 0}")
    value = int(found["whole"] or 0) + value / int(found["under"] or 1)
    spelling = shortened(found[0], 30)
    return Amount(-value if found["minus"] else value, spelling, bool(found["percent"]))
