"""Each field of an answer that is an object, marked by the rule that suits that field."""

import re
from typing import Any

from skynet_pipeline.names import fold
from skynet_pipeline.scoring.graders.model import Expected, Mark, Reply, right, unanswered, wrong
from skynet_pipeline.scoring.graders.numbers import is_numeric, number
from skynet_pipeline.scoring.graders.structures import json, values_in
from skynet_pipeline.scoring.graders.texts import loose
from skynet_pipeline.table.column import as_text, parsed

#: Such a number is a code, in which every digit counts.
_CODE = re.compile(r"0\d+")


def field_marks(wanted: dict[str, Any], reply: Any) -> dict[str, Mark]:
    objects = [value for value in values_in(reply) if isinstance(value, dict)]
    if len(objects) != 1:
        return dict.fromkeys(wanted, unanswered("it holds no JSON object, or several"))
    given = {fold(key): value for key, value in objects[0].items()} | objects[0]
    return {
        key: _field_mark(value, given.get(key, given.get(fold(key))))
        for key, value in wanted.items()
    }


def by_fields(wanted: Any, reply: Any) -> Mark | None:
    """A mark of right, if the reply is an object with just the fields wanted, and each is right."""
    (given, *others) = values_in(reply) or [None]
    if others or not (isinstance(wanted, dict) and isinstance(given, dict)):
        return None
    if wanted.keys() == given.keys() and all(m.score for m in field_marks(wanted, given).values()):
        return right("each field has the expected value")
    return None


def _field_mark(wanted: Any, given: Any) -> Mark:
    text, reply = as_text(wanted), Reply(given, as_text(given))
    if isinstance(parsed(wanted), dict | list):
        return json(Expected(wanted, [text]), reply)
    if is_numeric(text) and not _CODE.fullmatch(text) and reply.text.strip():
        return number(Expected(wanted, [text]), reply)
    # A field holds its value alone, so a longer text that has the value in it is another value.
    if " ".join(loose(reply.text).split()) == " ".join(loose(text).split()):
        return right("it is the expected value")
    return wrong("it is another value")
