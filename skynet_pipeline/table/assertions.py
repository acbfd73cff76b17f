"""promptfoo's assertions: what a reply must hold, where other files give the answer itself."""

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from skynet_pipeline.table.column import as_text, parsed

#: What a reply does when it meets each type that a rule can apply.
_WORDINGS = {
    "equals": "be exactly",
    "contains": "contain",
    "icontains": "contain, in any letter case,",
    "contains-any": "contain any of",
    "icontains-any": "contain, in any letter case, any of",
    "contains-all": "contain all of",
    "icontains-all": "contain, in any letter case, all of",
    "starts-with": "start with",
    "regex": "match the regular expression",
    "is-json": "be JSON",
    "contains-json": "contain JSON",
}
_OTHER_TYPES = (
    r"(agent|llm|search)-rubric|answer-relevance|bleu|classifier|(contains|is)-(html|sql|xml)"
    r"|context-[a-z]+|conversation-relevance|cost|factuality|finish-reason|g-eval|gleu|guardrails"
    r"|is-refusal|is-valid-[a-z-]+|javascript|latency|levenshtein|pi|meteor|model-graded-[a-z]+"
    r"|moderation|perplexity(-score)?|python|rouge-[lns]|ruby|similar|skill-used|trajectory"
    r"|trace-[a-z-]+|webhook|word-count"
)
_IN_CELL = re.compile(
    rf"(?s)(?P<type>(not-)?({'|'.join(_WORDINGS)}|{_OTHER_TYPES})|(fn|eval|grade|file)(?=:))"
    r"(\([\d.]+\))?(:(?P<value>.*))?"
)
_COLUMN = re.compile(r"(?i)__expected\d*|assert(s|ions)?")
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
#: promptfoo would fill in a template, or load the value from elsewhere.
_NOT_LITERAL = re.compile(r"\{[{%]|\A(file://|package:)")


@dataclass(frozen=True)
class Assertion:
    #: promptfoo's name for it, without `not-`.
    type: str
    value: Any = None
    is_denied: bool = False
    #: False if only a judge can apply it.
    is_rule: bool = True

    @property
    def texts(self) -> list[str]:
        """What it looks for."""
        if not self.type.endswith(("-any", "-all")):
            return [as_text(self.value)]
        if isinstance(self.value, list):
            return list(map(as_text, self.value))
        cells = next(
            csv.reader([" ".join(as_text(self.value).splitlines())], skipinitialspace=True)
        )
        return [cell.strip() for cell in cells if cell.strip()]

    @property
    def instruction(self) -> str:
        """The same demand, in words for a judge."""
        if self.type in ("llm-rubric", "grade") and not self.is_denied:
            return as_text(self.value)
        must = "must not" if self.is_denied else "must"
        verb = _WORDINGS.get(self.type, f"pass promptfoo's check {self.type}")
        if self.value is None:
            return f"The reply {must} {verb}."
        if self.type.endswith("-json"):
            verb += " that follows the schema"
        quoted = ", ".join(f'"{text}"' for text in self.texts)
        return f"The reply {must} {verb} {quoted}."


def may_hold_assertions(column_name: str) -> bool:
    return _COLUMN.fullmatch(column_name) is not None


def assertions_in(cells: Mapping[str, Any], variables: Mapping[str, Any]) -> list[Assertion]:
    """Those in a case's columns of assertions. A lone cell that names no type is an answer."""
    filled = {name: cell for name, cell in cells.items() if as_text(cell).strip()}
    written: list[Any] = []
    for name, cell in filled.items():
        if not name.startswith("__"):
            listed = parsed(cell)
            written += listed if _are_assertions(listed) else []
        elif found := _IN_CELL.fullmatch(as_text(cell).strip()):
            written.append({"type": found["type"], "value": (found["value"] or "").strip() or None})
        elif len(filled) > 1:
            written.append({"type": "equals", "value": as_text(cell).strip()})
    return list(_assertions(with_variables(written, variables)))


def with_variables(assertions: Any, variables: Mapping[str, Any]) -> Any:
    """Each `{{name}}` becomes that variable's text. No other part of a template is evaluated."""
    if isinstance(assertions, list):
        return [with_variables(each, variables) for each in assertions]
    if isinstance(assertions, dict):
        return {key: with_variables(value, variables) for key, value in assertions.items()}
    if not isinstance(assertions, str):
        return assertions
    return _VARIABLE.sub(lambda found: as_text(variables.get(found[1], found[0])), assertions)


def _are_assertions(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(each, dict) and ("type" in each or "$ref" in each) for each in value
    )


def _assertions(written: list[dict[str, Any]]) -> Iterator[Assertion]:
    for each in written:
        # promptfoo lets an assertion of no weight pass, whatever the reply.
        if each.get("weight") == 0:
            continue
        name, value = as_text(each.get("type", "$ref")), each.get("value", each.get("$ref"))
        is_altered = "transform" in each or "normalizeUnicode" in each
        if name == "assert-set":
            if _are_assertions(each.get("assert")) and not (is_altered or "threshold" in each):
                yield from _assertions(each["assert"])
                continue
            value = {key: part for key, part in each.items() if key != "type"}
        plain_name = name.removeprefix("not-")
        parts = value if isinstance(value, list) else [value]
        is_literal = not any(isinstance(e, str) and _NOT_LITERAL.search(e) for e in parts)
        has_value = value is not None or plain_name.endswith("-json")
        is_rule = plain_name in _WORDINGS and has_value and is_literal and not is_altered
        yield Assertion(plain_name, value, is_denied=name != plain_name, is_rule=is_rule)
