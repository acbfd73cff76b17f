"""What the name of a column says about its role."""

import re
import unicodedata
from collections.abc import Iterable
from enum import Enum, auto
from functools import cache

from skynet_pipeline.table import usual_names as usual


class Kind(Enum):
    """Most are described in `usual_names`."""

    QUESTION = auto()
    CONTEXT = auto()
    EXPECTED = auto()
    ANSWER = auto()
    SOLUTION = auto()
    REPLY = auto()
    CRITERION = auto()
    #: A longer name with an answer's in it, such as `label_text`.
    MENTION = auto()
    OUTCOME = auto()
    REJECTED = auto()
    ID = auto()
    NUMBER = auto()
    REMARK = auto()
    COMMENT = auto()
    GRADE = auto()
    DETAIL = auto()
    SPLIT = auto()
    STATUS = auto()
    UNKNOWN = auto()


#: From the surest name of an answer to the least sure.
ANSWERS = (Kind.EXPECTED, Kind.ANSWER, Kind.SOLUTION, Kind.REPLY)
#: The model is never shown these.
EXPECTATIONS = (Kind.EXPECTED, Kind.CRITERION)
#: Some tools put a column's role before its name, as in `output_answer`.
_PREFIXES = {
    **dict.fromkeys(("input", "inputs"), Kind.QUESTION),
    **dict.fromkeys(("output", "outputs"), Kind.ANSWER),
}
_KEYWORDS = re.compile(r"keyword|terms|phrases|substring|contain|include|mention|must have|ключ")
_FORBIDDEN = re.compile(r"^(forbidden|banned|prohibited)|\bnot (contain|include|mention|say)")


def words_of(name: str) -> list[str]:
    spaced = unicodedata.normalize("NFKD", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).casefold()
    plain = "".join(each for each in spaced if not unicodedata.category(each).startswith("M"))
    return re.findall(r"[^\W\d_]+|\d+|#", plain)


def is_among(name: str, names: str) -> bool:
    """`names` is one of the lists of `usual_names`."""
    return "".join(words_of(name)) in _spellings(names)


@cache
def _spellings(names: str) -> frozenset[str]:
    return frozenset("".join(words_of(each)) for each in names.split())


def _listed_kind(word: str) -> Kind:
    lists = ((kind, getattr(usual, kind.name, "")) for kind in Kind)
    return next((kind for kind, names in lists if word in _spellings(names)), Kind.UNKNOWN)


def kind_of(name: str) -> Kind:
    words = words_of(name)
    if (whole := _listed_kind("".join(words))) is not Kind.UNKNOWN or not words:
        return whole
    if is_among("".join(words).removeprefix("is"), f"{usual.RETIRED} {usual.ACTIVE}"):
        return Kind.STATUS
    kinds = list(map(_listed_kind, words))
    if _is_criterion(words):
        return Kind.CRITERION
    if words[0] in ("expected", "expect", "expects") or words[-1] == "expected":
        return Kind.EXPECTED
    if words[0] in _PREFIXES and kinds[-1] in (Kind.COMMENT, Kind.OUTCOME, Kind.GRADE):
        return _PREFIXES[words[0]]
    if words[0] in ("metadata", "meta"):
        return Kind.REMARK
    for kind in (Kind.REJECTED, Kind.ID, Kind.REMARK):
        # A `verified_answer` is an answer, and no remark.
        if kind in kinds and (kind is Kind.REJECTED or kinds[-1] not in ANSWERS):
            return kind
    if len(words) > 1 and (words[-1].isdigit() or re.fullmatch("[a-hа-г]", words[-1])):
        return _numbered_kind(kind_of(" ".join(words[:-1])), words[-1])
    if words[0] in _PREFIXES and len(words) > 1:
        return _PREFIXES[words[0]]
    if kinds[-1] in (Kind.COMMENT, Kind.GRADE, Kind.STATUS, Kind.SPLIT, Kind.NUMBER):
        return kinds[-1]
    names_answer = not set(ANSWERS).isdisjoint(kinds)
    rest = [each for each in words if not is_among(each, usual.RIGHT + usual.EXPECTED)]
    is_right = len(rest) < len(words)
    if is_right and all(each in ("option", "choice") or may_be_label(each) for each in rest):
        return Kind.EXPECTED
    if Kind.OUTCOME in kinds and kinds[-1] not in (*ANSWERS, Kind.QUESTION):
        return Kind.OUTCOME
    if names_answer:
        return Kind.CONTEXT if words[-1] in ("options", "choices") else Kind.MENTION
    if is_right:
        return Kind.MENTION
    if kinds[-1] in (Kind.QUESTION, Kind.CONTEXT):
        return kinds[-1]
    if kinds[0] is Kind.COMMENT:
        return Kind.COMMENT
    return Kind.DETAIL if kinds[-1] is Kind.DETAIL else Kind.UNKNOWN


def _is_criterion(words: list[str]) -> bool:
    if len(words) < 2:
        return False
    if is_among(words[0], usual.DEMAND) or is_among(words[-1], usual.CRITERION):
        return True
    # Relevant documents may be the texts that a model is given.
    if words[0] == "relevant" and _listed_kind(words[-1]) is Kind.CONTEXT:
        return False
    says_right = is_among(words[0], f"{usual.EXPECTED} {usual.RIGHT} relevant required")
    return says_right and is_among(words[-1], usual.EVIDENCE)


def names_forbidden_words(name: str) -> bool:
    """As `must_not_contain` does."""
    return kind_of(name) is Kind.CRITERION and bool(_FORBIDDEN.search(" ".join(words_of(name))))


def names_keywords(name: str) -> bool:
    """Whether it names words that a reply must have, as `expected_keywords` does."""
    is_wanted = kind_of(name) is Kind.CRITERION and not names_forbidden_words(name)
    return is_wanted and bool(_KEYWORDS.search(" ".join(words_of(name))))


def names_whole_answer(name: str) -> bool:
    """`expected_answer` and `ground_truth` do, where `expected_route` names one part of it."""
    parts = (word for word in words_of(name) if not is_among(word, usual.RIGHT + usual.EXPECTED))
    return all(_listed_kind(word) in ANSWERS or word in ("text", "result") for word in parts)


def _numbered_kind(stem: Kind, mark: str) -> Kind:
    """`answer_a` is an option to choose from, but `answer_2` may be a second right answer."""
    if stem not in ANSWERS:
        return stem
    return Kind.MENTION if mark.isdigit() or stem is Kind.EXPECTED else Kind.CONTEXT


def count_names(cells: Iterable[str]) -> int:
    """How many of the cells are usual names of a question, an answer or an id, as in a header."""
    return sum(map(_is_usual_name, cells))


def _is_usual_name(cell: str) -> bool:
    """A sentence or a caption may have such a name in it, and `x` is more often a value."""
    words = words_of(cell)
    if not 0 < len(words) <= 2 or words == ["x"] or re.search(r"[\d:?!.,#]", cell):
        return False
    if len(words) == 2 and (words[0] == "user" or is_among(words[0], usual.RIGHT + usual.EXPECTED)):
        words = words[1:]
    return _listed_kind("".join(words)) in (Kind.QUESTION, *ANSWERS, Kind.OUTCOME, Kind.ID)


def may_be_label(name: str) -> bool:
    return kind_of(name) in (*ANSWERS, Kind.MENTION, Kind.OUTCOME)
