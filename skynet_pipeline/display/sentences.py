"""What the figures of a score come to, in words. Every form of the report uses these."""

from collections.abc import Callable
from math import comb

from skynet_pipeline.scoring.measures import SCORE, SHARE, Measure, spending_in
from skynet_pipeline.scoring.scores import Comparison, Estimate, Mismatch, Scores
from skynet_pipeline.scoring.wear import doubtful_winners
from skynet_pipeline.wording import counted, listed

#: Sets a user's text apart from ours.
Quote = Callable[[str], str]

_MOST_MEASURES = 6
MISMATCH_ADVICE = "Check the form of the replies, or choose another grader."


def scope(scores: Scores, quote: Quote = str) -> str:
    cases, measure = scores.results[0].cases, scores.measure
    words = f"{counted(cases, f'{scores.split} case')} (digest {scores.digest})"
    if scores.units < cases:
        words += f" that count as {counted(scores.units, 'unit')}"
    if not scores.held_out:
        words += ", not held out"
    if scores.grader:
        words += f", graded by {scores.grader}"
    if "person" in scores.marked_by:
        words += ", corrected by a person's marks"
    if measure.name.casefold() != SCORE:
        words += f", measured by {quote(measure.name)}"
    if measure.is_lower_better:
        words += ", where lower is better"
    return words


def on_selection(scores: Scores, quote: Quote) -> str | None:
    """How the best was picked, where that says more than the verdict does."""
    if scores.ranking is None:
        return None
    best = next(each for each in scores.results if each.variant == scores.ranking.order[0])
    if best.on_val is None or not scores.ranking.is_picked_on_val:
        is_of_many = len(scores.results) > 2
        return f"The best was picked on {scores.split} itself." if is_of_many else None
    measure = scores.measure
    return (
        f"{quote(best.variant)} is ahead on val, where it scores "
        f"{figure(measure, best.on_val.mean)}, and it scores {figure(measure, best.mean)} on test."
    )


def on_mismatch(each: Mismatch, quote: Quote) -> str:
    return f"Almost nothing in {quote(each.variant)} matches, so there is no verdict on it."


def on_comparison(each: Comparison, quote: Quote) -> str:
    later, first = quote(each.variant), quote(each.against)
    parts = listed((quote(name) for name in each.worse_in), 3)
    if each.verdict == "mixed":
        return f"{later} is better than {first} on the whole, but worse in {parts}."
    if each.worse_in and each.overall == "unclear":
        return f"{later} is worse than {first} in {parts}."
    if each.verdict != "unclear":
        return f"{later} is {each.verdict} than {first}."
    if each.unclear_because == "marks":
        return f"The marks are not sure enough to tell {later} from {first}."
    if not (each.wins or each.losses or each.if_unsure_right):
        return f"{later} and {first} score the same on every case."
    return f"This test cannot tell {later} from {first}."


def on_wear(scores: Scores, quote: Quote = str) -> str | None:
    """It follows the verdict and is no part of it, since it depends on the store's record."""
    if not (winners := doubtful_winners(scores)):
        return None
    return (
        f"{scores.variants_tried:,} variants have been tried on this test, and among so many the "
        f"win of {listed(map(quote, winners), 3)} could be chance. Tune on val, or add cases."
    )


def evidence(scores: Scores, each: Comparison) -> list[str]:
    def points(value: float) -> str:
        return f"{100 * value:+.1f}" if scores.are_shares else f"{value:+.4g}"

    span = (
        ""
        if each.low is None or each.high is None
        else f" ({points(each.low)} to {points(each.high)})"
    )
    p_value = "p < 0.001" if each.p_value < 0.001 else f"p = {each.p_value:.3f}"
    count = len(scores.comparisons)
    if scores.ranking and each is scores.ranking.lead:
        count = 1 if scores.ranking.is_picked_on_val else comb(len(scores.results), 2)
    if count > 1:
        p_value += f", corrected for {count} comparisons"
    unit = " points" if scores.are_shares else ""
    lines = [
        f"The difference is {points(each.difference)}{unit}{span}: "
        f"{counted(each.wins, 'win')}, {counted(each.losses, 'loss', 'losses')}, {p_value}."
    ]
    if lenient := each.if_unsure_right:
        lines.append(
            "That counts unsure replies as wrong. If they are right, it is "
            f"{points(lenient.difference)}{unit}."
        )
    if each.could_reverse:
        lines.append(
            "The unsure replies could still reverse it, if they are right on one side only."
        )
    if each.verdict != "unclear" and is_unchecked(scores):
        lines.append("This rests on a judge's scores, which no person has checked.")
    return lines


def is_unchecked(scores: Scores) -> bool:
    """Whether a judge gave the scores, and no person has looked at any."""
    is_judged = "judge" in scores.marked_by and not spending_in(scores.measure.name)
    return is_judged and "person" not in scores.marked_by


def on_marks(scores: Scores, quote: Quote) -> list[str]:
    """How sure each variant's marks are."""
    lines = []
    for result in scores.results:
        name, agreement = quote(result.variant), result.agreement
        if agreement:
            line = f"A person marked {counted(agreement.marked, 'reply', 'replies')} of {name}."
            if agreement.settled:
                line += f" The grader agreed on {agreement.agreed:,} of {agreement.settled:,}."
            lines.append(line)
        if result.unsure:
            lines.append(
                f"{counted(result.unsure, 'reply', 'replies')} of {name} may be right or wrong. "
                f"If right, it scores {figure(scores.measure, result.at_best)}."
            )
    return lines


def on_suspects(count: int, split: str) -> str:
    return (
        f"{counted(count, f'{split} case')} may be mislabelled: every variant gives the same other "
        "answer."
    )


def figure(measure: Measure, value: float) -> str:
    if measure.unit == SHARE:
        return f"{value:.1%}"
    number = f"{value:,.0f}" if 1_000 <= abs(value) < 1e12 else f"{value:.4g}"
    return f"{number} {measure.unit}".rstrip()


def meaning_of(measure: Measure) -> str:
    """A few words for a reader who does not know the measure's name."""
    name = measure.name
    if name == "macro_f1":
        return "every class counts equally"
    if name.startswith(("pass@", "pass^")):
        how_often = "at least once" if name[4] == "@" else "every time"
        return f"right {how_often} in {name[5:]} tries"
    if name.startswith("field:"):
        return "this field is right"
    return "lower is better" if measure.is_lower_better else ""


def on_other_measures(scores: Scores, at: int, quote: Quote) -> list[str]:
    """Those in which a later variant differs from the first beyond chance, the losses first."""
    differing = [
        other
        for other in scores.measures
        if other.comparisons[at].verdict != "unclear" and _is_told(other.measure.name, scores)
    ]
    differing.sort(key=lambda other: _order_of(other.measure, other.comparisons[at]))
    lines = [
        f"It is {other.comparisons[at].verdict} in {quote(other.measure.name)}: "
        f"{figure(other.measure, other.estimates[at + 1].mean)} against "
        f"{figure(other.measure, other.estimates[0].mean)}."
        for other in differing[:_MOST_MEASURES]
    ]
    if len(differing) > _MOST_MEASURES:
        lines.append(f"It differs in {len(differing) - _MOST_MEASURES:,} more, which `--json` has.")
    return lines


def _is_told(name: str, scores: Scores) -> bool:
    """A class's recall speaks for its precision and F1, and the most attempts speak for fewer."""
    if name.startswith(("pass@", "pass^")):
        alike = [
            other.measure.name for other in scores.measures if other.measure.name[:5] == name[:5]
        ]
        return name == alike[-1]
    return not name.startswith(("precision:", "f1:"))


def _order_of(measure: Measure, comparison: Comparison) -> tuple[bool, bool, float]:
    return comparison.verdict != "worse", ":" in measure.name, -abs(comparison.difference)


def interval(measure: Measure, each: Estimate) -> str:
    if each.low is None or each.high is None:
        return "unknown"
    return f"{figure(measure, each.low)} to {figure(measure, each.high)}"


def on_unanswered(scores: Scores, quote: Quote) -> list[str]:
    return [
        f"No answer could be found in {counted(each.unanswered, 'reply', 'replies')} of "
        f"{quote(each.variant)}. Such a reply scores 0."
        for each in scores.results
        if each.unanswered
    ]
