"""What the name of a column says about its role."""

import re

#: From the most certain to the least. The last are what a model wrote, which a judge may be shown.
_ANSWERS = (
    r"expected.*|gold(en)?(answer|label|output)?s?|groundtruths?|answerkey|ideal(answer)?"
    r"|(correct|best|right|true|final|reference)(answer|label|option|choice)",
    r"answers?|labels?|targets?",
    r"(canonical)?solutions?",
    r"outputs?|completions?|references?|responses?",
)
_ANSWER_WORDS = {"answer", "answers", "label", "labels", "targets", "solution", "gold", "truth"}
_CLASSES = {"intent", "intents", "category", "categories", "class", "sentiment"}
_QUESTIONS = {"question", "prompt", "input", "instruction", "query", "text"}
_REMARKS = re.compile(
    r"(.* )?(id|idx|index|uuid|url|link|source|notes?|comments?|remarks?|description|explanation"
    r"|rationale|date|timestamp|author|split|difficulty|metadata|meta|tags)"
)


def answer_rank(name: str) -> int | None:
    """0 for the surest name of an answer, and None for a name that is not one."""
    joined = "".join(_words(name))
    return next((at for at, names in enumerate(_ANSWERS) if re.fullmatch(names, joined)), None)


def is_surely_an_answer(name: str) -> bool:
    return answer_rank(name) not in (None, len(_ANSWERS) - 1)


def mentions_answer(name: str) -> bool:
    """Such as `label_text`, but not the options `answer_a` and `answer 1`."""
    words = _words(name)
    return answer_rank(name) is not None or (
        not _ANSWER_WORDS.isdisjoint(words) and len(words[-1]) > 1
    )


def may_be_label(name: str) -> bool:
    return mentions_answer(name) or " ".join(_words(name)) in _CLASSES


def is_question(name: str) -> bool:
    return " ".join(_words(name)) in _QUESTIONS


def is_remark(name: str) -> bool:
    """Whether it names something about a case, such as its id or source, and no part of it."""
    return _REMARKS.fullmatch(" ".join(_words(name))) is not None


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())
