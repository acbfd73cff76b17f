"""Whether the scores are good enough to go on. A gate that cannot be judged fails.

A threshold takes the unfavourable count of the unsure replies.
"""

import operator
from collections.abc import Iterator

from skynet_pipeline.names import fold
from skynet_pipeline.scoring.measures import SCORE, SHARE, Measure
from skynet_pipeline.scoring.scores import Comparison, Gate, Measured, Scores
from skynet_pipeline.spec.scoring import GateSettings, Requirement
from skynet_pipeline.wording import listed, nearest

_RELATIONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
#: Rounding keeps the mean of ten scores of 0.7 from falling under 0.7.
_DIGITS = 12


def gate_of(scores: Scores, settings: GateSettings) -> Gate | None:
    if not settings.has_gate:
        return None
    failures = [f"almost nothing in {mismatch.variant} matches." for mismatch in scores.mismatches]
    if settings.fail_under is not None:
        failures += _under(scores, settings.fail_under)
    for text in settings.require:
        failures += _unmet(scores, Requirement.of(text))
    if not scores.comparisons and (settings.fail_if_worse or settings.no_worse_than is not None):
        failures.append("there is no first variant to compare with. Name its results first.")
    for comparison in scores.comparisons:
        if settings.fail_if_worse:
            failures += _worse(comparison)
        if settings.no_worse_than is not None:
            failures += _may_drop(comparison, scores.measure, settings.no_worse_than)
    return Gate(passed=not failures, failures=failures)


def _under(scores: Scores, least: float) -> Iterator[str]:
    measure = scores.measure
    if measure.is_lower_better:
        yield f"lower is better in {measure.name}, so require '{measure.name} <= {least:g}'."
        return
    for result in scores.results:
        if round(result.mean, _DIGITS) < least:
            hint = _on_percent(measure, least)
            yield f"{result.variant} scores {result.mean:.4g}, under {least:g}.{hint}"


def _unmet(scores: Scores, requirement: Requirement) -> Iterator[str]:
    """It applies to every variant after the first, or to an only one."""
    deciding = Measured(
        scores.measure,
        list(scores.results),
        [result.at_best for result in scores.results],
        scores.comparisons,
    )
    measures = {found.measure.name: found for found in (deciding, *scores.measures)}
    name, relation, limit = requirement.measure, requirement.relation, requirement.limit
    found = measures.get(name) or {fold(key): it for key, it in measures.items()}.get(fold(name))
    if found is None and name == SCORE:
        found = deciding
    if found is None:
        others = nearest(name, measures) or f" They have {listed(measures)}."
        yield f"the results have no measure {name!r}, so it cannot be required.{others}"
        return
    hint = _on_percent(found.measure, limit)
    for at in range(1, len(scores.results)) or [0]:
        counts = (found.estimates[at].mean, found.at_best[at])
        value = min(counts) if relation.startswith(">") else max(counts)
        if hint or not _RELATIONS[relation](round(value, _DIGITS), limit):
            variant = scores.results[at].variant
            yield f"{variant} has {name} {value:.4g}, and {relation} {limit:g} is required.{hint}"


def _on_percent(measure: Measure, limit: float) -> str:
    is_percent = measure.unit == SHARE and limit > 1
    return f" For {limit:g}%, write {limit / 100:g}." if is_percent else ""


def _worse(comparison: Comparison) -> Iterator[str]:
    later, first = comparison.variant, comparison.against
    if comparison.worse_in:
        yield f"{later} is worse than {first} in {listed(comparison.worse_in)}."
    if comparison.overall == "worse":
        yield f"{later} is worse than {first}."
    elif comparison.unclear_because == "marks" and comparison.may_be_worse:
        yield f"{later} is worse than {first} by one count of the unsure replies."


def _may_drop(comparison: Comparison, measure: Measure, most: float) -> Iterator[str]:
    later, first = comparison.variant, comparison.against
    if hint := _on_percent(measure, most):
        yield f"a share cannot drop by {most:g}.{hint}"
        return
    counts = filter(None, (comparison.figures, comparison.if_unsure_right))
    ends = [end for count in counts for end in (count.low, count.high)]
    if None in ends:
        yield f"the cases cannot show how much worse than {first} {later} may be."
        return
    drop = max(-measure.sign * end for end in ends if end is not None)
    if round(drop, _DIGITS) > most:
        yield (
            f"{later} may be as much as {drop:.3g} worse than {first}, and {most:g} is allowed. "
            "If it is no worse, more cases would show that."
        )
