"""Multiple choice, passages and chat files, as the real clients read them."""

from tests.exports.examples import ALL_TRAIN, PNG, export
from tests.exports.test_meaning import CHOICES, PASSAGES, published
from tests.integration.clients.test_promptfoo import JUDGE, evaluate

SOLVE = """
from inspect_ai import Task, eval
from inspect_ai.dataset import json_dataset
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import choice
from inspect_ai.solver import multiple_choice

def reply(messages, *_):
    [line] = [each for each in messages[-1].text.splitlines() if each.endswith(") right")]
    output = ModelOutput.from_content("mockllm", f"ANSWER: {line[0]}")
    output.usage = ModelUsage()
    return output

dataset = json_dataset("exports/a-train.inspect.jsonl")
task = Task(dataset, solver=multiple_choice(), scorer=choice())
[log] = eval(task, model=get_model("mockllm/model", custom_outputs=reply))
"""


def test_inspect_scores_right_choices_as_right(project, client):
    rows = [
        {
            "q": f"Which {n}?",
            "o": ["right" if at == n % 4 else f"no {at}" for at in range(4)],
            "y": n % 4,
        }
        for n in range(8)
    ]
    published(project, rows, CHOICES)
    export(project, "a", "inspect")
    seen = client.python(
        SOLVE, then="len(log.samples), log.results.scores[0].metrics['accuracy'].value"
    )
    assert seen == [8, 1]


def test_deepeval_and_promptfoo_see_the_passages_as_context(project, client):
    published(project, [{"c": ["First.", "Second."], "q": "Why?", "y": "So."}] * 2, PASSAGES)
    export(project, "a", "deepeval")
    [code] = client.documented("DeepEval")
    seen = client.python(
        code.replace("quiz-test", "a-train"),
        then="cases[0].input, cases[0].context, cases[0].retrieval_context",
        environment="deepeval",
    )
    assert seen == ["Why?", ["First.", "Second."], ["First.", "Second."]]

    export(project, "a", "promptfoo")
    project.write("judge.cjs", JUDGE)
    every = {"options": {"provider": "file://judge.cjs"}, "assert": [{"type": "context-relevance"}]}
    results = evaluate(
        project, client, tests="file://exports/a-train.promptfoo.jsonl", defaultTest=every
    )
    verdicts = results[0]["gradingResult"]["componentResults"]
    assert "First.\n\nSecond." in [each.get("metadata", {}).get("context") for each in verdicts]


def test_a_chat_file_loads_and_passes_openais_own_types(project, client):
    rows = [
        {"q": "What is it?", "photo": PNG, "a": "A dot."},
        {"q": "Hi", "photo": "", "a": "Hello"},
    ]
    flags = ("--name=quiz", "--input=q", "--output=a", *ALL_TRAIN)
    validate = (
        "\nfrom openai.types.chat import ChatCompletionMessageParam as Message"
        "\nfrom pydantic import TypeAdapter"
        "\nimport json"
        "\nlines = [json.loads(line) for line in open('exports/quiz-train.chat.jsonl')]"
        "\nvalid = [TypeAdapter(list[Message]).validate_python(e['messages']) for e in lines]"
    )
    for more in ((), ("--image=photo",)):
        project.run(project.write("a.csv", rows), *flags, *more)
        export(project, "quiz", "chat")
        [code] = client.documented("Fine-tuning")
        loaded = client.python(
            code, then="[[m['role'] for m in each] for each in train['messages']]"
        )
        assert loaded == [["user", "assistant"]] * 2
        assert client.python(validate, then="len(valid)", environment="deepeval") == 2
