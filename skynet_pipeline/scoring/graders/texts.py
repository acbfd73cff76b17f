"""The graders of plain text."""

import re
import unicodedata
from functools import lru_cache

from skynet_pipeline.scoring.graders.model import (
    BLANK,
    Expected,
    Mark,
    Reply,
    grader,
    right,
    unsure,
    wrong,
)
from skynet_pipeline.scoring.graders.open_answers import OTHER_TEXT, mark_of_prose
from skynet_pipeline.scoring.graders.phrases import folded, literal_spans, phrase_of
from skynet_pipeline.scoring.graders.statements import standing, stated
from skynet_pipeline.table.column import as_text

_FENCE = re.compile(r"(?s)```(?:[\w-]*[ \t]*\r?\n)?(.*?)```")
#: Bold type, code type or quotation marks around a whole reply.
_WRAPPED = re.compile(r"(?:\*\*|[`\"“«])([^*`\"“”«»]+)(?:\*\*|[`\"”»])\.?")
#: In a formula or a query, every sign counts, and more around it makes it another.
_FORMULA = re.compile(r"(?is)\\[a-z]{2}|[=^]|\w ?[+*] ?\w|^[(\[].*,.*[)\]]$|^select\b.*\bfrom\b")
_LATEX_LAYOUT = re.compile(
    r"\\(?:left|right|text\w*|math\w+|[,;!()\[\]])|(?<=\\)[dt](?=frac)|[\s$]"
)
_SAME = right("it is the expected text")
OTHER_FORM = unsure("it has the expected answer, but in another form")


@grader
def text(expected: Expected, reply: Reply) -> Mark:
    """The expected text, by itself or as what a longer reply states."""
    if reply.value is not None and reply.text in expected.answers:
        return Mark(1.0, _SAME.reason, found=reply.text)
    said = _tidy(reply.text)
    if reply.value is None or (not said and all(map(str.strip, expected.answers))):
        return BLANK
    if mark := _mark_of_whole(expected, said):
        return mark
    if expected.needs_judge:
        return unsure("its answer is long, and a reply may put it in other words")
    kept = standing(said)
    statement = stated(kept)
    mark = _mark_of_part(expected, kept if statement is None else statement)
    if statement is None and kept == said:
        return mark
    # What looked like a statement or a correction may have been a remark after the answer.
    if mark is OTHER_TEXT and _mark_of_part(expected, said).status != "wrong":
        return unsure("it has the expected answer or part of it, but ends on something else")
    return mark if mark.found else mark._replace(found=statement)


def _mark_of_whole(expected: Expected, said: str) -> Mark | None:
    """None unless the text is nothing but an answer or a label."""
    wrapped = _WRAPPED.fullmatch(said)
    if wrapped and (mark := _mark_of_whole(expected, wrapped[1])):
        return mark
    form = loose(said)
    answer = next((answer for answer in expected.answers if _loose_answer(answer) == form), None)
    if answer is None:
        label = expected.labels and expected.labels.spelling_of(said)
        if label and loose(label) == form:
            return Mark(0.0, "it is another label", found=label)
        return None
    answers = set(map(_tidy, expected.answers)) if expected.look_alikes else set()
    if expected.look_alikes and said not in answers:
        for spelling in (said, _without_stop(said)):
            if spelling in expected.look_alikes and spelling not in answers:
                return wrong("it is another label, which is spelt almost alike")._replace(
                    found=spelling
                )
        if _without_stop(said) not in answers:
            return unsure("it could be either of two labels that are spelt almost alike")
    return Mark(1.0, _SAME.reason, found=answer)


def _mark_of_part(expected: Expected, said: str) -> Mark:
    if len(said) < 80 and (mark := _mark_of_whole(expected, said)):
        return mark
    if not all(map(_is_formula, expected.answers)):
        return mark_of_prose(expected, said)
    given = _plain_formula(said)
    for answer in expected.answers:
        wanted = _plain_formula(answer)
        if wanted == given:
            return Mark(1.0, "it is the expected formula", found=answer)
        if wanted in given or set(re.findall(r"\w+", wanted)) <= set(re.findall(r"\w+", given)):
            return unsure("it has the terms of the expected formula, and may be equal to it")
    return OTHER_TEXT


@lru_cache(maxsize=2**14)
def _is_formula(answer: str) -> bool:
    return bool(_FORMULA.search(answer))


@lru_cache(maxsize=2**14)
def _loose_answer(answer: str) -> str:
    return loose(answer)


def _plain_formula(formula: str) -> str:
    return re.sub(r"\{(\w)\}", r"\1", _LATEX_LAYOUT.sub("", _without_stop(formula.strip())))


@grader
def exact(expected: Expected, reply: Reply) -> Mark:
    """An accepted answer or the output's own text, to the character. A near miss is unsure."""
    # git changes the line breaks in a CSV file, be it the source or the results.
    accepted = (each.replace("\r\n", "\n") for each in (*expected.answers, as_text(expected.value)))
    if reply.text.replace("\r\n", "\n") in accepted:
        return Mark(1.0, _SAME.reason, found=reply.text)
    said = folded(reply.text)
    held = (answer for answer in expected.answers if folded(answer).strip(" .") in said)
    if any(literal_spans(phrase_of(answer), said) for answer in held):
        is_label = expected.labels is not None and reply.text in expected.labels.spellings
        return OTHER_TEXT if is_label else OTHER_FORM
    return OTHER_TEXT if reply.text else BLANK


def loose(text: str) -> str:
    """The form in which `text` compares."""
    return folded(_without_stop(_tidy(text)))


def fenced(text: str) -> list[str]:
    """What each code fence holds."""
    return _FENCE.findall(text)


def _tidy(text: str) -> str:
    text = text.strip()
    if text.startswith("```") and (whole := _FENCE.fullmatch(text)):
        text = whole[1].strip()
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n"))


def _without_stop(text: str) -> str:
    return text[:-1].rstrip() if len(text) > 1 and text.endswith((".", "。")) else text
