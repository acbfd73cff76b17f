"""A reply is graded for what it says, however it was saved, and only if it is one."""

import base64
import datetime
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from skynet_pipeline import load, split
from skynet_pipeline.cases.shaping.conversation import conversation_of
from skynet_pipeline.scoring.graders.marking import marked
from skynet_pipeline.scoring.graders.model import Expected, Reply
from skynet_pipeline.scoring.inputs.numbers import as_number
from skynet_pipeline.table.column import as_text
from tests.project import sentence

WEATHER = [{"name": "weather", "arguments": {"city": "Kyiv"}}]


@pytest.fixture
def sdk(shared):
    return json.loads((shared / "golden" / "sdk_messages.json").read_text())


def mark(reply, **expected):
    return marked(Expected(**expected), Reply(reply, as_text(reply)), None).score


def publish(project, answers, *flags, output="answer"):
    rows = [{"id": f"q{n}", "question": sentence(n), output: e} for n, e in enumerate(answers)]
    roles = ("--id-column=id", "--input=question", f"--output={output}")
    project.run(project.write("a.json", rows), *roles, "--fractions=0/0/1", *flags)
    return load("a")


def means(*results, **options):
    return [result.mean for result in load("a").score(*results, **options).results]


@pytest.mark.parametrize("saved", [lambda value: value, json.dumps, repr])
def test_every_sdks_reply_says_its_text_and_makes_its_call_once(sdk, saved):
    for name, reply in sdk["replies"]["call"].items():
        marks = [mark(saved(reply), calls=calls) for calls in (WEATHER, WEATHER * 2, [])]
        assert marks == [1, 0, 0], name
    for name, reply in sdk["replies"]["text"].items():
        marks = [
            mark(saved(reply), answers=[e], grader="text", calls=[]) for e in ("Paris", "Rome")
        ]
        assert marks == [1, 0], name


def test_sdk_replies_score_from_a_file_and_from_a_list(project, sdk):
    replies = list(sdk["replies"]["call"].values())
    data = publish(project, [WEATHER] * len(replies))
    rows = [{"id": f"q{n}", "prediction": json.dumps(e)} for n, e in enumerate(replies)]
    whole = [reply for reply in replies if isinstance(reply, dict)]
    in_order = (whole * 2)[: len(data.test)]
    assert means(project.write("r.csv", rows), in_order) == [1, 1]


def test_json_that_only_looks_like_the_parts_of_a_message_is_the_answer():
    spans = [{"text": "Paris"}]
    assert mark(spans, value=spans, answers=[json.dumps(spans)], grader="json") == 1
    assert mark(spans, schema={"type": "array"}) == 1
    assert mark([{"text": '{"a": 1}'}], schema={"type": "object"}) == 1


def test_every_sdks_chat_log_is_read(sdk):
    search = [{"name": "web_search", "arguments": {"query": "x"}}]
    expected = {
        "gemini tools": ("Weather in Kyiv?", "3 C", WEATHER),
        "gemini tools REST": ("Weather in Kyiv?", "3 C", WEATHER),
        "gemini one call": ("Weather in Kyiv?", None, WEATHER),
        "gemini no role": ("hi", None, None),
        "gemini image": ("what", None, None),
        **dict.fromkeys(("lc dump", "lc dumpd", "lc dict"), ("q", "3 C", WEATHER)),
        **dict.fromkeys(("lc v1 server tool", "lc responses builtin"), ("q", "a", search)),
    }
    for name, chat in sdk["chats"].items():
        read = conversation_of(chat)
        assert (read.question, read.answer, read.calls) == expected.get(name, ("q", "a", None))
    assert conversation_of(sdk["chats"]["gemini image"]).images == ("data:image/png;base64,eA==",)
    for name, result in (("gemini tools REST", '{"t":3}'), ("lc v1 server tool", "R")):
        history = conversation_of([*sdk["chats"][name], {"role": "user", "content": "?"}]).history
        assert history[2] == {"role": "tool", "content": result, "tool_call_id": "call_1"}


def test_an_image_of_geminis_sdk_becomes_a_data_uri():
    image = {"mime_type": "image/png", "data": base64.urlsafe_b64encode(b"\xfb\xff\xfe").decode()}
    (uri,) = conversation_of([{"role": "user", "parts": [{"inline_data": image}]}]).images
    assert base64.b64decode(uri.partition(",")[2], validate=True) == b"\xfb\xff\xfe"


@pytest.mark.parametrize("output", ["answer", "expectedToolCalls"])
@pytest.mark.parametrize("none", [None, "", []])
def test_a_blank_among_expected_calls_asks_for_no_call(project, none, output):
    publish(project, [WEATHER, none] * 10, "--no-skip-blank-outputs", output=output)

    def results(said, calls):
        pair = [
            {"prediction": "", "tool_calls": WEATHER},
            {"prediction": said, "tool_calls": calls},
        ]
        return [{"id": f"q{n}"} | pair[n % 2] for n in range(20)]

    perfect = [results("Hello.", None), results(None, []), results(None, None), results("", "")]
    assert means(*perfect, results("", WEATHER)) == [1, 1, 1, 1, 0.5]


def openai_line(text):
    body = {"choices": [{"message": {"role": "assistant", "content": text}}]}
    return {"id": "batch_req_1", "response": {"status_code": 200, "body": body}, "error": None}


def anthropic_line(text):
    message = {"type": "message", "role": "assistant", "content": [{"type": "text", "text": text}]}
    return {"result": {"type": "succeeded", "message": message}}


@pytest.mark.parametrize(
    ("line", "path", "failures"),
    [
        (
            openai_line,
            "response.body.choices[0].message.content",
            [
                {"id": "batch_req_2", "response": None, "error": {"code": "batch_expired"}},
                {"response": {"status_code": 429, "body": {"error": {}}}, "error": None},
            ],
        ),
        (
            anthropic_line,
            "result.message.content[0].text",
            [{"result": {"type": "expired"}}, {"result": {"type": "errored", "error": {}}}],
        ),
    ],
)
def test_a_batchs_failed_requests_are_missing_results(project, line, path, failures):
    publish(project, ["yes", "no"] * 5)
    lines = [*failures, line("no"), *map(line, ["no", "yes"] * 3), line("no")]
    text = "\n".join(json.dumps({"custom_id": f"q{n}"} | e) for n, e in enumerate(lines))
    file = project.write("batch.jsonl", text)
    for flags in ((), ("--id-column=custom_id", f"--prediction-column={path}")):
        said = project.refusal("score", "a", file, *flags)
        assert ("no reply for 2 cases" in said, "its request expired" in said) == (True, True)
        (report,) = project.lines("score", "a", file, *flags, "--partial", "--json")
        assert (report["results"][0]["cases"], report["results"][0]["mean"]) == (8, 7 / 8)


def test_a_row_with_an_error_and_no_reply_is_a_missing_result(project):
    publish(project, ["yes", "no"] * 2)
    cells = [("yes", "retried"), ("", "timeout"), ("", ""), ("no", "")]
    rows = [{"id": f"q{n}", "prediction": said, "error": e} for n, (said, e) in enumerate(cells)]
    assert "no reply for 1 case" in project.refusal("score", "a", project.write("r.csv", rows))
    assert means("r.csv", partial=True) == [2 / 3]


def test_an_invalidated_sample_of_inspect_is_a_missing_result(project):
    rows = [{"id": f"q{n}", "question": f"Say {n}.", "answer": str(n)} for n in range(8)]
    project.run(project.write("a.json", rows), "--id-column=id", "--fractions=0/0/1")
    log = json.loads((Path(__file__).parent / "tool_files/inspect-0.3.298-values.json").read_text())
    log["samples"][0]["invalidation"] = {"timestamp": "2026-01-01T00:00:00Z", "author": "a"}
    assert "was invalidated" in project.refusal("score", "a", project.write("log.json", log))
    assert load("a").score("log.json", partial=True).results[0].cases == 7


PRICE = {"properties": {"price": {"multipleOf": 0.01, "minimum": 0, "maximum": 100}}}
NAME = {"type": "string", "pattern": r"^\p{Lu}[\p{L} '-]+$"}


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        (PRICE, ['{"price": 19.99}', '{"price": 3}'], ['{"price": 19.995}', '{"price": NaN}']),
        ({"minimum": 0, "maximum": 1}, ["0.5"], ["NaN", "-Infinity", "high"]),
        ({"required": ["a"]}, ['Here: {"a": 1}'], ["I cannot say.", "42", '["a"]', "{}"]),
        ({"$ref": "#/$defs/a", "$defs": {"a": {"required": ["a"]}}}, ['{"a": 1}'], ["No."]),
        ({"anyOf": [{"required": ["a"]}, {"type": "string"}]}, ["No."], ["{}"]),
        (NAME, ["Олена", "Zoë O'Neil"], ["олена", "R2D2"]),
        ({"pattern": r"^(?<n>\P{L})\k<n>\\p{2}$"}, [r"--\pp"], [r"aa\pp"]),
        (
            {"patternProperties": {r"^\p{L}+$": {}}, "additionalProperties": False},
            ['{"ї": 1}'],
            ['{"1": 1}'],
        ),
    ],
)
def test_a_schema_means_what_its_author_meant(schema, good, bad):
    assert [mark(reply, schema=schema) for reply in good + bad] == [1] * len(good) + [0] * len(bad)


@pytest.mark.parametrize(
    ("answer", "forms"),
    [
        (
            lambda n: n / 7 + 0.1,
            [lambda e: np.array(e, np.float32), lambda e: pl.Series(e, dtype=pl.Float32)],
        ),
        (lambda n: {"id": n, "score": n + 1}, [list]),
        (lambda n: [n + 0.5, n], [lambda e: list(map(tuple, e))]),
        (
            lambda n: datetime.date(2024, 1, n + 1),
            [list, pl.Series, lambda e: np.array(e, "datetime64[D]")],
        ),
        (lambda n: datetime.datetime(2024, 1, 1, n), [list, lambda e: np.array(e, "M8[ns]")]),
    ],
    ids=["float32", "dicts", "tuples", "dates", "times"],
)
@pytest.mark.filterwarnings("ignore::skynet_pipeline.errors.PipelineWarning")
def test_perfect_predictions_of_any_type_are_right(project, answer, forms):
    rows = [{"question": sentence(n), "answer": answer(n)} for n in range(12)]
    data = split(rows, name="a", input="question", output="answer", fractions=(0, 0, 1))
    answers = [answer(row - 1) for row in data.test["row"]]
    for form in forms:
        assert means(form(answers), form(answers[1:] + answers[:1])) == [1, 0]
    assert means(list(zip(data.test["id"], answers, strict=True))) == [1]


def test_a_metric_of_dspy_may_give_a_score_with_feedback(project):
    class Prediction:
        score, feedback = 0.5, "Half right."

    data = publish(project, ["yes", "no"])
    cases = data.score(["yes", "no"], grader=lambda expected, prediction: Prediction()).cases
    assert set(cases["score", "reason"].rows()) == {(0.5, "Half right.")}
    printed = "Prediction(\n    feedback='Its score=9 is wrong',\n    score=0.25\n)"
    assert list(map(as_number, [printed, {"score": True, "feedback": "Good."}])) == [0.25, 1]


def test_results_that_cannot_be_decoded_get_advice_that_can_be_followed(project):
    publish(project, ["yes", "no"])
    for name, data in (("r.csv", bytes(range(256)) * 9), ("r.json", b'[{"id": "\xff"}]')):
        said = project.refusal("score", "a", project.write(name, data))
        assert ("UTF-8" in said, "--encoding" in said) == (True, False)
