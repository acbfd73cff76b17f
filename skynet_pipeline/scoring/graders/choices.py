"""The grader of multiple choice."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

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
from skynet_pipeline.scoring.graders.texts import loose

_DECORATION = re.compile(r"\\(?:text|math)\w*|\\[()\[\]]|[*_`${}\"“”«»]")
_LEAD = re.compile(
    r"(?i)\s*((the |therefore,? |clearly |definitely )*"
    r"(option|choice|letter|вариант|варіант)\b:?\s*)?"
)
_LETTER = re.compile(
    r"[(\[']?(?P<letter>[A-Za-z])(?:[)\]']|[.:,;!](?!\w)|\s*$|\s+[-–—(]"
    r"|(?P<runs_on>\s))"
)
_ALONE = re.compile(r"(?<![\w'’.-])([A-Z])(?![\w'’-]|\.\w)")
#: After `A` or `I`, any other word shows that the letter is a word itself.
_AFTER_A_LETTER = re.compile(
    r"\s*(is|was|because|since|as|and|or|seems|fits|looks)\b|\s*[^\w\s]|\s*$"
)
_SECOND_LETTER = re.compile(
    r"\s*,?\s*(or|and|/|&|или|або|(?<=,))\s*\(?[A-Z]\)?([.,;]|\s*$|\s+(or|and)\b)"
)
_DENIAL = re.compile(r"(?i)\b(not|no|never|neither|cannot|wrong|incorrect|ruled? out|не)\b|n't")
_VERDICT = re.compile(r"\b([A-Z])\)? is (?:the )?(?:correct|right|best|answer)\b")
_CHOOSING = re.compile(
    r"(?i)\b(?:choose|pick|select|go with|(?:correct|right|best) (?:option|choice) is)\b:?(.*)"
)


@grader
def choice(expected: Expected, reply: Reply) -> Mark:
    """The option that the reply settles on, by its letter or its text."""
    wanted = [each.upper() for each in expected.answers]
    if not (wanted and all(len(each) == 1 and each in ascii_uppercase for each in wanted)):
        return unjudged("the expected answer is not one of the case's options")
    if not reply.text.strip():
        return BLANK
    if (letter := _settled(reply.text, expected.options)) is None:
        return unanswered("it settles on no one option")
    if letter in wanted:
        return right(f"it chooses {letter}")
    return wrong(f"it chooses {letter}, not {' or '.join(wanted)}")


def _settled(reply: str, options: Sequence[str]) -> str | None:
    letters = ascii_uppercase[: len(options) or None]
    if len(reply) == 1 and reply in letters:
        return reply
    texts = {
        letter: loose(_DECORATION.sub("", e)) for letter, e in zip(letters, options, strict=False)
    }
    if (statement := stated(reply)) is not None:
        line = _DECORATION.sub("", statement)
        return _opening(line, letters, texts) or _only_mention(line, letters, texts)
    plain = _DECORATION.sub("", reply).strip()
    verdicts = {each for each in _VERDICT.findall(plain) if each in letters}
    verdicts |= {_opening(each, letters, texts) for each in _CHOOSING.findall(plain)} - {None}
    if len(verdicts) == 1 and not re.search(
        r"(?i)(\bnot|n't|never) (choose|pick|select|go)", plain
    ):
        return str(verdicts.pop())
    # A reply that goes through the options opens with the first, and has not chosen it.
    is_list = len(set(re.findall(r"(?m)^\W*([A-Z])[.):]", plain))) > 1
    opening = None if is_list else _opening(plain, letters, texts, is_stated=False)
    return opening or _only_mention(plain, letters, texts)


def _opening(line: str, letters: str, texts: dict[str, str], is_stated: bool = True) -> str | None:
    """The option that the line begins with, unless it goes on to offer or describe another."""
    if whole := [letter for letter, text in texts.items() if text == loose(line)]:
        return whole[0] if len(whole) == 1 else None
    line = _LEAD.sub("", line, count=1)
    if (found := _LETTER.match(line)) and (letter := found["letter"].upper()) in letters:
        rest = line[found.end() :]
        is_word = found["runs_on"] is not None and not (
            is_stated
            and found["letter"].isupper()
            and (
                letter not in "AI"
                or _AFTER_A_LETTER.match(rest)
                or loose(rest) == texts.get(letter)
            )
        )
        if not is_word:
            described = [e for e, text in texts.items() if text == loose(rest.strip(" .:)"))]
            is_hedged = _SECOND_LETTER.match(line, found.end() - line[: found.end()].endswith(","))
            return None if is_hedged or (described and letter not in described) else letter
    clause = loose(re.split(r"[,.;]\s|\s(?:because|since)\s", line)[0])
    named = [letter for letter, text in texts.items() if text == clause]
    return named[0] if is_stated and len(named) == 1 else None


def _only_mention(text: str, letters: str, texts: dict[str, str]) -> str | None:
    mentioned = {
        each[1]
        for each in _ALONE.finditer(text)
        if each[1] in letters and (each[1] not in "AI" or _AFTER_A_LETTER.match(text, each.end()))
    }
    rest = loose(text)
    # The longest first, so that `New York` is not also a mention of `York`.
    for letter, option in sorted(texts.items(), key=lambda each: -len(each[1])):
        if option and option in rest:
            rest, count = re.subn(rf"(?<![\w.-]){re.escape(option)}(?!\w|[.,]\d)", " ", rest)
            mentioned |= {letter} if count else set()
    return mentioned.pop() if len(mentioned) == 1 and not _DENIAL.search(rest) else None
