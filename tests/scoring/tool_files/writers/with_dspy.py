"""Has DSPy save runs in which q0 and q1 are wrong, and one example may fail."""

import dspy

EXAMPLES = [
    dspy.Example(id=f"q{n}", question=n, answer=str(n)).with_inputs("question") for n in range(8)
]


def agrees(gold, reply):
    return reply.get("answer", reply.get("said")) == gold.answer


def score(gold, reply):
    return agrees(gold, reply)


def overlap(gold, reply):
    return float(agrees(gold, reply))


def save(name, metric, fails=None, field="answer", **more):
    def program(question):
        if question == fails:
            raise RuntimeError("The model is down.")
        return dspy.Prediction(**{field: str(question) if question > 1 else "no"}, **more)

    stem = f"dspy-{dspy.__version__}-{name}"
    files = {"save_as_json": f"{stem}.json", "save_as_csv": f"{stem}.csv"}
    print(name, dspy.Evaluate(devset=EXAMPLES, metric=metric, **files)(program).score)


save("first-failed", overlap, fails=0, confidence=0.3)
save("later-failed", agrees, fails=5)
save("failed-no-shared-field", score, fails=5, field="said")
save("score-field", overlap, score=0.1)
save("score-field-and-metric", score, score=0.1, confidence=0.3)
