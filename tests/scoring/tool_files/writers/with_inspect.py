"""Has Inspect AI log runs, with a solver that calls no model."""

import shutil
import tempfile

import inspect_ai
from inspect_ai import Epochs, Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import solver

VALUES = ["C", "P", "I", "N", "Yes", "NO", "True", "0.25"]


@solver
def answer(fails):
    async def solve(state, generate):
        if (state.sample_id, state.epoch) == fails:
            raise RuntimeError("The model is down.")
        # Case n is right in its first n % 4 epochs.
        is_right = state.epoch <= int(state.target.text) % 4
        state.output = ModelOutput.from_content("mockllm", state.target.text if is_right else "no")
        return state

    return solve


@scorer(metrics=[accuracy()])
def same():
    async def score(state, target):
        return Score(value="C" if state.output.completion == target.text else "I")

    return score


@scorer(metrics=[accuracy()])
def spelled():
    async def score(state, target):
        return Score(value=VALUES[int(target.text)])

    return score


def save(name, judge=same, fails=None, **options):
    samples = [Sample(id=f"q{n}", input=f"Say {n}.", target=str(n)) for n in range(8)]
    task = Task(samples, solver=answer(fails), scorer=judge())
    stem, _, kind = name.partition(".")
    with tempfile.TemporaryDirectory() as logs:
        options |= {"log_dir": logs, "log_format": kind, "fail_on_error": False}
        [log] = eval(task, model="mockllm/model", **options)
        shutil.copy(log.location, f"inspect-{inspect_ai.__version__}-{name}")
    print(stem, [each.metrics["accuracy"].value for each in log.results.scores])


save("values.json", spelled)
save("max.eval", epochs=Epochs(2, "max"))
save("reducers.eval", epochs=Epochs(3, ["mean", "at_least_3", "pass_at_2"]))
save("failed.eval", fails=("q5", 1))
save("failed-epoch.eval", fails=("q5", 1), epochs=Epochs(2, "max"))
