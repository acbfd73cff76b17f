"""What the figures of a score come to, in words. Every form of the report uses these."""

from collections.abc import Callable

from skynet_pipeline.scoring.model import Comparison, Estimate, Mismatch, Scores
from skynet_pipeline.wording import counted

#: Sets a user's text apart from ours.
Quote = Callable[[str], str]

NOT_AUDITED = "`leakage` is off, so no one has looked for these test cases in train or val."
MISMATCH_ADVICE = "Check the form of the replies, or choose another grader."


def not_held_out(split: str) -> str:
    return f"The score is on {split}, so it is not held out, and is likely too high."


def verdict(scores: Scores, quote: Quote = str) -> str:
    sentences = [on_mismatch(each, quote) for each in scores.mismatches]
    sentences += filter(None, [on_selection(scores, quote)])
    sentences += [on_comparison(each, quote) for each in scores.comparisons]
    first = scores.results[0]
    alone = (
        f"{quote(first.variant)} scores {figure(scores, first.mean)} ({interval(scores, first)})."
    )
    return " ".join(sentences) or alone


def scope(scores: Scores) -> str:
    cases = scores.results[0].cases
    units = f" that count as {counted(scores.units, 'unit')}" * (scores.units < cases)
    grader = f", graded by {scores.grader}" * bool(scores.grader)
    held_out = ", not held out" * (not scores.held_out)
    return f"{counted(cases, f'{scores.split} case')}{units}{held_out}{grader}"


def on_selection(scores: Scores, quote: Quote) -> str | None:
    chosen = next((each for each in scores.results if each.variant == scores.selected), None)
    if chosen is None or chosen.on_val is None or len(scores.results) < 2:
        return None
    return (
        f"Val chooses {quote(chosen.variant)}, which scores {figure(scores, chosen.on_val.mean)} "
        f"there and {figure(scores, chosen.mean)} on test."
    )


def on_mismatch(each: Mismatch, quote: Quote) -> str:
    return f"Almost nothing in {quote(each.variant)} matches, so there is no verdict on it."


def on_comparison(each: Comparison, quote: Quote) -> str:
    later, first = quote(each.variant), quote(each.against)
    if each.verdict != "unclear":
        return f"{later} is {each.verdict} than {first}."
    if not (each.wins or each.losses):
        return f"{later} and {first} score the same on every case."
    return f"This test cannot tell {later} from {first}."


def evidence(scores: Scores, each: Comparison) -> list[str]:
    def points(value: float) -> str:
        return f"{100 * value:+.1f}" if scores.are_shares else f"{value:+.4g}"

    span = (
        ""
        if each.low is None or each.high is None
        else f" ({points(each.low)} to {points(each.high)})"
    )
    p_value = "p < 0.001" if each.p_value < 0.001 else f"p = {each.p_value:.3f}"
    if (count := len(scores.comparisons)) > 1:
        p_value += f", corrected for {count} comparisons"
    lines = [
        f"The difference is {points(each.difference)}{' points' * scores.are_shares}{span}: "
        f"{counted(each.wins, 'win')}, {counted(each.losses, 'loss', 'losses')}, {p_value}."
    ]
    if each.cases_needed:
        lines.append(f"About {each.cases_needed:,} cases could settle a difference of this size.")
    return lines


def figure(scores: Scores, value: float) -> str:
    return f"{value:.1%}" if scores.are_shares else f"{value:,.4g}"


def interval(scores: Scores, each: Estimate) -> str:
    if each.low is None or each.high is None:
        return "unknown"
    return f"{figure(scores, each.low)} to {figure(scores, each.high)}"


def on_unanswered(scores: Scores, quote: Quote) -> list[str]:
    return [
        f"No answer could be found in {counted(each.unanswered, 'reply', 'replies')} of "
        f"{quote(each.variant)}. Such a reply scores 0."
        for each in scores.results
        if each.unanswered
    ]
