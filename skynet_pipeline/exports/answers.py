"""Outputs that are not what they seem: an object, or one reference for each of several turns."""

import re
from typing import Any

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.shaping.lists import as_list
from skynet_pipeline.cases.shaping.paths import paths_in
from skynet_pipeline.readers.column import Column

_TURNS = re.compile(r"(?i)turns|questions|prompts?|queries|utterances")
_ANSWER_KEY = re.compile(r"(?i)\.(text|answers?|value|aliases|content|label)$")


def is_object(value: Any) -> bool:
    return any(isinstance(each, dict) for each in (value if isinstance(value, list) else [value]))


def advice_on_objects(output: Column) -> str:
    paths = [path for path, value in paths_in(output).items() if not is_object(value)]
    path = min(paths, key=lambda each: not _ANSWER_KEY.search(each), default=None)
    fix = f"; to score one part, make a path such as {path!r} the output" if path else ""
    return f"its answer is an object, which only its exact JSON text would match{fix}"


def column_of_turns(cases: Cases) -> str | None:
    """An input that lists user turns, if the output lists as many references in every case."""
    output, types = cases.output, cases.roles.columns
    if output is None or not output.is_json:
        return None
    references = output.decoded()
    for column in cases.fields("input"):
        if not column.is_json or types[column.name].type in ("choices", "context"):
            continue
        pairs = [
            (turns, refs) for turns, refs in zip(column.decoded(), references, strict=True) if refs
        ]
        if not all(_are_texts(a) and _are_texts(b) and len(a) == len(b) for a, b in pairs):
            continue
        texts = [text for turns, _ in pairs for text in turns]
        # Tokens and their tags are two lists of one length too.
        are_sentences = sum(len(text.split()) for text in texts) >= 3 * len(texts)
        if len(texts) > len(pairs) and (are_sentences or _TURNS.search(column.name)):
            return column.name
    return None


def as_conversation(turns: Any, references: Any) -> tuple[list[dict[str, str]], Any, Any]:
    """The history, the question and its answer. Each earlier turn has its reference as reply."""
    if not (asked := as_list(turns)):
        return [], None, None
    replies = references or [None] * len(asked)
    history = [
        {"role": role, "text": text}
        for pair in zip(asked[:-1], replies, strict=False)
        for role, text in zip(("USER", "AGENT"), pair, strict=True)
        if text
    ]
    return history, asked[-1], replies[-1]


def _are_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)
