"""Cases in the terms of the ap format: a question, a history, accepted answers and criteria.

Every export that has a notion of these starts from here, so that all agree on what a column means.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from skynet_pipeline import ap_format
from skynet_pipeline.cases.model import PARTS, Cases
from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.readers.column import Column, as_text, find
from skynet_pipeline.spec import ApOptions
from skynet_pipeline.wording import quoted

_FIELDS = {fold(name): name for name in ap_format.Case.model_fields}
_STRUCTURED = ("inputFields", "history", *ap_format.CRITERIA_FIELDS)


@dataclass(frozen=True)
class Mapping:
    """Which column gives which field. It is decided once, for all the splits."""

    #: Field of the format → column.
    fields: dict[str, str]
    #: The inputs that become `inputFields`.
    other_inputs: list[str]
    expected_mode: str

    @classmethod
    def of(cls, cases: Cases, options: ApOptions) -> Self:
        inputs, output = cases.fields("input"), cases.output
        fields = {
            field: column.name
            for column in (*inputs, *cases.fields("metadata"))
            if (field := _FIELDS.get(fold(column.name))) and _can_be(column, field)
        }
        if output is not None:
            # An output that is called `question` is still the answer, and must not be asked.
            field = _FIELDS.get(fold(output.name), "")
            is_criterion = field in ap_format.CRITERIA_FIELDS and _can_be(output, field)
            fields[field if is_criterion else ap_format.OUTPUT_FIELD] = output.name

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
        return cls(fields, others, options.expected_mode)

    def ap_cases(self, cases: Cases) -> Iterator[tuple[int, str, dict[str, Any]]]:
        """Each case's row, id and fields. The fields are not checked against the format."""
        used = {*self.fields.values(), *self.other_inputs}
        for batch in cases.batches():
            columns = [each for part in PARTS for each in batch.fields(part) if each.name in used]
            names = [each.name for each in columns]
            rows = zip(*(each.decoded() for each in columns), strict=True)
            for row, id_, values in zip(batch.frame["row"], batch.frame["id"], rows, strict=True):
                yield row, id_, self._case(dict(zip(names, values, strict=True)))

    def _case(self, cells: dict[str, Any]) -> dict[str, Any]:
        case: dict[str, Any] = {"question": "", "expectedMode": self.expected_mode}
        for field, name in self.fields.items():
            value = cells[name]
            if value is None or value == "":
                continue
            if field == "question":
                case[field] = as_text(value)
            elif field == ap_format.OUTPUT_FIELD:
                case[field] = _answers(_parsed(value) if fold(name) == fold(field) else value)
            else:
                case[field] = _parsed(value) if field in _STRUCTURED else value
        more = [
            {"key": name, "value": as_text(cells[name])}
            for name in self.other_inputs
            if cells[name] is not None
        ]
        if more and isinstance(given := case.get("inputFields", []), list):
            case["inputFields"] = given + more
        return case


def _can_be(column: Column, field: str) -> bool:
    """A column called `history` that holds only prose is an ordinary column."""
    if field not in _STRUCTURED or column.blank.all():
        return True
    return bool(column.text.str.contains(r"^\s*[\[{]").any())


def _parsed(value: Any) -> Any:
    """A spreadsheet holds an array or an object as JSON text."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            parsed = json.loads(value)
            json.dumps(parsed, ensure_ascii=False, allow_nan=False).encode()
        except (ValueError, RecursionError):
            return value
        return parsed
    return value


def _answers(value: Any) -> list[str]:
    """A list of texts is several accepted answers. Any other value is one."""
    is_several = isinstance(value, list) and all(isinstance(each, str) for each in value)
    return value if is_several else [as_text(value)]
