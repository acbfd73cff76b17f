"""The test of a reply against promptfoo's assertions, or against a list of keywords."""

import json
import re
from collections.abc import Sequence
from typing import Any

from skynet_pipeline.scoring.graders.model import (
    BLANK,
    Expected,
    Mark,
    Reply,
    right,
    unjudged,
    unsure,
    wrong,
)
from skynet_pipeline.scoring.graders.patterns import in_python_syntax
from skynet_pipeline.scoring.graders.schemas import follows_schema
from skynet_pipeline.scoring.graders.structures import strict_value, values_in
from skynet_pipeline.table.assertions import Assertion
from skynet_pipeline.table.column import parsed
from skynet_pipeline.wording import listed, shortened

_NEEDS_JUDGE = unjudged("it has a check that only a judge can apply")
#: Thai, Chinese and Japanese put no spaces between words, and Korean joins particles to them.
_SPACED_LETTER = r"[^\W\d_\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"


def meets_assertions(assertions: Sequence[Assertion], reply: Reply) -> Mark:
    """One that fails decides, even where another needs a judge."""
    if reply.value is None:
        return BLANK
    outcomes = [_holds(each, reply.text) if each.is_rule else None for each in assertions]
    for assertion, holds in zip(assertions, outcomes, strict=True):
        if holds is not None and holds == assertion.is_denied:
            demand = assertion.instruction.removeprefix("The reply").removesuffix(".")
            return wrong(shortened(f"it{demand}", 120))
    return _NEEDS_JUDGE if None in outcomes else right("it passes every check")


def has_keywords(keywords: Sequence[str], reply: Reply) -> Mark:
    """Some authors ask for all of their keywords and others for any, so a part is unsure."""
    if not reply.text.strip():
        return BLANK
    missing = [word for word in keywords if not _has_whole(reply.text, word)]
    if not missing:
        return right("it has every keyword")
    names = listed(map(shortened, missing), 3)
    if len(missing) < len(keywords):
        return unsure(f"it lacks {names}, but has another keyword")
    if any(_has_part(reply.text, word) for word in keywords):
        return unsure("it has a keyword only inside a longer word")
    return wrong("it has none of the keywords")


def lacks_keywords(forbidden: Sequence[str], reply: Reply) -> Mark:
    if reply.value is None:
        return BLANK
    if found := [word for word in forbidden if _has_whole(reply.text, word)]:
        return wrong(f"it must not contain {listed(map(shortened, found), 3)}")
    if any(_has_part(reply.text, word) for word in forbidden):
        return unsure("it has a forbidden keyword only inside a longer word")
    return right("it has no forbidden keyword")


def _has_whole(text: str, keyword: str) -> bool:
    return _occurs(text, keyword, _SPACED_LETTER)


def _has_part(text: str, keyword: str) -> bool:
    """No rule can tell `refund` in "refunded" from `cat` in "category"."""
    return _occurs(text, keyword, None)


def _occurs(text: str, keyword: str, letter: str | None) -> bool:
    """A number never counts inside another, as 5 is in 15 or 2.5. Nor does a word by a `letter`."""
    keyword = keyword.casefold()
    pattern = re.escape(keyword)
    if keyword[:1].isdigit():
        pattern = rf"(?<!\d)(?<!\d[.,]){pattern}"
    elif letter and re.fullmatch(letter, keyword[:1]):
        pattern = f"(?<!{letter}){pattern}"
    if keyword[-1:].isdigit():
        pattern += r"(?!\d|,\d{3}|\.0*[1-9])"
    elif letter and re.fullmatch(letter, keyword[-1:]):
        pattern += f"(?!{letter})"
    return re.search(pattern, text.casefold()) is not None


def _holds(assertion: Assertion, text: str) -> bool | None:
    """Whether the text meets it, leaving aside `not-`. None if that cannot be told."""
    kind, wanted = assertion.type, assertion.texts
    if kind.endswith("-json"):
        values = strict_value(text)
        if kind == "contains-json":
            values = [each for each in values_in(text) if isinstance(each, dict | list)]
        return _any_follows(values, parsed(assertion.value))
    if kind == "equals":
        if isinstance(assertion.value, dict | list):
            return strict_value(text) == [assertion.value]
        return text.strip() == wanted[0].strip()
    if kind == "starts-with":
        return text.lstrip().startswith(wanted[0])
    if kind == "regex":
        try:
            # In JavaScript, `\w`, `\d` and `\b` know only ASCII.
            return re.search(in_python_syntax(wanted[0]), text, re.ASCII) is not None
        except (re.error, RecursionError, OverflowError):
            return None
    if kind.startswith("icontains"):
        text, wanted = text.lower(), [each.lower() for each in wanted]
    found = (each in text for each in wanted)
    return all(found) if kind.endswith("-all") else any(found)


def _any_follows(values: list[Any], schema: Any) -> bool | None:
    if schema is None or not values:
        return bool(values)
    if not isinstance(schema, dict):
        return None
    replies = (Reply(text, text) for text in map(json.dumps, values))
    scores = [follows_schema(Expected(schema=schema), reply).score for reply in replies]
    return None if None in scores else any(scores)
