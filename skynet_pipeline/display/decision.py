"""What to ship, how sure that is, and what to do next. Every form of the report opens with it.

The first variant is taken to be the one in use, so another has to beat it to replace it.
"""

import math
from dataclasses import dataclass

from skynet_pipeline.display import sentences
from skynet_pipeline.display.sentences import Quote
from skynet_pipeline.scoring.options import MOST_ASKED
from skynet_pipeline.scoring.scores import Comparison, Scores
from skynet_pipeline.wording import counted, listed

_ASK = "`score --ask check.xlsx{}` writes the sheet."
#: Past so many times the cases that there are, growing the dataset is no real advice.
_MOST_GROWTH = 20
#: A difference is found four times in five once it is this many times the interval's half.
_FOR_POWER = 1.43


@dataclass(frozen=True)
class Decision:
    headline: str
    #: The variant to use. None for an only one, or while one has no verdict.
    choice: str | None = None
    #: The comparison with the first variant that it rests on.
    comparison: Comparison | None = None
    next_step: str | None = None


def decision_of(scores: Scores, quote: Quote = str) -> Decision:
    if scores.mismatches:
        headline = " ".join(sentences.on_mismatch(each, quote) for each in scores.mismatches)
        return Decision(headline, next_step=sentences.MISMATCH_ADVICE)
    if scores.ranking is None:
        return _of_only_variant(scores, quote)
    first, order = scores.results[0].variant, scores.ranking.order
    challengers = sorted(scores.comparisons, key=lambda each: order.index(each.variant))
    winners = [each for each in challengers if each.verdict == "better"]
    # Val's choice gives way if test shows that it is worse than another winner.
    if len(winners) > 1 and scores.ranking.lead.verdict == "worse":
        beaten = (scores.ranking.lead.variant, scores.ranking.lead.against)
        winners = winners[1:] if (winners[0].variant, winners[1].variant) == beaten else winners
    deciding = (winners or challengers)[0]
    finding = _finding(scores, deciding, quote)
    if not winners:
        step = _to_settle(scores, deciding, quote)
        return Decision(f"{finding} Keep {quote(first)}.", first, deciding, step)
    if scores.gate and not scores.gate.passed:
        headline = f"{finding} But the gate fails, so keep {quote(first)} for now."
        return Decision(headline, first, deciding, "Mend what the gate names, and score again.")
    headline = f"{finding} Use {quote(deciding.variant)}."
    return Decision(headline, deciding.variant, deciding, _after_win(scores, deciding, quote))


def _of_only_variant(scores: Scores, quote: Quote) -> Decision:
    result, measure = scores.results[0], scores.measure
    score, span = sentences.figure(measure, result.mean), sentences.interval(measure, result)
    headline = f"{quote(result.variant)} scores {score} ({span})."
    if scores.gate:
        headline += " It passes the gate." if scores.gate.passed else " It fails the gate."
    return Decision(headline)


def _finding(scores: Scores, deciding: Comparison, quote: Quote) -> str:
    """With three or more variants, it names the best and says whether that beats the runner-up."""
    if scores.ranking is None or len(scores.results) < 3:
        return sentences.on_comparison(deciding, quote)
    lead = scores.ranking.lead
    best, second, first = quote(lead.variant), quote(lead.against), quote(deciding.against)
    if deciding.verdict != "better":
        if lead.variant != deciding.against:
            return f"{best} is ahead, but is not shown to be better than {first}."
        if lead.verdict == "better":
            return f"{best} is the best, and beats the runner-up, {second}."
        return f"No variant is shown to be better than {first}."
    if deciding.variant != lead.variant:
        return sentences.on_comparison(deciding, quote)
    if lead.verdict == "better":
        return f"{best} is the best, and beats the runner-up, {second}."
    if lead.against == deciding.against:
        return f"{best} is the best, and is better than {first}."
    if lead.verdict == "unclear":
        return f"{best} is better than {first}, and too close to call with the runner-up, {second}."
    return f"{best} is better than {first}, though not in every way than {second}."


def _after_win(scores: Scores, deciding: Comparison, quote: Quote) -> str:
    winner, lead = quote(deciding.variant), scores.ranking.lead if scores.ranking else deciding
    if sentences.is_unchecked(scores) or deciding.could_reverse or lead.could_reverse:
        return f"Before you switch, have a person check some of the marks: {_ASK.format('')}"
    if not scores.held_out:
        return f"Score {winner} on test, for a figure to report."
    if lead.verdict != "unclear" or lead.against == deciding.against:
        return f"Switch to {winner}, and name it first when you score the next change."
    other = lead.against if lead.variant == deciding.variant else lead.variant
    cheaper = f"If {quote(other)} is cheaper or faster, it may do as well."
    return f"{cheaper} {_to_settle(scores, lead, quote)}"


def _to_settle(scores: Scores, comparison: Comparison, quote: Quote) -> str:
    later = quote(comparison.variant)
    if comparison.worse_in:
        parts = listed(map(quote, comparison.worse_in), 3)
        return f"Mend what {later} got worse in, which is {parts}, and score it again."
    if comparison.unclear_because == "marks":
        count = _marks_needed(scores, comparison)
        flags = "" if count == MOST_ASKED else f" --ask-for {count}"
        marks = counted(count, "reply", "replies")
        return f"To settle it, have a person mark {marks}: {_ASK.format(flags)}"
    if comparison.verdict != "unclear":
        return f"Read the val cases that {later} gets wrong, and mend it before you try it again."
    if comparison.low is None:
        return "The cases are too few or too alike to tell more, so add some."
    needed = comparison.cases_needed
    if not needed or needed > _MOST_GROWTH * comparison.cases:
        return "They are too close for any test of a practical size, so choose by cost or speed."
    in_all = _rounded_up(needed * scores.dataset_cases / comparison.cases)
    return (
        f"To settle it, grow the dataset from {scores.dataset_cases:,} to about {in_all:,} cases "
        f"in all, so that {scores.split} has about {needed:,}."
    )


def _marks_needed(scores: Scores, comparison: Comparison) -> int:
    every = len(scores.results) * comparison.cases
    marked = sum(result.agreement.marked for result in scores.results if result.agreement)
    if not marked or comparison.low is None or comparison.high is None:
        return min(max(MOST_ASKED, 2 * marked), every)
    if not comparison.difference:
        return every
    # An interval from marks narrows with the root of their number.
    shrinking = _FOR_POWER * (comparison.high - comparison.low) / 2 / abs(comparison.difference)
    return min(_rounded_up(marked * max(shrinking**2, 2)), every)


def _rounded_up(count: float) -> int:
    """To two digits, since it is only an estimate."""
    step: int = 10 ** max(0, len(str(math.ceil(count))) - 2)
    return math.ceil(count / step) * step


def in_plain_words(scores: Scores, comparison: Comparison, quote: Quote = str) -> list[str]:
    """How large the gap is and how sure, for a reader who knows no statistics."""
    later, first = quote(comparison.variant), quote(comparison.against)

    def size(value: float) -> str:
        return f"{100 * abs(value):.1f} points" if scores.are_shares else f"{abs(value):.3g}"

    def gap(value: float) -> str:
        return f"{size(value)} {'ahead' if scores.measure.sign * value >= 0 else 'behind'}"

    standing = f"{gap(comparison.difference)}, compared" if comparison.difference else "level"
    lines = [f"On these cases {later} is {standing} with {first}."]
    if comparison.low is not None and comparison.high is not None:
        least, most = sorted(
            (comparison.low, comparison.high), key=lambda e: scores.measure.sign * e
        )
        lines.append(f"On others like them, expect between {gap(least)} and {gap(most)}.")
    if comparison.unclear_because == "marks":
        lines.append("But too many marks are in doubt to rely on that.")
    elif comparison.overall == "unclear":
        lines.append("So either may be the better one.")
    else:
        tries = min(1_000, int(1 / max(comparison.p_value, 1e-9)))
        lines.append(f"Luck alone would give such a gap at most once in {tries:,} tries.")
    lead = scores.ranking.lead if scores.ranking else comparison
    if lead.variant == comparison.variant and lead.against != comparison.against:
        lines.append(f"Compared with {quote(lead.against)}, it is {gap(lead.difference)}.")
    return lines
