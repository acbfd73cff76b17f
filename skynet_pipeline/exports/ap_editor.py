"""What the platform's editor does with ap files: its template, and appending files to a dataset."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from skynet_pipeline import ap_format
from skynet_pipeline.errors import LimitError
from skynet_pipeline.exports.model import File
from skynet_pipeline.readers.ap import ApFile

_TEMPLATE = {
    "format": ap_format.FORMAT,
    "version": ap_format.VERSION,
    "name": "My dataset",
    "channel": {"type": "TEST_WIDGET", "params": {"plan": "basic"}},
    "cases": [
        {
            "question": "Is the blue kettle in stock?",
            "expectedMode": "ANSWER_TEXT",
            "expectedAnswers": ['{"in_stock": true}'],
            "inputFields": [{"key": "shop", "value": "Harbour Street"}],
            "history": [
                {"role": "USER", "text": "I am looking for a kettle."},
                {"role": "AGENT", "text": "Which colour would you like?"},
            ],
            "jsonSchema": {
                "type": "object",
                "required": ["in_stock"],
                "properties": {"in_stock": {"type": "boolean"}},
            },
            "expectedToolCalls": [{"name": "stock.lookUp"}],
        }
    ],
}


def template() -> File:
    return File("dataset-template.json", json.dumps(_TEMPLATE, indent=2).encode() + b"\n")


@dataclass(frozen=True)
class Merged:
    data: bytes
    cases: int
    #: The cases at the end that did not fit.
    left_out: int


def merge(files: Sequence[ApFile], already_there: int) -> Merged:
    """The files' valid cases in order, up to the limit. `already_there` are never cut."""
    header = ap_format.Header()
    for file in files:
        header = header.filled_from(file.header)
    cases = [case for file in files for case in file.cases.values()]
    kept = cases[: max(ap_format.MAX_CASES, already_there)]
    data = ap_format.encode_file(header, list(map(ap_format.encode_case, kept)))
    if len(data) > ap_format.MAX_BYTES:
        raise LimitError(
            f"the merged file would have {len(data):,} bytes, past the format's limit of 50 MB. "
            "Merge fewer files."
        )
    return Merged(data, len(kept), len(cases) - len(kept))
