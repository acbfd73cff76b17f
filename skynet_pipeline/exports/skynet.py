"""Skynet's upload step: an array of flat rows, with the output as the last column."""

from collections.abc import Iterator
from typing import Any

from skynet_pipeline import ap_format
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.exports.ap_cases import Mapping, cells_of
from skynet_pipeline.exports.json_files import count_objects, json_file
from skynet_pipeline.exports.model import File, Omission, Subject
from skynet_pipeline.exports.samples import instruction_column


def render(subject: Subject) -> Iterator[File | Omission]:
    mapping = Mapping.of(subject)
    for stem, cases in subject.filled_splits():
        yield from json_file(f"{stem}.skynet.json", _rows(cases, mapping))


def count_cases(file: File) -> int:
    return count_objects(file, bool)


def _rows(cases: Cases, mapping: Mapping) -> Iterator[dict[str, Any] | Omission]:
    """Skynet hands a metric only the output, so a criterion in another column is listed."""
    aside = instruction_column(cases)
    answers = mapping.fields.get(ap_format.OUTPUT_FIELD)
    criteria = [
        field
        for field in ap_format.CRITERIA_FIELDS
        if mapping.fields.get(field) not in (None, cases.roles.output)
    ]
    for row, record in zip(cases.frame["row"], cases.records(), strict=True):
        cells = cells_of(record)
        fields = mapping.named_fields(cells)
        reasons = [
            f"{mapping.fields[field]!r} is only a column, which no metric receives"
            for field in criteria
            if fields.get(field, []) != []
        ]
        is_judged = fields["expectedMode"] != "ANSWER_TEXT"
        if answers and is_judged and fields.get(ap_format.OUTPUT_FIELD):
            reasons.append(f"a judge's instruction is no answer, and is moved to {aside!r}")
            cells |= {aside: cells[answers], answers: None}
        yield from (Omission(row=row, id=record["id"], reason=each) for each in reasons)
        yield cells
