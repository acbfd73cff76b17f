"""Finds where a reply gives its answer. Every grader but `exact` begins with these steps."""

import re

_WORDS = "answer|ответ|відповідь|antwort|respuesta|réponse|risposta|resposta|odpowiedź"
_LINKS = "is|was|would be|will be|should be|must be|равен|это|це|ist|lautet|es|est|è|é"
_CUES = (*_WORDS.split("|"), "boxed", "####", "答案", "정답", "答え", "正解")
_ANY_CUE = re.compile("|".join(_CUES))
_STATEMENT = re.compile(
    rf"(?im)\\boxed\s*\{{|^\s*####(?!#)|<answer>|答案[是为]?[:：]?"
    r"|정답[은:]|(?:答え|正解)[は:：]"
    rf"|^[#* ]*(?:final )?(?:{_WORDS})[* ]*$"
    rf"|\b(?:{_WORDS})\b[\s*_\"']*"
    rf"(?:[:=：—–]|-\s|(?:to (?:the|this|your) \w+ )?(?:{_LINKS})\b\s*:?)"
)
_SUPPOSITION = re.compile(r"(?i)\b(if|otherwise)\b[^.\n]*$")
_RIVAL_BOX = re.compile(r"\\boxed\{(.*)\}\W*\bor\b\W*$")
#: A `wait` that only leads to a check takes nothing back.
_RETRACTION = re.compile(
    r"(?i)\b(?:(?:wait|oops|стоп|подождите|зачекайте)\s*[,.!:—–-](?!\s*let(?: me|'s| us))"
    r"|actually,? (?:no\b|(?=it(?:'s| is| should)))|no,? wait\b|i (?:meant?|misread)\b|correction:"
    r"|scratch that|on second thoughts?|i made an? (?:mistake|error)|i was wrong"
    r"|that(?:'s| is| was) (?:wrong|incorrect|not right)|(?:хотя|хоча) н[еі]т?\b)"
    r"(?:\W*no\b)?[\s,.!:—–-]*?(?=\s[^\s,.!:—–]|\w|$)"
)
#: Such a clause is about an answer that others give.
_PITFALL = re.compile(
    r"(?i)\b(?:a|one) (?:common|typical|tempting) (?:mistake|error|(?:wrong|incorrect) answer)"
    r" (?:here )?(?:is|would be)\b(?:[^.,;\n]|[.,]\d){0,200}"
)
#: Every retraction and pitfall has one of these, which are far quicker to look for.
_CORRECTION_CUES = re.compile(
    "wait|oops|actually|i mean|misread|correction|scratch|thought|mistake|error|wrong|incorrect"
    "|not right|стоп|подожд|зачек|хот|хоч"
)
_THOUGHTS_START, _THOUGHTS_END = re.compile("<think(?:ing)?>"), re.compile("</think(?:ing)?>")
#: The channels of gpt-oss, with their special tokens and without.
_FINAL_CHANNEL = re.compile(r"assistantfinal|<\|channel\|>final[^\n]{0,40}?<\|message\|>")
_END_OF_TURN = re.compile(r"<\|(?:return|end|im_end|eot_id|endoftext)\|>")
_NEXT_QUESTION = re.compile(
    r"\n[ #*\[]*(?:Question|Q|Problem|User|Human|Вопрос|Питання)[*\]]*:[* ]*(.{0,40})"
)
#: A reply that says this has given no answer, whatever it mentions.
REFUSAL = re.compile(
    r"(?i)(?:\bcannot|\bcan['’]t|\b(?:unable|impossible) to) (?:be )?"
    r"(?:solve|answer|determine|tell|say|calculate)|\bdo(?:n['’]t| not) know"
    r"|\bnot enough information|\bне (?:знаю|могу|можу)\b"
)


def final_part(text: str, question: str = "") -> str:
    """The reply without the reasoning before it, and without a question that it goes on to invent.

    If the reasoning never ends, there is no reply.
    """
    if "think" in text:
        text = _THOUGHTS_START.split(_THOUGHTS_END.split(text)[-1])[0]
    if "assistantfinal" in text or "<|" in text:
        *reasoning, text = _FINAL_CHANNEL.split(text)
        if not reasoning and "<|channel|>analysis" in text:
            return ""
        text = _END_OF_TURN.split(text)[0]
    if "\n" in text:
        for found in _NEXT_QUESTION.finditer(text):
            before = text[: found.start()].rstrip()
            is_restated = bool(found[1].strip()) and found[1].strip().lower() in question.lower()
            if _says(before) and not is_restated and not before.endswith(":"):
                return before
    return text


def standing(text: str) -> str:
    """What a reply says after it last corrects itself, less the mistakes that it warns of."""
    if not _CORRECTION_CUES.search(text.lower()):
        return text
    return _PITFALL.sub("", _RETRACTION.split(text)[-1])


def stated(text: str) -> str | None:
    """What the last statement of an answer says: the box, or the rest of its line."""
    # Looking for the words is far quicker than the pattern, and most working has none.
    lower = text.lower()
    if not _ANY_CUE.search(lower):
        return None
    for found in reversed(list(_STATEMENT.finditer(text))):
        rest = text[found.end() :]
        if found[0].startswith("\\"):
            # A box that is offered beside another is no more the answer than that one.
            rival = _RIVAL_BOX.search(text, max(0, found.start() - 80), found.start())
            return f"{rival[1]} or {_boxed(rest)}" if rival else _boxed(rest)
        if "would" in found[0] and _SUPPOSITION.search(
            text, max(0, found.start() - 200), found.start()
        ):
            continue
        lines = (each for each in rest.partition("</answer>")[0].splitlines() if _says(each))
        line = next(lines, "")
        # A Markdown heading begins as GSM8K's mark does.
        if line and not (
            found[0].endswith("#") and re.match(r"[\s*]*([^\W\d]|\d+[.)]\s+\w)", line)
        ):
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
