import json

import pytest
import yaml

from skynet_pipeline import load
from tests.exports.examples import INSTRUCTION, MESSAGES, PNG, ROW, export

#: promptfoo's exit code when it ran and a test failed.
SOME_FAILED = 100
#: Passes, and gives what it was asked as its reason.
JUDGE = """
module.exports = class {
  id() { return "judge"; }
  async callApi(prompt) { return { output: JSON.stringify({ pass: true, reason: prompt }) }; }
};
"""


def evaluate(project, client, **changes):
    config, command, _ = client.documented("promptfoo")
    changed = json.dumps(yaml.safe_load(config) | changes) if changes else config
    project.write("promptfooconfig.yaml", changed)
    client.shell(command, codes=(0, SOME_FAILED))
    results = json.loads((project.folder / "results.json").read_text())["results"]
    assert results["stats"]["errors"] == 0
    return sorted(results["results"], key=lambda each: each["testIdx"])


def test_promptfoo_sends_each_text_unchanged_and_scores_it(project, client, quiz):
    export(project, "quiz", "promptfoo")
    results = evaluate(project, client)
    assert [each["response"]["output"] for each in results] == [text for text, _ in quiz.pairs]
    assert [each["success"] for each in results] == [text == answer for text, answer in quiz.pairs]


def test_score_takes_each_prompt_for_a_system_and_agrees_with_promptfoo(project, client, quiz):
    export(project, "quiz", "promptfoo")
    evaluate(project, client, prompts=["{{ (case.json | load).prompt }}", "{{ 5 }}"])
    prompts = json.loads((project.folder / "results.json").read_text())["results"]["prompts"]
    own = [each["metrics"]["score"] / len(quiz.cases) for each in prompts]
    assert own[1] == pytest.approx(quiz.share_of_fives)
    assert client.means_in("results.json") == pytest.approx(own)


def test_promptfoo_asserts_any_answer_a_schema_and_an_instruction(project, client, rich):
    rich("promptfoo")
    project.write("judge.cjs", JUDGE)
    results = evaluate(
        project,
        client,
        tests=["file://exports/rich-train.promptfoo.jsonl"],
        defaultTest={"options": {"provider": "file://judge.cjs"}},
    )
    by_description = {each["testCase"]["description"]: each for each in results}
    result = {name: by_description[f"Case {row}"] for name, row in ROW.items()}
    failed = {name for name, each in result.items() if not each["success"]}
    assert failed == {"none of them", "fields", "history", "other shape"}
    [verdict] = result["judged"]["gradingResult"]["componentResults"]
    assert INSTRUCTION in verdict["reason"]


def test_promptfoo_sends_history_and_images_as_messages(project, client, rich):
    rich("promptfoo")
    project.write("judge.cjs", JUDGE)
    results = evaluate(
        project,
        client,
        **yaml.safe_load(client.documented("promptfoo")[2]),
        tests="file://exports/*-train.promptfoo.jsonl",
        defaultTest={"options": {"provider": "file://judge.cjs"}},
    )
    sent = [json.loads(each["response"]["output"]) for each in results]
    photo = [{"type": "text", "text": "embedded"}, {"type": "image_url", "image_url": {"url": PNG}}]
    assert [*MESSAGES, {"role": "user", "content": "history"}] in sent
    assert [{"role": "user", "content": photo}] in sent


CHECKS = [
    {"type": "equals", "value": "17"},
    {"type": "equals", "value": {"a": 1}},
    {"type": "contains", "value": "Mars"},
    {"type": "icontains", "value": "{{word}}"},
    {"type": "contains-any", "value": ["lime", "17"]},
    {"type": "icontains-all", "value": "it is, mars"},
    {"type": "starts-with", "value": "It"},
    {"type": "regex", "value": r"^\w+$"},
    {"type": "is-json"},
    {"type": "is-json", "value": {"type": "object", "required": ["a"]}},
    {"type": "contains-json"},
]
REPLIES = ["17", "It is Mars.", "it is mars", '{"a": 1}', 'See {"b": 2}', "Марс"]


def test_score_applies_a_hand_kept_files_checks_as_promptfoo_does(project, client):
    tests = [
        {
            "vars": {
                "said": reply,
                "word": "MARS",
                "which": f"{denial}check {at}, reply {REPLIES.index(reply)}",
            },
            "assert": [check | {"type": denial + check["type"]}],
        }
        for at, check in enumerate(CHECKS)
        for denial in ("", "not-")
        for reply in REPLIES
    ]
    config = {"prompts": ["{{said}}"], "providers": ["echo"], "tests": tests}
    project.write("kept.yaml", yaml.safe_dump(config, allow_unicode=True))
    client.shell("promptfoo eval -c kept.yaml -o results.json --no-table", codes=(0, SOME_FAILED))
    results = json.loads((project.folder / "results.json").read_text())["results"]["results"]
    theirs = {result["vars"]["which"]: result["success"] for result in results}

    project.run("kept.yaml", "--fractions=1/0/0", "--leakage=off")
    data = load("kept")
    inputs = {case["id"]: case["input"] for case in data.cases("train")}
    replies = [{"id": id_, "prediction": given["said"]} for id_, given in inputs.items()]
    marks = data.score(replies, split="train").cases["id", "score"].rows()
    assert {inputs[id_]["which"]: mark == 1 for id_, mark in marks} == theirs
