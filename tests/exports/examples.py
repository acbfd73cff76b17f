"""Model-written cases that the tests of the formats and of the clients share."""

import json
from pathlib import Path

from skynet_pipeline.checks.export import ExportFacts, format_limits
from skynet_pipeline.exports.model import File, format_named
from skynet_pipeline.spec import DatasetSpec

AWKWARD = [
    "{{ 7*7 }}",
    "{% if x %}",
    "{# note #} {{{",
    "{{ env.HOME }}",
    "file://x",
    "package:left:pad",
    '{"$ref": "#/x"}',
    "=1+1",
    "{=SUM(A1)}",
    "@cmd",
    "007",
    "1e5",
    "null",
    "true",
    "[1, 2]",
    "two\nlines",
    "windows\r\nline",
    "ends with a break\n",
    "  padded  ",
    "a\u2028b\u2029c\u0085d",
    "Привет, світ",
    "👩‍💻 🎉",
    'a "quote", a \\ and a\ttab',
    "<r>rich</r> & <f>",
    "https://example.com/a",
]
PNG = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGA"
    "WjR9awAAAABJRU5ErkJggg=="
)
HISTORY = [{"role": "USER", "text": "Hello {{ x }}"}, {"role": "AGENT", "text": "file://hi"}]
MESSAGES = [
    {"role": "user", "content": "Hello {{ x }}"},
    {"role": "assistant", "content": "file://hi"},
]
SCHEMA = {"type": "object", "required": ["ok"], "description": "{{ é\u0085🎉 }}"}
INSTRUCTION = "Greets {{ 7*7 }} politely."
#: One case for each thing that the ap format can say.
RICH = {
    "plain": {"question": "plain", "expectedAnswers": ["plain"]},
    "several": {"question": "several", "expectedAnswers": ["first", "several"]},
    "none of them": {"question": "none of them", "expectedAnswers": ["none", "of them"]},
    "fields": {
        "question": "fields",
        "expectedAnswers": ["yes"],
        "inputFields": [{"key": "city", "value": "Львів"}],
    },
    "history": {"question": "history", "expectedAnswers": ["yes"], "history": HISTORY},
    "judged": {
        "question": "judged",
        "expectedMode": "INSTRUCTION",
        "expectedAnswers": [INSTRUCTION],
    },
    "schema": {"question": '{"ok": 1}', "jsonSchema": SCHEMA},
    "other shape": {"question": '{"no": 1}', "jsonSchema": SCHEMA},
    "tools": {"question": "tools", "expectedToolCalls": [{"name": "orders.find"}]},
}
ROW = {name: row for row, name in enumerate(RICH, 1)}
ALL_TRAIN = ("--fractions", "1/0/0")


def ap_document(cases, **fields):
    return {"format": "ap-evaluation-dataset", "version": 1, **fields, "cases": list(cases)}


def objects_in(path):
    text = Path(path).read_text(encoding="utf-8")
    if str(path).endswith(".jsonl"):
        return [json.loads(line) for line in text.splitlines()]
    return json.loads(text)


def export(project, name, format_, to="exports"):
    """The files that `export` wrote, and the lines in which it lists a case."""
    result = project.cli("export", name, "--format", format_, "--to", to)
    lines = (line.removeprefix("warning ") for line in result.stderr.splitlines())
    paths = [project.folder / line for line in result.stdout.splitlines()]
    return paths, [line for line in lines if line.startswith(("Case ", "Row "))]


def listed_rows(lines):
    places = (line.split(":")[0].split() for line in lines)
    return {int(number) - (word == "Row") for word, number in places}


def limits_of(name, file, data, cases):
    """What `format_limits` says of one file that should hold so many cases."""

    try:
        count = format_named(name).count_cases(File(file, data))
    except ValueError as error:
        count = error

    return format_limits(ExportFacts(DatasetSpec(source=file), name, {file: count}, [], cases))
