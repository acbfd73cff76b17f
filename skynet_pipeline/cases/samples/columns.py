"""Which column gives which part of a sample."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from skynet_pipeline import ap_format
from skynet_pipeline.cases.model import PARTS, Cases, Part
from skynet_pipeline.cases.samples.choices import Choices
from skynet_pipeline.cases.samples.history import column_of_turns
from skynet_pipeline.cases.shaping.paths import paths_in
from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.spec import ApOptions, ExpectedMode
from skynet_pipeline.table.assertions import may_hold_assertions
from skynet_pipeline.table.column import Column, find
from skynet_pipeline.table.model import name_columns
from skynet_pipeline.wording import quoted

#: A column says what it holds by having the name of one of the ap format's fields.
_KNOWN_NAMES = {fold(name): name for name in ap_format.Case.model_fields}
_SHOWN_TO_MODEL = ("inputFields", "history")
_ANSWER_KEY = re.compile(r"(?i)\.(text|answers?|value|aliases|content|label)$")


@dataclass(frozen=True)
class SampleColumns:
    """It is decided once, from the cases of all the splits."""

    by_part: dict[Part, list[str]]
    #: The column that stands for each known name, such as `question` or `history`.
    known: dict[str, str]
    #: The inputs that have no known name and hold no options.
    other_inputs: list[str]
    images: list[str]
    contexts: list[str]
    choices: Choices | None
    #: Whether the question lists several user turns, each with its own reference in the output.
    has_turns: bool
    #: Whether the columns came from conversations.
    is_chat: bool
    default_mode: ExpectedMode
    #: What to say of a case whose answer is an object.
    object_caveat: str | None

    @classmethod
    def of(
        cls,
        cases: Cases,
        ap: ApOptions,
        *,
        choices: list[str] | None = None,
        shows_metadata: bool = False,
    ) -> Self:
        """`choices` names the columns of options, in place of those of `type: choices`.

        With `shows_metadata`, a `history` or `inputFields` is asked even if it is metadata.
        """
        roles, inputs, output = cases.roles, cases.fields("input"), cases.output
        types = {name: roles.columns[name].type for name in roles.used}
        choices = choices or [each.name for each in inputs if types[each.name] == "choices"]
        images = [each.name for each in inputs if each.name in roles.images]
        contexts = [name for name in types if types[name] == "context"]
        known = _known_columns(cases, shows_metadata)

        if turns := column_of_turns(cases, [*choices, *contexts]):
            known["question"] = turns
        elif ap.question is not None:
            known["question"] = _named_question(inputs, ap.question)
        elif known.get("question") not in roles.having("input"):
            known.pop("question", None)
            free = [e for e in inputs if e.name not in (*known.values(), *images, *choices)]
            if free:
                known["question"] = min(
                    free, key=lambda each: (each.name in contexts, not each.is_text)
                ).name

        may_be_object = output and output.is_json and "expectedAnswers" in known and not choices
        return cls(
            by_part={part: [each.name for each in cases.fields(part)] for part in PARTS},
            known=known,
            other_inputs=[e.name for e in inputs if e.name not in (*known.values(), *choices)],
            images=images,
            contexts=contexts,
            choices=Choices.of(cases, choices) if choices else None,
            has_turns=bool(turns),
            is_chat=cases.info.table.chat is not None,
            default_mode=ap.expected_mode,
            object_caveat=_object_caveat(output) if output and may_be_object else None,
        )

    @cached_property
    def question(self) -> str | None:
        return self.known.get("question")

    @cached_property
    def answer(self) -> str | None:
        return self.known.get("expectedAnswers")

    @cached_property
    def answer_is_json_text(self) -> bool:
        """Only under this name is the text `["a", "b"]` two answers."""
        return fold(self.answer or "") == fold("expectedAnswers")

    @cached_property
    def assertions(self) -> list[str]:
        """The columns of promptfoo's assertions, if the output is one."""
        if not may_hold_assertions(self.answer or ""):
            return []
        names = (*self.by_part["expected"], *self.by_part["metadata"])
        return list(filter(may_hold_assertions, names))

    @cached_property
    def stated(self) -> dict[str, str]:
        """The known columns whose cells have a form to keep to, and so can be malformed."""
        return {k: v for k, v in self.known.items() if k not in ("question", "expectedAnswers")}

    @cached_property
    def system(self) -> str | None:
        return "system" if self.is_chat and "system" in self.other_inputs else None

    @cached_property
    def texts(self) -> list[str]:
        """The inputs that make the prompt."""
        asked = {self.question, *self.other_inputs} - {self.system, *self.images}
        return [name for name in self.by_part["input"] if name in asked]

    @cached_property
    def shown_metadata(self) -> list[str]:
        shown = [self.known.get(each) for each in _SHOWN_TO_MODEL]
        return [name for name in self.by_part["metadata"] if name in shown]

    @property
    def meaningful(self) -> set[str]:
        """The columns that bear on what is asked or on how it is judged."""
        judging = (*self.by_part["expected"], *self.assertions)
        return {*self.by_part["input"], *judging, *self.known.values()}


def instruction_column(cases: Cases) -> str:
    """Where a judge's instruction is kept in a format that would take it for an answer."""
    names, _ = name_columns(enumerate([*cases.roles.columns, "judgeInstruction"]))
    return names[-1]


def is_object(value: Any) -> bool:
    return any(isinstance(each, dict) for each in (value if isinstance(value, list) else [value]))


def _known_columns(cases: Cases, shows_metadata: bool) -> dict[str, str]:
    known = {}
    for part in ("input", "metadata"):
        for column in cases.fields(part):
            name = _KNOWN_NAMES.get(fold(column.name))
            is_hidden = part == "metadata" and name in _SHOWN_TO_MODEL and not shows_metadata
            if name and not is_hidden and (name != "history" or _may_hold_turns(column)):
                known[name] = column.name
    if output := cases.output:
        name = _KNOWN_NAMES.get(fold(output.name), "")
        # An output that is called `question` is still the answer, and must not be asked.
        known[name if name in ap_format.CRITERIA_FIELDS else "expectedAnswers"] = output.name
    return known


def _may_hold_turns(column: Column) -> bool:
    return bool(column.blank.all() or column.text.str.contains(r"^\s*\[\s*[{\]]").any())


def _named_question(inputs: list[Column], name: str) -> str:
    if (column := find(inputs, name)) is None:
        raise DataError(
            f"`ap.question` names {name!r}, which is not an input. "
            f"Name one of {quoted(each.name for each in inputs)}."
        )
    return column.name


def _object_caveat(output: Column) -> str:
    paths = [path for path, value in paths_in(output).items() if not is_object(value)]
    path = min(paths, key=lambda each: not _ANSWER_KEY.search(each), default=None)
    fix = f"; to score one part, make a path such as {path!r} the output" if path else ""
    return f"its answer is an object, which only its exact JSON text would match{fix}"
