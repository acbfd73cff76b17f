"""The JSON formats, as files. tests/integration/clients runs them in the tools."""

import json

import pytest

from tests.exports.examples import (
    ALL_TRAIN,
    AWKWARD,
    INSTRUCTION,
    MESSAGES,
    PNG,
    RICH,
    ROW,
    ap_document,
    export,
    listed_rows,
    objects_in,
)
from tests.project import pairs

TOOLS = ("inspect", "deepeval", "promptfoo")
TYPED = [0, False, None, 1.5, 2**70, "0", ["a"], {"k": [None]}]


def exported(project, format_, content, *flags):
    """The objects of the one file, and the listed cases."""
    project.run(project.write("a.json", content), *ALL_TRAIN, *flags)
    [path], listed = export(project, "a", format_)
    return objects_in(path), listed


def unpacked(test):
    return json.loads(test["vars"]["case"]["json"])


def prompt_and_answer(format_, entry):
    if format_ == "promptfoo":
        return unpacked(entry)["prompt"], *unpacked(entry)["answers"]
    return entry["input"], entry["target" if format_ == "inspect" else "expected_output"]


def test_jsonl_is_what_cases_prints(project):
    rows = [{"q": text, "n": n, "a": TYPED[n % len(TYPED)]} for n, text in enumerate(AWKWARD)]
    project.run(project.write("a.json", rows), "--metadata", "n", "--no-skip-blank-outputs")
    paths, _ = export(project, "a", "jsonl")
    for split, path in zip(("train", "val", "test"), paths, strict=True):
        assert path.read_bytes() == project.cli("cases", "library:a", "--split", split).stdout_bytes
    cases = sorted(
        (c for path in paths for c in objects_in(path)), key=lambda c: c["metadata"]["n"]
    )
    assert json.dumps([c["input"] | c["metadata"] | c["expected"] for c in cases]) == json.dumps(
        rows
    )


@pytest.mark.parametrize("format_", TOOLS)
def test_text_stays_text(project, format_):
    entries, listed = exported(
        project, format_, [{"q": text, "a": text} for text in AWKWARD], "--input=q", "--output=a"
    )
    assert {prompt_and_answer(format_, each) for each in entries} == {(t, t) for t in AWKWARD}
    assert listed == []


@pytest.mark.parametrize("format_", TOOLS)
def test_several_inputs_are_named_lines_and_metadata_is_not_asked(project, format_):
    rows = [{"context": "Rain", "n": 7, "question": q, "note": "secret", "a": 0} for q in "xy"]
    roles = ("--input=context", "--input=n", "--input=question", "--output=a", "--metadata=note")
    entries, _ = exported(project, format_, rows, *roles)
    assert {prompt_and_answer(format_, each) for each in entries} == {
        (f"context: Rain\nn: 7\nquestion: {q}", "0") for q in "xy"
    }
    assert all("secret" in json.dumps(each) for each in entries)


@pytest.mark.parametrize(
    ("format_", "names"),
    [
        ("ap", ()),
        ("jsonl", ()),
        ("xlsx", ()),
        ("inspect", ("judged", "schema", "other shape", "tools")),
        ("deepeval", ("several", "none of them", "history", "schema", "other shape")),
        ("promptfoo", ("tools",)),
        ("skynet", ("judged", "schema", "other shape", "tools")),
    ],
)
def test_what_a_format_cannot_express_is_listed(project, format_, names):
    project.run(project.write("a.json", ap_document(RICH.values())))
    assert listed_rows(export(project, "a", format_)[1]) == {ROW[name] for name in names}


def test_an_instruction_is_never_an_answer(project):
    project.write("datasets/a.csv", [{"q": q, "a": INSTRUCTION} for q in "xy"])
    options = {"expected_mode": "INSTRUCTION"}
    project.run(project.spec("a", source="a.csv", fractions="1/0/0", ap=options))
    inspect, deepeval, promptfoo, skynet = (
        objects_in(*export(project, "a", name)[0])[0] for name in (*TOOLS, "skynet")
    )
    assert "target" not in inspect
    assert inspect["metadata"] == {"judgeInstruction": [INSTRUCTION]}
    assert "expected_output" not in deepeval
    assert deepeval["expectations"] == {"must": [INSTRUCTION]}
    assert [each["type"] for each in promptfoo["assert"]] == ["llm-rubric"]
    assert (skynet["a"], skynet["judgeInstruction"]) == (None, INSTRUCTION)
    assert listed_rows(export(project, "a", "jsonl")[1]) == {1, 2}


@pytest.mark.parametrize("format_", TOOLS)
def test_a_case_with_a_malformed_history_is_left_out_and_listed(project, format_):
    rows = [{"q": "x", "history": [], "a": "1"}, {"q": "y", "history": [{"role": 1}], "a": "2"}]
    entries, listed = exported(project, format_, rows)
    assert [prompt_and_answer(format_, each) for each in entries] == [("x", "1")]
    assert listed == ["Case 2: history[0].role should be 'USER' or 'AGENT' (left out)"]


def test_inspect_gets_history_and_images_as_messages(project):
    rows = [{"history": MESSAGES, "photo": PNG, "a": "x"}, {"history": [], "photo": "", "a": "y"}]
    flags = ("--input", "history", "--image", "photo", "--output", "a")
    [entry], listed = exported(project, "inspect", rows, *flags)
    image = {"role": "user", "content": [{"type": "image", "image": PNG}]}
    assert entry["input"] == [*MESSAGES, image]
    assert listed == ["Case 2: it has no input to ask (left out)"]


def test_deepeval_gets_no_text_that_it_would_load_a_file_for(project):
    rows = [{"q": "x", "a": "1"}, {"q": "[DEEPEVAL:IMAGE:a.png]", "a": "2"}]
    entries, listed = exported(project, "deepeval", rows)
    assert ([each["input"] for each in entries], listed_rows(listed)) == (["x"], {2})


def test_promptfoo_finds_nothing_of_the_users_to_act_on(project):
    rows = [{"id": f"file://{n}", "q": text, "a": text} for n, text in enumerate(AWKWARD)]
    tests, _ = exported(project, "promptfoo", rows, "--id-column", "id", "--input=q", "--output=a")
    for test in tests:
        assert not any(mark in test["vars"]["case"]["json"] for mark in ("{{", "{%", "{#"))
        assert "file://" not in json.dumps(test | {"vars": None})


def test_promptfoo_lists_a_schema_that_it_could_not_compile(project):
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    cases = [RICH["schema"], RICH["plain"] | {"jsonSchema": schema}]
    _, listed = exported(project, "promptfoo", ap_document(cases))
    assert listed == ["Case 2: a JSON schema of another draft than 7 is not asserted"]


def assert_skynet_reads_back(project, source, *roles):
    project.run(source, *roles, "--name", "a")
    paths, listed = export(project, "a", "skynet")
    assert listed == []
    for split, path in zip(("train", "val", "test"), paths, strict=True):
        saved = project.cases("library:a", "--split", split)
        assert json.dumps(project.cases(path, *roles)) == json.dumps(saved)


def test_skynet_rows_give_the_same_cases_with_the_same_roles(project):
    rows = [
        {"a": TYPED[n % len(TYPED)], "q": text, "photo": PNG, "note": text}
        for n, text in enumerate(AWKWARD)
    ]
    roles = ("--input", "q", "--image", "photo", "--output", "a", "--metadata", "note")
    assert_skynet_reads_back(
        project, project.write("a.json", rows), *roles, "--no-skip-blank-outputs"
    )


def test_skynet_rows_of_a_real_file_give_the_same_cases(project, shared):
    assert_skynet_reads_back(project, shared / "real" / "gsm8k_test.jsonl")


def test_skynet_rows_have_the_output_last_and_no_skipped_column(project):
    rows = [{"label": row["label"], "n": 1, "text": row["text"]} for row in pairs(3)]
    entries, _ = exported(project, "skynet", rows, "--input", "text", "--output", "label")
    assert {tuple(each) for each in entries} == {("text", "label")}


def test_promptfoo_lists_a_case_that_any_output_would_pass(project):
    rows = [{"q": "x", "a": "1"}, {"q": "y", "a": ""}]
    _, listed = exported(project, "promptfoo", rows, "--no-skip-blank-outputs")
    assert listed == ["Case 2: it has nothing to assert, so any output passes"]


def test_skynet_rows_all_have_the_same_keys_when_one_has_an_instruction(project):
    rows, _ = exported(project, "skynet", ap_document([RICH["plain"], RICH["judged"]]))
    assert {row["question"]: list(row.items())[-2:] for row in rows} == {
        "plain": [("judgeInstruction", None), ("expectedAnswers", ["plain"])],
        "judged": [("judgeInstruction", [INSTRUCTION]), ("expectedAnswers", None)],
    }
