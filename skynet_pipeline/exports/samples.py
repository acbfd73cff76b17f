"""Cases as the evaluation tools see them: a prompt, what came before it, and what judges it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from skynet_pipeline import ap_format
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.shaping.conversation import openai_message
from skynet_pipeline.cases.shaping.lists import as_list
from skynet_pipeline.cases.shaping.turns import Call, Turn
from skynet_pipeline.checks.export import Omission
from skynet_pipeline.exports.ap_cases import CHAT_ROLES, FieldMap, cells_of
from skynet_pipeline.exports.choices import lettered
from skynet_pipeline.exports.history import spoken, without_image_files
from skynet_pipeline.exports.json_files import json_file
from skynet_pipeline.exports.model import ExportInput, File
from skynet_pipeline.readers.column import as_text
from skynet_pipeline.readers.table import name_columns


@dataclass(slots=True)
class Sample:
    row: int
    #: The case as `cases` prints it.
    record: dict[str, Any]
    #: The name and value of each text input.
    lines: list[tuple[str, Any]]
    #: The name of the input that is the question.
    question: str | None
    #: The options of a multiple-choice case, whose answers are then letters.
    choices: list[str]
    #: The passages of each column of `type: context`.
    contexts: dict[str, list[str]]
    #: URLs and data URIs, by column.
    images: dict[str, str]
    #: The system message of a chat and the earlier turns.
    history: list[Turn]
    #: Any one of these is right.
    answers: list[str]
    instructions: list[str]
    json_schema: dict[str, Any] | None
    #: Their arguments are None where the case gives only names.
    tool_calls: list[Call]
    #: By column: the metadata, and each value that the prompt or the answer does not hold as it is.
    details: dict[str, Any]

    @property
    def id(self) -> str:
        return str(self.record["id"])

    @property
    def passages(self) -> list[str]:
        return [passage for passages in self.contexts.values() for passage in passages]

    def prompt(self, with_choices: bool = True, with_contexts: bool = True) -> str:
        """A lone question as it is. Several inputs are `name: value` lines."""
        lines = [
            (name, "\n\n".join(self.contexts[name]) if name in self.contexts else as_text(value))
            for name, value in self.lines
            if with_contexts or name not in self.contexts
        ]
        is_lone = len(lines) == 1 and lines[0][0] == self.question
        text = lines[0][1] if is_lone else "\n".join(f"{name}: {value}" for name, value in lines)
        if with_choices and self.choices:
            return "\n".join(filter(None, [text, lettered(self.choices)]))
        return text

    def turns(self, prompt: str) -> list[Turn]:
        """The history, then the prompt and its images as the user's turn."""
        asked = Turn("user", [prompt], list(self.images.values()))
        return self.history + ([asked] if prompt or self.images else [])

    def openai_messages(self) -> list[dict[str, Any]]:
        """Only the user's messages can have images."""
        return [
            openai_message(turn if turn.speaker == "user" else replace(turn, images=[]))
            for turn in self.turns(self.prompt())
        ]

    def openai_omissions(self) -> Iterator[Omission]:
        if any(turn.images and turn.speaker != "user" for turn in self.history):
            yield self.omission("an image from a tool or the model is not in its messages")

    def omission(self, reason: str, whole_case: bool = False) -> Omission:
        return Omission(row=self.row, id=self.id, reason=reason, whole_case=whole_case)


def sample_files(
    dataset: ExportInput,
    suffix: str,
    entries: Callable[[Sample], Iterator[dict[str, Any] | Omission]],
    scores: bool = True,
) -> Iterator[File | Omission]:
    """A JSON file for each split. `entries` gives a sample's object, and what that leaves out."""
    field_map = FieldMap.of(dataset)
    for stem, cases in dataset.filled_splits():
        items = (
            item
            for each in _samples(cases, field_map, scores)
            for item in (entries(each) if isinstance(each, Sample) else (each,))
        )
        yield from json_file(stem + suffix, items)


def _samples(cases: Cases, field_map: FieldMap, scores: bool) -> Iterator[Sample | Omission]:
    """A case whose history or criteria are malformed is left out, as it is from an ap file."""
    images = [name for name in cases.roles.having("input") if name in cases.roles.images]
    texts = [
        name
        for name in cases.roles.having("input")
        if name not in images
        and name in (field_map.fields.get("question"), *field_map.other_inputs)
    ]
    has_system = field_map.is_chat and "system" in field_map.other_inputs
    texts = [name for name in texts if not (has_system and name == "system")]
    instruction_key = instruction_column(cases)
    for row, record in zip(cases.frame["row"], cases.records(), strict=True):
        cells = cells_of(record)
        try:
            fields = field_map.named_fields(cells)
            if field_map.passes_through:
                # A blank question is a fault only in an ap file.
                ap_format.checked_case(field_map.with_ap_calls(fields) | {"question": "?"})
        except ValueError as error:
            yield Omission(row=row, id=record["id"], reason=str(error), whole_case=True)
            continue
        if field_map.may_doubt:
            for doubt in field_map.doubts(cells, scores):
                yield Omission(row=row, id=record["id"], reason=doubt)
        asked = cells | {field_map.turns: fields["question"]} if field_map.turns else cells
        lines = [(name, asked[name]) for name in texts if cells[name] is not None]
        lines += [(each["key"], each["value"]) for each in fields.get("inputFields", ())]
        system = cells["system"] if has_system else None
        is_lone = len(lines) == 1 and lines[0][0] == field_map.fields.get("question")
        expected = fields.get(ap_format.OUTPUT_FIELD, [])
        is_judged = fields["expectedMode"] == "INSTRUCTION"

        details = {name: value for name, value in cells.items() if value is not None}
        for name in (*images, *(texts if is_lone and not field_map.turns else ())):
            details.pop(name, None)
        if output := field_map.fields.get(ap_format.OUTPUT_FIELD):
            details.pop(output, None)
            if len(expected) > (0 if is_judged else 1):
                details[instruction_key if is_judged else output] = expected
        whole = field_map.whole_history(cells)
        history = without_image_files(whole)
        if history != whole:
            reason = "an image in its history is a file's path, and is not in its messages"
            yield Omission(row=row, id=record["id"], reason=reason)
        history += [
            Turn(CHAT_ROLES[turn["role"]], [turn["text"]])
            for turn in fields.get("history", [])[len(spoken(whole)) :]
        ]
        calls = [
            Call(
                each["name"],
                each.get("arguments", {} if field_map.is_chat else None),
                each.get("type") == "custom",
            )
            for each in fields.get("expectedToolCalls", ())
        ]
        yield Sample(
            row=row,
            record=record,
            lines=lines,
            question=field_map.fields.get("question"),
            choices=field_map.choices.options(cells) if field_map.choices else [],
            contexts={name: _passages(cells[name]) for name in field_map.contexts},
            images={name: cells[name] for name in images if cells[name]},
            history=[Turn("system", [as_text(system)])] * bool(system) + history,
            answers=[] if is_judged else expected,
            instructions=[each for each in expected if each.strip()] if is_judged else [],
            json_schema=fields.get("jsonSchema"),
            tool_calls=calls,
            details=details,
        )


def _passages(cell: Any) -> list[str]:
    several = as_list(cell)
    return [text for text in map(as_text, [cell] if several is None else several) if text.strip()]


def instruction_column(cases: Cases) -> str:
    """Where a judge's instruction is kept in a format that would take it for an answer."""
    names, _ = name_columns(enumerate([*cases.roles.columns, "judgeInstruction"]))
    return names[-1]
