"""DeepEval's test runs."""

from typing import Any

from skynet_pipeline.scoring.inputs.tool_rows import ToolRows

#: DeepEval's own name for the judge of a case's `expectations`, which is not among its metrics.
_EXPECTATIONS = "Expectations"


def read(run: dict[str, Any]) -> ToolRows:
    cases = run["testCases"] + (run.get("conversationalTestCases") or [])
    verdicts = list(map(_verdicts, cases))
    metrics = list(dict.fromkeys(name for own in verdicts for name in own))
    turned = [e for e in metrics if _is_better_when_lower([v[e] for v in verdicts if e in v])]
    # Expectations belong to a case, so they count beside the one metric that the user chose.
    both = " and ".join(metrics) if len(metrics) == 2 and _EXPECTATIONS in metrics else None

    rows, failures = [], {}
    for at, (case, own) in enumerate(zip(cases, verdicts, strict=True)):
        scores = {name: _score(each, name in turned) for name, each in own.items()}
        given = [each for each in scores.values() if each is not None]
        is_whole = len(given) == len(scores)
        if not is_whole:
            failures[at] = "a metric ended in an error"
        if both:
            scores[both] = min(given, default=None) if is_whole else None
        rows.append(
            {
                "id": case.get("name"),
                "input": case.get("input"),
                "prediction": case.get("actualOutput"),
            }
            | scores
            | {"success": case.get("success") if is_whole else None}
        )
    notes = [f"{each!r} is better when lower, so its score is 1 minus its value" for each in turned]
    return ToolRows(rows, [both] if both else metrics, failures, notes)


def _verdicts(case: dict[str, Any]) -> dict[str, dict[str, Any]]:
    verdicts = {each["name"]: each for each in case.get("metricsData") or ()}
    if expectations := case.get("expectationsData"):
        verdicts[_EXPECTATIONS] = expectations
    return verdicts


def _score(verdict: dict[str, Any], is_turned: bool) -> float | None:
    score: float | None = None if verdict.get("error") else verdict.get("score")
    return 1 - score if is_turned and score is not None else score


def _is_better_when_lower(verdicts: list[dict[str, Any]]) -> bool:
    """A file does not say so, but shows on which side of its threshold a score passes."""
    judged = [
        each
        for each in verdicts
        if None not in (_score(each, False), each.get("threshold"), each.get("success"))
    ]
    sides = [
        (e["score"] < e["threshold"]) == e["success"]
        for e in judged
        if e["score"] != e["threshold"]
    ]
    if sides:
        return all(sides)
    # Strict mode sets the threshold to the best score there is.
    return any(each.get("strictMode") and each["threshold"] == 0 for each in judged)
