"""Skynet's upload step: an array of flat rows, with the output as the last column."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from skynet_pipeline import ap_format
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.samples.choices import Choices, lettered
from skynet_pipeline.cases.samples.columns import SampleColumns, instruction_column
from skynet_pipeline.cases.samples.model import Sample, samples_of
from skynet_pipeline.checks.export import Omission
from skynet_pipeline.exports.json_files import count_objects, json_file
from skynet_pipeline.exports.model import ExportInput, File
from skynet_pipeline.table.model import name_columns


def render(dataset: ExportInput) -> Iterator[File | Omission]:
    columns = dataset.sample_columns()
    for stem, cases in dataset.filled_splits():
        yield from json_file(f"{stem}.skynet.json", _rows(cases, columns))


def count_cases(file: File) -> int:
    return count_objects(file, bool)


def _rows(cases: Cases, columns: SampleColumns) -> Iterator[dict[str, Any] | Omission]:
    """Skynet hands a metric only the output, so a criterion in another column is listed."""
    aside, answer, choices = instruction_column(cases), columns.answer, columns.choices
    # A row keeps its list of turns, and its options get a column of their own.
    flat = replace(columns, choices=None, has_turns=False)
    # Every row gets the same keys, for a reader that takes its columns from the first.
    may_be_judged = columns.default_mode != "ANSWER_TEXT" or "expectedMode" in columns.known
    may_be_judged |= bool(columns.assertions)
    has_aside = may_be_judged and any(map(_is_judged, samples_of(cases, flat, flat.meaningful)))
    for sample in samples_of(cases, flat):
        try:
            row = _with_letters(sample.cells, choices, answer) if choices else sample.cells
        except ValueError as error:
            yield Omission.of(sample, str(error), whole_case=True)
            continue
        for name in ap_format.CRITERIA_FIELDS:
            if sample.stated.get(name, []) != [] and columns.known[name] != cases.roles.output:
                reason = f"{columns.known[name]!r} is only a column, which no metric receives"
                yield Omission.of(sample, reason)
        if choices and choices.caveat:
            yield Omission.of(sample, choices.caveat)
        if answer and sample.assertions and sample.references:
            row = row | {answer: "\n".join(sample.references)}
        if answer and has_aside:
            value = row.pop(answer)
            if _is_judged(sample):
                reason = f"a judge's instruction is no answer, and is moved to {aside!r}"
                yield Omission.of(sample, reason)
                row |= {aside: value, answer: None}
            else:
                row |= {aside: None, answer: value}
        yield row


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


def _is_judged(sample: Sample) -> bool:
    return sample.mode != "ANSWER_TEXT" and bool(sample.references)
