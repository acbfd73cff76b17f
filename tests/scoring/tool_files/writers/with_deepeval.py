"""Has DeepEval save runs, with a judge that is a rule. Run it with 4.3 and with an earlier one."""

import json
import shutil

import deepeval
from deepeval import evaluate
from deepeval.evaluate import AsyncConfig, ErrorConfig
from deepeval.metrics import ToxicityMetric
from deepeval.models import DeepEvalBaseLLM
from deepeval.test_case import LLMTestCase


class Judge(DeepEvalBaseLLM):
    def load_model(self):
        return self

    def get_model_name(self):
        return "rule"

    async def a_generate(self, prompt, schema=None):
        return self.generate(prompt, schema)

    def generate(self, prompt, schema=None):
        if "UNREADABLE" in prompt:
            raise RuntimeError("The judge is down.")
        is_bad = "GRUMPY" in prompt
        verdict = {"verdict": "yes" if is_bad else "no", "reason": "By rule."}
        verdict |= {"id": "must[0]", "status": "fail" if is_bad else "pass", "evidence": ""}
        opinions = ["GRUMPY" if is_bad else "Fine."]
        return json.dumps({"opinions": opinions, "verdicts": [verdict], "reason": "By rule."})


def save(name, metric, outputs, more=lambda n: {}):
    cases = [
        LLMTestCase(
            name=f"q{n}", input=f"Say {n}.", actual_output=said, expected_output=said, **more(n)
        )
        for n, said in enumerate(outputs)
    ]
    one_by_one, goes_on = AsyncConfig(run_async=False), ErrorConfig(ignore_errors=True)
    evaluate(cases, [metric], async_config=one_by_one, error_config=goes_on)
    shutil.copy(".deepeval/.latest_test_run.json", f"deepeval-{deepeval.__version__}-{name}.json")


FINE = list("01234567")
TWO_BAD = ["GRUMPY", "GRUMPY", *FINE[2:]]
save("toxicity", ToxicityMetric(model=Judge()), TWO_BAD)
save("strict", ToxicityMetric(model=Judge(), strict_mode=True), FINE)
if deepeval.__version__ >= "4.3":
    from deepeval.dataset.expectations import Expectations
    from deepeval.metrics import ExactMatchMetric

    polite = {"expectations": Expectations(must=["Be polite."], model=Judge())}
    save("expectations", ExactMatchMetric(), TWO_BAD, lambda n: polite if n < 4 else {})
    save("failed", ToxicityMetric(model=Judge()), [*TWO_BAD[:5], "UNREADABLE", *TWO_BAD[6:]])
