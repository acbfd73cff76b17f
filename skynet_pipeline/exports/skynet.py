"""Skynet's upload step: an array of flat rows, with the output as the last column."""

from collections.abc import Iterator
from typing import Any

from skynet_pipeline import ap_format
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.checks.export import Omission
from skynet_pipeline.exports.ap_cases import FieldMap, cells_of
from skynet_pipeline.exports.json_files import count_objects, json_file
from skynet_pipeline.exports.model import ExportInput, File
from skynet_pipeline.exports.samples import instruction_column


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
    has_aside = may_be_judged and any(_is_judged(each) for *_, each in field_map.ap_cases(cases))
    for row, record in zip(cases.frame["row"], cases.records(), strict=True):
        cells = cells_of(record)
        fields = field_map.named_fields(cells)
        reasons = [
            f"{field_map.fields[field]!r} is only a column, which no metric receives"
            for field in criteria
            if fields.get(field, []) != []
        ]
        if answers and has_aside:
            value = cells.pop(answers)
            if _is_judged(fields):
                reasons.append(f"a judge's instruction is no answer, and is moved to {aside!r}")
                cells |= {aside: value, answers: None}
            else:
                cells |= {aside: None, answers: value}
        yield from (Omission(row=row, id=record["id"], reason=each) for each in reasons)
        yield cells


def _is_judged(fields: dict[str, Any]) -> bool:
    return fields["expectedMode"] != "ANSWER_TEXT" and bool(fields.get(ap_format.OUTPUT_FIELD))
