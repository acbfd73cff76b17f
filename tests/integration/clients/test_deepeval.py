import pytest

from tests.exports.examples import INSTRUCTION, PNG, export

LOAD = """
from deepeval.dataset import EvaluationDataset
from deepeval.test_case import MLLMImage

dataset = EvaluationDataset()
for name in ("rich", "photos"):
    dataset.add_goldens_from_json_file(f"exports/{name}-train.deepeval.json")
goldens = {g.input.split("\\n")[0]: g for g in dataset.goldens}
"""


def test_deepeval_loads_goldens_and_scores_them(project, client, quiz):
    export(project, "quiz", "deepeval")
    [code] = client.documented("DeepEval")
    score, seen, names = client.python(
        code,
        then="sum(scores) / len(scores), [[g.input, g.expected_output] for g in dataset.goldens],"
        "sorted(each.name for each in run.test_results)",
        environment="deepeval",
    )
    assert seen == quiz.pairs
    assert names == sorted(case["id"] for case in quiz.cases)
    assert score == pytest.approx(quiz.share_of_fives)
    assert client.means_in("results/test_run_*.json") == [pytest.approx(score)]


def test_deepeval_takes_tools_instructions_and_linked_images(client, rich):
    rich("deepeval")
    goldens, image = client.python(
        LOAD,
        then="{k: g.model_dump(mode='json') for k, g in goldens.items()},"
        "MLLMImage.parse_multimodal_string(goldens['linked'].input)[1].url",
        environment="deepeval",
    )
    assert [each["name"] for each in goldens["tools"]["expected_tools"]] == ["orders.find"]
    assert goldens["judged"]["expectations"]["must"] == [INSTRUCTION]
    assert goldens["judged"]["expected_output"] is None
    assert goldens["several"]["additional_metadata"]["expectedAnswers"] == ["first", "several"]
    assert goldens["embedded"]["additional_metadata"] == {"photo": PNG}
    assert image == "https://example.com/a.png"
