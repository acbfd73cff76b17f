"""Cases in the terms of the ap format: a question, a history, accepted answers and criteria.

Every export that has a notion of these starts from here, so that all agree on what a column means.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from skynet_pipeline import ap_format
from skynet_pipeline.cases.model import PARTS, Cases
from skynet_pipeline.cases.shaping.turns import Turn
from skynet_pipeline.errors import DataError
from skynet_pipeline.exports.answers import (
    advice_on_objects,
    as_conversation,
    column_of_turns,
    is_object,
)
from skynet_pipeline.exports.choices import Choices, lettered
from skynet_pipeline.exports.history import chat_turns, spoken
from skynet_pipeline.exports.model import ExportInput
from skynet_pipeline.names import fold
from skynet_pipeline.readers.column import Column, as_text, find, parsed
from skynet_pipeline.splits.model import joined
from skynet_pipeline.wording import quoted

_FIELDS = {fold(name): name for name in ap_format.Case.model_fields}
_STRUCTURED = ("inputFields", "history", *ap_format.CRITERIA_FIELDS)
#: The fields that are a part of what the model is asked.
_SHOWN = ("inputFields", "history")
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
    choices: Choices | None
    #: The columns of `type: context`.
    contexts: list[str]
    #: The input that holds several user turns, each with its own reference in the output.
    turns: str | None
    #: The metadata columns that give a field which the model is shown.
    shown_metadata: list[str]
    #: What to say of a case whose answer is an object.
    on_objects: str | None

    @classmethod
    def of(cls, dataset: ExportInput, follows_names: bool = False) -> Self:
        """Only the ap export `follows_names`, and shows the model a `history` that is metadata."""
        cases, options = joined(list(dataset.splits.values())), dataset.options
        inputs, output = cases.fields("input"), cases.output
        roles, choices = cases.roles, Choices.of(cases)
        contexts = [name for name in roles.used if roles.columns[name].type == "context"]
        shown = [name for name in roles.having("metadata") if _FIELDS.get(fold(name)) in _SHOWN]
        fields = {
            field: column.name
            for column in (*inputs, *cases.fields("metadata"))
            if (field := _FIELDS.get(fold(column.name)))
            and _can_be(column, field)
            and (follows_names or column.name not in shown)
        }
        turns = column_of_turns(cases)
        options_of = choices.columns if choices else []
        if output is not None:
            field = _FIELDS.get(fold(output.name), "")
            # An output that is called `question` is still the answer, and must not be asked.
            is_itself = field in ap_format.CRITERIA_FIELDS
            fields[field if is_itself else ap_format.OUTPUT_FIELD] = output.name

        if turns:
            fields["question"] = turns
        elif options.question is not None:
            if (named := find(inputs, options.question)) is None:
                raise DataError(
                    f"`ap.question` names {options.question!r}, which is not an input. "
                    f"Name one of {quoted(each.name for each in inputs)}."
                )
            fields["question"] = named.name
        elif fields.get("question") not in cases.roles.having("input"):
            fields.pop("question", None)
            taken = {*fields.values(), *cases.roles.images, *options_of}
            texts = [each for each in inputs if each.name not in taken]
            for first in sorted(texts, key=lambda each: (each.name in contexts, not each.is_text))[
                :1
            ]:
                fields["question"] = first.name
        others = [each.name for each in inputs if each.name not in (*fields.values(), *options_of)]
        table = cases.info.table
        carried = [
            name
            for name in cases.roles.having("metadata")
            if table.ap and name in table.roles and fold(name) not in _FIELDS
        ]
        is_answer = output and output.is_json and ap_format.OUTPUT_FIELD in fields and not choices
        return cls(
            fields=fields,
            other_inputs=others,
            expected_mode=options.expected_mode,
            carried=carried,
            is_chat=table.chat is not None,
            choices=choices,
            contexts=contexts,
            turns=turns,
            shown_metadata=[name for name in shown if name in fields.values()],
            on_objects=advice_on_objects(output) if output and is_answer else None,
        )

    def cells(self, cases: Cases) -> Iterator[tuple[int, str, dict[str, Any]]]:
        """Each case's row, id and the cells that the format has a place for."""
        used = {*self.fields.values(), *self.other_inputs, *self.carried}
        used |= set(self.choices.columns if self.choices else ())
        for batch in cases.batches():
            columns = [each for part in PARTS for each in batch.fields(part) if each.name in used]
            names = [each.name for each in columns]
            places = (batch.frame["row"].to_list(), batch.frame["id"].to_list())
            rows = zip(*(each.decoded() for each in columns), strict=True)
            for row, id_, values in zip(*places, rows, strict=True):
                yield row, id_, dict(zip(names, values, strict=True))

    def named_fields(self, cells: dict[str, Any]) -> dict[str, Any]:
        """The fields that have their own column, unchecked. `Choices.letters` may raise here."""
        history: list[dict[str, str]] = []
        output = self.fields.get(ap_format.OUTPUT_FIELD, "")
        if self.turns:
            history, question, answer = as_conversation(cells[self.turns], cells.get(output))
            cells = cells | {self.turns: question, output: answer}
        elif self.choices:
            cells = cells | {output: self.choices.letters(cells, cells.get(output)) or None}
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
        if history and isinstance(earlier := case.get("history", []), list):
            case["history"] = earlier + history
        return case

    def whole_history(self, cells: dict[str, Any]) -> list[Turn]:
        """The turns of a history that has more than the text which `named_fields` gives."""
        return chat_turns(cells.get(self.fields.get("history", ""))) or []

    def doubts(self, cells: dict[str, Any], scores: bool = True) -> Iterator[str]:
        """Where a case that is written may not ask or judge what its author meant."""
        answer = cells.get(self.fields.get(ap_format.OUTPUT_FIELD, ""))
        if self.on_objects and is_object(answer):
            yield self.on_objects
        if self.choices and (doubt := self.choices.doubt):
            yield doubt
        if scores and self.turns and len(cells[self.turns] or ()) > 1:
            yield "only its last turn is scored, with the earlier turns and references as history"
        for name in self.shown_metadata:
            if cells[name] not in (None, "", [], "[]"):
                yield f"{name!r} is metadata, but this format shows it to the model; `rename` it"

    @cached_property
    def may_doubt(self) -> bool:
        return bool(self.on_objects or self.choices or self.turns or self.shown_metadata)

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
    def is_plain(self) -> bool:
        """Whether each text cell just becomes the question, the one answer or an input field."""
        has_lists = ap_format.OUTPUT_FIELD in self.fields and self._answers_are_json
        return "question" in self.fields and not (
            self.passes_through or self.may_doubt or has_lists
        )

    @cached_property
    def _answers_are_json(self) -> bool:
        return fold(self.fields[ap_format.OUTPUT_FIELD]) == fold(ap_format.OUTPUT_FIELD)

    def ap_case(self, cells: dict[str, Any]) -> dict[str, Any]:
        """The fields are not checked against the format."""
        case = self.with_ap_calls(self.named_fields(cells))
        if self.choices:
            case["question"] = (
                f"{case['question']}\n{lettered(self.choices.options(cells))}".lstrip()
            )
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
    if turns := chat_turns(history):
        history = [{"role": turn.speaker, "content": turn.text} for turn in spoken(turns)]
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
