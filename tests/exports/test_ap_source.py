"""An ap-evaluation-dataset file as a source."""

import json

import pytest

from tests.exports.examples import ALL_TRAIN, HISTORY, RICH, SCHEMA, ap_document, objects_in
from tests.project import check

GOOD = [{"question": "one", "expectedAnswers": ["1"]}, {"question": "two"}]


def channel(**params):
    return {"type": "TEST_WIDGET", "params": params}


def test_every_case_field_has_its_role(project):
    inputs = {"question": " 007 ", "inputFields": [{"key": "n", "value": 7}], "history": HISTORY}
    metadata = {
        "expectedMode": "INSTRUCTION",
        "jsonSchema": SCHEMA,
        "expectedToolCalls": [{"name": "a.b"}],
    }
    project.write("a.json", ap_document([inputs | metadata | {"expectedAnswers": ["x", "y"]}]))
    [case] = project.cases("a.json")
    assert case["input"] == inputs
    assert case["expected"] == {"expectedAnswers": ["x", "y"]}
    assert case["metadata"] == metadata


def test_a_file_of_bare_questions_is_pairs_with_the_default_mode(project):
    project.write("a.json", ap_document([{"question": "one"}, {"question": "two"}]))
    report = project.preview("a.json")
    assert (report["mode"], check(report, "blank_outputs")["count"]) == ("pairs", 2)
    assert {case["metadata"]["expectedMode"] for case in project.cases("a.json")} == {"ANSWER_TEXT"}


def test_a_case_judged_by_a_schema_or_tool_calls_has_no_blank_output(project):
    project.write("a.json", ap_document(RICH.values()))
    assert check(project.preview("a.json"), "blank_outputs")["passed"]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"question": None}, "question is missing"),
        ({"question": " \n"}, "question is missing"),
        ({"question": 4815}, "question should be a valid string"),
        ({"expectedMode": "EXACT"}, "expectedMode should be 'ANSWER_TEXT' or 'INSTRUCTION'"),
        ({"expectedAnswers": "yes"}, "expectedAnswers should be a valid list"),
        ({"expectedAnswers": ["a", 1]}, "expectedAnswers[1] should be a valid string"),
        ({"inputFields": [{"value": "x"}]}, "inputFields[0].key is missing"),
        ({"inputFields": [{"key": "x"}]}, "inputFields[0].value is missing"),
        ({"history": [{"role": "BOT", "text": "x"}]}, "history[0].role should be 'USER' or"),
        ({"history": [{"role": "USER"}]}, "history[0].text is missing"),
        ({"history": ["hello"]}, "history[0] should be an object"),
        ({"jsonSchema": "{}"}, "jsonSchema should be an object"),
        ({"jsonSchema": {"type": "text"}}, "jsonSchema is not a valid JSON Schema"),
        ({"jsonSchema": {"$schema": 7}}, "jsonSchema is not a valid JSON Schema"),
        ({"expectedToolCalls": [{"name": "find"}]}, "expectedToolCalls[0].name must be spelled"),
        ({"expectedToolCalls": [{}]}, "expectedToolCalls[0].name is missing"),
    ],
)
def test_an_invalid_case_is_skipped_and_the_rest_load(project, fields, reason):
    project.write("a.json", ap_document([GOOD[0], {"question": "q"} | fields, GOOD[1]]))
    report = project.preview("a.json")
    [skipped] = report["skipped"]
    assert (skipped["source"], skipped["case"]) == ("a.json", 2)
    assert skipped["reason"].startswith(reason)
    assert f"Case 2: {reason}" in check(report, "skipped_cases")["message"]
    assert sum(report["counts"].values()) == 2


@pytest.mark.parametrize(
    "schema",
    [
        {},
        {"$ref": "https://schemas.invalid/reply.json"},
        {"items": [{"type": "string"}]},
        {"$schema": "http://json-schema.org/draft-04/schema#", "type": "object"},
        {"pattern": r"^\p{L}+$"},
    ],
)
def test_a_schema_of_any_draft_is_valid_and_no_reference_is_followed(project, schema):
    project.write("a.json", ap_document([{"question": "q", "jsonSchema": schema}]))
    assert project.cases("a.json")[0]["metadata"]["jsonSchema"] == schema


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (ap_document(GOOD, format="ap-dataset"), "`format` is 'ap-dataset'"),
        ({"version": 1, "cases": GOOD}, "`format` is missing"),
        (ap_document(GOOD, version=2), "`version` is 2"),
        (ap_document(GOOD, version=True), "`version` is True"),
        (ap_document(GOOD, version="1"), "`version` is '1'"),
        ({"format": "ap-evaluation-dataset", "cases": GOOD}, "`version` is missing"),
        ({"format": "ap-evaluation-dataset", "version": 1}, "no `cases`"),
        (ap_document([]) | {"cases": {}}, "no `cases`"),
        (ap_document(GOOD, name=5), "name should be a valid string"),
        (ap_document(GOOD, channel={"type": "EMAIL"}), "channel.type should be 'TEST_WIDGET'"),
        (ap_document(GOOD, channel={"params": []}), "channel.params should be an object"),
    ],
)
def test_a_wrong_file_field_refuses_the_file(project, document, words):
    project.write("a.json", document)
    message = project.refusal("cases", "a.json")
    assert "a.json" in message
    assert words in message


@pytest.mark.parametrize("cases", [[], [{}], ["text", None]])
def test_a_file_with_no_valid_case_is_refused(project, cases):
    project.write("a.json", ap_document(cases))
    assert project.run("a.json", code=1)["status"] == "refused"


def test_a_file_of_50_mb_is_read_and_one_byte_more_is_refused(project):
    text = json.dumps(ap_document(GOOD))
    project.write("a.json", text.ljust(50_000_000))
    assert len(project.cases("a.json")) == 2
    project.write("a.json", text.ljust(50_000_001))
    assert "50,000,001 bytes, past the format's limit" in project.refusal("cases", "a.json")


def test_files_are_appended_with_the_first_name_and_channel_that_are_not_empty(project):
    project.write("datasets/1.json", ap_document(GOOD[:1], name=" ", channel=channel()))
    project.write("datasets/2.json", ap_document([{}, GOOD[1]], name="Second"))
    project.write("datasets/3.json", ap_document([RICH["tools"]], name="X", channel=channel(a=1)))
    project.write("datasets/4.json", ap_document([RICH["plain"], 5], channel=channel(a=2)))
    report = project.run(project.spec("all", source="*.json"))
    assert report["skipped"] == [
        {"source": "2.json", "case": 1, "reason": "question is missing"},
        {"source": "4.json", "case": 2, "reason": "the case is not a JSON object"},
    ]
    project.cli("ap", "download", "all")
    assert [case["question"] for case in objects_in("all.json")["cases"]] == [
        "one",
        "two",
        "tools",
        "plain",
    ]
    for path in ["all.json", *report["exports"]["ap"]]:
        assert (objects_in(path)["name"], objects_in(path)["channel"]) == ("Second", channel(a=1))


def test_an_unknown_field_warns_and_is_written_back(project):
    project.write("a.json", ap_document([GOOD[0] | {"tags": ["x"]}, GOOD[1]]))
    report = project.run("a.json", *ALL_TRAIN)
    assert "'tags'" in check(report, "reading_notes")["message"]
    cases = objects_in(*report["exports"]["ap"])["cases"]
    assert {case["question"]: case.get("tags") for case in cases} == {"one": ["x"], "two": None}
