"""ap-evaluation-dataset files: one for each split, in parts where a split is past a limit."""

from collections.abc import Iterable, Iterator
from itertools import chain

from pydantic_core import from_json

from skynet_pipeline import ap_format
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.checks.export import Omission
from skynet_pipeline.errors import DataError
from skynet_pipeline.exports.ap_cases import FieldMap
from skynet_pipeline.exports.ap_plain import count_plain, encode_plain
from skynet_pipeline.exports.model import ExportInput, File
from skynet_pipeline.names import file_stem
from skynet_pipeline.readers.ap import parse
from skynet_pipeline.splits.model import in_source_order
from skynet_pipeline.threads import in_threads


def render(dataset: ExportInput) -> Iterator[File | Omission]:
    field_map = FieldMap.of(dataset, follows_names=True)
    header = _header(dataset)
    room = ap_format.MAX_BYTES - len(ap_format.encode_file(header, []))
    for stem, cases in dataset.filled_splits():
        parts: list[list[bytes]] = []
        size = 0
        for case in _encoded(cases, field_map, room):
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
    head, start, rest = file.data.partition(ap_format.CASES_START)
    cases, end, tail = rest.rpartition(ap_format.CASES_END)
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
    results = list(_encoded(cases, FieldMap.of(dataset, follows_names=True), ap_format.MAX_BYTES))
    encoded = [each for each in results if isinstance(each, bytes)]
    file = File(f"{file_stem(dataset.name)}.json", ap_format.encode_file(_header(dataset), encoded))
    return file, len(encoded), [each for each in results if isinstance(each, Omission)]


def _header(dataset: ExportInput) -> ap_format.Header:
    """`ap.channel_params` comes first, then what the source said, then the dataset's name."""
    params = dataset.options.channel_params
    stated = ap_format.Header(channel=ap_format.Channel(params=params) if params else None)
    brought = dataset.splits["train"].info.table.ap or ap_format.Header()
    return stated.filled_from(brought).filled_from(ap_format.Header(name=dataset.name))


def _encoded(cases: Cases, field_map: FieldMap, room: int) -> Iterator[bytes | Omission]:
    def encode(batch: Cases) -> Iterable[bytes | Omission]:
        return encode_plain(batch, field_map, room) or _one_by_one(batch, field_map, room)

    return chain.from_iterable(in_threads(encode, cases.batches()))


def _one_by_one(cases: Cases, field_map: FieldMap, room: int) -> Iterator[bytes | Omission]:
    for row, id_, cells in field_map.cells(cases):
        try:
            fields = field_map.ap_case(cells)
            # `count_cases` checks every case, so here only those that may be at fault are checked.
            is_sure = not field_map.passes_through and fields["question"].strip()
            case = ap_format.encode_case(fields if is_sure else ap_format.checked_case(fields))
            if len(case) > room:
                raise ValueError("the case alone is past the limit of 50 MB")
        except ValueError as error:
            yield Omission(row=row, id=id_, reason=str(error), whole_case=True)
        else:
            if field_map.may_doubt:
                yield from (
                    Omission(row=row, id=id_, reason=each) for each in field_map.doubts(cells)
                )
            if not all(turn.is_only_text for turn in field_map.whole_history(cells)):
                reason = "its history has only text here, without tool calls, results or images"
                yield Omission(row=row, id=id_, reason=reason)
            yield case
