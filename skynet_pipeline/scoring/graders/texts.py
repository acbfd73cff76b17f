"""The graders of plain text."""

import re
import unicodedata

from skynet_pipeline.scoring.graders.model import BLANK, Expected, Mark, Reply, grader, right, wrong
from skynet_pipeline.table.column import as_text

_FENCE = re.compile(r"(?s)```(?:[\w-]*[ \t]*\r?\n)?(.*?)```")
#: Bold type, code type or quotation marks around a whole reply.
_WRAPPED = re.compile(r"(?:\*\*|[`\"“«])([^*`\"“”«»]+)(?:\*\*|[`\"”»])\.?")
_AMONG_OTHERS = wrong("it has the expected text, but with more around it")
_SAME, _OTHER = right("it is the expected text"), wrong("it is another text")


@grader
def text(expected: Expected, reply: Reply) -> Mark:
    """The same text, apart from Unicode form, letter case, outer space and a closing full stop."""
    if reply.value is not None and reply.text in expected.answers:
        return _SAME
    said = _tidy(reply.text)
    if reply.value is None or (not said and all(map(str.strip, expected.answers))):
        return BLANK
    accepted = [loose(each) for each in expected.answers]
    if (form := loose(said)) not in accepted:
        if wrapped := _WRAPPED.fullmatch(said):
            return text(expected, Reply(wrapped[1], wrapped[1]))
        is_within = any(
            e and e in form and re.search(rf"\b{re.escape(e)}\b", form) for e in accepted
        )
        return _AMONG_OTHERS if is_within else _OTHER
    answers = set(map(_tidy, expected.answers))
    if expected.look_alikes and said not in answers:
        if said in expected.look_alikes:
            return wrong("it is another label, which is spelt almost alike")
        if _without_stop(said) not in answers:
            return wrong("it could be either of two labels that are spelt almost alike")
    return _SAME


@grader
def exact(expected: Expected, reply: Reply) -> Mark:
    """An accepted answer or the output's own text, to the character."""
    # git changes the line breaks in a CSV file, be it the source or the results.
    accepted = (each.replace("\r\n", "\n") for each in (*expected.answers, as_text(expected.value)))
    if reply.text.replace("\r\n", "\n") in accepted:
        return _SAME
    return _OTHER if reply.text else BLANK


def loose(text: str) -> str:
    """The form in which `text` compares."""
    folded = _without_stop(_tidy(text)).casefold().replace("’", "'").replace("ʼ", "'")
    return unicodedata.normalize("NFC", folded)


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
