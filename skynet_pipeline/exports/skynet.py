"""Skynet's upload step: an array of flat rows, with the output as the last column."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from skynet_pipeline import ap_format
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.checks.export import Omission
from skynet_pipeline.exports.ap_cases import FieldMap, cells_of
from skynet_pipeline.exports.choices import Choices, lettered
from skynet_pipeline.exports.json_files import count_objects, json_file
from skynet_pipeline.exports.model import ExportInput, File
from skynet_pipeline.exports.samples import instruction_column
from skynet_pipeline.readers.table import name_columns


def render(dataset: ExportInput) -> Iterator[File | Omission]:
    field_map = FieldMap.of(dataset)
    for stem, cases in dataset.filled_splits():
        yield from json_file(f"{stem}.skynet.json", _rows(cases, field_map))


def count_cases(file: File) -> int:
    return count_objects(file, bool)


def _rows(cases: Cases, field_map: FieldMap) -> Iterator[dict[str, Any] | Omission]:
    """Skynet hands a metric only the output, so a criterion in another column is listed."""
    aside = instruction_column(cases)
    answers = field_map.fields.get(ap_format.OUTPUT_FIELD)
    criteria = [
        field
        for field in ap_format.CRITERIA_FIELDS
        if field_map.fields.get(field) not in (None, cases.roles.output)
    ]
    # Every row gets the same keys, for a reader that takes its columns from the first.
    may_be_judged = field_map.expected_mode != "ANSWER_TEXT" or "expectedMode" in field_map.fields
    plain = replace(field_map, choices=None, turns=None)
    has_aside = may_be_judged and any(
        _is_judged(plain.named_fields(e)) for *_, e in plain.cells(cases)
    )
    for row, record in zip(cases.frame["row"], cases.records(), strict=True):
        cells = cells_of(record)
        fields = plain.named_fields(cells)
        if choices := field_map.choices:
            try:
                cells = _with_letters(cells, choices, answers)
            except ValueError as error:
                yield Omission(row=row, id=record["id"], reason=str(error), whole_case=True)
                continue
        reasons = [
            f"{field_map.fields[field]!r} is only a column, which no metric receives"
            for field in criteria
            if fields.get(field, []) != []
        ]
        if choices and choices.doubt:
            reasons.append(choices.doubt)
        if answers and has_aside:
            value = cells.pop(answers)
            if _is_judged(fields):
                reasons.append(f"a judge's instruction is no answer, and is moved to {aside!r}")
                cells |= {aside: value, answers: None}
            else:
                cells |= {aside: None, answers: value}
        yield from (Omission(row=row, id=record["id"], reason=each) for each in reasons)
        yield cells


def _with_letters(cells: dict[str, Any], choices: Choices, output: str | None) -> dict[str, Any]:
    """The options become one column, which has the name of their own if they were one."""
    letters = choices.letters(cells, cells.get(output or ""))
    others = {
        name: value for name, value in cells.items() if name not in (*choices.columns, output)
    }
    name = choices.columns[0] if len(choices.columns) == 1 else "choices"
    name = name_columns(enumerate([*others, output or "", name]))[0][-1]
    answer = {output: ", ".join(letters) or None} if output else {}
    return others | {name: lettered(choices.options(cells))} | answer


def _is_judged(fields: dict[str, Any]) -> bool:
    return fields["expectedMode"] != "ANSWER_TEXT" and bool(fields.get(ap_format.OUTPUT_FIELD))
