"""Finds a phrase in a reply, and tells whether the reply asserts it."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from skynet_pipeline.scoring.graders.number_spellings import NUMBER_WORDS

Span = tuple[int, int]
Stance = Literal["asserted", "denied", "guessed"]

_LOOK_ALIKES = re.compile("[‐‑‒–−﹣－’ʼ‘´\u00a0\u202f]")
_PLAIN = dict.fromkeys("‐‑‒–−﹣－", "-") | dict.fromkeys("’ʼ‘´", "'")
#: After a shorter word, a raised digit is a power, as in `cm²`.
_FOOTNOTE = re.compile(r"[⁰¹²³⁴-⁹](?<=[a-z .]{3}.)(?<! [a-z].)(?<! [a-z]{2}.)[⁰¹²³⁴-⁹]*")
#: Chinese, Japanese, Korean and Thai put no space after a word, so each character counts as one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
#: `\w` leaves out accents that stand apart, and the vowel signs of India's scripts.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0970-\u0dff])"
_WORD = re.compile(
    rf"(?:(?<![\w.])-)?\d+(?:[.,]\d+)*{_LETTER}*|{_LETTER}+[+#]*|[{_UNSPACED}$€£¥₽₴₹<>≤≥]"
)
#: It finds the same words in plain English, and far sooner.
_ASCII_WORD = re.compile(r"[a-z][a-z0-9]*[+#]*|(?:(?<![\w.])-)?\d+(?:[.,]\d+)*[a-z0-9]*|[$<>]")
_GOES_ON = re.compile(rf"{_LETTER}|[+#]|(?<=\d)[.,]\d")
_FUNCTION_WORDS = (
    "a an the of in on at to for by with from and or as is are was were be been it its s t that "
    "this these those he she they his her their i you we us who which has have had do does did"
)
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
_LINKS = frozenset(("the", "of", "and", "s"))
_NEVER_SKIPPED = frozenset(
    (
        "not",
        "no",
        "non",
        "never",
        "t",
        "or",
        "nor",
        "without",
        "hundred",
        "thousand",
        "million",
        "billion",
    )
)
#: Prose is full of these, so they are an answer only where a clause ends with them.
_COMMON_WORDS = FUNCTION_WORDS | {"no", "none", "other", "one", "all", "нет", "ні"}
_CLAUSE_END = re.compile(
    r"""[*_`"'”»)\]]*"""
    r"(?:[.,;:!?\n]| *[—(]| -| *$| (?:because|since|as|or|and)\b)"
)

_OPENERS = r"""[\s*_`"'“«(]*"""
_CLOSERS = r"""[*_`"'”»)]*"""
_DENIED_BEFORE = re.compile(
    r"(?:\b(?:not|never|neither|nor|cannot|rather than|instead of|anything but|unlike|не|nicht)"
    r"|n't)(?: (?:think|believe|say|call|consider|sure|really|actually|quite|very|be|been|it|it's"
    rf"|is|this|that|in|at|on|by|about|called|considered|a|an|the))*{_OPENERS}$"
    r"|\b(?:non[- ]|no )$|不是$"
)
_DENIED_AFTER = re.compile(
    rf"{_CLOSERS}(?:(?: is| was| would be|:| -) (?:wrong|incorrect|a common (?:mistake|misc))"
    r"| (?:is|was)(?: not|n't)(?: it\b| the (?!only)| correct| right|[.,;]|$)"
    r"|\? no\b|では(?:な|あり))"
)
_OR = r"(?:or|или|або|чи|oder)"
_GUESSED_BEFORE = re.compile(
    rf"(?:\b{_OR}(?: maybe| perhaps| possibly)?|, (?:maybe|perhaps|possibly)|\beither|\bwhether)"
    rf"(?: in| the| an?)*{_OPENERS}$"
)
_GUESSED_AFTER = re.compile(
    rf"{_CLOSERS}(?:(?:, [^,.;\n]{{1,25}}){{0,6}}(?<! more)(?:,? | \(){_OR} "
    r"|, (?:maybe|perhaps) |\?)"
)
#: Looking for these is far quicker than the patterns, and most clauses have none.
_CUES_BEFORE = re.compile(
    r"no|n't|ne[vi]|than|stead|but|unlike|nicht|or|ther|oder|ayb|haps|ibly|[^ -~]"
)
_MONTH = "january|february|march|april|may|june|july|august|september|october|november|december"
_DAY = r"\d\d?(?:st|nd|rd|th)?\b"
_DATE = re.compile(
    rf"\b(?:{_DAY} (?:of )?(?:{_MONTH})\b|(?:{_MONTH})\b(?: {_DAY})?)(?:(?: ?,| of)? \d{{4}}\b)?"
)
_LIST_MARK = re.compile(r"[,;/\n]| and ")
_NEAR = 48


class Phrase(NamedTuple):
    """An answer or a label, as it is looked for."""

    #: It is folded, and has no article in front.
    text: str
    words: tuple[str, ...]
    #: Whether it is a word that prose would hold by chance.
    is_common: bool


def folded(text: str) -> str:
    """In lower case, and with one kind of hyphen, apostrophe and space."""
    if text.isascii():
        return text.lower()
    plain = _LOOK_ALIKES.sub(lambda found: _PLAIN.get(found[0], " "), _FOOTNOTE.sub("", text))
    return unicodedata.normalize("NFC", plain.casefold())


def words_of(text: str) -> list[str]:
    """Of a folded text."""
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


@lru_cache(maxsize=2**14)
def phrase_of(answer: str) -> Phrase:
    text = folded(answer).strip().removesuffix(".")
    first, _, rest = text.partition(" ")
    if first in ("the", "a", "an") and len(rest) > 1:
        text = rest
    words = tuple(word for word in words_of(text) if word != "the")
    is_letter = len(words) == 1 and len(words[0]) == 1 and words[0].isascii() and words[0].isalpha()
    return Phrase(text, words, is_letter or (len(words) == 1 and words[0] in _COMMON_WORDS))


def literal_spans(phrase: Phrase, text: str) -> list[Span]:
    """Where a folded text has the phrase as it is written, and not as part of a longer word."""
    spans = []
    start = text.find(phrase.text) if phrase.words else -1
    while start >= 0:
        end = start + len(phrase.text)
        if _starts_word(text, start) and (
            _is_unspaced(text[end - 1]) or not _GOES_ON.match(text, end)
        ):
            spans.append((start, end))
        start = text.find(phrase.text, end)
    return _meant(phrase, text, spans)


def spans_of(phrase: Phrase, text: str) -> list[Span]:
    """Where a folded text has the phrase's words in a row, whatever the punctuation."""
    if spans := literal_spans(phrase, text):
        return spans
    if not phrase.words or not all(word in text for word in phrase.words):
        return []
    found = (_ASCII_WORD if text.isascii() else _WORD).finditer(text)
    matches = [match for match in found if match[0] != "the"]
    words, size = tuple(match[0] for match in matches), len(phrase.words)
    spans = [
        (matches[at].start(), matches[at + size - 1].end())
        for at, word in enumerate(words)
        if word == phrase.words[0] and words[at : at + size] == phrase.words
    ]
    return _meant(phrase, text, spans)


def spread_spans(phrase: Phrase, text: str) -> list[Span]:
    """Where a folded text has the content words in order, in the singular or the plural.

    One other word may lie between two of them, as a middle name does. A date may have its day
    before or after the month.
    """
    wanted = [_singular(word) for word in phrase.words if word not in _LINKS]
    if wanted[1:] and wanted[0] in ("in", "at", "on", "by"):
        del wanted[0]
    if phrase.is_common or not wanted:
        return []
    if _DATE.fullmatch(phrase.text):
        dates = _DATE.finditer(text)
        return [date.span() for date in dates if {*wanted} <= {*map(_singular, words_of(date[0]))}]
    matches = [match for match in _WORD.finditer(text) if match[0] not in _LINKS]
    words = [_singular(match[0]) for match in matches]
    spans = []
    for first in (at for at, word in enumerate(words) if word == wanted[0]):
        last = first
        for word in wanted[1:]:
            ahead = words[last + 1 : last + 3]
            if word not in ahead or (ahead[0] != word and not _may_be_skipped(ahead[0])):
                break
            last += 1 + ahead.index(word)
        else:
            spans.append((matches[first].start(), matches[last].end()))
    return spans


def stance_at(text: str, span: Span) -> Stance:
    """What a folded text does with the phrase that it has there."""
    start, end = span
    near = max(0, start - _NEAR)
    has_cue = _CUES_BEFORE.search(text, near, start)
    if (has_cue and _DENIED_BEFORE.search(text, near, start)) or _DENIED_AFTER.match(text, end):
        return "denied"
    if (has_cue and _GUESSED_BEFORE.search(text, near, start)) or _GUESSED_AFTER.match(text, end):
        return "guessed"
    return "guessed" if _is_in_bare_list(text, span) else "asserted"


def ends_clause(text: str, end: int) -> bool:
    return bool(_CLAUSE_END.match(text, end))


def stems_of(words: Sequence[str]) -> set[str]:
    """Rough forms of the content words, which overlook accents and endings."""
    return set(map(_stem, set(words) - FUNCTION_WORDS))


def _singular(word: str) -> str:
    if word in NUMBER_WORDS:
        return str(NUMBER_WORDS[word])
    if word[0].isdigit():
        return re.sub(r"(?<=\d)(?:st|nd|rd|th)$|,(?=\d{3}\b)", "", word)
    return word.removesuffix("s") if len(word) > 3 else word


def _may_be_skipped(word: str) -> bool:
    return word.isascii() and word.isalpha() and word not in _NEVER_SKIPPED


@lru_cache(maxsize=2**16)
def _stem(word: str) -> str:
    if word in NUMBER_WORDS:
        return str(NUMBER_WORDS[word])
    if number := re.match(r"-?\d[\d.,]*", word):
        return number[0].replace(",", "")
    letters = unicodedata.normalize("NFKD", word)
    return re.sub("[\u0300-\u036f]", "", letters).removesuffix("s")[:5].removesuffix("e")


def _starts_word(text: str, start: int) -> bool:
    if start == 0 or text[start - 1] == " " or _is_unspaced(text[start]):
        return True
    if text[start].isdigit() and re.search(r"(?:(?<![\w.])-|\d[.,])$", text[:start][-3:]):
        return False
    return not re.match(_LETTER, text[start - 1])


def _is_unspaced(character: str) -> bool:
    return character >= "\u0e00" and bool(re.match(f"[{_UNSPACED}]", character))


def _meant(phrase: Phrase, text: str, spans: list[Span]) -> list[Span]:
    if not phrase.is_common:
        return spans
    return [
        (start, end)
        for start, end in spans
        if ends_clause(text, end) and not re.search(r"\w['.]$", text[:start][-2:])
    ]


def _is_in_bare_list(text: str, span: Span) -> bool:
    """Whether the text is only three or more short items, of which the phrase is one."""
    if (
        len(text) > 200
        or text.count(",") + text.count("\n") + text.count("/") + text.count(";") < 2
    ):
        return False
    items = [
        item for item in _LIST_MARK.split(f"{text[: span[0]]}x{text[span[1] :]}") if item.strip()
    ]
    return len(items) > 2 and all(len(item.split()) <= 3 for item in items)
