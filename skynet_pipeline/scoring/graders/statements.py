"""Where a reply states its answer."""

import re

_WORDS = "answer|ответ|відповідь|antwort|respuesta|réponse|risposta|resposta|odpowiedź"
_LINKS = "is|was|would be|will be|should be|must be|равен|это|це|ist|lautet|es|est|è|é"
_STATEMENT = re.compile(
    rf"(?im)\\boxed\s*\{{|^\s*####(?!#)|<answer>|答案[是为]?[:：]?"
    rf"|\b(?:{_WORDS})\b[\s*_\"']*"
    rf"(?:[:=：—–]|-\s|(?:to (?:the|this|your) \w+ )?(?:{_LINKS})\b\s*:?)"
)


def stated(text: str) -> str | None:
    """What the last statement of an answer says: the box, or the rest of its line."""
    for found in reversed(list(_STATEMENT.finditer(text))):
        rest = text[found.end() :]
        if found[0].startswith("\\"):
            return _boxed(rest)
        lines = (each for each in rest.partition("</answer>")[0].splitlines() if _says(each))
        line = next(lines, "")
        # A Markdown heading begins as GSM8K's mark does.
        if line and not ("#" in found[0] and re.match(r"[\s*]*([^\W\d]|\d+[.)]\s+\w)", line)):
            return line.strip()
    return None


def _says(line: str) -> bool:
    return any(map(str.isalnum, line))


def _boxed(rest: str) -> str:
    depth = 1
    for brace in re.finditer("[{}]", rest):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return rest[: brace.start()]
    return rest
