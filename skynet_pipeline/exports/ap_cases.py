"""Cases in the terms of the ap format: a question, a history, accepted answers and criteria.

Every export that has a notion of these starts from here, so that all agree on what a column means.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from skynet_pipeline import ap_format
from skynet_pipeline.cases.model import PARTS, Cases
from skynet_pipeline.errors import DataError
from skynet_pipeline.exports.model import ExportInput
from skynet_pipeline.names import fold
from skynet_pipeline.readers.column import Column, as_text, find, parsed
from skynet_pipeline.splits.model import joined
from skynet_pipeline.wording import quoted

_FIELDS = {fold(name): name for name in ap_format.Case.model_fields}
_STRUCTURED = ("inputFields", "history", *ap_format.CRITERIA_FIELDS)
#: The format's authors, as chat APIs call them.
CHAT_ROLES = {"USER": "user", "AGENT": "assistant"}


@dataclass(frozen=True)
class FieldMap:
    """Which column gives which field. It is decided once, for all the splits."""

    #: Field of the format → column.
    fields: dict[str, str]
    #: The inputs that become `inputFields`.
    other_inputs: list[str]
    expected_mode: str
    #: Fields of an ap source that the format does not know.
    carried: list[str]
    #: Whether the columns came from conversations.
    is_chat: bool

    @classmethod
    def of(cls, dataset: ExportInput) -> Self:
        cases, options = joined(list(dataset.splits.values())), dataset.options
        inputs, output = cases.fields("input"), cases.output
        fields = {
            field: column.name
            for column in (*inputs, *cases.fields("metadata"))
            if (field := _FIELDS.get(fold(column.name))) and _can_be(column, field)
        }
        if output is not None:
            field = _FIELDS.get(fold(output.name), "")
            # An output that is called `question` is still the answer, and must not be asked.
            is_itself = field in ap_format.CRITERIA_FIELDS
            fields[field if is_itself else ap_format.OUTPUT_FIELD] = output.name

        if options.question is not None:
            if (named := find(inputs, options.question)) is None:
                raise DataError(
                    f"`ap.question` names {options.question!r}, which is not an input. "
                    f"Name one of {quoted(each.name for each in inputs)}."
                )
            fields["question"] = named.name
        elif fields.get("question") not in cases.roles.having("input"):
            fields.pop("question", None)
            taken = {*fields.values(), *cases.roles.images}
            texts = [each for each in inputs if each.name not in taken]
            for first in sorted(texts, key=lambda each: not each.is_text)[:1]:
                fields["question"] = first.name
        others = [each.name for each in inputs if each.name not in fields.values()]
        table = cases.info.table
        carried = [
            name
            for name in cases.roles.having("metadata")
            if table.ap and name in table.roles and fold(name) not in _FIELDS
        ]
        return cls(fields, others, options.expected_mode, carried, table.chat is not None)

    def ap_cases(self, cases: Cases) -> Iterator[tuple[int, str, dict[str, Any]]]:
        """Each case's row, id and fields. The fields are not checked against the format."""
        used = {*self.fields.values(), *self.other_inputs, *self.carried}
        for batch in cases.batches():
            columns = [each for part in PARTS for each in batch.fields(part) if each.name in used]
            names = [each.name for each in columns]
            places = (batch.frame["row"].to_list(), batch.frame["id"].to_list())
            rows = zip(*(each.decoded() for each in columns), strict=True)
            for row, id_, values in zip(*places, rows, strict=True):
                yield row, id_, self._case(dict(zip(names, values, strict=True)))

    def named_fields(self, cells: dict[str, Any]) -> dict[str, Any]:
        """The fields that have a column of their own, unchecked."""
        case: dict[str, Any] = {"question": "", "expectedMode": self.expected_mode}
        for field, name in self.fields.items():
            value = cells[name]
            if value is None or value == "":
                continue
            if field == "question":
                case[field] = as_text(value)
            elif field == ap_format.OUTPUT_FIELD:
                case[field] = _answers(value, self._answers_are_json)
            elif field == "history":
                case[field] = _turns(parsed(value))
            else:
                case[field] = parsed(value) if field in _STRUCTURED else value
        return case

    def with_ap_calls(self, case: dict[str, Any]) -> dict[str, Any]:
        """The format knows a call only by `collection.function`, and a chat names no collection."""
        calls = case.get("expectedToolCalls")
        if not (self.is_chat and isinstance(calls, list) and all(type(c) is dict for c in calls)):
            return case
        names = (as_text(call.get("name")) for call in calls)
        calls = [{"name": name if "." in name else f"functions.{name}"} for name in names]
        return case | {"expectedToolCalls": calls}

    @cached_property
    def passes_through(self) -> bool:
        """Whether cells become fields as they are. If not, only a blank question can be invalid."""
        return bool(self.carried or self.fields.keys() - {"question", ap_format.OUTPUT_FIELD})

    @cached_property
    def _answers_are_json(self) -> bool:
        return fold(self.fields[ap_format.OUTPUT_FIELD]) == fold(ap_format.OUTPUT_FIELD)

    def _case(self, cells: dict[str, Any]) -> dict[str, Any]:
        case = self.with_ap_calls(self.named_fields(cells))
        if self.other_inputs:
            more = [
                {"key": name, "value": as_text(cells[name])}
                for name in self.other_inputs
                if cells[name] is not None
            ]
            if more and isinstance(given := case.get("inputFields", []), list):
                case["inputFields"] = given + more
        for name in self.carried:
            case[name] = cells[name]
        return case


def cells_of(record: dict[str, Any]) -> dict[str, Any]:
    """A case's values by column, with the output last."""
    return {**record["input"], **record.get("metadata", {}), **(record["expected"] or {})}


def _can_be(column: Column, field: str) -> bool:
    """A column called `history` that holds no array of objects is an ordinary column."""
    if field != "history" or column.blank.all():
        return True
    return bool(column.text.str.contains(r"^\s*\[\s*[{\]]").any())


def _turns(history: Any) -> Any:
    """A turn may also be spelled as chat APIs spell it."""
    if not isinstance(history, list):
        return history
    return [_turn(each) for each in history]


def _turn(turn: Any) -> Any:
    if isinstance(turn, dict) and turn.keys() == {"role", "content"}:
        for role, chat_role in CHAT_ROLES.items():
            if turn["role"] == chat_role:
                return {"role": role, "text": turn["content"]}
    return turn


def _answers(value: Any, may_be_json_text: bool) -> list[str]:
    """A list of texts is several accepted answers. Any other value is one."""
    several = parsed(value) if may_be_json_text else value
    if isinstance(several, list) and all(isinstance(each, str) for each in several):
        return several
    return [as_text(value)]
