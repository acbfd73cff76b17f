import pytest

from tests.exports.examples import INSTRUCTION, MESSAGES, PNG, SCHEMA, export


def test_inspect_runs_a_task_to_a_score(project, client, quiz):
    export(project, "quiz", "inspect")
    [code] = client.documented("Inspect AI")
    score, seen = client.python(
        code,
        then="log.results.scores[0].metrics['mean'].value,"
        "{s.id: [s.messages[0].text, s.target] for s in log.samples}",
    )
    assert seen == {case["id"]: pair for case, pair in zip(quiz.cases, quiz.pairs, strict=True)}
    assert score == pytest.approx(quiz.share_of_fives)
    assert client.means_in("logs/*.eval") == [pytest.approx(score)]


@pytest.mark.parametrize("quiz", ["awkward"], indirect=True)
def test_score_averages_the_epochs_of_a_json_log_as_inspect_does(project, client, quiz):
    export(project, "quiz", "inspect")
    other = 'other = ModelOutput.from_content("mockllm", "18")\nother.usage = ModelUsage()\nmodel ='
    code = client.documented("Inspect AI")[0].replace("model =", other)
    code = code.replace("[reply] *", "[reply, other, reply] *")
    code = code.replace("model=model", 'model=model, epochs=3, log_format="json"')
    score = client.python(code, then="log.results.scores[0].metrics['mean'].value")
    assert client.means_in("logs/*_task_*.json") == [pytest.approx(score)]


def test_inspect_takes_history_and_several_targets_but_no_instruction(client, rich):
    rich("inspect")
    [code] = client.documented("Inspect AI")
    samples = client.python(
        code.replace("quiz-test", "rich-train").replace('"5"', '"several"'),
        then="[s.model_dump(mode='json') for s in log.samples]",
    )
    by_prompt = {each["messages"][-2]["content"]: each for each in samples}
    right = [
        prompt for prompt, each in by_prompt.items() if each["scores"]["exact"]["value"] == "C"
    ]
    assert right == ["several"]
    turns = by_prompt["history"]["messages"][:2]
    assert [{key: each[key] for key in ("role", "content")} for each in turns] == MESSAGES
    assert by_prompt["question: fields\ncity: Львів"]["target"] == "yes"
    assert by_prompt["judged"]["target"] == ""
    assert by_prompt["judged"]["metadata"]["judgeInstruction"] == [INSTRUCTION]
    assert by_prompt['{"ok": 1}']["metadata"]["jsonSchema"] == SCHEMA


def test_inspect_loads_images_as_images(client, rich):
    rich("inspect")
    seen = client.python(
        "from inspect_ai.dataset import json_dataset\n"
        "dataset = json_dataset('exports/photos-train.inspect.jsonl')",
        then="{s.input[0].text: s.input[0].content[1].image for s in dataset}",
    )
    assert seen == {"embedded": PNG, "linked": "https://example.com/a.png"}
