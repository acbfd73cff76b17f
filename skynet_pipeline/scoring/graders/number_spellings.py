"""Rewrites the many ways to spell a number into the few that the grader reads."""

import re
import unicodedata

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: at for at, word in enumerate(_SMALL.split())}
NUMBER_WORDS |= {word: 10 * at for at, word in enumerate(_TENS.split(), 2)}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "tenth": 10}
#: The power of ten that each word stands for. Russian and Ukrainian words are given by their stems.
_POWERS = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_STEMS = {"тыс": 3, "тис": 3, "млн": 6, "миллион": 6, "мільйон": 6, "млрд": 9, "миллиард": 9}
_STEMS |= {"мільярд": 9}
_SUFFIXES = {"k": 3, "K": 3, "M": 6, "B": 9, "bn": 9}
_SCALES = _POWERS | _STEMS | _SUFFIXES
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_TIMES_TEN = r"(?<=\d)\s*(?:[×x*·]|\\times|\\cdot)\s*10"
_REWRITES = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        # LaTeX, and the calculator's notes in GSM8K.
        (r"\\[dt]?frac(?:\{(-?\d+)\}|(\d))(?:\{(\d+)\}|(\d))", r" \1\2/\3\4"),
        (r"(?<=[-−]) (?=\d+/\d)(?<![\d)] - )", ""),
        (r"\{,\}|,\\!|\\,(?=\d)", ","),
        (r"<<[^<>\n]*>>|\\(?=[$%])|\\(?:text|math)[a-z]*", ""),
        # Fractions.
        (r"[¼-¾⅐-⅞]", lambda e: " " + unicodedata.normalize("NFKC", e[0]).replace("⁄", "/")),
        (r"(?<=\d) and a half\b", " 1/2"),
        # Powers of ten.
        (rf"{_TIMES_TEN}\^[{{(]?(-?\d+)[}})]?", r"e\1"),
        (rf"{_TIMES_TEN}(⁻?[⁰¹²³⁴-⁹]+)", lambda e: f"e{e[1].translate(_RAISED)}"),
        (
            rf"(?<=\d)(?:\s(?i:({'|'.join(_POWERS)})|({'|'.join(_STEMS)})(?:[ая]\w*|[иі]в?|ов)?)"
            rf"|({'|'.join(_SUFFIXES)}))\b",
            lambda e: f"e{_SCALES[e[3] or (e[1] or e[2]).lower()]}",
        ),
        # Groups of digits as in 1.234,50 or 2.500.000, and in India's 25,00,000.
        (
            r"(?<![\d.,])[1-9]\d{0,2}(?:(?:\.\d{3}){2,}(?!\.?\d)|(?:\.\d{3})+(?=,\d))",
            lambda e: e[0].replace(".", " "),
        ),
        (r"(?<![\d.,])\d\d?(?:,\d\d)+,\d{3}(?!\d)", lambda e: e[0].replace(",", "")),
        (r"(?i)(?<![\d%] )\b(?:negative|минус|мінус) (?=\d)|(?:^\W*|(?<=\bis ))minus (?=\d)", "-"),
    )
]
_WORD = "|".join((*NUMBER_WORDS, *_POWERS))
_IN_WORDS = re.compile(
    rf"(?i)\b(?P<whole>(?:{_WORD})(?:(?:[ -]|(?<=dred) and |(?<=sand) and )(?:{_WORD}))*)"
    rf"(?:[ -](?P<part>{'|'.join(_PARTS)})s?)?\b"
)
#: Anywhere else, `one` is as likely to be a pronoun.
_BEFORE_ONE = re.compile(r"(?i)(^\W*|\b(is|are|only|just|exactly|or|has|have) \W*)$")


def in_digits(text: str) -> str:
    """English number words count only where there are no digits, since prose is full of them."""
    if not re.search(r"\d", text):
        text = _IN_WORDS.sub(_digits_of_words, text)
    for pattern, plain in _REWRITES:
        text = pattern.sub(plain, text)
    return text


def _digits_of_words(found: re.Match[str]) -> str:
    before, after = found.string[: found.start()][-20:], found.string[found.end() :]
    if found[0].lower() == "one" and (after.startswith(" of") or not _BEFORE_ONE.search(before)):
        return found[0]
    total = group = 0
    for word in re.findall(rf"\b(?:{_WORD})\b", found["whole"].lower()):
        if word in NUMBER_WORDS:
            # Words such as `one two` or `nineteen eighty` do not add up.
            if group % (10 if NUMBER_WORDS[word] < 10 else 100) or 10 <= group % 100 < 20:
                return found[0]
            group += NUMBER_WORDS[word]
        elif word == "hundred":
            group = (group or 1) * 100
        else:
            total, group = total + (group or 1) * 10 ** _POWERS[word], 0
    return f"{total + group}" + (f"/{_PARTS[found['part'].lower()]}" if found["part"] else "")
