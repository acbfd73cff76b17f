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
    unanswered,
    unjudged,
    unsure,
)
from skynet_pipeline.scoring.graders.statements import REFUSAL, standing, stated
from skynet_pipeline.scoring.graders.texts import loose
from skynet_pipeline.wording import listed

_DECORATION = re.compile(r"\\(?:text|math)\w*|\\[()\[\]]|[*_`${}\"“”«»]")
_LEAD = re.compile(
    r"(?i)\s*((the |therefore,? |clearly |definitely )*"
    r"(option|choice|letter|вариант|варіант)\b:?\s*)?"
)
_LETTER = re.compile(
    r"[(\[']?(?P<letter>[A-Za-z])(?:[)\]']|[.:,;!](?!\w)|\s*$|\s+[-–—(]"
    r"|(?= (?:입니다|이다|です|。))|(?P<runs_on>\s))"
)
_ALONE = re.compile(r"(?<![\w'’.-])([A-Z])(?![\w'’-]|\.\w)")
#: After `A` or `I`, any other word shows that the letter is a word itself.
_AFTER_A_LETTER = re.compile(
    r"\s*(is|it|was|because|since|as|and|or|seems|fits|looks|или|або|чи|и|і)\b|\s*[^\w\s]|\s*$"
)
_SECOND_LETTER = re.compile(
    r"\s*,?\s*(or|and|또는|または|か|或|/|&|или|або|чи|и|і|(?<=,))\s*"
    r"((maybe|perhaps|possibly|also) )?"
    r"(option )?\(?[A-Z]\)?([.,;]|\s*$|\s+(or|and)\b)"
)
_DENIAL = re.compile(
    r"(?i)\b(not|no|never|neither|cannot|wrong|incorrect|(ruled?|is|right) out|except"
    r"|anything but|eliminat\w+|не|нев[еі]рн\w*|неправильн\w*)\b|n['’]t"
    r"|아니|아닙|では[なあ]|不是"
)
#: A sentence that does no more than rule options out.
_REJECTION = re.compile(
    r"(?i)\W*((it's |it is )?not (option )?[a-z]\b\W*)+|.*(is|are|[-–—:(]) ?(incorrect|wrong)\W*"
)
_VERDICT = re.compile(
    r"(?m)(?<!\bor )(?<!\band )(?<!\b[Ii]f )\b([A-Z])\)? is (?:the )?(?:correct|right|best|answer)"
    r"(?: (?:answer|option|choice|one|here))?(?=[.,;:!]| *$| [-–—(]| (?:because|since|as)\b)"
    r"|^\W*([A-Z])[.):].*[-–—:(] ?(?i:correct|верно|правильно)\W*$"
)
_CHOOSING = re.compile(
    r"(?i)(?:\b(?:choose|pick|select|go with|(?:correct|right|best) (?:option|choice) is"
    r"|выбираю|обираю)|(?:^\W*|\b(?:so|i think|i believe),? )it(?:['’]s| is))\b:?(.*)"
)
#: The letters of Russian and Ukrainian options.
CYRILLIC = "АБВГДЕ"
#: A Latin `B` could be the second of those letters, or the third, which looks the same.
_BY_PLACE = str.maketrans(f"{CYRILLIC}{CYRILLIC.lower()}B", "ABCDEFabcdef?")
_BY_LOOK = str.maketrans("АВСЕ", "ABCE")
#: Before another word, `А`, `В` and `С` are words themselves.
_LONE_LETTER = re.compile(r"\b(?:[БГДЕB]\b|[а-еАВС]\b(?! +(?!(?:или|або|чи|и|і)\b)\w))")
_EAST_ASIAN = "[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
_TOUCHING_LETTER = re.compile(
    rf"(?<={_EAST_ASIAN})[A-Z](?![A-Za-z])|(?<![A-Za-z])[A-Z](?={_EAST_ASIAN})"
)
_LETTER_LIST = re.compile(
    r"\W*(?i:(?:the )?(?:correct |right )?(?:answers|options|choices)(?: are)?:? |both )?"
    r"((?:[A-J](?:[\s,;&()'\]]|\.(?= [A-J]\b)|and\b)*)+)"
    r"(?:\.(?!\w)|$|because\b|are (?:both |all )?(?:correct|right)\b)"
)
_UNCLEAR_COUNT = unjudged(
    "the answers could count the options from 0 or from 1. To say which, write each answer in the "
    "source as its option's letter or text, and run the dataset again"
)


@grader
def choice(expected: Expected, reply: Reply) -> Mark:
    """The option that the reply settles on, by its letter or its text."""
    wanted = [each.upper() for each in expected.answers]
    alphabet = CYRILLIC if set(wanted) <= set(CYRILLIC) else ascii_uppercase
    if not (wanted and set(wanted) <= set(alphabet)):
        return unjudged("the expected answer is not one of the case's options")
    if expected.is_count_unclear:
        return _UNCLEAR_COUNT
    if not reply.text.strip():
        return BLANK
    latin = _BY_PLACE if alphabet == CYRILLIC else _BY_LOOK
    said, *options = (
        _LONE_LETTER.sub(lambda found: found[0].translate(latin), each)
        for each in (_spaced(standing(reply.text)), *map(_spaced, expected.options))
    )
    if len(wanted) > 1 and alphabet != CYRILLIC:
        chosen = _several(said, options)
        if chosen == sorted(wanted):
            return Mark(1.0, f"it chooses {listed(chosen)}", found=",".join(chosen))
        if expected.is_set:
            if not chosen:
                return unsure("it does not list its options plainly")
            reason = f"it chooses {listed(chosen)}, not {listed(wanted)}"
            return Mark(0.0, reason, found=",".join(chosen))
    if (settled := _settled(said, options, ascii_uppercase[: len(alphabet)])) is None:
        return unanswered("it settles on no one option")
    if (letter := alphabet[ascii_uppercase.index(settled)]) in wanted:
        return Mark(1.0, f"it chooses {letter}", found=letter)
    return Mark(0.0, f"it chooses {letter}, not {' or '.join(wanted)}", found=letter)


def _spaced(text: str) -> str:
    """Korean, Japanese and Chinese put no space between a letter and the next word."""
    return text if text.isascii() else _TOUCHING_LETTER.sub(r" \g<0> ", text)


def _several(reply: str, options: Sequence[str]) -> list[str]:
    """The letters of the options that the reply lists, or none if it is no plain list."""
    line = _DECORATION.sub("", stated(reply) or reply)
    for letter, option in sorted(
        zip(ascii_uppercase, options, strict=False), key=lambda pair: -len(pair[1])
    ):
        if len(option) > 1:
            line = re.sub(rf"(?i)(?<!\w){re.escape(option)}(?!\w)", letter, line)
    found = _LETTER_LIST.match(line)
    return sorted(set(re.findall(r"[A-Z]", found[1]))) if found else []


def _settled(reply: str, options: Sequence[str], alphabet: str) -> str | None:
    letters = alphabet[: len(options) or None]
    if len(reply) == 1 and reply in letters:
        return reply
    texts = {
        letter: loose(_DECORATION.sub("", e)) for letter, e in zip(letters, options, strict=False)
    }
    if (statement := stated(reply)) is not None:
        line = _DECORATION.sub("", statement)
        return _opening(line, letters, texts) or _only_mention(line, letters, texts)
    # Patterns that start at each line would be slow on a reply that runs on in blank lines.
    plain = "\n".join(filter(str.strip, _DECORATION.sub("", reply).splitlines())).strip()
    verdicts = {"".join(each) for each in _VERDICT.findall(plain)} & set(letters)
    verdicts |= {e for each in _CHOOSING.findall(plain) if (e := _opening(each, letters, texts))}
    if len(verdicts) == 1 and not re.search(
        r"(?i)(\bnot|n't|never) (choose|pick|select|go)", plain
    ):
        return verdicts.pop()
    if REFUSAL.search(plain) and loose(plain) not in texts.values():
        return None
    alone = re.findall(r"(?m)^\W*?([A-Z])[.)\] ]*$", plain)
    if len(alone) == 1 and alone[0] in letters and re.match(rf"\W*{alone[0]}[.)\] ]*\n", plain):
        return str(alone[0])
    # A reply that goes through the options opens with the first, and has not chosen it.
    is_list = len(set(re.findall(r"(?m)(?:^|[.;] )\W*([A-Z])[.):]", plain))) > 1
    opening = None if is_list else _opening(plain, letters, texts, is_stated=False)
    sentences = re.split(r"(?<=[.;])(?<!^[A-Z]\.)\s+|\n", plain, flags=re.MULTILINE)
    kept = "\n".join(each for each in sentences if not _REJECTION.fullmatch(each))
    # What rejects no option by name may reject the one that is left.
    is_clear = len(re.findall(r"\b[A-Z]\b", plain)) > len(re.findall(r"\b[A-Z]\b", kept))
    return opening or _only_mention(kept if is_clear else plain, letters, texts)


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
