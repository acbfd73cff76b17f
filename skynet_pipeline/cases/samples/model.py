"""`Sample`, and the making of one from a case's cells."""

from collections.abc import Collection, Iterator
from typing import Any

from skynet_pipeline import ap_format
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.samples.choices import lettered
from skynet_pipeline.cases.samples.columns import SampleColumns, is_object
from skynet_pipeline.cases.samples.history import are_texts, as_conversation, respelled, rich_turns
from skynet_pipeline.cases.shaping.lists import as_list
from skynet_pipeline.cases.shaping.turns import Call, Turn
from skynet_pipeline.table.assertions import Assertion, assertions_in
from skynet_pipeline.table.column import as_text, parsed

_SPEAKERS = {author: speaker for speaker, author in ap_format.AUTHORS.items()}


class Sample:
    """What a case asks, what came before it, and what judges the reply.

    `history`, `tool_calls` and `prompt` may be used only once `malformation` has found nothing.
    """

    def __init__(self, columns: SampleColumns, row: int, id_: str, cells: dict[str, Any]) -> None:
        self.columns, self.row, self.id = columns, row, id_
        #: The case's values by column, with the output last.
        self.cells = cells
        #: Why the options or the answer of a multiple-choice case cannot be read.
        self.fault: str | None = None
        #: The turns of a history with tool calls or images, then those of a multi-turn question.
        self.turns_before: list[Turn] = []
        #: The unchecked values of the columns that state a mode, a history, inputs or criteria.
        self.stated: dict[str, Any] = {}

        question, answer = cells.get(columns.question or ""), cells.get(columns.answer or "")
        if columns.has_turns:
            self.turns_before, question, answer = as_conversation(question, answer)
        elif columns.choices:
            try:
                answer = columns.choices.letters(cells, answer) or None
            except ValueError as error:
                self.fault = str(error)
        self.question = as_text(question)
        #: The options of a multiple-choice case, whose answers are then letters.
        self.choices = columns.choices.options(cells) if columns.choices else []
        #: The answers or the judge's instructions, as `mode` says. None stands for a blank cell.
        self.references = _references(answer, columns.answer_is_json_text)

        for name, column in columns.stated.items():
            if cells[column] not in (None, ""):
                self.stated[name] = parsed(cells[column])
        if turns := rich_turns(self.stated.get("history")):
            self.turns_before, self.stated["history"] = turns + self.turns_before, []
        elif "history" in self.stated:
            self.stated["history"] = respelled(self.stated["history"])
        self.mode = self.stated.get("expectedMode", columns.default_mode)
        self.json_schema = self.stated.get("jsonSchema")
        #: promptfoo's checks of the reply. `references` has them too, for a format that has none.
        self.assertions: list[Assertion] = []
        if columns.assertions:
            self._read_assertions()

    def _read_assertions(self) -> None:
        written = {name: self.cells[name] for name in self.columns.assertions}
        self.assertions = assertions_in(written, self.cells)
        match self.assertions:
            case []:
                filled = [cell for cell in written.values() if cell not in (None, "", [])]
                self.references = _references(next(iter(filled), None), False)
            case [Assertion("equals", value, is_denied=False, is_rule=True)]:
                self.references = [as_text(value)]
            case _:
                self.mode = "INSTRUCTION"
                self.references = [each.instruction for each in self.assertions]

    def malformation(self) -> str | None:
        """Why the case cannot be asked or judged as it is written."""
        if self.stated and not self.fault:
            try:
                ap_format.checked_case(self.stated | {"question": "?"}, self.columns.is_chat)
            except ValueError as error:
                return str(error)
        return self.fault

    def caveats(self, is_scored: bool = True) -> Iterator[str]:
        """Where the sample may not ask or judge what the case's author meant."""
        columns, cells = self.columns, self.cells
        if columns.object_caveat and not self.assertions and is_object(cells[columns.answer or ""]):
            yield columns.object_caveat
        if columns.choices and (caveat := columns.choices.caveat):
            yield caveat
        if is_scored and columns.has_turns and len(cells[columns.question or ""] or ()) > 1:
            yield "only its last turn is scored, with the earlier turns and references as history"
        for name in columns.shown_metadata:
            if cells[name] not in (None, "", [], "[]"):
                yield f"{name!r} is metadata, but this format shows it to the model; `rename` it"

    @property
    def answers(self) -> list[str]:
        """Any one of these is right."""
        return [] if self.mode == "INSTRUCTION" else self.references or []

    @property
    def instructions(self) -> list[str]:
        given = self.references if self.mode == "INSTRUCTION" else None
        return [each for each in given if each.strip()] if given else []

    @property
    def tool_calls(self) -> list[Call]:
        """Their arguments are None where the case gives only names."""
        return [
            Call(
                each["name"],
                each.get("arguments", {} if self.columns.is_chat else None),
                each.get("type") == "custom",
            )
            for each in self.stated.get("expectedToolCalls", ())
        ]

    @property
    def images(self) -> dict[str, str]:
        """URLs and data URIs, by column."""
        return {name: self.cells[name] for name in self.columns.images if self.cells[name]}

    @property
    def passages(self) -> list[str]:
        return [text for name in self.columns.contexts for text in _passages(self.cells[name])]

    @property
    def history(self) -> list[Turn]:
        """The system message of a chat, and the turns before the question."""
        system = self.cells.get(self.columns.system or "")
        turns = [Turn("system", [as_text(system)])] if system else []
        for each in self.stated.get("history", ()):
            turns.append(Turn(_SPEAKERS[each["role"]], [each["text"]]))
        return turns + self.turns_before

    def conversation(self, prompt: str) -> list[Turn]:
        """The history, then the prompt and its images as the user's turn."""
        images = list(self.images.values())
        return self.history + ([Turn("user", [prompt], images)] if prompt or images else [])

    def prompt(self, with_choices: bool = True, with_contexts: bool = True) -> str:
        """A lone question as it is. Several inputs are `name: value` lines."""
        lines = self._lines(with_contexts)
        text = lines[0][1] if self._is_lone(lines) else "\n".join(map(": ".join, lines))
        if with_choices and self.choices:
            return "\n".join(filter(None, [text, lettered(self.choices)]))
        return text

    def details(self, instruction_key: str) -> dict[str, Any]:
        """The metadata, and each value that the prompt or one answer does not hold as it is."""
        columns = self.columns
        held = [columns.answer, *columns.images]
        if not columns.has_turns and self._is_lone(self._lines(with_contexts=True)):
            held += columns.texts
        details = {k: v for k, v in self.cells.items() if v is not None and k not in held}
        if self.references and self.mode == "INSTRUCTION":
            details[instruction_key] = self.references
        elif columns.answer and len(self.answers) > 1:
            details[columns.answer] = self.answers
        return details

    @property
    def record(self) -> dict[str, Any]:
        """The case as `cases` prints it."""
        record: dict[str, Any] = {"id": self.id, "input": None, "expected": None}
        for part, names in self.columns.by_part.items():
            if names:
                record[part] = {name: self.cells[name] for name in names}
        return record

    def _lines(self, with_contexts: bool) -> list[tuple[str, str]]:
        columns, lines = self.columns, []
        for name in columns.texts:
            if (cell := self.cells[name]) is None:
                continue
            if name not in columns.contexts:
                lines.append((name, self.question if name == columns.question else as_text(cell)))
            elif with_contexts:
                lines.append((name, "\n\n".join(_passages(cell))))
        for each in self.stated.get("inputFields", ()):
            lines.append((each["key"], as_text(each["value"])))
        return lines

    def _is_lone(self, lines: list[tuple[str, str]]) -> bool:
        return len(lines) == 1 and lines[0][0] == self.columns.question


def samples_of(
    cases: Cases, columns: SampleColumns, only: Collection[str] | None = None
) -> Iterator[Sample]:
    """`only` saves decoding the other columns, which `cells` and `details` then lack."""
    for batch in cases.batches():
        fields = (*batch.fields("input"), *batch.fields("metadata"), *batch.fields("expected"))
        values = {each.name: each.decoded() for each in fields if only is None or each.name in only}
        rows, ids = batch.frame["row"].to_list(), batch.frame["id"].to_list()
        for row, id_, cells in zip(rows, ids, zip(*values.values(), strict=True), strict=True):
            yield Sample(columns, row, id_, dict(zip(values, cells, strict=True)))


def _references(value: Any, may_be_json_text: bool) -> list[str] | None:
    """A list of texts is several. Any other value is one."""
    if value is None or value == "":
        return None
    several = parsed(value) if may_be_json_text else value
    return several if are_texts(several) else [as_text(value)]


def _passages(cell: Any) -> list[str]:
    several = as_list(cell)
    return [text for text in map(as_text, [cell] if several is None else several) if text.strip()]
