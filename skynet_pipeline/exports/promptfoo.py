"""promptfoo: JSON Lines of tests, each with its assertions.

promptfoo acts on `{{…}}`, `file://` and `$ref` wherever it finds them in a test. So all of a case
travels as one JSON text in `vars.case.json`, and the assertions only point into it.
"""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from pydantic_core import from_json, to_json

from skynet_pipeline.cases.samples.model import Sample
from skynet_pipeline.checks.export import Omission
from skynet_pipeline.exports.chat import openai_messages, openai_omissions
from skynet_pipeline.exports.json_files import count_objects, sample_files
from skynet_pipeline.exports.model import ExportInput, File

# In JSON these occur only inside strings, where the escape means the same and opens no template.
_TEMPLATE_OPENING = re.compile(r"\{(?=[{%#])")
_ACTED_ON = re.compile(r"\{[{%#]|\A\s*(file://|package:)")
_ONE_OF = "JSON.parse(context.vars.case.json).answers.includes(output)"
#: The only draft that promptfoo's validator has loaded.
_DRAFT = "http://json-schema.org/draft-07/schema"


def render(dataset: ExportInput) -> Iterator[File | Omission]:
    return sample_files(dataset, ".promptfoo.jsonl", _entries)


def count_cases(file: File) -> int:
    return count_objects(file, lambda each: "input" in from_json(each["vars"]["case"]["json"]))


def _entries(sample: Sample) -> Iterator[dict[str, Any] | str]:
    case = sample.record | {
        # In its results, promptfoo blanks any text that looks like a key, such as a SHA-256.
        "encoded_id": "id:" + quote(sample.id, safe=""),
        "prompt": sample.prompt(),
        "messages": openai_messages(sample),
        "answers": sample.answers,
    }
    yield from openai_omissions(sample)
    assertions = []
    if len(sample.answers) == 1:
        assertions.append(_pointing("equals", "answers[0]"))
    elif sample.answers:
        assertions.append({"type": "javascript", "value": _ONE_OF})
    if sample.instructions:
        case["instructions"] = sample.instructions
        assertions += [
            _pointing("llm-rubric", f"instructions[{at}]") for at in range(len(sample.instructions))
        ]
    if (schema := sample.json_schema) is not None:
        if schema.get("$schema", _DRAFT).rstrip("#") == _DRAFT:
            # It is read as YAML, which refuses some characters unless they are escaped.
            case["schema"] = json.dumps(schema)
            assertions.append(_pointing("is-json", "schema"))
        else:
            yield "a JSON schema of another draft than 7 is not asserted"
    if sample.tool_calls:
        yield "a list of tool calls is not asserted"
    if not assertions and case["expected"] is not None:
        yield "it has nothing to assert, so any output passes"
    plain = {}
    if sample.passages:
        case["context"] = sample.passages
        # The RAG assertions read these two variables. A list would make a test of each passage.
        plain = {
            "query": sample.prompt(with_contexts=False),
            "context": "\n\n".join(sample.passages),
        }
        if any(map(_ACTED_ON.search, plain.values())):
            plain = {}
            yield "promptfoo would act on its text, so it has no `query` or `context`"
    packed = _TEMPLATE_OPENING.sub(r"\\u007b", to_json(case).decode())
    yield {
        "description": f"Case {sample.row}",
        "vars": {"case": {"json": packed}} | plain,
        "assert": assertions,
    }


def _pointing(kind: str, path: str) -> dict[str, str]:
    return {"type": kind, "value": f"{{{{ (case.json | load).{path} }}}}"}
