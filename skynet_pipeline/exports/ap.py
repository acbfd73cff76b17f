"""ap-evaluation-dataset files: one for each split, in parts where a split is past a limit."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from pydantic_core import from_json

from skynet_pipeline import ap_format
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.samples.choices import lettered
from skynet_pipeline.cases.samples.columns import SampleColumns
from skynet_pipeline.cases.samples.model import Sample, samples_of
from skynet_pipeline.cases.splits import in_source_order
from skynet_pipeline.checks.export import Omission
from skynet_pipeline.errors import DataError
from skynet_pipeline.exports.ap_plain import count_plain, encode_plain
from skynet_pipeline.exports.model import ExportInput, File
from skynet_pipeline.names import file_stem, fold
from skynet_pipeline.readers.ap import parse
from skynet_pipeline.table.column import as_text
from skynet_pipeline.threads import in_threads


def render(dataset: ExportInput) -> Iterator[File | Omission]:
    columns = dataset.sample_columns(shows_metadata=True)
    header = _header(dataset)
    room = ap_format.MAX_BYTES - len(ap_format.encode_file(header, []))
    for stem, cases in dataset.filled_splits():
        parts: list[list[bytes]] = []
        size = 0
        for case in _encoded(cases, columns, room):
            if isinstance(case, Omission):
                yield case
                continue
            size += len(ap_format.CASE_SEPARATOR) + len(case)
            if not parts or len(parts[-1]) == ap_format.MAX_CASES or size > room:
                parts.append([])
                size = len(case)
            parts[-1].append(case)
        digits = max(3, len(str(len(parts))))
        for number, part in enumerate(parts, 1):
            suffix = f"-{number:0{digits}}" if len(parts) > 1 else ""
            yield File(f"{stem}{suffix}.json", ap_format.encode_file(header, part))


def count_cases(file: File) -> int:
    head, start, cases = file.data.partition(ap_format.CASES_START)
    cases, end, tail = cases.rpartition(ap_format.CASES_END)
    plain = count_plain(cases)
    # Cases that the pattern has proved valid need not be parsed, but all around them does.
    data = file.data if plain is None else head + start + end + tail
    try:
        read = parse(from_json(data, cache_strings="keys"), len(file.data), file.name)
    except (DataError, ValueError) as error:
        raise ValueError(f"is not valid: {error}") from None
    if read.skipped:
        raise ValueError(f"has an invalid case ({read.skipped[0]})")
    if (count := len(read.cases) + (plain or 0)) > ap_format.MAX_CASES:
        raise ValueError(f"has {count} cases, past the limit of {ap_format.MAX_CASES}")
    return count


def render_whole(dataset: ExportInput) -> tuple[File, int, list[Omission]]:
    """The whole dataset in source order as one file, with its number of cases."""
    cases = in_source_order(dataset.splits)
    results = list(
        _encoded(cases, dataset.sample_columns(shows_metadata=True), ap_format.MAX_BYTES)
    )
    encoded = [each for each in results if isinstance(each, bytes)]
    file = File(f"{file_stem(dataset.name)}.json", ap_format.encode_file(_header(dataset), encoded))
    return file, len(encoded), [each for each in results if isinstance(each, Omission)]


def _header(dataset: ExportInput) -> ap_format.Header:
    """`ap.channel_params` comes first, then what the source said, then the dataset's name."""
    params = dataset.ap.channel_params
    stated = ap_format.Header(channel=ap_format.Channel(params=params) if params else None)
    brought = dataset.splits["train"].info.table.ap or ap_format.Header()
    return stated.filled_from(brought).filled_from(ap_format.Header(name=dataset.name))


def _encoded(cases: Cases, columns: SampleColumns, room: int) -> Iterator[bytes | Omission]:
    table, known = cases.info.table, {fold(name) for name in ap_format.Case.model_fields}
    # The fields of an ap source that the format does not know are written back as they came.
    carried = [
        name
        for name in columns.by_part["metadata"]
        if table.ap and name in table.roles and fold(name) not in known
    ]

    def encode(batch: Cases) -> Iterable[bytes | Omission]:
        plain = None if carried else encode_plain(batch, columns, room)
        samples = samples_of(batch, columns, columns.meaningful.union(carried))
        return plain or _one_by_one(samples, carried, room)

    return chain.from_iterable(in_threads(encode, cases.batches()))


def _one_by_one(
    samples: Iterable[Sample], carried: list[str], room: int
) -> Iterator[bytes | Omission]:
    for sample in samples:
        try:
            data = ap_format.encode_case(_case(sample, carried))
            if len(data) > room:
                raise ValueError("the case alone is past the limit of 50 MB")
        except ValueError as error:
            yield Omission.of(sample, str(error), whole_case=True)
            continue
        for reason in sample.caveats():
            yield Omission.of(sample, reason)
        if not all(turn.is_only_text for turn in sample.turns_before):
            reason = "its history has only text here, without tool calls, results or images"
            yield Omission.of(sample, reason)
        yield data


def _case(sample: Sample, carried: list[str]) -> dict[str, Any]:
    """Raises ValueError with the reason that the format cannot hold the sample."""
    if sample.fault:
        raise ValueError(sample.fault)
    columns, cells, question = sample.columns, sample.cells, sample.question
    if sample.choices:
        question = f"{question}\n{lettered(sample.choices)}".lstrip()
    case = {"question": question, "expectedMode": sample.mode}
    # The other fields come in the order of their columns.
    for field in columns.known:
        value = sample.references if field == ap_format.OUTPUT_FIELD else sample.stated.get(field)
        if value is not None:
            case[field] = value
    turns = [
        {"role": ap_format.AUTHORS[turn.speaker], "text": turn.text}
        for turn in sample.turns_before
        if turn.speaker != "tool" and turn.text
    ]
    inputs = [
        {"key": name, "value": as_text(cells[name])}
        for name in columns.other_inputs
        if cells[name] is not None
    ]
    for field, more in (("history", turns), ("inputFields", inputs)):
        if more and isinstance(given := case.get(field, []), list):
            case[field] = given + more
    for name in carried:
        if cells[name] is not None:
            case[name] = cells[name]
    # `count_cases` checks every case, so here only those that may be at fault are checked.
    is_sure = not sample.stated and question.strip()
    return case if is_sure else ap_format.checked_case(case, columns.is_chat)
